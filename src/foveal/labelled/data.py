"""Labelled images, as plain data."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from foveal import boxes


@dataclass(frozen=True, eq=False)
class Truth:
    """One image's labels: (N, 4) boxes, N class names, and which mark a crowd to be ignored."""

    xyxy: np.ndarray
    labels: list[str]
    crowd: np.ndarray

    def judge(self, xyxy: np.ndarray, labels: list[str], overlap: float = 0.5) -> np.ndarray:
        """COCO's verdict on boxes given best first: 1 right, 0 wrong, NaN inside a crowd."""
        alike = np.array(labels, str)[:, None] == np.array(self.labels, str)
        shared = boxes.shared_area(xyxy[:, None], self.xyxy[self.crowd]) * alike[:, self.crowd]
        ignored = (shared >= overlap * boxes.areas(xyxy)[:, None]).any(axis=1)
        verdict = np.where(ignored, np.nan, 0)
        fit = boxes.iou(xyxy, self.xyxy) * (alike & ~self.crowd)
        for row in (fit >= overlap).any(axis=1).nonzero()[0]:
            if fit[row, best := fit[row].argmax()] >= overlap:
                verdict[row], fit[:, best] = 1, 0
        return verdict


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
