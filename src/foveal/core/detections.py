"""What a detector returns: boxes, each with a score for every class."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from foveal.errors import InputError
from foveal.geometry import boxes

#: Boxes that score less than this in every class tell nothing, even as cues.
WEAKEST_CUE = 0.002
#: The most boxes that one look may have.
MOST_BOXES = 100_000
#: Boxes show that a detector uses other coordinates if they score this much, or are this many.
CONFIDENT, MANY = 0.25, 10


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
        """Clipped to a view of this width and height, less the empty, inverted and NaN boxes.

        Too many boxes are refused, and so are ones that plainly aren't corners in pixels.
        """
        if len(self) > MOST_BOXES:
            raise InputError(
                f"The detector gave {len(self):,} boxes for one look, and foveal takes at most "
                f"{MOST_BOXES:,}. Suppress overlapping boxes, or drop the weakest."
            )
        finite = np.isfinite(self.xyxy).all(axis=1) & np.isfinite(self.scores).all(axis=1)
        strengths = self.scores.max(axis=1, initial=0)
        telling = finite & (strengths >= WEAKEST_CUE) & self.xyxy.any(axis=1)
        _check_coordinates(self.xyxy[telling], strengths[telling] >= CONFIDENT, size)
        clipped = boxes.clip(self.xyxy, np.array([0, 0, *size], np.float32))
        keep = finite & (boxes.sides(clipped) > 0.25).all(axis=1)
        return self._with(clipped[keep], self.scores[keep].clip(0, 1))

    def within(self, window: tuple[int, int, int, int]) -> "Detections":
        """Cut to a window, and in its pixels."""
        corner = np.array(window[:2] * 2, np.float32)
        return self._with(boxes.clip(self.xyxy, np.array(window, np.float32)) - corner, self.scores)

    def _with(self, xyxy: np.ndarray, scores: np.ndarray) -> "Detections":
        """Rows of this container, which need no second check."""
        other = object.__new__(Detections)
        vars(other).update(vars(self), xyxy=xyxy, scores=scores)
        return other


def _check_coordinates(xyxy: np.ndarray, confident: np.ndarray, size: tuple[int, int]) -> None:
    if _are_shares(xyxy, confident) and max(size) > 2:
        raise InputError(
            f"The detector's boxes all lie in 0..1, as in {_spelt(xyxy[0])}, but `xyxy` must be "
            f"corners in pixels. Multiply x and y by the view's size, here {size[0]}×{size[1]}."
        )
    # An extent that is smaller than its own position reads as a second corner before the first.
    inverted = (boxes.sides(xyxy).min(axis=1) < 0) & (xyxy[:, 2:].min(axis=1) > 0)
    judged = inverted[confident] if confident.any() else inverted
    if (confident.any() or len(xyxy) >= MANY) and judged.mean() > 0.5:
        raise InputError(
            f"The detector's boxes look like xywh, as in {_spelt(xyxy[inverted][0])}, but `xyxy` "
            "must be two corners: x0, y0, x1, y1. Convert the widths and heights to those."
        )


def _are_shares(xyxy: np.ndarray, confident: np.ndarray) -> bool:
    """Whether the boxes are in 0..1, give or take some overhang, and that is no accident."""
    if not ((xyxy > -0.25) & (xyxy < 1.25)).all():
        return False
    # One box on the view's first pixel may be just that, and a box with no area says nothing.
    has_area = (boxes.sides(xyxy) != 0).all(axis=1)
    off_the_corner = (xyxy[:, :2] > 0).any(axis=1)
    sure = confident & has_area
    distinct = len(np.unique(xyxy[sure], axis=0))
    return bool((sure & off_the_corner).any() or distinct > 1 or has_area.sum() >= MANY)


def _spelt(box: np.ndarray) -> str:
    return "[" + ", ".join(f"{value:.4g}" for value in box) + "]"


#: Any function from an (H, W, 3) uint8 RGB array. It may declare, as attributes, `input_size`
#: and `any_shape` (see `InputSpec`), its class `names`, a `name` for calibrations to record, and
#: a `batch` method, from a list of arrays to a list of results, with its best `batch_size`.
Detector = Callable[[np.ndarray], Detections]
