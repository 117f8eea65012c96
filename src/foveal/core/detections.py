"""What a detector returns: boxes, each with a score for every class."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from foveal.errors import InputError
from foveal.geometry import boxes

#: Boxes that score less than this in every class tell nothing, even as cues.
WEAKEST_CUE = 0.002


@dataclass(frozen=True, init=False, eq=False)
class Detections:
    """Parallel arrays, one row a box. Index with a mask or indices to filter.

    Attributes:
        xyxy: (N, 4) corners, in pixels of the array that the detector was given.
        scores: (N, K) in 0..1. A row need not sum to one.
        names: the K class names.
        exclusive: whether the scores come from a softmax. Pooled classes then add their
            scores; otherwise they take the largest.
        partial: whether the detector may have further classes, as one does that names only
            those that it found.
    """

    xyxy: np.ndarray
    scores: np.ndarray
    names: tuple[str, ...]
    exclusive: bool
    partial: bool

    def __init__(
        self,
        xyxy: ArrayLike,
        scores: ArrayLike,
        names: Sequence[str],
        exclusive: bool = False,
        partial: bool = False,
    ) -> None:
        if isinstance(names, str | dict):
            raise InputError("Detections needs `names` as a list, with one name for each class.")
        corners, table = np.array(xyxy, np.float32), np.array(scores, np.float32)
        if corners.size == 0 and table.size == 0:
            corners, table = corners.reshape(0, 4), table.reshape(0, len(names))
        if corners.ndim != 2 or corners.shape[1] != 4:
            raise InputError(f"Detections needs `xyxy` of shape (N, 4), not {corners.shape}.")
        if table.shape != (len(corners), len(names)):
            raise InputError(
                f"Detections needs `scores` of shape {(len(corners), len(names))}, a row for each "
                f"box and a column for each name, not {table.shape}."
            )
        stray = (table < -1e-3) | (table > 1 + 1e-3)
        if stray.any() and (stray := stray & np.isfinite(table)).any():
            raise InputError(f"Detections needs `scores` in 0..1, not {table[stray][0]:g}.")
        names = tuple(map(str, names))
        vars(self).update(xyxy=corners, scores=table, names=names)
        vars(self).update(exclusive=bool(exclusive), partial=bool(partial))

    def __len__(self) -> int:
        return len(self.xyxy)

    def __getitem__(self, rows: np.ndarray | slice) -> "Detections":
        return self._with(self.xyxy[rows], self.scores[rows])

    def usable(self, size: tuple[int, int]) -> "Detections":
        """Clipped to a view of this width and height, less the empty, inverted and NaN boxes."""
        clipped = boxes.clip(self.xyxy, np.array([0, 0, *size], np.float32))
        keep = (
            np.isfinite(self.xyxy).all(axis=1)
            & np.isfinite(self.scores).all(axis=1)
            & (boxes.sides(clipped) > 0.25).all(axis=1)
        )
        return self._with(clipped[keep], self.scores[keep].clip(0, 1))

    def _with(self, xyxy: np.ndarray, scores: np.ndarray) -> "Detections":
        """Rows of this container, which need no second check."""
        other = object.__new__(Detections)
        vars(other).update(vars(self), xyxy=xyxy, scores=scores)
        return other


#: Any function from an (H, W, 3) uint8 RGB array. It may declare, as attributes, `input_size`
#: and `any_shape` (see `Aperture`), its class `names`, a `name` for calibrations to record, and
#: a `batch` method, from a list of arrays to a list of results, with its best `batch_size`.
Detector = Callable[[np.ndarray], Detections]
