"""Where to look next on a building map."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foveal.policies.travel import choose
from foveal.search import tours
from foveal.search.building.belief import TargetBelief
from foveal.search.building.site import Site
from foveal.search.sampling import resample

SAMPLES = 4096  # cells drawn from the posterior to price a tour
# Rounds of annealing, as trials and temperature: for a new tour, and at each waypoint.
BUILD = [(10_000, temperature) for temperature in np.linspace(0.004, 0.0003, 10)]
REVISE = [(2000, 0.0003)]
TAIL = 3.5  # a target that the tour misses costs this many times the average


class Goal(NamedTuple):
    cell: int
    yaw: float


class BuildingPolicy:
    """What every policy has to hand. A subclass supplies `goal`."""

    def __init__(self, site: Site, belief: TargetBelief, rng: np.random.Generator) -> None:
        self.site, self.belief, self.rng = site, belief, rng
        self.viewpoints = site.viewpoints
        self.excluded: set[int] = set()  # cells at which the robot can't get the view planned
        # Along a Z-order curve, so that evenly spaced samples are spread evenly over the floor.
        cells = np.flatnonzero(self.viewpoints.visible)
        row, column = divmod(cells, site.region.shape[1])
        key = sum((row >> b & 1) << 2 * b + 1 | (column >> b & 1) << 2 * b for b in range(16))
        self._cells = cells[np.argsort(key)]

    def goal(self, cell: int) -> Goal | None:
        """The next pose for a robot at `cell`; None if there is nothing that it could see."""
        raise NotImplementedError

    def prepare(self, cell: int) -> None:
        """Do any slow work that is needed before the first goal."""

    def look(self, cell: int) -> tuple[Goal, float]:
        """The best image from a cell, and its chance of showing the target."""
        cells, slots = self.site.sight.view(cell)
        yaw, gain = self.site.best_yaw(
            slots, self.belief.weights[cells] * self.site.detection[slots]
        )
        return Goal(cell, yaw), 0.0 if cell in self.excluded else gain / self.belief.total

    def metres(self, cell: int) -> NDArray:
        """The drive to each viewpoint; infinite for one that is excluded."""
        metres = self.viewpoints.routing.distance[self.viewpoints.nearest[cell]].copy()
        metres[np.isin(self.viewpoints.cells, list(self.excluded))] = np.inf
        return metres

    def approach(self, cell: int, place: int, closest: bool = False) -> Goal | None:
        """A pose that faces `place`: the least drive away, or else the `closest` to the place."""
        cells, slots = self.site.sight.view(place)
        shared = np.intersect1d(self.viewpoints.cells, cells, return_indices=True)
        sees, costs = np.zeros(len(self.viewpoints.cells), bool), self.metres(cell)
        sees[shared[1]] = np.isfinite(costs[shared[1]])
        if closest:
            costs[shared[1]] = self.site.sight.distance[slots[shared[2]]]
        best = choose(sees, costs)
        return None if best is None else self.facing(int(self.viewpoints.cells[best]), place)

    def facing(self, cell: int, place: int) -> Goal:
        dx, dy = self.site.floor.points(place) - self.site.floor.points(cell)
        return Goal(cell, math.atan2(dy, dx))

    def likeliest(self) -> int:
        return int(self._cells[self.belief.weights[self._cells].argmax()])

    def sample(self, count: int) -> NDArray:
        return self._cells[resample(self.belief.weights[self._cells], count, self.rng)]


class TourPlanner(BuildingPolicy):
    """Follow the tour that finds the target in the least expected distance.

    The tour is improved at each waypoint. Along it, the robot stops for any image whose chance
    of ending the search, times the distance that this would save, is over `Robot.look_cost`.
    """

    def __init__(self, site: Site, belief: TargetBelief, rng: np.random.Generator) -> None:
        super().__init__(site, belief, rng)
        self.tour = np.empty(0, np.int64)
        self.expected = 0.0  # metres to go

    def prepare(self, cell: int) -> None:
        """Improve the tour, or build one if there is none."""
        rounds = REVISE
        if not self.expected:  # a first guess: a sweep as wide as the range
            area = len(self._cells) * self.site.floor.cell**2
            self.expected = area / self.site.robot.range
            rounds = BUILD
        start, routing = int(self.viewpoints.nearest[cell]), self.viewpoints.routing
        for trials, temperature in rounds:
            detections = self.viewpoints.detections(
                self.sample(SAMPLES), self.site.detection, self.rng
            )
            detections[np.isinf(self.metres(cell))] = 0
            tail = TAIL * self.expected + self.site.robot.range
            self.tour, self.expected = tours.improve(
                self.tour, start, routing, detections, tail, self.rng, trials, temperature
            )

    def goal(self, cell: int) -> Goal | None:
        cells, hop = self.viewpoints.cells, self.viewpoints.routing.hop
        goal, chance = self.look(cell)
        if self._worth(chance):
            return goal
        if not len(self.tour) or cells[self.tour[0]] == cell:
            self.tour = self.tour[1:]
            self.prepare(cell)
        at = self.viewpoints.nearest[cell]
        while len(self.tour):
            at = hop[self.tour[0], at]
            goal, chance = self.look(int(cells[at]))
            if self._worth(chance) or (at == self.tour[0] and chance > 0 and goal.cell != cell):
                return goal
            if at == self.tour[0]:
                self.tour = self.tour[1:]
        return self.approach(cell, self.likeliest())

    def _worth(self, chance: float) -> bool:
        return chance * self.expected > self.site.robot.look_cost


class NextBestView(BuildingPolicy):
    """The pose with the most valuable image: anywhere, or for its drive plus `overhead` metres.

    `value` maps the chance of a sighting to the image's value.
    """

    def __init__(
        self,
        site: Site,
        belief: TargetBelief,
        rng: np.random.Generator,
        value: Callable[[NDArray], NDArray],
        overhead: float = math.inf,
    ) -> None:
        super().__init__(site, belief, rng)
        self.value, self.overhead = value, overhead

    def goal(self, cell: int) -> Goal | None:
        site, targets = self.site, self.sample(1024)
        chance = np.zeros(len(self.viewpoints.cells))
        for yaw in np.arange(8) * math.tau / 8:
            ahead = np.cos(site.sight.bearing - yaw) >= math.cos(site.robot.field_of_view / 2)
            detections = self.viewpoints.detections(targets, site.detection * ahead, self.rng)
            chance = np.maximum(chance, tours.chances(detections))
        best = choose(self.value(np.minimum(chance, 0.5)), self.metres(cell), self.overhead)
        return None if best is None else self.look(int(self.viewpoints.cells[best]))[0]


def _entropy(chance: NDArray) -> NDArray:
    return -chance * np.log(np.maximum(chance, 1e-300)) - (1 - chance) * np.log1p(-chance)


class MaxPosterior(BuildingPolicy):
    """The viewpoint closest to the likeliest cell that sees it."""

    def goal(self, cell: int) -> Goal | None:
        return self.approach(cell, self.likeliest(), closest=True)


class NearestUnseen(BuildingPolicy):
    """The nearest pose that shows a place not yet seen.

    A place has been seen once the chance of having missed a target there is under `missed`.
    When all have been, that threshold is lowered and the robot goes round again. With `least_area`,
    it passes over poses that show fewer square metres, until only those are left.
    """

    def __init__(
        self,
        site: Site,
        belief: TargetBelief,
        rng: np.random.Generator,
        missed: float = 0.05,
        least_area: float = 0.0,
    ) -> None:
        super().__init__(site, belief, rng)
        self.missed, self._threshold = missed, missed
        self._least = self._first_least = max(least_area / site.floor.cell**2, 0.5)  # cells
        self._most = np.full(len(self.viewpoints.cells), np.inf)  # unseen cells; they only fall

    def goal(self, cell: int) -> Goal | None:
        goal, count = self._unseen(cell)
        if count >= self._least:
            return goal
        metres = self.metres(cell)
        while self._threshold > 1e-12:
            while (nearest := choose(self._most >= self._least, metres)) is not None:
                goal, self._most[nearest] = self._unseen(int(self.viewpoints.cells[nearest]))
                if self._most[nearest] >= self._least:
                    return goal
            if self._least > 1:
                self._least /= 4
            else:
                self._threshold, self._least = self._threshold * self.missed, self._first_least
                self._most[:] = np.inf
        return None

    def _unseen(self, cell: int) -> tuple[Goal, float]:
        cells, slots = self.site.sight.view(cell)
        unseen = (self.belief.ratio[cells] > self._threshold) & (self.belief.weights[cells] > 0)
        yaw, count = self.site.best_yaw(slots, unseen)
        return Goal(cell, yaw), 0 if cell in self.excluded else count


class RandomWalk(BuildingPolicy):
    """A viewpoint next to this one, facing anywhere."""

    def goal(self, cell: int) -> Goal | None:
        here = self.viewpoints.nearest[cell]
        there = self.rng.choice(np.unique(self.viewpoints.routing.hop[:, here]))
        return Goal(int(self.viewpoints.cells[there]), self.rng.uniform(-math.pi, math.pi))


PolicyFactory = Callable[[Site, TargetBelief, np.random.Generator], BuildingPolicy]

POLICIES: dict[str, PolicyFactory] = {
    "tour": TourPlanner,
    "info-per-travel": partial(NextBestView, value=_entropy, overhead=1.0),
    "max-ent": partial(NextBestView, value=_entropy),
    "max-var": partial(NextBestView, value=lambda chance: chance * (1 - chance)),
    "max-posterior": MaxPosterior,
    "nearest-unseen": NearestUnseen,
    "random-walk": RandomWalk,
}
