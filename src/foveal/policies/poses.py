"""Poses that cover a sphere: (N, 3) arrays of yaw, pitch and field of view, in degrees."""

import math

import numpy as np

from foveal.geometry import sphere
from foveal.geometry.cube import FACES
from foveal.geometry.grid import IN_VIEW
from foveal.retinas.sphere import OVERVIEW, SphereRetina

#: Neighbouring poses lie this share of their view apart, and at least this many cells.
PITCH, FINEST_PITCH = 0.2, 0.75


def lattice(retina: SphereRetina, resolution: float) -> np.ndarray:
    """Closely overlapping views at one resolution, as evenly spread near the poles as elsewhere."""
    fov = retina.fov(resolution)
    extent = 2 * np.degrees(np.arctan(sphere.reach_of(fov, retina.view_size)))
    across, down = np.maximum(PITCH * extent, FINEST_PITCH * math.degrees(_cell(retina)))
    left, right, bottom, top = retina.searched
    pitches = np.linspace(bottom, top, math.ceil((top - bottom) / down) + 1)
    counts = np.ceil((right - left) * np.cos(np.radians(pitches)) / across).astype(int)
    return _rings(retina, pitches, counts, fov)


def overview(retina: SphereRetina) -> np.ndarray:
    """The widest views that leave no cell out."""
    fov = retina.fov(retina.widest)
    if not retina.camera and retina.image.bounds == sphere.WHOLE and math.isclose(fov, OVERVIEW):
        return np.column_stack([FACES, np.full(6, fov)])
    return cover(retina, fov)


def cover(retina: SphereRetina, fov: float, overlap: float | None = None) -> np.ndarray:
    """The fewest views, in rings of one pitch each, that hold all that is searched.

    Args:
        overlap: the share of a view that it has in common with its neighbour. The default is
            what every cell needs to count as seen.
    """
    reach = sphere.reach_of(fov, retina.view_size)
    half, rim = np.arctan(reach), 1.05 * IN_VIEW * _cell(retina) * math.hypot(1, *reach)
    half -= np.minimum(rim, half / 2) if overlap is None else overlap * half
    left, right, bottom, top = np.radians(retina.searched)
    low, high = np.radians(retina.camera.limits[1] if retina.camera else (-90, 90))
    bottom, top = np.clip((bottom, top), low - 0.9 * half[1], high + 0.9 * half[1])
    latitudes = np.linspace(bottom, top, math.ceil(12 * (top - bottom) / half[1]) + 2)
    # For each latitude, the fewest views that cover all below it, and their last ring.
    fewest, last = np.append(0.0, np.full(len(latitudes) - 1, np.inf)), {}
    for first in range(len(latitudes) - 1):
        band = latitudes[first : first + 40]
        pitches = (band[0] + half[1] * np.linspace(0, 2, 25)).clip(low, high)
        widths = np.minimum.accumulate(_half_widths(pitches[:, None], band, np.tan(half)), axis=1)
        counts = np.ceil((right - left) / (2 * widths.max(axis=0) + 1e-9) - 1e-6)
        for step in (fewest[first] + counts[1:] < fewest[first + 1 :][:39]).nonzero()[0] + 1:
            fewest[first + step] = fewest[first] + counts[step]
            last[first + step] = first, pitches[widths[:, step].argmax()], max(counts[step], 1)
    rings, reached = [], len(latitudes) - 1
    while reached:
        reached, *ring = last[reached]
        rings.append(ring)
    pitches, counts = np.transpose(rings)
    return _rings(retina, np.degrees(pitches), counts.astype(int), fov)


def _cell(retina: SphereRetina) -> float:
    return retina.world.faces[0].cell_angle


def _rings(retina: SphereRetina, pitches: np.ndarray, counts: np.ndarray, fov: float) -> np.ndarray:
    """So many views at each pitch, spread over the yaws, and moved to within a camera's limits."""
    left, right = retina.searched[:2]
    shares = np.concatenate([(np.arange(count) + 0.5) / count for count in np.maximum(counts, 1)])
    pitch = pitches.repeat(np.maximum(counts, 1))
    poses = np.column_stack([left + shares * (right - left), pitch, np.full(len(pitch), fov)])
    if retina.camera:
        poses = retina.camera.nearest(poses)
    poses = poses.round(6)
    return poses[np.sort(np.unique(poses[:, 0] + 1j * poses[:, 1], return_index=True)[1])]


def _half_widths(pitch: np.ndarray, latitude: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """How far in yaw, δ, a circle of latitude stays within a view, from the view's own yaw on.

    The view's top and bottom each ask that A cos δ ≥ B, and its side that sin(δ − a) ≤ s.
    """
    sine, cosine, slope = np.sin(pitch), np.cos(pitch), np.tan(latitude.clip(-1.5707, 1.5707))
    lean = reach[0] * cosine
    s = reach[0] * slope * sine / np.hypot(1, lean)
    width = np.where(s < 1, np.arctan(lean) + np.arcsin(s.clip(-1, 1)), np.pi)
    for sign in (1, -1):
        a, b = reach[1] * cosine + sign * sine, slope * (sign * cosine - reach[1] * sine)
        limit = np.where(a > 0, np.arccos((b / np.maximum(a, 1e-12)).clip(-1, 1)), np.pi)
        width = np.minimum(width, limit * (a >= b))
    return np.maximum(width, 0)
