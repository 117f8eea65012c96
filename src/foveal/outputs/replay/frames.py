"""A map that changes from step to step, kept as its changes."""

from collections.abc import Iterator
from typing import Any

import numpy as np

#: A map of values has this many levels to a doubling, and 1 is at this level.
LEVELS_AN_OCTAVE, LEVEL_OF_ONE = 4, 128


class Frames:
    """Grids of bytes. A change is an exclusive or, so the page undoes it by making it again.

    Args:
        slack: a cell keeps its level while the true one is within this of it.
    """

    def __init__(self, shape: tuple[int, ...], slack: int = 0) -> None:
        self._shown, self._slack = np.zeros(shape, np.uint8), slack
        self._changes: list[tuple[np.ndarray, np.ndarray]] = []

    def add(self, grid: np.ndarray) -> None:
        shown, new = self._shown.reshape(-1), grid.reshape(-1)
        cells = (shown != new).nonzero()[0]
        cells = cells[abs(shown[cells].astype(int) - new[cells]) > self._slack]
        self._changes.append((cells, shown[cells] ^ new[cells]))
        shown[cells] = new[cells]

    def __iter__(self) -> Iterator[np.ndarray]:
        grid = np.zeros_like(self._shown)
        for cells, flips in self._changes:
            grid.reshape(-1)[cells] ^= flips
            yield grid.copy()

    def as_dict(self) -> dict[str, Any]:
        """For each step, the gaps between the cells that change, and the bits that flip."""
        rows, columns = self._shown.shape
        changes = [(np.diff(cells, prepend=0), flips) for cells, flips in self._changes]
        return {"columns": columns, "rows": rows, "changes": changes}


def levels(values: np.ndarray) -> np.ndarray:
    """Values from 0 up, as bytes on a scale of logarithms."""
    level = LEVELS_AN_OCTAVE * np.log2(np.maximum(values, 1e-30)) + LEVEL_OF_ONE
    return np.rint(level.clip(0, 255)).astype(np.uint8)
