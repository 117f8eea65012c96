"""Cell F1: the thesis's F1, which it leaves undefined, as a score of a 10×10 map.

A cell's prediction is right if a labelled box of that class touches it. Precision is over the
cells that predict something, and recall over those that any labelled box touches.
"""

from collections.abc import Sequence

import numpy as np

from foveal.core.record import Objects
from foveal.geometry.boxes import Size
from foveal.geometry.grid import Grid
from foveal.labelled.data import Truth

SHAPE = (10, 10)


class CellTruth:
    """One image's labels on a grid."""

    def __init__(self, truth: Truth, size: Size, shape: Size = SHAPE) -> None:
        self.grid = Grid(size, shape)
        self._touched, self._labels = self.grid.touched(truth.xyxy), np.array(truth.labels, str)
        self._tables: dict[tuple[str, ...], np.ndarray] = {}

    def table(self, names: Sequence[str]) -> np.ndarray:
        """Whether a labelled box of each class touches each cell, (cells, len(names))."""
        if (key := tuple(names)) not in self._tables:
            self._tables[key] = self._touched.T @ (self._labels[:, None] == np.array(key, str))
        return self._tables[key]

    def f1(self, predicted: np.ndarray, names: Sequence[str]) -> float:
        """Of each cell's index in `names`, −1 for none. With no label and no prediction it is 1."""
        cells = (predicted >= 0).nonzero()[0]
        total = len(cells) + np.count_nonzero(self._touched.any(axis=0))
        return float(2 * self.table(names)[cells, predicted[cells]].sum() / total) if total else 1.0

    def f1_of(self, objects: Objects) -> float:
        """Each cell predicts the most confident of the objects that touch it."""
        predicted = np.full(len(self.grid), -1)
        order = np.argsort(objects.confidence, kind="stable").tolist()
        for row, cells in zip(order, self.grid.touched(objects.xyxy[order]), strict=True):
            predicted[cells] = objects.names.index(objects.labels[row])
        return self.f1(predicted, objects.names)
