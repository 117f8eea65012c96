"""The exact posterior over the cell that holds the target, or that none does.

A target in view at cell c is reported with chance p(c), at a position drawn from N(c, σ²I).
False alarms are a Poisson process of density λ. Against "no target in view", an image with
reports z₁..zₙ has the likelihood ratio

    L(c) = 1 − p(c) + p(c) Σᵢ N(zᵢ; c, σ²I) / λ(zᵢ).
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foveal.search.building.robot import Pose
from foveal.search.building.site import Site

SIGHTED = 2.0  # the likelihood ratio above which a cell counts as sighted


class Sighting(NamedTuple):
    """The likeliest place that reports point to."""

    position: NDArray  # x, y in the map's frame
    chance: float  # that the target is within `located_radius` of it
    cell: int


def located_radius(site: Site) -> float:
    """How near the truth an estimate must be, in metres: 0.5 with the defaults."""
    return 3 * site.robot.accuracy + site.floor.cell / 2


class TargetBelief:
    """Weights over the flat cells of a site's floor. They and `absent_weight` sum to `total`."""

    def __init__(self, prior: NDArray, absent: float) -> None:
        self.weights = prior.ravel() * ((1 - absent) / prior.sum())
        self.absent_weight = absent
        self.ratio = np.ones(len(self.weights))  # the product of every L(c) so far
        self._sighted = np.empty(0, np.int64)
        self.log_scale = 0.0  # ln of all that the weights have been divided by
        self._normalise()

    @property
    def absent(self) -> float:
        return self.absent_weight / self.total

    @property
    def log_present(self) -> float:
        """ln Σ prior · L over the cells. With no reports, it is ln P(there, and not yet seen)."""
        return self.log_scale + math.log(max(self.total - self.absent_weight, 1e-300))

    @property
    def entropy(self) -> float:
        """In nats, over the cells and "absent"."""
        return max(math.log(self.total) - self._sum_w_log_w / self.total, 0.0)

    def update(self, site: Site, pose: Pose, cell: int, reports: NDArray) -> NDArray:
        """Take in an image from `cell`, with reported positions, (n, 2), in the map's frame.

        Returns the cells in the image.
        """
        cells, slots = site.view(pose, cell)
        found, variance = site.detection[slots], site.robot.accuracy**2 + site.floor.cell**2 / 12
        factor = 1 - found
        if len(reports):
            centres = site.floor.points(cells)
            for report in reports:
                squares = ((centres - report) ** 2).sum(axis=1)
                if 9 * variance < squares.min() < 1:  # on furniture or a wall: take the floor by it
                    squares = ((centres - centres[squares.argmin()]) ** 2).sum(axis=1)
                alarms = site.robot.alarms(math.dist(report, pose[:2]))
                factor += found * np.exp(-squares / (2 * variance)) / (math.tau * variance * alarms)
            self._sighted = np.union1d(self._sighted, cells[factor > 1])
        before = self.weights[cells]
        self.weights[cells] = after = before * factor
        self.ratio[cells] = np.minimum(self.ratio[cells] * factor, 1e100)
        self.total += float(after.sum() - before.sum())
        self._sum_w_log_w += _sum_w_log_w(after) - _sum_w_log_w(before)
        if not 0.1 < self.total < 10:
            self._normalise()
        self._sighted = self._sighted[self.ratio[self._sighted] > SIGHTED]
        return cells

    def sighting(self, site: Site) -> Sighting | None:
        """Where the reports so far say that the target is, if they favour any place."""
        if not self.weights[self._sighted].any():
            return None
        peak = int(self._sighted[self.weights[self._sighted].argmax()])
        cells, _ = site.floor.around(site.floor.points(peak), located_radius(site))
        position = np.average(site.floor.points(cells), axis=0, weights=self.weights[cells])
        cells, _ = site.floor.around(position, located_radius(site))
        return Sighting(position, min(float(self.weights[cells].sum() / self.total), 1.0), peak)

    def _normalise(self) -> None:
        """Rescale to a total of 1, which also clears the rounding of the running sums."""
        total = float(self.weights.sum()) + self.absent_weight
        self.weights /= total
        self.absent_weight /= total
        self.total = 1.0
        self.log_scale += math.log(total)
        self._sum_w_log_w = _sum_w_log_w(self.weights) + _sum_w_log_w(
            np.array([self.absent_weight])
        )


def _sum_w_log_w(weights: NDArray) -> float:
    """Σ w ln w."""
    positive = weights[weights > 0]
    return float((positive * np.log(positive)).sum())
