"""The observation model of the object belief: what boxes, and their absence, mean."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from foveal.models.regression import Regression

#: A look must raise a place's resolution by this factor to show anything new.
LEAST_STEP = 1.1
REGRESSIONS = ("existence", "doubt", "density", "reach", "shortfall")
#: `ObjectModel.reach` reads this many of a cell's features. Given more, it overfits.
REACH_FEATURES = 7


@dataclass(frozen=True)
class DetectionCurve:
    """The chance of finding an object r retina pixels across, p(r) = 1 / (1 + (r½ / r)^k),
    among objects that can be found at all."""

    half_size: float
    slope: float

    def __call__(self, size: np.ndarray) -> np.ndarray:
        return 1 / (1 + (self.half_size / np.maximum(size, 1e-3)) ** self.slope)

    def size_for(self, chance: float) -> float:
        """The inverse: the size at which an object is found with this chance."""
        return float(self.half_size * (chance / (1 - chance)) ** (1 / self.slope))


@dataclass(frozen=True)
class ObjectModel:
    """Six fitted parts. `beliefs.evidence` lists the features that they read.

    Attributes:
        detection: the chance of detection by size, which weighs each look's evidence.
        existence: a track's features to the log-odds of a true box against a false one.
        doubt: a track's features to the log of the share of its variance, c(1 − c), that looking
            everywhere would settle. That much information is left in it.
        density: a cell's features to the log of the information in objects with no track yet.
        reach: a cell's features to the coefficients of `reach_basis`, which give the log of
            the share of the information in the cell that one look brings.
        shortfall: the search's features to the log of the objects still to be found for each
            unit of information left.
    """

    detection: DetectionCurve
    existence: Regression
    doubt: Regression
    density: Regression
    reach: Regression
    shortfall: Regression

    def sharpness(self, size: np.ndarray) -> np.ndarray:
        """The weight of a look's evidence on an object: it rises later than the chance of
        detection does, since a box that is barely found is also badly placed."""
        return self.detection(size / 1.3) ** 2

    def to_dict(self) -> dict[str, Any]:
        fitted = {name: getattr(self, name).to_dict() for name in REGRESSIONS}
        return {"detection": vars(self.detection), **fitted}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "ObjectModel":
        fitted = (Regression.from_dict(stored[name]) for name in REGRESSIONS)
        return cls(DetectionCurve(**stored["detection"]), *fitted)


def reach_basis(resolution: np.ndarray, seen: np.ndarray) -> list[np.ndarray]:
    """1, log m, log² m and log(1 − m₀/m), for a look at resolution m where the best was m₀."""
    level = np.log(resolution)
    return [np.ones_like(level), level, level**2, np.log(np.maximum(1 - seen / resolution, 0.05))]
