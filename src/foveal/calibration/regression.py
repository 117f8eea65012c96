"""Fitting a `Regression` by maximum a posteriori."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.optimize import minimize

from foveal.models.regression import Features, Regression, predict, sigmoid

#: What the targets are: chances, counts, or counts whose level a search corrects as it goes.
Link = Literal["logit", "log", "contrasts"]
#: The basis of a model that has one output.
PLAIN: Features = {"level": 1}
#: The prior holds hidden units this much closer to nothing than linear terms, which carry over
#: better to other kinds of scene.
HIDDEN = 2.0
#: a, the shape of the gamma prior on each part's own factor; see `Objective`.
SHAPES = {"logit": 0.0, "log": 20.0, "contrasts": 1.0}


@dataclass(frozen=True)
class Samples:
    """N cases to fit.

    Attributes:
        targets, weights: (N,). A target is a chance or a count.
        basis: the outputs are its coefficients, and their sum is the predictor.
        offset: added to the predictor.
    """

    features: Features
    targets: np.ndarray
    weights: np.ndarray
    basis: Features
    offset: np.ndarray

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, rows: np.ndarray) -> "Samples":
        def pick(values: Features) -> Features:
            return {k: v[rows] if isinstance(v, np.ndarray) else v for k, v in values.items()}

        kept = self.targets[rows], self.weights[rows]
        return Samples(pick(self.features), *kept, pick(self.basis), self.offset[rows])

    def thinned(self, notable: np.ndarray, count: int, rng: np.random.Generator) -> "Samples":
        """About 3 · `count` of the notable cases and `count` others, weighted to stand for all."""
        usable = self.weights > 0
        notables, others = (max(int(np.sum(usable & x)), 1) for x in (notable, ~notable))
        chance = np.minimum(np.where(notable, 3 * count / notables, count / others), 1) * usable
        rows = (rng.random(len(self)) < chance).nonzero()[0]
        return replace(self[rows], weights=self.weights[rows] / chance[rows])

    def given(self, terms: tuple[Regression, ...]) -> "Samples":
        """With some regressions in the offset, so that what is fitted corrects them."""
        outputs = predict(terms, self.features, len(self))
        known = sum(outputs[name] * term for name, term in self.basis.items() if name in outputs)
        return replace(self, offset=self.offset + known)


def table(columns: Sequence[Features], counts: Sequence[int], names: Sequence[str]) -> np.ndarray:
    """(names, cases) of some sets of cases, with NaN where a set lacks a name."""
    values = np.empty((len(names), sum(counts)), np.float32)
    for own, part in zip(columns, np.split(values, np.cumsum(counts)[:-1], axis=1), strict=True):
        for row, name in zip(part, names, strict=True):
            row[:] = own.get(name, np.nan)
    return values


def blank(parts: Sequence[Samples], hidden: int, rng: np.random.Generator) -> Regression:
    """A start for fitting from nothing, which spans all the samples' features."""
    inputs = tuple(dict.fromkeys(name for part in parts for name in part.features))
    values = table([part.features for part in parts], list(map(len, parts)), inputs)
    low, high = np.nanpercentile(values, [0.05, 99.95], axis=1).astype(np.float32)
    outputs = tuple(parts[0].basis)
    first = rng.normal(0, 0.2, (len(outputs) + hidden, len(inputs) + 1)).astype(np.float32)
    first[: len(outputs)] = 0
    varies = high - low > 0.01
    inputs = tuple(np.array(inputs)[varies].tolist())
    second = np.zeros((len(outputs), hidden), np.float32)
    return Regression(inputs, outputs, low[varies], high[varies], first[:, [*varies, True]], second)


def neutral(model: Regression) -> Regression:
    """A start for a linear correction to a model, over the same features and spans."""
    outputs = len(model.outputs)
    return replace(model, first=0 * model.first[:outputs], second=model.second[:, :0])


class Objective:
    """The negative log-likelihood, plus a Gaussian prior about zero.

    Chances are Bernoulli. Counts are Poisson, and each of the `parts` has a factor of its own on
    its rates, which is integrated out: the sum of t·η − (a + Σ t) log(a + Σ exp η), for targets t
    and predictors η. With a small a, the weights learn from the contrasts within a scene, which
    carry over to other scenes, and little from those between scenes.

    Args:
        stiffness: the prior's precision on linear terms. The first output's bias has a tenth of it.
    """

    def __init__(
        self, start: Regression, parts: Sequence[Samples], link: Link, stiffness: float
    ) -> None:
        self._start, self._link, counts = start, link, list(map(len, parts))
        self._part = np.repeat(np.arange(len(parts)), counts)
        features = table([part.features for part in parts], counts, start.inputs)
        self._x = np.nan_to_num(start.scaled(features))
        self._basis = table([part.basis for part in parts], counts, start.outputs)
        columns = zip(*((part.targets, part.weights, part.offset) for part in parts), strict=True)
        self._targets, self._weights, self._offset = (np.hstack(c, dtype="f4") for c in columns)
        self._shapes = SHAPES[link] + np.bincount(
            self._part, self._targets * self._weights, len(parts)
        )
        self._precision = np.full(start.first.size + start.second.size, HIDDEN * stiffness)
        self._precision[: start.first[: len(start.outputs)].size] = stiffness
        self._precision[len(start.inputs)] /= 10

    def model(self, flat: np.ndarray) -> Regression:
        start = self._start
        first, second = np.split(flat.astype(np.float32), [start.first.size])
        return replace(
            start, first=first.reshape(start.first.shape), second=second.reshape(start.second.shape)
        )

    def __call__(self, flat: np.ndarray) -> tuple[float, np.ndarray]:
        """Its value and gradient, at the weights of both layers."""
        model = self.model(flat)
        direct, inner = np.split(model.first @ self._x, [len(model.outputs)])
        hidden = np.tanh(inner)
        predictor = ((direct + model.second @ hidden) * self._basis).sum(axis=0) + self._offset
        if self._link == "logit":
            mean = sigmoid(predictor)
            partition = (np.logaddexp(0, predictor) * self._weights).sum(dtype=float)
        else:
            rate = np.exp(predictor.clip(max=500), dtype=float)
            prior = SHAPES[self._link]
            sums = prior + np.bincount(self._part, rate * self._weights, len(self._shapes))
            mean = (rate * (self._shapes / sums)[self._part]).astype(np.float32)
            partition = self._shapes @ np.log(sums / prior)
        value = partition - (self._targets * predictor * self._weights).sum(dtype=float)
        error = (mean - self._targets) * self._weights * self._basis
        by_inner = np.vstack([error, (model.second.T @ error) * (1 - hidden**2)])
        gradient = np.concatenate([(by_inner @ self._x.T).ravel(), (error @ hidden.T).ravel()])
        return float(value + self._precision @ flat**2 / 2), gradient + self._precision * flat


def fit(start: Regression, parts: Sequence[Samples], link: Link, stiffness: float) -> Regression:
    """The most probable weights; see `Objective`."""
    objective = Objective(start, parts, link, stiffness)
    initial = np.append(start.first, start.second).astype(float)
    options = {"maxiter": 300, "maxcor": 30}
    return objective.model(
        minimize(objective, initial, jac=True, method="L-BFGS-B", options=options).x
    )
