"""The poses to choose from on a sphere, and the cells that each has in view.

Poses are (N, 3) arrays of yaw, pitch and field of view, in degrees.
"""

import math
from dataclasses import dataclass

import numpy as np

from foveal.beliefs.chart import CELL, IN_VIEW
from foveal.beliefs.cube import Facet
from foveal.geometry import sphere
from foveal.policies.windows import taper
from foveal.retinas.sphere import FACES, OVERVIEW, SphereRetina

#: Neighbouring poses lie this share of their view apart, and at least this many cells.
PITCH, FINEST_PITCH = 0.2, 0.75
#: Where a move is free, views are placed as if their edges cut this many cells further in.
INSET = 0.4


def lattice(retina: SphereRetina, resolution: float) -> np.ndarray:
    """Closely overlapping views at one resolution, as evenly spread near the poles as elsewhere."""
    fov = retina.fov(resolution)
    extent = 2 * np.degrees(np.arctan(sphere.reach_of(fov, retina.view_size)))
    across, down = np.maximum(PITCH * extent, FINEST_PITCH * math.degrees(_cell(retina)))
    left, right, bottom, top = retina.searched
    pitches = np.linspace(bottom, top, math.ceil((top - bottom) / down) + 1)
    counts = np.ceil((right - left) * np.cos(np.radians(pitches)) / across).astype(int)
    return _rings(retina, pitches, counts, fov)


def survey(retina: SphereRetina) -> np.ndarray:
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


@dataclass(frozen=True, eq=False)
class Footprints:
    """The weight of each cell in each view: a sparse matrix, with its entries in order of pose.

    Attributes:
        count: the number of poses.
        seeing, starts: the poses that see any cell, and the first entry of each.
        cells, weights: the entries.
    """

    count: int
    seeing: np.ndarray
    starts: np.ndarray
    cells: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, facet: Facet, groups: list[np.ndarray], retina: SphereRetina) -> "Footprints":
        """For groups of poses of one size each. Every group has its own copy of the cells."""
        count, entries = 0, []
        for copy, group in enumerate(groups):
            pose, cell, weight = _in_view(facet, group, retina)
            entries.append((pose + count, cell + copy * len(facet.area), weight))
            count += len(group)
        pose, cell, weight = map(np.concatenate, zip(*entries, strict=True))
        starts = np.diff(pose, prepend=-1).nonzero()[0]
        return cls(count, pose[starts], starts, cell, weight)

    def __matmul__(self, values: np.ndarray) -> np.ndarray:
        """Each pose's weighted sum of the cells' values."""
        parts = values.astype(np.float32, copy=False).take(self.cells)
        parts *= self.weights
        sums = np.zeros(self.count, np.float32)
        sums[self.seeing] = np.add.reduceat(parts, self.starts)
        return sums


def _in_view(facet: Facet, poses: np.ndarray, retina: SphereRetina) -> tuple[np.ndarray, ...]:
    """The indices of a pose and of a cell that it sees, and the cell's weight, in order of pose."""
    reach = sphere.reach_of(poses[0, 2], retina.view_size)
    frames = sphere.frames(*np.radians(poses[:, :2]).T).astype(np.float32)
    radius = math.atan(math.hypot(*reach))
    near = (frames[:, 2] @ facet.middle > math.cos(min(radius + facet.radius, np.pi))).nonzero()[0]
    cells = facet.area.nonzero()[0]
    close = frames[near, 2] @ facet.directions[cells].T > math.cos(radius)
    pose, cell = np.divmod(np.flatnonzero(close), max(len(cells), 1))
    cell, pose = cells[cell], near[pose]
    local = np.einsum("nij,nj->ni", frames.take(pose, axis=0), facet.directions.take(cell, axis=0))
    depth = sphere.depth(local, reach) / facet.cell_angle
    # A little deeper than the belief asks, so that rounding can't promise a cell that isn't seen.
    kept = (depth >= IN_VIEW + 1e-3).nonzero()[0]
    return pose[kept], cell[kept], taper(depth[kept] - (0 if retina.camera else INSET))


def _cell(retina: SphereRetina) -> float:
    return CELL * retina.aperture.side / retina.focal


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
