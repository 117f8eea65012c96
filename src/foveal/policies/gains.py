"""What a look is predicted to do to a cell of the semantic map (§3.3), on plain arrays.

A gain takes a cell's β before and after, which broadcast against each other, with the K + 1
classes along the last axis. More is better.
"""

from collections.abc import Callable

import numpy as np

from foveal.beliefs.fusion import PRIOR, expected, kaplan, with_background
from foveal.models.dirichlet import ScoreModel, kl_term

Gain = Callable[[np.ndarray, np.ndarray], np.ndarray]


def predict(beta: np.ndarray, model: ScoreModel, scores: np.ndarray | None = None) -> np.ndarray:
    """Eq. 3.35 and 3.13: (..., K + 1) β after a look from each level, (..., L, K + 1).

    The detector is taken to give `scores`: by default the cell's mean, less the background.
    """
    likelihood = model.likelihoods(beta[..., :-1] if scores is None else scores)
    return kaplan(beta[..., None, :], with_background(likelihood))


def kl_gain(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The rise in Eq. 3.29.

    An update moves few classes. One that moves by under a millionth is left out, which halves
    the cost of a choice and shifts no gain by more than 1e-3 nats.
    """
    prior = PRIOR * before.shape[-1]
    whole = kl_term(before.sum(axis=-1), prior) - kl_term(after.sum(axis=-1), prior)
    change = np.zeros(after.shape)
    moved = np.abs(after - before) > 1e-6 * before
    old = np.broadcast_to(kl_term(before, PRIOR), after.shape)
    change[moved] = kl_term(after[moved], PRIOR) - old[moved]
    return whole + change.sum(axis=-1)


def entropy(p: np.ndarray) -> np.ndarray:
    """Eq. 3.30, in nats."""
    return -(p * np.log(np.maximum(p, 1e-300))).sum(axis=-1)


def entropy_loss(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    return entropy(expected(before)) - entropy(expected(after))


def two_peaks(p: np.ndarray) -> np.ndarray:
    """Eq. 3.31: the lead of the top class over the next."""
    top = np.partition(p, -2, axis=-1)
    return top[..., -1] - top[..., -2]


def two_peaks_gain(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    return np.abs(two_peaks(expected(after)) - two_peaks(expected(before)))
