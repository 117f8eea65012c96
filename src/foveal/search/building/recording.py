"""Keep a building search as the plain data of `foveal.search.run`."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foveal.search.building.robot import Pose
from foveal.search.building.searcher import Searcher
from foveal.search.building.site import Site
from foveal.search.run import Trace

FRAME_SIDE = 160  # cells along the longer side of a recorded posterior


class Step(NamedTuple):
    """A move that ends in an image."""

    path: NDArray  # (n, 2) vertices
    pose: Pose
    goal: Pose


class Recorder:
    """Tells a searcher of each image, and keeps the trace; with `frames`, every posterior too."""

    def __init__(self, searcher: Searcher, frames: bool) -> None:
        self.searcher, self.frames, self.trace = searcher, frames, Trace()
        self._shape = searcher.site.floor.shape
        shrink = min(FRAME_SIDE / max(self._shape), 1)
        # A frame's cell pools a block of the floor's. These are the blocks' edges on each axis.
        self._edges = [
            np.linspace(0, side, max(round(side * shrink), 1) + 1).round().astype(int)
            for side in self._shape
        ]
        self._pooled = np.zeros([len(edges) - 1 for edges in self._edges])
        self._log_scale: float | None = None  # the belief's, when all was last pooled

    def tell(self, step: Step, reports: ArrayLike = ()) -> None:
        searcher = self.searcher
        searcher.tell(step.pose, reports)
        right = max(searcher.absent, searcher.sighting.chance if searcher.sighting else 0.0)
        self.trace.add(step.path, step.pose, step.goal, searcher.belief.entropy, 1 - right)
        self.trace.add_view(searcher.in_view, self._shape[1])
        if self.frames:
            self.keep_frame()

    def keep_frame(self) -> None:
        """Keep the posterior. Call it after every image, or only once."""
        belief = self.searcher.belief
        rows, columns = np.divmod(self.searcher.in_view, self._shape[1])
        if belief.log_scale != self._log_scale:  # every weight has changed
            rows, columns = map(np.arange, self._shape)
            self._log_scale = belief.log_scale
        self._pool(belief.weights.reshape(self._shape), rows, columns)
        self.trace.add_frame(self._pooled, belief.total)

    def _pool(self, weights: NDArray, rows: NDArray, columns: NDArray) -> None:
        """Pool afresh the rectangle of blocks that holds these rows and columns."""
        blocks, cells, cuts = [], [], []
        for edges, changed in zip(self._edges, (rows, columns), strict=True):
            first, last = np.searchsorted(edges, [changed.min(), changed.max()], "right") - 1
            blocks.append(slice(first, last + 1))
            cells.append(slice(edges[first], edges[last + 1]))
            cuts.append(edges[first : last + 2] - edges[first])
        sums = weights[tuple(cells)]
        for axis in (0, 1):
            sums = np.add.reduceat(sums, cuts[axis][:-1], axis)
        # Blocks differ in size by a cell. Means keep an even posterior even.
        means = sums / np.outer(np.diff(cuts[0]), np.diff(cuts[1]))
        self._pooled[tuple(blocks)] = means * (weights.size / self._pooled.size)


def describe(site: Site) -> dict[str, Any]:
    """The `world` of a `Run`."""
    floor, source = site.floor, site.floor.source
    walls = floor.pool(source.occupancy >= source.lethal).any(axis=(1, 3))
    return {
        "kind": "building",
        "origin": list(source.origin),
        "size": list(floor.size),
        "cells": np.where(floor.open, 0, np.where(walls, 1, 2)).astype(np.uint8),
        "field_of_view": site.robot.field_of_view,
        "range": site.robot.range,
    }
