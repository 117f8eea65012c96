"""Equal cells over a part of the world. A map is a flat array with a value for each, row by row."""

import functools
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foveal.geometry.boxes import Size, Window
from foveal.geometry.transforms import Transform

#: A cell is in view when its centre lies this many cells inside.
IN_VIEW = 0.4


@dataclass(frozen=True)
class Grid:
    """`shape` is (columns, rows), over `size` pixels from `origin` on."""

    size: Size
    shape: Size
    origin: tuple[int, int] = (0, 0)

    def __len__(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def region(self) -> Window:
        (x, y), (width, height) = self.origin, self.size
        return x, y, x + width, y + height

    @cached_property
    def cell(self) -> np.ndarray:
        """A cell's width and height."""
        return np.divide(self.size, self.shape)

    @cached_property
    def edges(self) -> list[np.ndarray]:
        """The xs, then the ys."""
        spans = zip(self.origin, self.size, self.shape, strict=True)
        return [start + np.arange(count + 1) * length / count for start, length, count in spans]

    @cached_property
    def middles(self) -> list[np.ndarray]:
        """The xs of the columns' centres, then the ys of the rows'."""
        return [(edges[:-1] + edges[1:]) / 2 for edges in self.edges]

    @property
    def centres(self) -> np.ndarray:
        """(cells, 2)."""
        return np.stack(np.meshgrid(*self.middles), axis=-1).reshape(-1, 2)

    def cell_of(self, points: np.ndarray) -> np.ndarray:
        """The index of the cell nearest each of (N, 2) points."""
        place = ((points - self.origin) / self.cell).astype(int)
        place = np.minimum(np.maximum(place, 0), np.subtract(self.shape, 1))
        return place[:, 1] * self.shape[0] + place[:, 0]

    def holds(self, points: np.ndarray) -> np.ndarray:
        x0, y0, x1, y1 = self.region
        x, y = points.T
        return (x >= x0) & (x < x1) & (y >= y0) & (y < y1)

    def gather(self, cells: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """A map of the summed weights of things in these cells."""
        return np.bincount(cells, weights, len(self)).astype(np.float32)

    def spread(self, maps: np.ndarray, width: float) -> np.ndarray:
        """Maps blurred by a Gaussian that peaks at one, and whose σ is `width` pixels."""
        columns, rows = self.shape
        across, down = map(_gaussian, self.shape, (width / self.cell).round(2).tolist())
        return (down @ maps.reshape(-1, rows, columns) @ across).reshape(maps.shape)

    def under(self, view: Transform) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The cells in a view, with the resolution and the `edge_weights` that it gives them."""
        (columns, across), (rows, down) = (self._span(view, axis) for axis in (0, 1))
        points = np.empty((len(rows), len(columns), 2))
        points[..., 0], points[..., 1] = self.middles[0][columns], self.middles[1][rows, None]
        cells = (rows[:, None] * self.shape[0] + columns).ravel()
        return cells, view.resolution(points.reshape(-1, 2)), (down[:, None] * across).ravel()

    def in_plane(self, view: Transform) -> np.ndarray:
        """The cells' centres in a view's plane, (cells, 2)."""
        return self.centres

    def touched(self, xyxy: np.ndarray) -> np.ndarray:
        """Which cells each box overlaps, (N, cells)."""
        columns, rows = (
            (xyxy[:, axis, None] < edges[1:]) & (xyxy[:, axis + 2, None] > edges[:-1])
            for axis, edges in enumerate(self.edges)
        )
        return (rows[:, :, None] & columns[:, None]).reshape(len(xyxy), len(self))

    def rectangles(self, labels: np.ndarray) -> np.ndarray:
        """(N, 4) boxes that tile the cells whose label isn't negative, each of one label."""
        left = labels.reshape(self.shape[::-1]).copy()
        xs, ys = self.edges
        found = []
        for y, x in np.argwhere(left >= 0).tolist():
            if (label := left[y, x]) >= 0:
                x1 = x + np.cumprod(left[y, x:] == label).sum()
                y1 = y + np.cumprod((left[y:, x:x1] == label).all(axis=1)).sum()
                left[y:y1, x:x1] = -1
                found.append((xs[x], ys[y], xs[x1], ys[y1]))
        return np.array(found).reshape(-1, 4)

    def _span(self, view: Transform, axis: int) -> tuple[np.ndarray, np.ndarray]:
        """The columns (axis 0) or rows (axis 1) in a view, and their weights."""
        count, cell = self.shape[axis], self.size[axis] / self.shape[axis]
        start, end = ((view.window[axis::2] - self.origin[axis]) / cell - 0.5).tolist()
        start, end = start if view.cuts[axis] else -1e9, end if view.cuts[axis + 2] else 1e9
        lines = np.arange(
            max(math.ceil(start + IN_VIEW), 0), min(math.floor(end - IN_VIEW) + 1, count)
        )
        depth = np.maximum(np.minimum(lines - start, end - lines), IN_VIEW)
        return lines, edge_weights(depth, cell * view.zoom)


def edge_weights(depth: np.ndarray, cell: float) -> np.ndarray:
    """The share of a look's worth that a cell gets, `depth` cells inside the view's edge.

    The edge cuts objects and robs them of context. A detector finds them at about 40 px across,
    so the harm ends that far in. `cell` is a cell's side in pixels of the view.
    """
    weights = np.minimum(np.maximum(0.45 + (depth - 0.5) * cell / 70, 0.3), 1)
    return (weights * (depth >= IN_VIEW)).astype(np.float32)


@functools.lru_cache(maxsize=64)
def _gaussian(count: int, width: float) -> np.ndarray:
    steps = np.arange(count, dtype=np.float32)
    exponent = -0.5 * ((steps[:, None] - steps) / max(width, 0.01)) ** 2
    return np.where(exponent > -12, np.exp(exponent), 0)  # subnormal tails would be slow
