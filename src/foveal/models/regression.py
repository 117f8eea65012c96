"""A generalised linear model with a few bounded hidden units."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np


def sigmoid(x: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * x)


def logit(p: np.ndarray, floor: float = 1e-3) -> np.ndarray:
    return np.log((p + floor) / (1 - p + floor))


@dataclass(frozen=True, eq=False)
class Regression:
    """y = A·x + B·tanh(C·x), for features x scaled so that those it was fitted on span ±1.

    Features past that span are clipped, so an odd detector can't drive it to extremes.

    Attributes:
        low, high: (F,) each feature's span.
        first: (O + H, F + 1), A above C; the last column is the bias.
        second: (O, H), B.
    """

    low: np.ndarray
    high: np.ndarray
    first: np.ndarray
    second: np.ndarray

    def scaled(self, features: np.ndarray) -> np.ndarray:
        """(F, N) features as x, with a row of ones below."""
        x = np.ones((len(features) + 1, features.shape[1]), np.float32)
        np.subtract(features, ((self.low + self.high) / 2)[:, None], out=x[:-1])
        x[:-1] *= (2 / (self.high - self.low))[:, None]
        return x.clip(-1, 1, out=x)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """(F, N) features to (O, N) outputs, before the link function."""
        inner = self.first @ self.scaled(features)
        outputs = len(self.second)
        return inner[:outputs] + self.second @ np.tanh(inner[outputs:])

    def to_dict(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name).astype(float).round(5).tolist() for f in fields(self)}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Regression":
        return cls(*(np.array(stored[f.name], np.float32) for f in fields(cls)))
