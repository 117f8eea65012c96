"""Shortest collision-free paths in the unit square: J of Eq. 13 and 16, with length as the cost.

Each segment is grown by the clearance into a rectangle. A shortest path bends only at their
corners, so it is found on the graph of corners that see each other.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import csgraph_from_dense, floyd_warshall

from foveal.search.compiled import kernel


class Roadmap:
    """The corners of the obstacles, and the shortest distance between every two of them."""

    def __init__(self, clutter: NDArray, clearance: float) -> None:
        centre = (clutter[:, :2] + clutter[:, 2:4]) / 2
        half = clutter[:, 2:4] - centre
        length = np.hypot(*half.T)
        along = half / length[:, None]
        across = along[:, ::-1] * [-1, 1]
        widths = np.full(len(clutter), clearance)
        self._boxes = np.ascontiguousarray(np.vstack([centre.T, along.T, length + widths, widths]))
        margin = clearance + 1e-7  # so that a path round a corner doesn't graze it
        corners = np.vstack(
            [
                centre + end * (half + margin * along) + side * margin * across
                for end in (-1, 1)
                for side in (-1, 1)
            ]
        )
        self.corners = corners[self.free(corners)]
        self.between = _all_pairs(self.straight(self.corners, self.corners))

    def free(self, points: NDArray) -> NDArray:
        """Whether the agent can stand at each of `points`, (N, 2)."""
        dx, dy = points[:, :1] - self._boxes[0], points[:, 1:] - self._boxes[1]
        _, _, ux, uy, length, width = self._boxes
        inside = (abs(dx * ux + dy * uy) <= length) & (abs(dy * ux - dx * uy) <= width)
        return ~inside.any(axis=1) & ((points >= 0) & (points <= 1)).all(axis=1)

    def straight(self, sources: NDArray, targets: NDArray) -> NDArray:
        """Straight distances, shape (sources, targets); infinite where clutter is in the way."""
        return _straight(self._boxes, np.ascontiguousarray(sources), np.ascontiguousarray(targets))

    def ring(self, point: NDArray, radius: float, headings: NDArray) -> NDArray:
        """Those points at `radius` on the given headings that a straight move reaches."""
        points = point + radius * np.column_stack([np.cos(headings), np.sin(headings)])
        clear = np.isfinite(self.straight(point[None], points)[0])
        return points[clear & ((points >= 0) & (points <= 1)).all(axis=1)]


class Destinations:
    """Fixed points, (N, 2), prepared so that the way to them from anywhere is quick to find."""

    def __init__(self, roadmap: Roadmap, points: NDArray) -> None:
        self.roadmap, self.points = roadmap, points
        last_leg = roadmap.straight(roadmap.corners, points)
        self._from_corner = _min_plus(roadmap.between, last_leg, last_leg.copy())

    def distances(self, sources: NDArray) -> NDArray:
        """Path lengths from `sources`, (M, 2), shape (M, N); infinite where there is no path."""
        first_leg = self.roadmap.straight(sources, self.roadmap.corners)
        return _min_plus(first_leg, self._from_corner, self.roadmap.straight(sources, self.points))

    def walk(self, source: NDArray, index: int, length: float = math.inf) -> NDArray:
        """The first `length` of the shortest path to a point that has one, as (n, 2) vertices."""
        goal, corners = self.points[index], self.roadmap.corners
        path = [source]
        while True:
            here, ahead = path[-1], goal
            arrives = math.isfinite(self.roadmap.straight(here[None], goal[None])[0, 0])
            if not arrives:
                legs = self.roadmap.straight(here[None], corners)[0]
                totals = np.where(legs > 1e-12, legs + self._from_corner[:, index], np.inf)
                if not np.isfinite(totals).any():
                    raise ValueError("there is no path to that point")
                ahead = corners[totals.argmin()]
            leg = math.dist(here, ahead)
            if leg > length:
                return np.array([*path, here + (ahead - here) * (length / leg)])
            path.append(ahead)
            length -= leg
            if arrives:
                return np.array(path)


@kernel
def _straight(boxes: NDArray, sources: NDArray, targets: NDArray) -> NDArray:
    """A move misses a rectangle if one of three axes separates them: its two, or the move's."""
    out = np.empty((len(sources), len(targets)))
    for i in range(len(sources)):
        for j in range(len(targets)):
            hx, hy = (targets[j, 0] - sources[i, 0]) / 2, (targets[j, 1] - sources[i, 1]) / 2
            x, y = sources[i, 0] + hx, sources[i, 1] + hy
            hits = 0
            for k in range(boxes.shape[1]):
                dx, dy, ux, uy = x - boxes[0, k], y - boxes[1, k], boxes[2, k], boxes[3, k]
                along, across = abs(hx * ux + hy * uy), abs(hy * ux - hx * uy)
                hits += (
                    (abs(dx * ux + dy * uy) <= boxes[4, k] + along)
                    & (abs(dy * ux - dx * uy) <= boxes[5, k] + across)
                    & (abs(dx * hy - dy * hx) <= boxes[4, k] * across + boxes[5, k] * along)
                )
            out[i, j] = np.inf if hits else 2 * math.sqrt(hx * hx + hy * hy)
    return out


@kernel
def _min_plus(first: NDArray, second: NDArray, out: NDArray) -> NDArray:
    """out[i, j] = min(out[i, j], minₖ first[i, k] + second[k, j]), with k outermost."""
    for k in range(len(second)):
        onward = second[k].copy()
        for i in range(len(first)):
            leg = first[i, k]
            if leg < np.inf:
                for j in range(len(onward)):
                    out[i, j] = min(out[i, j], leg + onward[j])
    return out


def _all_pairs(edges: NDArray) -> NDArray:
    """All shortest distances, from a matrix that is infinite where there is no edge."""
    return floyd_warshall(csgraph_from_dense(edges, null_value=np.inf))
