"""The observation model of the glimpse belief: what boxes mean under a fovea's uneven sharpness."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from foveal.models.regression import Regression, sigmoid


@dataclass(frozen=True)
class GlimpseModel:
    """Three fitted parts. `beliefs.glimpse_evidence` lists the features that they read.

    Attributes:
        existence: a track's features to the log-odds of a true box against a false one.
        gain: a cell's features to the coefficients of `acuity_basis`. Their sum is the log of
            the information that one look brings there.
        missed: a cell's features to the log of the number of objects still to be found in it.
    """

    existence: Regression
    gain: Regression
    missed: Regression

    def confidence(self, features: np.ndarray) -> np.ndarray:
        return sigmoid(self.existence(features)[0])

    def information(self, features: np.ndarray, acuity: np.ndarray, seen: np.ndarray) -> np.ndarray:
        """(looks, cells), for (F, cells) features and looks of this (looks, cells) acuity."""
        exponent = sum(map(np.multiply, self.gain(features), acuity_basis(acuity, seen)))
        return np.exp(np.minimum(exponent, 2))

    def to_dict(self) -> dict[str, Any]:
        return {part.name: getattr(self, part.name).to_dict() for part in fields(self)}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "GlimpseModel":
        return cls(*(Regression.from_dict(stored[part.name]) for part in fields(cls)))


def acuity_basis(acuity: np.ndarray, seen: np.ndarray) -> list[np.ndarray]:
    """1, x, x² and a soft step in x − x₀, for a look of log acuity x where the best was x₀.

    Both are in units of two octaves, and x = 0 is a quarter of the fovea's sharpness.
    """
    return [np.ones_like(acuity), acuity, acuity**2, np.tanh(2 * (acuity - seen))]
