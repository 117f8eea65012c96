"""A generalised linear model with a few bounded hidden units, which knows its terms by name."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

#: Values by name: (N,) for N cases, or one number for them all.
Features = Mapping[str, np.ndarray | float]


def sigmoid(x: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * x)


def logit(p: np.ndarray, floor: float = 1e-3) -> np.ndarray:
    return np.log((p + floor) / (1 - p + floor))


@dataclass(frozen=True, eq=False)
class Regression:
    """y = A·x + B·tanh(C·x), for features x scaled so that those it was fitted on span ±1.

    Features past that span are clipped, so an odd detector can't drive it to extremes. One that
    isn't given is held at the middle of its span, and one that it doesn't know is ignored. So a
    stored regression still works after the list of features has changed.

    Attributes:
        inputs, outputs: the names of the F features and of the O outputs.
        low, high: (F,) each feature's span.
        first: (O + H, F + 1), A above C; the last column is the bias.
        second: (O, H), B.
    """

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    low: np.ndarray
    high: np.ndarray
    first: np.ndarray
    second: np.ndarray

    def scaled(self, table: np.ndarray) -> np.ndarray:
        """An (F, N) table of features as x, with a row of ones below."""
        x = (table.clip(self.low[:, None], self.high[:, None]) - self._middle[:, None]).T
        return np.vstack([(x * self._gain).T, np.ones(table.shape[1])], dtype=np.float32)

    def __call__(self, features: Features, count: int) -> dict[str, np.ndarray]:
        """Each output for `count` cases, before the link function."""
        values = [features.get(*entry) for entry in zip(self.inputs, self._middle, strict=True)]
        varies = np.array([isinstance(value, np.ndarray) for value in values], bool)
        fixed = np.array([0 if v else x for v, x in zip(varies, values, strict=True)], np.float32)
        table = np.array([x for v, x in zip(varies, values, strict=True) if v], np.float32)
        table = table.reshape(np.count_nonzero(varies), count)
        table.clip(self.low[varies, None], self.high[varies, None], out=table)
        # What is the same for all cases goes into the bias, along with the scaling.
        weights = self.first[:, :-1] * self._gain
        shift = np.where(varies, 0, fixed.clip(self.low, self.high)) - self._middle
        inner = weights[:, varies] @ table
        inner += (self.first[:, -1] + weights @ shift)[:, None]
        direct, hidden = np.split(inner, [len(self.outputs)])
        return dict(zip(self.outputs, direct + self.second @ np.tanh(hidden), strict=True))

    @cached_property
    def _middle(self) -> np.ndarray:
        return (self.low + self.high) / 2

    @cached_property
    def _gain(self) -> np.ndarray:
        return 2 / (self.high - self.low)


def predict(terms: tuple[Regression, ...], features: Features, count: int) -> dict[str, np.ndarray]:
    """The sum of several regressions, output by output."""
    total: dict[str, np.ndarray] = {}
    for term in terms:
        for name, values in term(features, count).items():
            total[name] = total[name] + values if name in total else values
    return total
