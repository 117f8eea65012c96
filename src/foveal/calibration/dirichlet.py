"""Fitting Dirichlets by Minka's alternation of mean and precision (§2.2.2.A).

A fit needs only the mean logarithms of its samples, log s̄, of shape (..., K).
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import digamma, polygamma

from foveal.errors import UsageError
from foveal.models.dirichlet import EDGES, ScoreModel, on_simplex

#: Samples that are all alike have no most likely precision; it stops here.
MOST_PRECISION = 1e6
#: How many samples' worth of its class a bin is given, and of its level a class.
BIN_PRIOR, CLASS_PRIOR = 10.0, 5.0
#: Samples are read this many at a time, so that no copy of them all is made.
BLOCK = 512


def fit_dirichlet(samples: ArrayLike) -> np.ndarray:
    """The most likely α, (K,), for (N, K) scores. Rows are scaled to sum to one."""
    scores = np.asarray(samples, float)
    if scores.ndim != 2 or not len(scores) or scores.shape[1] < 2:
        raise UsageError(f"Samples are (N, K) with N ≥ 1 and K ≥ 2, not {scores.shape}.")
    if not (np.isfinite(scores) & (scores >= 0)).all():
        raise UsageError("Samples must be finite and not negative.")
    blocks = np.split(scores, range(BLOCK, len(scores), BLOCK))
    return minka(
        np.sum([np.log(on_simplex(block)).sum(axis=0) for block in blocks], 0) / len(scores)
    )


def minka(log_mean: np.ndarray, tolerance: float = 1e-7, steps: int = 1000) -> np.ndarray:
    """α = ν m (Eq. 2.16) for each row of log s̄."""
    logs = log_mean.reshape(-1, log_mean.shape[-1])
    total = np.exp(logs).sum(axis=1, keepdims=True)
    mean = np.exp(logs) / total
    # Eq. 2.23, whose sum comes to −log Σ s̄ at this mean.
    precision = (logs.shape[1] - 1) / 2 / np.maximum(-np.log(total), 1e-12)
    alpha = np.minimum(precision, MOST_PRECISION) * mean
    moving = np.arange(len(logs) if logs.shape[1] > 1 else 0)
    for _ in range(steps):
        if not len(moving):
            break
        before = alpha[moving]
        precision = before.sum(axis=1, keepdims=True)
        mean = _next_mean(precision, before / precision, logs[moving])
        alpha[moving] = after = _next_precision(precision, mean, logs[moving]) * mean
        moving = moving[np.abs(after / before - 1).max(axis=1) > tolerance]
    return np.maximum(alpha, 1e-8).reshape(log_mean.shape)


def precision_slopes(
    precision: np.ndarray, mean: np.ndarray, log_mean: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Eq. 2.19–2.20 for one sample: the log-likelihood's two derivatives by ν, each (..., 1).

    Eq. 2.19 is printed with the wrong sign on log s̄.
    """
    alpha = precision * mean
    first = digamma(precision) + (mean * (log_mean - digamma(alpha))).sum(axis=-1, keepdims=True)
    return first, polygamma(1, precision) - (mean**2 * polygamma(1, alpha)).sum(
        axis=-1, keepdims=True
    )


def _next_precision(precision: np.ndarray, mean: np.ndarray, log_mean: np.ndarray) -> np.ndarray:
    """Eq. 2.21, held to a tenfold rise so that 1/ν stays positive."""
    first, second = precision_slopes(precision, mean, log_mean)
    inverse = 1 / precision + first / (precision**2 * np.minimum(second, -1e-300))
    return np.minimum(1 / np.maximum(inverse, 0.1 / precision), MOST_PRECISION)


def _next_mean(precision: np.ndarray, mean: np.ndarray, log_mean: np.ndarray) -> np.ndarray:
    """Eq. 2.29–2.30."""
    shift = (mean * (log_mean - digamma(precision * mean))).sum(axis=-1, keepdims=True)
    alpha = inverse_digamma(log_mean - shift)
    return alpha / alpha.sum(axis=-1, keepdims=True)


def inverse_digamma(y: np.ndarray) -> np.ndarray:
    """By Newton's method from Minka's start, with Ψ′(x) ≈ 1/x² + 1/(x + 0.55)."""
    x = np.where(y >= -2.22, np.exp(y) + 0.5, -1 / np.minimum(y + np.euler_gamma, -1))
    for _ in range(6):
        x -= (digamma(x) - y) / (1 / x**2 + 1 / (x + 0.55))
    return x


def fit_score_model(
    scores: np.ndarray, true: np.ndarray, distance: np.ndarray, names: Sequence[str]
) -> ScoreModel:
    """§3.1, from N matched boxes: (N, K) scores, the columns of their true classes, and their
    distances in fovea radii.

    Most bins have few samples or none. So each bin's log s̄ is drawn towards its class's, and
    that towards its level's, which only tells a box's own class from the others.
    """
    classes, levels = len(names), len(EDGES) + 1
    sums, counts = np.zeros((levels, classes, classes)), np.zeros((levels, classes, 1))
    bins = np.searchsorted(EDGES, distance, side="right"), true
    np.add.at(sums, bins, np.log(on_simplex(scores)))
    np.add.at(counts, bins, 1)

    own = np.trace(sums, axis1=1, axis2=2)
    other = (sums.sum(axis=(1, 2)) - own) / max(classes - 1, 1)
    by_level = np.where(np.eye(classes, dtype=bool), own[:, None, None], other[:, None, None])
    overall = by_level.sum(axis=0) / len(true)
    of_level = _shrunk(by_level, counts.sum(axis=1, keepdims=True), overall, BIN_PRIOR)
    of_class = _shrunk(sums.sum(axis=0), counts.sum(axis=0), of_level, CLASS_PRIOR)
    return ScoreModel(tuple(names), minka(_shrunk(sums, counts, of_class, BIN_PRIOR), 1e-4))


def _shrunk(total: np.ndarray, count: np.ndarray, prior: np.ndarray, weight: float) -> np.ndarray:
    return (total + weight * prior) / (count + weight)
