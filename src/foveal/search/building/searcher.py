"""The loop that a robot owns: ask for a goal, drive, and tell what it saw."""

import math
from collections import Counter
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foveal.errors import UsageError, unknown_name
from foveal.policies.travel import Commitment, StopRule
from foveal.search.building.belief import TargetBelief
from foveal.search.building.policies import POLICIES, Goal, PolicyFactory
from foveal.search.building.priors import Prior, prior_weights
from foveal.search.building.robot import Pose, Robot, wrapped
from foveal.search.building.rosmap import OccupancyMap, read_map
from foveal.search.building.site import Site, as_pose
from foveal.search.checks import within

ARRIVED = (0.35, 0.35)  # metres and radians; Nav2's goal checker allows 0.25 of each by default
CHECK_FIRST = 0.02  # the chance at which a sighting is checked before anything else


class Searcher:
    """Searches a map for one target that stays where it is.

        searcher = Searcher("map.yaml", start=(x, y, yaw))
        while (goal := searcher.ask()) is not None:
            pose, reports = drive_to_and_look(goal)
            searcher.tell(pose, reports)

    Everything is in the map's frame, in metres and radians. `absent` is the prior chance that
    the target isn't there. The search ends when one place has the chance `confidence`, or when
    the chance that the target is anywhere that can still be seen is under `give_up`.
    """

    def __init__(
        self,
        map: Path | str | OccupancyMap | Site,
        start: ArrayLike,
        robot: Robot | None = None,
        *,
        prior: Prior = None,
        absent: float = 0.1,
        policy: str | PolicyFactory = "tour",
        commit: str = "stubborn",
        confidence: float = 0.9999,
        give_up: float = 0.01,
        seed: int | np.random.Generator = 0,
    ) -> None:
        within("absent", absent, 0, 0.999)
        within("confidence", confidence, 0.5, 1 - 1e-9)
        within("give_up", give_up, 0, 1)
        if isinstance(policy, str) and policy not in POLICIES:
            raise unknown_name("policy for a map", policy, POLICIES)
        self._commitment: Commitment[Goal] = Commitment(commit)
        self.pose = as_pose(start)
        if isinstance(map, Site):
            if robot not in (None, map.robot):
                raise UsageError("A site is made for one robot: pass the robot to Site.")
            map.floor.start_cell(self.pose[:2])
        else:
            map = Site(map if isinstance(map, OccupancyMap) else read_map(map), robot, self.pose)
        self.site, self._cell = map.snap(self.pose[:2])
        visible = self.site.viewpoints.visible
        self.belief = TargetBelief(prior_weights(prior, self.site.floor, visible), absent)
        self._found, self._exhausted = StopRule(1 - confidence), StopRule(max(give_up, 1e-300))
        self._make_policy = POLICIES[policy] if isinstance(policy, str) else policy
        self._rng = np.random.default_rng(seed)
        self._policy = self._make_policy(self.site, self.belief, self._rng)
        self._policy.prepare(self._cell)
        self._hidden = np.empty(0, np.int64)  # cells that an obstacle has put out of sight
        self.in_view = np.empty(0, np.int64)  # the cells in the latest image
        self._failures: Counter[int] = Counter()
        self._stuck = False
        self.sighting = self.belief.sighting(self.site)

    def ask(self) -> Pose | None:
        """The pose to go to and take an image from; None once `status` isn't "searching"."""
        if self.status != "searching":
            return None
        goal = self._commitment.follow(self._plan)
        self._stuck = goal is None
        return None if goal is None else self.site.pose(*goal)

    def tell(self, pose: ArrayLike, reports: ArrayLike = ()) -> None:
        """Take in one image: where it was taken, and the x, y of each target reported in it.

        Call it for every image, on the way as well as at the goal.
        """
        pose, points = as_pose(pose), _as_points(reports)
        self._move(self.site, pose)
        site, goal, belief = self.site, self._commitment.goal, self.belief
        eye = site.floor.nearest(pose[:2], site.floor.open)
        eye = self._cell if eye is None else eye
        if goal is not None and self._at(goal):
            self._commitment.drop()
            self._note_arrival(goal, eye)
        self.in_view = belief.update(site, pose, eye, points)
        self.sighting = belief.sighting(site)
        if len(points) and self.sighting and self.sighting.chance > CHECK_FIRST:
            self._commitment.drop()

    def blocked(self, at: ArrayLike | None = None, radius: float = 0.3) -> None:
        """Mark a disc that the robot can neither pass nor see through, and plan round it.

        Without `at`, the disc goes just ahead of the last pose told, on the way to the goal.
        """
        within("radius", radius, 0, 100)
        if at is None:
            if self._commitment.goal is None:
                raise UsageError("There is no goal to be blocked from: say where the obstacle is.")
            path = self.path()
            along = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(path, axis=0).T))])
            ahead = self.site.robot.radius + radius + self.site.floor.cell
            if along[-1] < ahead:  # a disc would cover the robot
                self._policy.excluded.add(self._commitment.goal.cell)
                self._commitment.drop()
                return
            at = [np.interp(ahead, along, coordinate) for coordinate in path.T]
        self._move(self.site.obstructed(as_pose(at)[:2], radius, self.pose[:2]), self.pose)

    def path(self) -> NDArray:
        """The vertices of the drive to the current goal, shape (n, 2)."""
        goal = self._commitment.goal
        return self.site.path(self._cell, self._cell if goal is None else goal.cell)

    @property
    def status(self) -> str:
        """One of "searching", "found", and "exhausted": absent, or nowhere that can be seen."""
        if self.sighting and self._found.reason(1 - self.sighting.chance):
            return "found"
        if self._stuck or self._exhausted.reason(1 - self.absent - self.out_of_sight):
            return "exhausted"
        return "searching"

    @property
    def absent(self) -> float:
        """The chance that the target isn't there at all."""
        return self.belief.absent

    @property
    def out_of_sight(self) -> float:
        """The chance that it is somewhere that obstacles now keep the robot from seeing."""
        return float(self.belief.weights[self._hidden].sum() / self.belief.total)

    @property
    def posterior(self) -> NDArray:
        """The chance for each cell of `site.floor`, row 0 lowest. With `absent` it sums to 1."""
        return (self.belief.weights / self.belief.total).reshape(self.site.floor.shape)

    def _plan(self) -> Goal | None:
        policy, cell = self._policy, self._cell
        if self.sighting and self.sighting.chance > CHECK_FIRST:
            place = self.sighting.cell
            if cell not in policy.excluded and place in self.site.sight.view(cell)[0]:
                return policy.facing(cell, place)
            if goal := policy.approach(cell, place):
                return goal
        return policy.goal(cell)

    def _move(self, site: Site, pose: Pose) -> None:
        """Put the robot at a pose, and plan afresh if that is on another site."""
        site, cell = site.snap(pose[:2])
        if site is not self.site:
            policy = self._make_policy(site, self.belief, self._rng)
            policy.excluded = self._policy.excluded
            policy.prepare(cell)
            self._hidden = np.flatnonzero(~site.viewpoints.visible & (self.belief.weights > 0))
            self._policy, self._stuck = policy, False
            self._commitment.drop()
        self.site, self._cell, self.pose = site, cell, pose

    def _at(self, goal: Goal) -> bool:
        x, y, yaw = self.site.pose(*goal)
        near = math.dist((x, y), self.pose[:2]) <= ARRIVED[0]
        all_round = self.site.robot.field_of_view >= math.tau
        return near and (all_round or abs(wrapped(yaw - self.pose.yaw)) <= ARRIVED[1])

    def _note_arrival(self, goal: Goal, eye: int) -> None:
        """Plan on from the goal; but stop sending the robot where it keeps missing the view."""
        planned, _ = self.site.view(self.site.pose(*goal), goal.cell)
        got, _ = self.site.view(self.pose, eye)
        weights = self.belief.weights
        if weights[got].sum() < weights[planned].sum() / 4:
            self._failures[goal.cell] += 1
            if self._failures[goal.cell] >= 2:
                self._policy.excluded.add(goal.cell)
        self._cell = goal.cell


def _as_points(reports: ArrayLike) -> NDArray:
    try:
        points = np.asarray(reports, dtype=float)
    except (TypeError, ValueError):
        points = np.full(1, np.nan)
    if points.size and (points.shape[-1:] != (2,) or not np.isfinite(points).all()):
        raise UsageError(f"Reports are finite (x, y) pairs in the map's frame, not {reports!r}.")
    return points.reshape(-1, 2)
