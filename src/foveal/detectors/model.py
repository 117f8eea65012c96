"""What the built-in detectors share: batches, and the two usual forms of a network's output."""

import itertools
from collections.abc import Sequence

import numpy as np

from foveal.core.detections import WEAKEST_CUE, Detections
from foveal.core.record import Size
from foveal.detectors.names import Vocabulary
from foveal.geometry import boxes

#: The views in one call on a GPU. A CPU gains nothing from batches.
GPU_BATCH = 8


class Model:
    """Call it on an RGB array, or give `batch` several.

    Attributes:
        name: what a calibration knows it by.
        title: what people know it by.
        input_size, any_shape: see `Aperture`.
        batch_size: how many views it does best with at once.
    """

    name: str
    title: str
    names: tuple[str, ...]
    input_size: int | Size = 640
    any_shape = False
    batch_size = 1

    def __call__(self, pixels: np.ndarray) -> Detections:
        return self._detect([pixels])[0]

    def batch(self, views: Sequence[np.ndarray]) -> list[Detections]:
        runs = itertools.groupby(views, lambda view: view.shape if self.any_shape else None)
        return [found for _, alike in runs for found in self._detect(list(alike))]

    def _detect(self, views: list[np.ndarray]) -> list[Detections]:
        """Where the model takes `any_shape`, the views all have the same one."""
        raise NotImplementedError


def from_queries(
    logits: np.ndarray, shapes: np.ndarray, view: np.ndarray, classes: Vocabulary, softmax: bool
) -> Detections:
    """From (N, columns) logits, and (N, 4) centres and sizes as shares of the view."""
    logits = logits.astype(np.float32, copy=False)
    if softmax:
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        scores = (odds / odds.sum(axis=1, keepdims=True))[:, classes.columns]
    else:
        scores = 0.5 + 0.5 * np.tanh(logits[:, classes.columns] / 2)
    keep = scores.max(axis=1) >= WEAKEST_CUE
    placed = shapes[keep] * np.tile(view.shape[1::-1], 2)
    xyxy = boxes.from_centres(placed[:, :2], placed[:, 2:])
    return Detections(xyxy, scores[keep], classes.names, exclusive=softmax)


def from_top_classes(
    xyxy: np.ndarray, scores: np.ndarray, columns: np.ndarray, classes: Vocabulary
) -> Detections:
    """From rows that have one class each. A box that comes once for each class becomes one."""
    keep = (scores >= WEAKEST_CUE) & np.isin(columns, classes.columns)
    distinct, rows = np.unique(xyxy[keep].astype(np.float32), axis=0, return_inverse=True)
    table = np.zeros((len(distinct), len(classes.names)), np.float32)
    places = rows.ravel(), np.searchsorted(classes.columns, columns[keep])
    np.maximum.at(table, places, scores[keep].astype(np.float32))
    return Detections(distinct, table, classes.names)
