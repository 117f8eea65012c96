"""COCO's average precision and F1, with bootstrap intervals over images.

Every metric takes (B, images) weights and gives B values. Row 0 of `resamples` is the set itself
and the others are bootstrap draws, so values made with the same weights can be subtracted, or
averaged over seeds, before `Estimate.of` reads off the interval:

    weights = resamples(len(truths), rng)
    lead = Estimate.of(Ranking.of(truths, ours).ap50(weights) - baseline.ap50(weights))
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from foveal.core.record import Objects
from foveal.labelled.data import Truth

IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)
RECALLS = np.linspace(0, 1, 101)
#: Only an image's most confident boxes count.
MOST_BOXES = 500
#: For F1, an object is claimed above this confidence.
F1_CONFIDENCE = 0.7


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, values: np.ndarray) -> "Estimate":
        """From a metric under the weights of `resamples`, less the draws that leave it NaN."""
        low, high = np.nanpercentile(values, [2.5, 97.5], method="nearest")
        return cls(float(values[0]), float(low), float(high))

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


def resamples(images: int, rng: np.random.Generator, count: int = 1000) -> np.ndarray:
    """How often each image is drawn, (1 + count, images). Row 0 holds each once."""
    draws = rng.multinomial(images, np.full(images, 1 / images), count)
    return np.vstack([np.ones(images), draws])


def centred(values: np.ndarray) -> np.ndarray:
    """A metric in 0..1 under `resamples`, with the draws moved to centre on row 0.

    A draw holds fewer distinct objects of each rare class, which raises its average precision
    by a few points. That cancels in a difference, but would shift a single score's interval.
    """
    bias = values[1:].mean() - values[0] if len(values) > 1 else 0
    return np.append(values[0], (values[1:] - bias).clip(0, 1))


def mean_over_images(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted means, (B, ...), of (images, ...) values. NaN scores one that is missing."""
    known = np.isfinite(values)
    total, count = (np.tensordot(weights, x, 1) for x in (np.where(known, values, 0), known))
    return np.divide(total, count, out=np.full_like(total, np.nan), where=count > 0)


@dataclass(frozen=True, eq=False)
class Matches:
    """One image's boxes, the most confident first, against its labels.

    Attributes:
        correct: (overlaps, N), 1 right, 0 wrong, NaN inside a crowd.
        positives: the class of each labelled object, crowds aside.
        compared_by: see `Truth.compared_by`.
    """

    labels: list[str]
    confidence: np.ndarray
    correct: np.ndarray
    positives: list[str]
    compared_by: str = "boxes"

    @classmethod
    def of(cls, truth: Truth, found: Objects, most: int = MOST_BOXES) -> "Matches":
        best = np.argsort(-found.confidence, kind="stable")[:most]
        found = found[best]
        correct = truth.judge_objects(found, IOU_THRESHOLDS)
        positives = [k for k, crowd in zip(truth.labels, truth.crowd, strict=True) if not crowd]
        return cls(found.labels, found.confidence, correct, positives, truth.compared_by(found))


def compared_by(images: Iterable[Matches]) -> str:
    """What a set's overlaps were measured on. An image with no labels or no finds doesn't tell."""
    return next((x.compared_by for x in images if x.compared_by != "boxes"), "boxes")


class Ranking:
    """The boxes of all images in one order of confidence. Metrics lie in 0..1, shape (B,)."""

    def __init__(self, images: Sequence[Matches]) -> None:
        names = sorted({label for image in images for label in image.positives})
        column = {name: k for k, name in enumerate(names)}
        self._positives = np.zeros((len(images), len(names)))
        for counts, image in zip(self._positives, images, strict=True):
            np.add.at(counts, [column[label] for label in image.positives], 1)
        confidence = np.concatenate([image.confidence for image in images])
        order = np.argsort(-confidence, kind="stable")
        classes = [column.get(label, -1) for image in images for label in image.labels]
        self._class = np.array(classes, int)[order]
        self._image = np.repeat(range(len(images)), [len(i.labels) for i in images])[order]
        self._confidence = confidence[order]
        self._correct = np.hstack([image.correct for image in images])[:, order]

    @classmethod
    def of(cls, truths: Sequence[Truth], found: Sequence[Objects]) -> "Ranking":
        return cls([Matches.of(*pair) for pair in zip(truths, found, strict=True)])

    def ap(self, weights: np.ndarray | None = None) -> np.ndarray:
        """Average precision: the mean over the labelled classes and the overlaps 0.5 to 0.95."""
        return np.mean([self._ap(correct, weights) for correct in self._correct], axis=0)

    def ap50(self, weights: np.ndarray | None = None) -> np.ndarray:
        return self._ap(self._correct[0], weights)

    def f1(self, weights: np.ndarray | None = None) -> np.ndarray:
        """F1 at IoU 0.5 of the boxes above `F1_CONFIDENCE`, pooled over images and classes."""
        count = len(self._positives)
        weights = np.ones((1, count)) if weights is None else weights
        claimed = (self._confidence > F1_CONFIDENCE) & np.isfinite(self._correct[0])
        right = weights @ np.bincount(self._image[claimed], self._correct[0, claimed], count)
        total = np.bincount(self._image[claimed], minlength=count) + self._positives.sum(axis=1)
        return 2 * right / np.maximum(weights @ total, 1)

    def _ap(self, correct: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        """The best precision at or beyond each of `RECALLS`, which only right boxes can set."""
        drawn = np.ones((len(self._positives), 1)) if weights is None else weights.T.copy()
        positives = self._positives.T @ drawn
        total = np.zeros(drawn.shape[1])
        for k in np.unique(self._class[correct == 1]).tolist():
            rows = ((self._class == k) & np.isfinite(correct)).nonzero()[0]
            hits = correct[rows].nonzero()[0]
            counts = drawn[self._image[rows[: hits[-1] + 1]]]
            right, claimed = counts[hits].cumsum(axis=0), counts.cumsum(axis=0)[hits]
            precision = np.maximum.accumulate((right / np.maximum(claimed, 1))[::-1])[::-1]
            reached = np.searchsorted(RECALLS, right / np.maximum(positives[k], 1), side="right")
            total += (precision * np.diff(reached, axis=0, prepend=0)).sum(axis=0)
        return total / len(RECALLS) / np.maximum(np.count_nonzero(positives, axis=0), 1)


def average_precision(truths: Sequence[Truth], found: Sequence[Objects]) -> tuple[float, float]:
    """AP and AP50, in 0..1, as pycocotools gives them."""
    ranking = Ranking.of(truths, found)
    return float(ranking.ap()[0]), float(ranking.ap50()[0])
