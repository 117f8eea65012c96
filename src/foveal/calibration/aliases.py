"""Learning what a detector calls the labelled classes, from its whole score vector.

A box is of a class with the chance 1 − Π (1 − s)^w over its scores s, a noisy OR. The class's own
score has w = 1, and the other w are fitted: a car seen from above may be a "cell phone".
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from foveal.calibration.rollouts import Rollout, class_names
from foveal.core.classes import Aliases, Classes, evidence
from foveal.geometry import boxes
from foveal.models.dirichlet import scores_by

#: Another name counts only if this many objects were given it, with at least this score.
FEWEST_OBJECTS, LEAST_SCORE = 4, 0.02
#: A weight costs as much as this many wrong boxes, which keeps chance likenesses out.
PENALTY = 3.0
#: The range of the weights that are kept. Past the top, noise would count as objects.
LEAST_WEIGHT, MOST_WEIGHT = 0.15, 3.0
#: The chance that a box with no score at all is an object.
LEAK = 0.01


def fit_aliases(rollouts: Sequence[Rollout], unknown: Aliases) -> Aliases:
    """`unknown` has an empty entry for each class that the detector has no name for."""
    labelled = [each for each in rollouts if each.truth and each.truth.labels]
    if not labelled:
        return {}
    names = class_names(labelled)
    columns = zip(*(_boxes(each, names, k) for k, each in enumerate(labelled)), strict=True)
    scores, labels, places = map(np.concatenate, columns)
    aliases: Aliases = {}
    for label, members in Classes(labelled[0].classes, unknown).pools.items():
        own = np.isin([name.casefold() for name in names], [m.casefold() for m in members])
        named = scores[labels == label] >= LEAST_SCORE
        counts = [len(np.unique(places[labels == label][column])) for column in named.T]
        others = (~own & (np.array(counts) >= FEWEST_OBJECTS)).nonzero()[0]
        if len(others):
            known = evidence(scores[:, own].max(axis=1, initial=0))
            weights = noisy_or(evidence(scores[:, others]), known, labels == label).round(3)
            kept = {
                names[k]: w
                for k, w in zip(others, weights.tolist(), strict=True)
                if w >= LEAST_WEIGHT
            }
            aliases |= {label: kept} if kept else {}
    return aliases


def noisy_or(causes: np.ndarray, known: np.ndarray, true: np.ndarray) -> np.ndarray:
    """The most probable w, where a case is true with the chance 1 − exp(−known − causes · w)."""
    positives, base = causes[true].astype(float), known[true] + LEAK
    against = causes[~true].sum(axis=0, dtype=float) + PENALTY

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        rate = base + positives @ weights
        value = against @ weights - np.log(-np.expm1(-rate)).sum()
        return float(value), against - (1 / np.expm1(np.minimum(rate, 50))) @ positives

    count = causes.shape[1]
    return minimize(cost, np.full(count, 0.5), jac=True, bounds=[(0, MOST_WEIGHT)] * count).x


def _boxes(
    rollout: Rollout, names: tuple[str, ...], number: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The scores of its uncut boxes outside crowds; the label of the object that each is of, or
    ""; and a number that tells those objects apart."""
    truth, parts = rollout.truth, []
    assert truth
    for look in rollout.looks:
        view, found = look.transform, look.detections
        gaps = np.abs(found.xyxy - np.array([0, 0, *view.view_size]))
        found = found[~(view.cuts & (gaps < 4)).any(axis=1)]
        xyxy = view.to_world(found.xyxy)
        fit = boxes.iou(xyxy, truth.xyxy) * ~truth.crowd
        crowded = boxes.shared_area(xyxy[:, None], truth.xyxy[truth.crowd]).any(axis=1)
        right, nearest = fit.max(axis=1) > 0.5, fit.argmax(axis=1)
        labels = np.where(right, np.array(truth.labels)[nearest], "")
        kept = right | ~crowded
        parts.append((scores_by(found, names)[kept], labels[kept], nearest[kept] + 1j * number))
    scores, labels, places = map(np.concatenate, zip(*parts, strict=True))
    return scores, labels, places
