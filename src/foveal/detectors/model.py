"""What the built-in detectors share: batches, and the two usual forms of a network's output."""

import itertools
from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from foveal.core.detections import WEAKEST_CUE, Detections
from foveal.detectors.names import LabelMap
from foveal.errors import InputError
from foveal.geometry import boxes
from foveal.geometry.boxes import Size

#: The views in one call on a GPU. A CPU gains nothing from batches.
GPU_BATCH = 8
#: The models, as `transformers` names them, whose softmax ends in a column for "no object".
SOFTMAX_KINDS = frozenset({"detr", "yolos", "table-transformer"})


class Model:
    """Call it on an RGB array, or give `batch` several.

    Attributes:
        name: what a calibration knows it by.
        title: what people know it by.
        input_size, any_shape: see `InputSpec`.
        batch_size: how many views it does best with at once.
        shaped: whether it gives masks or oriented boxes.
    """

    name: str
    title: str
    names: tuple[str, ...]
    input_size: int | Size = 640
    any_shape = False
    batch_size = 1
    shaped = False

    def __call__(self, pixels: np.ndarray) -> Detections:
        return self._detect([pixels])[0]

    def batch(self, views: Sequence[np.ndarray]) -> list[Detections]:
        runs = itertools.groupby(views, self._input_shape)
        return [found for _, alike in runs for found in self._detect(list(alike))]

    def _input_shape(self, view: np.ndarray) -> Hashable:
        """Views share a call only if this is the same for them."""
        return view.shape if self.any_shape else None

    def _detect(self, views: list[np.ndarray]) -> list[Detections]:
        """The views all have the same `_input_shape`."""
        raise NotImplementedError


def from_queries(
    logits: np.ndarray, shapes: np.ndarray, extent: ArrayLike, classes: LabelMap, softmax: bool
) -> Detections:
    """From (N, columns) logits, and (N, 4) centres and sizes as shares of a width and height."""
    logits = logits.astype(np.float32, copy=False)
    if softmax:
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        scores = (odds / odds.sum(axis=1, keepdims=True))[:, classes.columns]
    else:
        scores = 0.5 + 0.5 * np.tanh(logits[:, classes.columns] / 2)
    keep = scores.max(axis=1) >= WEAKEST_CUE
    placed = shapes[keep] * np.tile(extent, 2)
    xyxy = boxes.from_centres(placed[:, :2], placed[:, 2:])
    return Detections(xyxy, scores[keep], classes.names, exclusive=softmax)


def from_top_classes(
    xyxy: np.ndarray, scores: np.ndarray, columns: np.ndarray, classes: LabelMap
) -> Detections:
    """From rows that have one class each. A box that comes once for each class becomes one."""
    rows, table = by_box(xyxy, scores, columns, classes)
    return Detections(xyxy[rows], table, classes.names)


def by_box(
    xyxy: np.ndarray, scores: np.ndarray, columns: np.ndarray, classes: LabelMap
) -> tuple[np.ndarray, np.ndarray]:
    """One row for each distinct box, and that box's score in every class."""
    strong = scores >= WEAKEST_CUE
    if (highest := columns[strong].max(initial=0)) > classes.columns[-1]:
        raise InputError(
            f"The model found class {highest:g}, but its names end at {classes.columns[-1]}. Name "
            "each class in the order of its id, with 'background' first if the ids begin at 1."
        )
    keep = strong & np.isin(columns, classes.columns)
    kept = xyxy[keep].astype(np.float32)
    _, first, rows = np.unique(kept, axis=0, return_index=True, return_inverse=True)
    table = np.zeros((len(first), len(classes.names)), np.float32)
    places = rows.ravel(), np.searchsorted(classes.columns, columns[keep])
    np.maximum.at(table, places, scores[keep].astype(np.float32))
    return keep.nonzero()[0][first], table
