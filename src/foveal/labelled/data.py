"""Labelled images, as plain data."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from foveal.geometry import boxes


@dataclass(frozen=True, eq=False)
class Truth:
    """One image's labels: (N, 4) boxes, N class names, and which mark a crowd to be ignored."""

    xyxy: np.ndarray
    labels: list[str]
    crowd: np.ndarray

    def judge(self, xyxy: np.ndarray, labels: list[str], overlap: ArrayLike = 0.5) -> np.ndarray:
        """COCO's verdict on N boxes given best first: 1 right, 0 wrong, NaN inside a crowd.

        It is (N,) for one least overlap, and (overlaps, N) for several.
        """
        least = np.atleast_1d(overlap)
        alike = np.array(labels, str)[:, None] == np.array(self.labels, str)
        shared = boxes.shared_area(xyxy[:, None], self.xyxy[self.crowd]) * alike[:, self.crowd]
        inside = shared.max(axis=1, initial=0) / np.maximum(boxes.areas(xyxy), 1e-12)
        verdicts = np.where(inside >= least[:, None], np.nan, 0)
        fit = boxes.iou(xyxy, self.xyxy) * (alike & ~self.crowd)
        free = np.ones((len(least), len(self.labels)), bool)
        for row in (fit >= least.min()).any(axis=1).nonzero()[0].tolist():
            offers = fit[row] * free
            right = (offers.max(axis=1) >= least).nonzero()[0]
            verdicts[right, row], free[right, offers.argmax(axis=1)[right]] = 1, False
        return verdicts if np.ndim(overlap) else verdicts[0]


@dataclass(frozen=True, eq=False)
class LabelledImage:
    path: Path
    truth: Truth


@dataclass(frozen=True, eq=False)
class LabelledSet:
    """
    Attributes:
        classes: each label's classes of the detector, in the form that `explore` takes.
        missing: the images that the labels name and the folder lacks.
    """

    images: list[LabelledImage]
    classes: dict[str, list[str]]
    missing: tuple[str, ...] = ()
