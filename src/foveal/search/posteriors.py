"""A run's posterior at every step, in little memory: an image changes only the cells in it."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray


class PosteriorHistory(Mapping[int, NDArray]):
    """Grids of chances by step, kept as the changes to their weights. Reading on is quickest."""

    def __init__(self) -> None:
        self._index: dict[int, int] = {}  # from a step to its place in `_changes`
        self._changes: list[tuple[NDArray, NDArray, float]] = []  # cells, their weights, the total
        self._latest = self._read = np.empty(0, np.float32)
        self._applied = 0  # the changes that `_read` holds

    def add(self, step: int, weights: NDArray, total: float = 1.0) -> None:
        """Keep the posterior `weights / total` for a step after those already kept."""
        weights = weights.astype(np.float32)
        cells = np.flatnonzero(weights != (self._latest if self else 0)).astype(np.int32)
        self._index[step] = len(self._changes)
        self._changes.append((cells, weights.flat[cells], total))
        self._latest = weights

    def __getitem__(self, step: int) -> NDArray:
        index = self._index[step]
        if not 0 < self._applied <= index + 1:
            self._read, self._applied = np.zeros_like(self._latest), 0
        for cells, weights, _ in self._changes[self._applied : index + 1]:
            self._read.flat[cells] = weights
        self._applied = index + 1
        return self._read / self._changes[index][2]

    def __iter__(self) -> Iterator[int]:
        return iter(self._index)

    def __len__(self) -> int:
        return len(self._index)
