"""What one chart holds, what further looks at it would bring, and how true that has proved."""

from dataclasses import dataclass

import numpy as np

from foveal.beliefs.chart import Chart
from foveal.beliefs.evidence import Residents, Tally
from foveal.core.record import FOUND
from foveal.models.objects import LEAST_STEP, reach_basis

#: The fitted rates count for as much as this much information from the scene itself.
PRIOR_WEIGHT = 0.5
#: What is left of the older evidence after a look, for the overall and the recent factor.
MEMORY = np.array([1, 0.85])


@dataclass(frozen=True, eq=False)
class Verdict:
    """One chart's tracks, with their features, their confidences and the chart's tally."""

    here: Residents
    features: np.ndarray
    confidence: np.ndarray
    tally: Tally


@dataclass(frozen=True, eq=False)
class Forecast:
    """The fitted model's view of a chart, at the time of `verdict` and `seen`.

    Attributes:
        information: (cells,) the expected sum of the squared changes in confidence that looking
            everywhere would cause, which is the fall in the Brier score. A new, sure object is 1.
        doubt: the part of its sum that is in tracks, and not in objects with no track yet.
        reach: (4, cells), see `ObjectModel`.
        cued: whether the detector has given any weak boxes.
    """

    chart: Chart
    verdict: Verdict
    seen: np.ndarray
    information: np.ndarray
    doubt: float
    reach: np.ndarray
    cued: bool

    def remaining(self, needed: float) -> np.ndarray:
        """The information, that in cells not yet seen this sharply, their area, and `doubt`."""
        blurred = self.seen * LEAST_STEP < needed
        area = self.chart.valid[blurred].sum(dtype=float)
        sums = self.information.sum(), self.information @ blurred, area
        return np.array([*sums, self.doubt], float)

    def gain(self, resolution: np.ndarray) -> np.ndarray:
        """The information from each cell, (looks, cells), at resolutions that broadcast to that."""
        resolution = resolution.astype(np.float32)
        basis = reach_basis(resolution, self.seen)
        share = np.exp(np.minimum(sum(map(np.multiply, self.reach, basis)), 0.5))
        return share * self.information * (resolution > LEAST_STEP * self.seen)


class Luck:
    """A Gamma posterior on the factor by which a scene's information differs from the forecast."""

    def __init__(self) -> None:
        self._gathered, self._expected, self._finds = np.zeros((3, 2))

    def factors(self) -> np.ndarray:
        """Over the whole search, and over its last few looks."""
        return (PRIOR_WEIGHT + self._gathered) / (PRIOR_WEIGHT + self._expected)

    def yields(self) -> np.ndarray:
        """The objects found for each unit of information forecast, over the same two spans."""
        return (PRIOR_WEIGHT + np.maximum(self._finds, 0)) / (PRIOR_WEIGHT + self._expected)

    def settle(self, forecast: Forecast, now: Verdict, tracks: int) -> None:
        """Compare a forecast with what the looks since then have brought."""
        before = np.zeros(tracks, np.float32)
        before[forecast.verdict.here.rows] = forecast.verdict.confidence
        before = before[now.here.rows]
        gathered = ((now.confidence - before) ** 2).sum()
        finds = np.count_nonzero(now.confidence >= FOUND) - np.count_nonzero(before >= FOUND)
        expected = forecast.gain(np.maximum(forecast.chart.seen, 1e-3)).sum()
        self._gathered = self._gathered * MEMORY + gathered
        self._expected = self._expected * MEMORY + expected
        self._finds = self._finds * MEMORY + finds
