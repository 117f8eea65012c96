"""The paper's policies and the usual baselines. Each turns a posterior into the next move."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from foveal.policies.travel import Commitment, choose
from foveal.search.flatland import values
from foveal.search.flatland.optics import Views
from foveal.search.flatland.posterior import Posterior
from foveal.search.flatland.values import Mixture
from foveal.search.flatland.world import World
from foveal.search.sampling import thin

Rng = np.random.Generator
# The value of an image from each candidate, shape (V,).
Value = Callable[[Posterior, Rng], NDArray]

COARSE = (96, 32)  # hypotheses and samples with which every candidate is scored
FINE = (1024, 256)  # and with which the best few are scored again
SHORTLIST = 8
AT_ONCE = 12  # candidates whose bounds are worked out together, within the processor's cache
SIGHTED = 3.0  # nats of evidence, against an unchanged world, that make a hypothesis a sighting


class Move(NamedTuple):
    """A path of at most one step, as (n, 2) vertices from where the agent is, and its goal."""

    path: NDArray
    goal: NDArray


class FlatlandPolicy(Protocol):
    def move(self, position: NDArray, posterior: Posterior) -> Move: ...


def information_and_risk(
    posterior: Posterior, views: Views, routes: NDArray, effort: tuple[int, int], rng: Rng
) -> tuple[NDArray, NDArray]:
    """The information and the risk after each route, from a thinned posterior."""
    world = posterior.world
    mixture = Mixture.thinned(world.hypotheses, posterior.weights, effort[0], rng)
    return values.monte_carlo(views, routes, mixture, world.settings.noise, effort[1], rng)


def image_entropy(posterior: Posterior, rng: Rng) -> NDArray:
    """Max-ent (Eq. 23): the information at the best few candidates, and 0 at the rest."""
    views = posterior.world.views
    routes = np.arange(len(views.starts))[:, None]
    best = np.argsort(-information_and_risk(posterior, views, routes, COARSE, rng)[0])[:SHORTLIST]
    information = np.zeros(len(routes))
    information[best] = information_and_risk(posterior, views, routes[best], FINE, rng)[0]
    return information


def image_variance(posterior: Posterior, rng: Rng) -> NDArray:
    """Max-var."""
    return values.variance(posterior.world.views, posterior.world.hypotheses, posterior.weights)


def chance_right(posterior: Posterior, rng: Rng) -> NDArray:
    """One less the Bayes risk of Eq. 19."""
    views = posterior.world.views
    return (
        1
        - information_and_risk(
            posterior, views, np.arange(len(views.starts))[:, None], (256, 128), rng
        )[1]
    )


def bound(formula: Callable[[NDArray, NDArray, float], NDArray], hypotheses: int = 96) -> Value:
    """A value from a closed form in `values`, such as one of the bounds on the entropy."""

    def value(posterior: Posterior, rng: Rng) -> NDArray:
        world = posterior.world
        index, weights = thin(posterior.weights, hypotheses, rng)
        changes = world.hypotheses.changes(world.views, index)
        weights = (weights / weights.sum()).astype(np.float32)
        few = np.split(changes, range(AT_ONCE, len(changes), AT_ONCE))
        levels = np.concatenate([formula(views, weights, world.settings.noise) for views in few])
        return levels - levels.min(initial=0)  # the lower bound is offset below zero

    return value


def sighted(posterior: Posterior) -> float:
    """The chance that the target has already shown itself."""
    return float(posterior.weights[posterior.evidence > SIGHTED].sum())


class GoalSeeker:
    """Picks a candidate, and takes the shortest path there, stubborn or indecisive."""

    def __init__(self, world: World, commit: str, rng: Rng) -> None:
        self.world, self.rng = world, rng
        self.commitment: Commitment[int] = Commitment(commit)

    def pick(self, position: NDArray, posterior: Posterior) -> int | None:
        raise NotImplementedError

    def arrived(self, goal: int) -> None:
        self.commitment.drop()

    def move(self, position: NDArray, posterior: Posterior) -> Move:
        candidates = self.world.candidates
        goal = self.commitment.follow(lambda: self.pick(position, posterior))
        if goal is None:
            return Move(position[None], position)
        path = candidates.walk(position, goal, self.world.settings.step)
        if np.array_equal(path[-1], candidates.points[goal]):
            self.arrived(goal)
        return Move(path, candidates.points[goal])

    def steps_to(self, position: NDArray) -> NDArray:
        return self.world.candidates.distances(position[None])[0] / self.world.settings.step


class NextBestView(GoalSeeker):
    """The most valuable candidate: anywhere, or for its steps of travel plus `overhead`."""

    def __init__(
        self, world: World, commit: str, rng: Rng, value: Value, overhead: float = math.inf
    ) -> None:
        super().__init__(world, commit, rng)
        self.value, self.overhead = value, overhead

    def pick(self, position: NDArray, posterior: Posterior) -> int | None:
        return choose(self.value(posterior, self.rng), self.steps_to(position), self.overhead)


class MaxPosterior(GoalSeeker):
    """The candidate nearest the mode that sees it, and hasn't yet been used for its shape."""

    def __init__(self, world: World, commit: str, rng: Rng) -> None:
        super().__init__(world, commit, rng)
        self._used: dict[int, list[int]] = defaultdict(list)
        self._shape = -1

    def pick(self, position: NDArray, posterior: Posterior) -> int | None:
        hypotheses, settings = self.world.hypotheses, self.world.settings
        mode = int(posterior.weights[:-1].argmax())  # "nothing has changed" is nowhere
        self._shape = hypotheses.shape[mode]
        contrast = hypotheses.contrast(self.world.views, slice(mode, mode + 1))[:, 0]
        sees = (contrast > 0) & (contrast >= min(settings.noise**2, contrast.max(initial=0)))
        used = self._used[self._shape]
        if sees.sum() <= sees[used].sum():
            used.clear()
        sees[used] = False
        centre = hypotheses.shapes[self._shape].reshape(2, 2).mean(axis=0)
        return choose(sees, np.hypot(*(self.world.candidates.points - centre).T))

    def arrived(self, goal: int) -> None:
        super().arrived(goal)
        if goal not in self._used[self._shape]:
            self._used[self._shape].append(goal)


class NearestUnseen(MaxPosterior):
    """The nearest candidate that plainly shows a target not yet ruled out, until one is sighted.

    From then on it closes in as max-posterior does.
    """

    def pick(self, position: NDArray, posterior: Posterior) -> int | None:
        world, goal = self.world, None
        if sighted(posterior) < 0.5:
            unseen = np.flatnonzero((posterior.evidence > -SIGHTED) & (world.prior > 0))
            plainest = world.hypotheses.contrast(world.views, unseen).max(axis=1, initial=0)
            detections = plainest >= 2 * SIGHTED * world.settings.noise**2
            goal = choose(detections, self.steps_to(position))
        return super().pick(position, posterior) if goal is None else goal


class RandomWalk:
    """A full step on a uniform heading, drawn again if it is blocked."""

    def __init__(self, world: World, commit: str, rng: Rng) -> None:
        self.world, self.rng = world, rng

    def move(self, position: NDArray, posterior: Posterior) -> Move:
        headings = self.rng.uniform(0, math.tau, 64)
        ends = self.world.roadmap.ring(position, self.world.settings.step, headings)
        path = np.vstack([position, ends[:1]])
        return Move(path, path[-1])


class Myopic:
    """The most informative point within one step's reach (Eq. 20)."""

    def __init__(self, world: World, commit: str, rng: Rng) -> None:
        self.world, self.rng = world, rng

    def move(self, position: NDArray, posterior: Posterior) -> Move:
        world = self.world
        headings = (np.arange(12) + self.rng.random()) * math.tau / 12
        ends = np.vstack([world.roadmap.ring(position, world.settings.step, headings), position])
        views = world.camera.views(ends, world.hypotheses.shapes)
        information, _ = information_and_risk(
            posterior, views, np.arange(len(ends))[:, None], FINE, self.rng
        )
        end = ends[information.argmax()]
        return Move(np.array([position, end]), end)


class Rollout(GoalSeeker):
    """The least Bayes risk after `horizon` steps (Eq. 18), by simulating all of their images.

    The control sequences tried are the shortest paths to a few candidates: the most informative
    for their travel, and some drawn at random.
    """

    def __init__(self, world: World, commit: str, rng: Rng, horizon: int = 5) -> None:
        super().__init__(world, commit, rng)
        self.horizon = horizon

    def pick(self, position: NDArray, posterior: Posterior) -> int | None:
        world, steps = self.world, self.steps_to(position)
        if not len(steps):
            return None
        single, _ = information_and_risk(
            posterior, world.views, np.arange(len(steps))[:, None], COARSE, self.rng
        )
        ranked = np.argsort(-single / (steps + self.horizon))
        goals = np.concatenate([ranked[:6], self.rng.permutation(ranked[6:])[:6]])
        points = []
        for goal in goals:
            at = position
            for _ in range(self.horizon):
                at = world.candidates.walk(at, goal, world.settings.step)[-1]
                points.append(at)
        index, weights = thin(posterior.weights, 256, self.rng)
        few = world.hypotheses.subset(index)
        _, risk = values.monte_carlo(
            world.camera.views(np.array(points), few.shapes),
            np.arange(len(points)).reshape(len(goals), -1),
            Mixture(few.shape, few.colour, weights / weights.sum()),
            world.settings.noise,
            256,
            self.rng,
        )
        # Where no sequence does clearly better, the risk is no guide: head for information.
        return int(goals[risk.argmin() if risk.min() < 0.9 * risk[0] else 0])
