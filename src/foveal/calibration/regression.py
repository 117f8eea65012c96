"""Fitting a `Regression` by maximum a posteriori."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.optimize import minimize

from foveal.models.regression import Regression, sigmoid


@dataclass(frozen=True)
class Samples:
    """Cases to fit, one column each.

    Attributes:
        features: (F, N).
        targets: (O, N) chances or counts; (1, N) with a basis.
        weights: (N,).
        basis: (O, N). If given, the outputs are its coefficients, and their sum is one predictor.
        offset: (N,) added to the predictor.
    """

    features: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    basis: np.ndarray | None = None
    offset: np.ndarray | None = None

    @classmethod
    def join(cls, parts: list["Samples"]) -> "Samples":
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(None if c[0] is None else np.hstack(c, dtype=np.float32) for c in columns))  # type: ignore[arg-type]


def thinned(
    chance: np.ndarray, rng: np.random.Generator, weight: float = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    """The indices of cases kept, each by its own chance, and weights that keep sums unbiased."""
    keep = (rng.random(len(chance)) < chance).nonzero()[0]
    return keep, weight / chance[keep]


def blank(samples: Samples, hidden: int, rng: np.random.Generator) -> Regression:
    """A start for fitting from nothing, which spans the samples' features."""
    low, high = np.percentile(samples.features, [0.05, 99.95], axis=1).astype(np.float32)
    outputs = len(samples.targets if samples.basis is None else samples.basis)
    first = rng.normal(0, 0.2, (outputs + hidden, len(low) + 1)).astype(np.float32)
    first[:outputs] = 0
    return Regression(low, np.maximum(high, low + 1e-3), first, np.zeros((outputs, hidden), "f4"))


def loss(
    model: Regression, x: np.ndarray, samples: Samples, link: Literal["logit", "log"]
) -> tuple[float, np.ndarray]:
    """The Bernoulli or Poisson negative log-likelihood, and its gradient by both layers."""
    outputs = len(model.second)
    inner = model.first @ x
    hidden = np.tanh(inner[outputs:])
    predictor = inner[:outputs] + model.second @ hidden
    if samples.basis is not None:
        predictor = (predictor * samples.basis).sum(axis=0, keepdims=True)
    if samples.offset is not None:
        predictor = predictor + samples.offset
    if link == "logit":
        mean, partition = sigmoid(predictor), np.logaddexp(0, predictor)
    else:  # continued as a straight line, so that a wild trial step can't overflow
        mean = np.exp(np.minimum(predictor, 10))
        partition = mean * (1 + np.maximum(predictor - 10, 0))
    value = ((partition - samples.targets * predictor) * samples.weights).sum(dtype=float)
    error = (mean - samples.targets) * samples.weights
    if samples.basis is not None:
        error = error * samples.basis
    by_inner = np.vstack([error, (model.second.T @ error) * (1 - hidden**2)])
    return float(value), np.concatenate([(by_inner @ x.T).ravel(), (error @ hidden.T).ravel()])


def fit(
    start: Regression,
    samples: Samples,
    link: Literal["logit", "log"],
    stiffness: float,
    *,
    anchored: bool,
    steps: int = 200,
) -> Regression:
    """The most probable weights under a Gaussian prior of precision `stiffness`.

    The prior is centred on `start` if `anchored`, so that few samples move it little; else on zero.
    """
    x = start.scaled(samples.features)
    initial = np.concatenate([start.first.ravel(), start.second.ravel()]).astype(float)
    centre = initial * anchored

    def unpack(flat: np.ndarray) -> Regression:
        first, second = np.split(flat.astype(np.float32), [start.first.size])
        return replace(
            start, first=first.reshape(start.first.shape), second=second.reshape(start.second.shape)
        )

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = loss(unpack(flat), x, samples, link)
        away = flat - centre
        return value + stiffness * away @ away / 2, gradient + stiffness * away

    options = {"maxiter": steps, "maxcor": 30}
    return unpack(minimize(objective, initial, jac=True, method="L-BFGS-B", options=options).x)
