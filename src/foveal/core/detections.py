"""What a detector returns: boxes, each with a score for every class."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from foveal.core.masks import WEAKEST_MASK, Masks
from foveal.errors import InputError
from foveal.geometry import boxes, oriented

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
        corners: (N, 4, 2), if the boxes are oriented. `xyxy` is then the box around each.
        polygons: if the boxes have masks, each one's outline as a list of (M, 2) rings. Give
            either these or `masks`, (N, H, W) bool of the array's size, which aren't kept.
    """

    xyxy: np.ndarray
    scores: np.ndarray
    names: tuple[str, ...]
    exclusive: bool
    partial: bool
    corners: np.ndarray | None = None
    polygons: Masks | None = None

    def __init__(
        self,
        xyxy: ArrayLike,
        scores: ArrayLike,
        names: Sequence[str],
        exclusive: bool = False,
        partial: bool = False,
        *,
        corners: ArrayLike | None = None,
        masks: Any = None,
        polygons: Any = None,
    ) -> None:
        if isinstance(names, str | dict):
            raise InputError("Detections needs `names` as a list, with one name for each class.")
        upright, table = np.array(xyxy, np.float32), np.array(scores, np.float32)
        if upright.size == 0 and table.size == 0:
            upright, table = upright.reshape(0, 4), table.reshape(0, len(names))
        if upright.ndim != 2 or upright.shape[1] != 4:
            raise InputError(f"Detections needs `xyxy` of shape (N, 4), not {upright.shape}.")
        if table.shape != (len(upright), len(names)):
            raise InputError(
                f"Detections needs `scores` of shape {(len(upright), len(names))}, a row for each "
                f"box and a column for each name, not {table.shape}."
            )
        stray = (table < -1e-3) | (table > 1 + 1e-3)
        if stray.any() and (stray := stray & np.isfinite(table)).any():
            raise InputError(f"Detections needs `scores` in 0..1, not {table[stray][0]:g}.")
        names = tuple(map(str, names))
        vars(self).update(xyxy=upright, scores=table, names=names)
        vars(self).update(exclusive=bool(exclusive), partial=bool(partial))
        if corners is not None:
            vars(self).update(corners=_checked_corners(corners, len(table)))
        if masks is not None and polygons is not None:
            raise InputError("Detections takes `masks` or `polygons`, not both.")
        if masks is not None:
            wanted = table.max(axis=1, initial=0) >= WEAKEST_MASK
            vars(self).update(polygons=Masks.of_arrays(masks, wanted))
        if polygons is not None:
            vars(self).update(polygons=Masks.of_polygons(polygons, len(table)))

    def __len__(self) -> int:
        return len(self.xyxy)

    def __getitem__(self, rows: np.ndarray | slice) -> "Detections":
        return self._with(
            xyxy=self.xyxy[rows],
            scores=self.scores[rows],
            corners=None if self.corners is None else self.corners[rows],
            polygons=None if self.polygons is None else self.polygons[rows],
        )

    @property
    def shaped(self) -> bool:
        return self.corners is not None or self.polygons is not None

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
        if self.corners is not None:
            finite &= np.isfinite(self.corners).all(axis=(1, 2))
        strengths = self.scores.max(axis=1, initial=0)
        telling = finite & (strengths >= WEAKEST_CUE) & self.xyxy.any(axis=1)
        _check_coordinates(self.xyxy[telling], strengths[telling] >= CONFIDENT, size)
        if self.shaped:
            _check_shapes(self[telling], size)
        clipped = boxes.clip(self.xyxy, np.array([0, 0, *size], np.float32))
        keep = finite & (boxes.sides(clipped) > 0.25).all(axis=1)
        return self._with(xyxy=clipped, scores=self.scores.clip(0, 1))[keep]

    def within(self, window: tuple[int, int, int, int]) -> "Detections":
        """Cut to a window, and in its pixels. Oriented boxes stay whole."""
        corner = np.array(window[:2] * 2, np.float32)
        return self._with(
            xyxy=boxes.clip(self.xyxy, np.array(window, np.float32)) - corner,
            corners=None if self.corners is None else self.corners - corner[:2],
            polygons=None if self.polygons is None else self.polygons.within(window),
        )

    def _with(self, **columns: Any) -> "Detections":
        """Rows of this container, which need no second check."""
        other = object.__new__(Detections)
        vars(other).update(vars(self), **columns)
        return other


def _checked_corners(given: ArrayLike, count: int) -> np.ndarray:
    corners = np.array(given, np.float32)
    if corners.shape not in ((count, 4, 2), (count, 8)) and (count or corners.size):
        raise InputError(
            f"Detections needs `corners` of shape {(count, 4, 2)}, four of (x, y) for each box, "
            f"not {corners.shape}."
        )
    with np.errstate(invalid="ignore"):
        return oriented.in_order(corners.reshape(-1, 4, 2))


def _check_shapes(found: Detections, size: tuple[int, int]) -> None:
    """Shapes must be in the same pixels as their boxes."""
    if found.polygons is not None and (own := found.polygons.size) not in (None, tuple(size)):
        assert own
        raise InputError(
            f"The detector's masks are {own[0]}×{own[1]}, but its view was {size[0]}×{size[1]}. "
            "Remove any padding from them, and resize them to the view."
        )
    given = {"corners": found.corners, "polygons": found.polygons and found.polygons.traced()}
    for name, shapes in given.items():
        points = [] if shapes is None else [np.abs(shape).max() for shape in shapes]
        if points and max(points) < 1.25 and boxes.sides(found.xyxy).max() > 4:
            raise InputError(
                f"The detector's {name} all lie in 0..1, but they must be in pixels, as `xyxy` is."
            )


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
