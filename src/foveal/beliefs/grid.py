"""Equal cells over a scene, numbered row by row."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foveal.core.record import Size


@dataclass(frozen=True)
class Grid:
    """`shape` is (columns, rows), over a scene of `size` pixels."""

    size: Size
    shape: Size

    def __len__(self) -> int:
        return self.shape[0] * self.shape[1]

    @cached_property
    def edges(self) -> list[np.ndarray]:
        """The xs, then the ys."""
        return [np.arange(n + 1) * side / n for n, side in zip(self.shape, self.size, strict=True)]

    @cached_property
    def centres(self) -> np.ndarray:
        """(cells, 2)."""
        xs, ys = (
            (np.arange(n) + 0.5) * side / n for n, side in zip(self.shape, self.size, strict=True)
        )
        return np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)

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
