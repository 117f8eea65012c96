"""A method's accuracy and cost over the images, under bootstrap draws that all methods share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from foveal.comparison.trials import Method, Outcome, most_boxes
from foveal.evaluation.curves import DRAWS
from foveal.evaluation.metrics import (
    Estimate,
    Matches,
    Ranking,
    centred,
    mean_over_images,
    resamples,
)
from foveal.labelled.data import Truth

#: Those from which the one with the best F1 is chosen.
THRESHOLDS = np.arange(1, 100) / 100


@dataclass(frozen=True)
class Accuracy:
    """In percent. Precision and recall are at an IoU of 0.5, and the method's threshold."""

    objects: int
    ap50: Estimate
    ap: Estimate
    precision: Estimate
    recall: Estimate

    @property
    def f1(self) -> float:
        precision, recall = self.precision.value, self.recall.value
        return 2 * precision * recall / (precision + recall) if recall else 0.0

    @property
    def figures(self) -> dict[str, Estimate]:
        return {name: value for name, value in vars(self).items() if name != "objects"}


@dataclass(frozen=True, eq=False)
class Scores:
    """Each figure is worked out when it is first read.

    Attributes:
        outcomes, matches: by image.
        weights: from `resamples`.
    """

    method: Method
    outcomes: Sequence[Outcome]
    matches: Sequence[Matches]
    weights: np.ndarray

    @classmethod
    def of(cls, method: Method, outcomes: Sequence[Outcome], truths: Sequence[Truth]) -> "Scores":
        pairs = zip(truths, outcomes, strict=True)
        matches = [Matches.of(truth, one.objects, most_boxes(truth)) for truth, one in pairs]
        return cls(
            method, outcomes, matches, resamples(len(truths), np.random.default_rng(0), DRAWS)
        )

    @cached_property
    def calls(self) -> Estimate:
        return self._mean([outcome.calls for outcome in self.outcomes])

    @cached_property
    def seconds(self) -> Estimate:
        return self._mean([outcome.seconds for outcome in self.outcomes])

    @cached_property
    def ap50_draws(self) -> np.ndarray:
        """In percent, under each row of `weights`; NaN in a draw that has no object."""
        drawn = self.weights @ [len(image.positives) for image in self.matches]
        return np.where(drawn > 0, 100 * Ranking(self.matches).ap50(self.weights), np.nan)

    @property
    def ap50(self) -> float:
        return float(self.ap50_draws[0])

    @property
    def ap50_estimate(self) -> Estimate:
        return Estimate.of(100 * centred(self.ap50_draws[np.isfinite(self.ap50_draws)] / 100))

    def lead_over(self, other: "Scores") -> Estimate:
        """In AP50. Both are scored on the same draws, so the images' own spread cancels."""
        return Estimate.of(self.ap50_draws - other.ap50_draws)

    @cached_property
    def threshold(self) -> float:
        """The middle one of those that give the best F1 over all classes."""
        least = self.method.merge.min_score if self.method.merge else 0
        tried = np.maximum(THRESHOLDS, least)
        right, claimed, positives = _counts(self.matches, tried).sum(axis=1)
        f1 = right / np.maximum(claimed + positives, 1)
        best = np.unique(tried[f1 == f1.max()])
        return float(best[len(best) // 2])

    @cached_property
    def overall(self) -> Accuracy:
        by_class = np.array([draws for _, draws in self._classes.values()])
        return self._accuracy(self.matches, np.ma.masked_invalid(by_class).mean(0).filled(np.nan))

    @cached_property
    def by_class(self) -> dict[str, Accuracy]:
        return {name: self._accuracy(*own) for name, own in self._classes.items()}

    @cached_property
    def _classes(self) -> dict[str, tuple[list[Matches], np.ndarray]]:
        """Each labelled class's matches, and its AP50 and AP in each draw that has any of it."""
        classes = {}
        for name in sorted({label for image in self.matches for label in image.positives}):
            own = [_of_class(image, name) for image in self.matches]
            ranking, drawn = Ranking(own), self.weights @ [len(image.positives) for image in own]
            draws = np.array([ranking.ap50(self.weights), ranking.ap(self.weights)])
            classes[name] = own, np.where(drawn > 0, draws, np.nan)
        return classes

    def _accuracy(self, matches: Sequence[Matches], draws: np.ndarray) -> Accuracy:
        counts = _counts(matches, np.array([self.threshold]))
        right, claimed, positives = (self.weights @ count[:, 0] for count in counts)
        ap50, ap = (centred(values[np.isfinite(values)]) for values in draws)
        precision = right[claimed > 0] / claimed[claimed > 0] if claimed[0] else np.zeros(1)
        recall = right[positives > 0] / positives[positives > 0]
        figures = (Estimate.of(100 * values) for values in (ap50, ap, precision, recall))
        return Accuracy(int(positives[0]), *figures)

    def _mean(self, values: Sequence[float]) -> Estimate:
        return Estimate.of(mean_over_images(np.array(values, float), self.weights))


def _of_class(image: Matches, name: str) -> Matches:
    rows = np.array(image.labels, str) == name
    return replace(
        image,
        labels=[name] * int(rows.sum()),
        confidence=image.confidence[rows],
        correct=image.correct[:, rows],
        positives=[label for label in image.positives if label == name],
    )


def _counts(matches: Sequence[Matches], thresholds: np.ndarray) -> np.ndarray:
    """(3, images, thresholds): the boxes that are right, those claimed, and the objects."""
    counts = np.zeros((3, len(matches), len(thresholds)))
    for index, image in enumerate(matches):
        claimed = (image.confidence >= thresholds[:, None]) & np.isfinite(image.correct[0])
        counts[0, index] = (claimed & (image.correct[0] == 1)).sum(axis=1)
        counts[1, index] = claimed.sum(axis=1)
        counts[2, index] = len(image.positives)
    return counts
