"""One mask from several of the same object, by a weighted vote on each pixel of a crop."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from foveal.geometry import boxes, outlines
from foveal.geometry.outlines import Rings

#: A whole mask with this share of the weight would win every vote, and so needs none.
DECISIVE = 0.6
#: The crop has at most so many pixels.
MOST_PIXELS = 2_000_000
#: A piece may fade out this many pixels before its box ends, so there its "no" doesn't count.
FADE = 5
#: The vote leaves specks where masks differ. Rings with less of the largest's area are dropped.
SPECK = 0.004


@dataclass(frozen=True)
class Voter:
    """A mask, the resolution of its view, and whether that view held it whole."""

    rings: Rings
    weight: float
    resolution: float
    whole: bool


def fused(voters: list[Voter]) -> Rings:
    """A piece votes only within its own box, and by how much of the object its detector saw."""
    if len(voters) == 1:
        return voters[0].rings
    bounds = np.array([outlines.bounds(voter.rings) for voter in voters])
    reach, whole = boxes.hull(bounds), np.array([voter.whole for voter in voters])
    shares = np.where(whole, 1, boxes.sizes(bounds) / boxes.sizes(reach))
    weights = shares * [voter.weight for voter in voters]
    weights /= weights.sum()
    if (weights * whole).max() >= DECISIVE:
        return voters[weights.argmax()].rings

    sharpest = max(voter.resolution for voter in voters)
    scale = min(sharpest, math.sqrt(MOST_PIXELS / boxes.areas(reach)))
    origin = np.floor(reach[:2] * scale) - 2
    width, height = (np.ceil(reach[2:] * scale) + 2 - origin).astype(int).tolist()
    lead = np.zeros((height, width), np.float32)
    for voter, weight in zip(voters, weights.tolist(), strict=True):
        rings = [ring * scale - origin for ring in voter.rings]
        _cast(lead, rings, weight, voter.whole, scale / voter.resolution)
    inside = lead > 0
    if not whole.any():  # pieces from windows that abut may stop a little short of each other
        kernel = np.ones((FADE + 2, FADE + 2), np.uint8)
        closed = cv2.morphologyEx(inside.view(np.uint8), cv2.MORPH_CLOSE, kernel, borderValue=0)
        inside |= (closed > 0) & (lead == 0)
    rings = outlines.trace(inside, origin)
    areas = [cv2.contourArea(ring) for ring in rings]
    least = min(SPECK * max(areas, default=0), (2 * FADE) ** 2)
    return [ring / scale for ring, area in zip(rings, areas, strict=True) if area >= least]


def _cast(lead: np.ndarray, rings: Rings, weight: float, whole: bool, pixel: float) -> None:
    """Add one mask's votes. `pixel` is the size in the crop of a pixel of its view."""
    place = crop = np.array([0, 0, *lead.shape[::-1]])
    if not whole:
        place = boxes.clip(np.rint(outlines.bounds(rings)), crop).astype(int)
    x0, y0, x1, y1 = place.tolist()
    if x0 == x1 or y0 == y1:
        return
    covered = outlines.fill(rings, place, (x1 - x0, y1 - y0))
    # Blurred, so that two outlines of equal weight give the line between them.
    blurred = cv2.addWeighted(covered, 0.5, cv2.blur(covered, (3, 3)), 0.5, 0)
    votes = blurred - np.float32(127.5)
    if not whole:
        fade = math.ceil(FADE * pixel)
        for edge in (votes[:, :fade], votes[:fade], votes[:, -fade:], votes[-fade:]):
            np.maximum(edge, 0, out=edge)
    lead[y0:y1, x0:x1] += weight * votes
