"""Masks as outlines: rings of (M, 2) points, not closed, where a ring inside another is a hole.

A pixel's corners lie on whole coordinates, as a box's do.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

Rings = list[np.ndarray]

#: An outline may stray this many pixels from its mask, to be rid of the steps on a slope.
TOLERANCE = 1.0
#: For a small mask the limit is this share of its shorter side.
RELATIVE_TOLERANCE = 0.04
#: Points are given to OpenCV in fixed point, with this many bits after it.
SHIFT = 4


def trace(mask: np.ndarray, origin: ArrayLike = (0, 0)) -> Rings:
    """The outline of an (H, W) bool array, whose top left corner is at `origin`."""
    import cv2

    if not mask.size:
        return []
    # OpenCV follows pixels' centres. Those of a mask twice the size round to this one's corners.
    doubled = cv2.resize(mask.view(np.uint8), None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    contours, _ = cv2.findContours(doubled, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    rings, corner = [], np.asarray(origin, np.float32)
    for contour in contours:
        edge = (contour + 1) // 2
        tolerance = min(TOLERANCE, RELATIVE_TOLERANCE * min(cv2.boundingRect(edge)[2:]))
        if len(ring := cv2.approxPolyDP(edge, tolerance, True)) >= 3:
            rings.append(ring[:, 0].astype(np.float32) + corner)
    return rings


def rough(rings: Rings, share: float) -> Rings:
    """With few points, straying by up to this share of its thickness, and with no specks."""
    import cv2

    if not rings:
        return []
    areas = [cv2.contourArea(ring) for ring in rings]
    length = sum(cv2.arcLength(ring, True) for ring in rings)
    sizes = sorted(areas)
    # The other rings may all be holes.
    tolerance = share * 2 * max(sizes[-1] - sum(sizes[:-1]), 0) / max(length, 1e-9)
    fewer = (cv2.approxPolyDP(ring, tolerance, True)[:, 0] for ring in rings)
    least = (2 * tolerance) ** 2
    return [x for x, area in zip(fewer, areas, strict=True) if len(x) >= 3 and area >= least]


def fill(rings: Rings, window: ArrayLike, size: tuple[int, int]) -> np.ndarray:
    """How much of each pixel the outline covers, 0..255, in a window that is scaled to `size`."""
    import cv2

    x0, y0, x1, y1 = np.asarray(window).tolist()
    # OpenCV also fills every pixel that an edge touches, so it is given finer ones.
    fine = int(np.clip(1000 / np.sqrt(size[0] * size[1]), 1, 4))
    canvas = np.zeros((size[1] * fine, size[0] * fine), np.uint8)
    scale = np.array([size[0] / (x1 - x0), size[1] / (y1 - y0)]) * fine
    points = [np.rint(((ring - (x0, y0)) * scale - 0.5) * 2**SHIFT).astype("i4") for ring in rings]
    cv2.fillPoly(canvas, points, 255, shift=SHIFT)
    return cv2.resize(canvas, size, interpolation=cv2.INTER_AREA)


def bounds(rings: Sequence[np.ndarray]) -> np.ndarray:
    """The box around them all."""
    points = np.concatenate(rings)
    return np.concatenate([points.min(axis=0), points.max(axis=0)])


def as_lists(rings: Rings) -> list[list[list[float]]]:
    """Rounded as every format has them."""
    return [ring.astype(float).round(2).tolist() for ring in rings]


def single_ring(rings: Rings) -> np.ndarray:
    """For formats that have room for no more: the rings joined by seams of no width."""
    from scipy.spatial import KDTree

    joined, *others = rings
    for ring in others:
        distances, nearest = KDTree(joined).query(ring)
        start = distances.argmin()
        at = nearest[start]
        joined = np.concatenate([joined[: at + 1], ring[start:], ring[: start + 1], joined[at:]])
    return joined
