"""A simulated robot that follows a `Searcher`, with a target hidden on the map."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foveal.policies.travel import StopRule
from foveal.search.building.belief import located_radius
from foveal.search.building.policies import PolicyFactory
from foveal.search.building.priors import Prior
from foveal.search.building.recording import Recorder, Step, describe
from foveal.search.building.robot import Pose
from foveal.search.building.searcher import ARRIVED, Searcher
from foveal.search.building.site import Site, as_pose
from foveal.search.run import Outcome, Run

MAX_STEPS = 20_000


def steps(searcher: Searcher) -> Iterator[Step]:
    """The poses of a robot that drives to each goal, with an image at every stride.

    On the way it faces where it is going, and at the goal it turns. The caller must `tell` the
    searcher of each image before taking the next step.
    """
    stride = searcher.site.robot.stride
    yield Step(np.array([searcher.pose[:2]]), searcher.pose, searcher.pose)
    heading_for, ahead = None, np.empty((0, 2))
    while (goal := searcher.ask()) is not None:
        if goal != heading_for or not len(ahead):
            heading_for, ahead = goal, searcher.path()[1:]
        path = np.vstack([searcher.pose[:2], ahead])
        along = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(path, axis=0).T))])
        if along[-1] <= stride + ARRIVED[0]:
            ahead = ahead[:0]
            yield Step(path, goal, goal)
            continue
        passed = int(np.searchsorted(along, stride))
        x, y = (float(np.interp(stride, along, coordinate)) for coordinate in path.T)
        dx, dy = path[passed] - path[passed - 1]
        ahead = path[passed:]
        yield Step(np.vstack([path[:passed], (x, y)]), Pose(x, y, math.atan2(dy, dx)), goal)


def reports(site: Site, pose: Pose, target: int | None, rng: np.random.Generator) -> NDArray:
    """What the camera reports, shape (n, 2): perhaps the target, and perhaps false alarms."""
    eye = site.floor.nearest(pose[:2], site.floor.open)
    assert eye is not None
    cells, slots = site.view(pose, eye)
    chance = site.robot.alarms(site.sight.distance[slots]) * site.floor.cell**2
    sources = cells[:0]
    if alarms := rng.poisson(chance.sum()):
        sources = rng.choice(cells, alarms, p=chance / chance.sum())
    if rng.random() < site.detection[slots[cells == target]].sum():
        sources = np.append(sources, cells[cells == target])
    return rng.normal(site.floor.points(sources), site.robot.accuracy)


def draw_start(site: Site, seed: int, episode: int, start: ArrayLike | None) -> Pose:
    """The start that was given, or else the one that a seed and an episode number fix."""
    if start is not None:
        return as_pose(start)
    return site.random_start(np.random.default_rng([seed, episode, 0]))


def simulate(
    site: Site,
    seed: int = 0,
    episode: int = 0,
    *,
    start: ArrayLike | None = None,
    prior: Prior = None,
    absent: float = 0.0,
    policy: str | PolicyFactory = "tour",
    commit: str = "stubborn",
    max_steps: int = MAX_STEPS,
    frames: bool = False,
) -> Run:
    """One episode. The seed and episode number fix the start and target under every policy."""
    hide, sense, plan = (np.random.default_rng([seed, episode, stream]) for stream in (1, 2, 3))
    pose = draw_start(site, seed, episode, start)
    searcher = Searcher(
        site, pose, prior=prior, absent=absent, policy=policy, commit=commit, seed=plan
    )
    site, chances = searcher.site, searcher.posterior.ravel()
    target = (
        None
        if hide.random() < absent
        else int(hide.choice(len(chances), p=chances / chances.sum()))
    )
    recorder, budget = Recorder(searcher, frames), StopRule(max_steps=max_steps)
    for step in steps(searcher):
        recorder.tell(step, reports(site, step.pose, target, sense))
        if budget.reason(1, recorder.trace.steps):
            break

    trace, paths = recorder.trace, []
    truth = estimate = None
    if searcher.status == "found" and searcher.sighting:
        estimate = searcher.sighting.position.tolist()
    correct = searcher.status == "exhausted"
    if target is not None:
        truth = site.floor.points(target).tolist()
        paths = [
            max(_path_to(site, pose, target), site.floor.cell),
            _path_to(site, searcher.pose, target),
        ]
        correct = estimate is not None and math.dist(estimate, truth) <= located_radius(site)
    finished = searcher.status != "searching"
    outcome = Outcome(trace.steps, trace.distance[-1], finished, correct, *paths)
    name = policy if isinstance(policy, str) else "custom"
    return Run(describe(site), name, commit, truth, estimate, trace, outcome)


def _path_to(site: Site, pose: Pose, target: int) -> float:
    """Metres to the nearest place that sees the target, and on from there in a straight line."""
    cells, slots = site.sight.view(target)
    away = np.where(site.region.ravel()[cells], site.sight.distance[slots], np.inf)
    path = site.path(site.snap(pose[:2])[1], int(cells[away.argmin()]))
    return float(np.hypot(*np.diff(path, axis=0).T).sum() + away.min())
