"""A map made ready for one robot. Making it is the set-up; searches can share it."""

import dataclasses
import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foveal.errors import UsageError
from foveal.search.building import driving
from foveal.search.building.floor import Floor
from foveal.search.building.robot import Pose, Robot, wrapped
from foveal.search.building.rosmap import OCCUPIED, OccupancyMap
from foveal.search.building.sight import LineOfSight
from foveal.search.building.viewpoints import Viewpoints

YAWS = np.linspace(-math.pi, math.pi, 72, endpoint=False)  # in the grid's frame


class Site:
    """The region that the robot can drive in from `start`, or else the largest, and its views."""

    def __init__(
        self,
        source: OccupancyMap,
        robot: Robot | None = None,
        start: ArrayLike | None = None,
        cell: float = 0.1,
    ) -> None:
        self.robot = robot = robot or Robot()
        self.floor = floor = Floor(source, robot.radius, cell)
        self.sight = LineOfSight(floor.open, floor.cell, robot.range)
        self.region = floor.region(None if start is None else floor.start_cell(as_pose(start)[:2]))
        self.detection = robot.detection(self.sight.distance)  # for each slot of the disc
        # The slots at which each of YAWS' views begins and ends, in the disc laid out twice.
        twice = np.concatenate([self.sight.bearing, self.sight.bearing + math.tau])
        self._windows = []
        for width in (robot.field_of_view, robot.field_of_view / 2):
            low = (YAWS - width / 2 + math.pi) % math.tau - math.pi
            self._windows.append(np.searchsorted(twice, [low, low + width]))

    @cached_property
    def viewpoints(self) -> Viewpoints:
        return Viewpoints(self.floor, self.sight, self.region)

    def view(self, pose: Pose, cell: int) -> tuple[NDArray, NDArray]:
        """The cells in an image taken from `cell` with the pose's yaw, and their slots."""
        yaw = pose.yaw - self.floor.source.origin[2]
        return self.sight.view(cell, yaw, self.robot.field_of_view)

    def best_yaw(self, slots: NDArray, values: NDArray) -> tuple[float, float]:
        """The yaw that takes in the most of `values`, which lie at `slots`, and how much that is.

        Among equals it centres them, so that a robot that turns a little short still sees them.
        """
        running = np.concatenate([[0], np.cumsum(values), values.sum() + np.cumsum(values)])
        twice = np.concatenate([slots, slots + len(self.detection)])
        whole, middle = (
            np.diff(running[np.searchsorted(twice, window)], axis=0)[0] for window in self._windows
        )
        best = np.argmax(whole + 0.01 * middle)
        return wrapped(YAWS[best] + self.floor.source.origin[2]), float(whole[best])

    def pose(self, cell: int, yaw: float) -> Pose:
        x, y = self.floor.points(cell).tolist()
        return Pose(x, y, yaw)

    def path(self, start: int, goal: int) -> NDArray:
        """The vertices of a short drive between two cells of the region, shape (n, 2)."""
        if driving.in_line(self.region, start, goal):
            return self.floor.points([start, goal])
        if not self.region.flat[[start, goal]].all():
            raise ValueError("both cells must be in the site's region")
        return self.floor.points(self.viewpoints.drive(start, goal))

    def random_start(self, rng: np.random.Generator) -> Pose:
        return self.pose(rng.choice(np.flatnonzero(self.region)), rng.uniform(-math.pi, math.pi))

    def obstructed(self, point: ArrayLike, radius: float, robot_at: ArrayLike) -> "Site":
        """The robot's site once a disc at `point` stops both it and its sight."""
        source = self.floor.source
        x, y = source.to_grid(point) / source.resolution - 0.5
        rows, columns = source.occupancy.shape
        reach = max(radius / source.resolution, 0.71)  # at least the pixel that holds the point
        across = np.sqrt(np.maximum(reach**2 - (np.arange(rows) - y) ** 2, 0))
        disc = np.abs(np.arange(columns) - x) < across[:, None]
        changed = dataclasses.replace(source, occupancy=np.where(disc, OCCUPIED, source.occupancy))
        floor = Floor(changed, self.robot.radius, self.floor.cell)
        cell = floor.nearest(robot_at, floor.drivable & self.region)
        if cell is None:
            raise UsageError("That obstacle would cover the robot: move it, or make it smaller.")
        return Site(changed, self.robot, floor.points(cell), floor.cell)

    def snap(self, point: ArrayLike) -> tuple["Site", int]:
        """The drivable cell for a robot at `point`, and a site whose region holds that cell."""
        if (cell := self.floor.nearest(point, self.region)) is not None:
            return self, cell
        if (cell := self.floor.nearest(point, self.floor.drivable)) is None:
            x, y = np.asarray(point)
            raise UsageError(
                f"The robot can't be at ({x:g}, {y:g}): the map has no room for it near there. "
                "Poses are in the map's frame, in metres."
            )
        return Site(self.floor.source, self.robot, self.floor.points(cell), self.floor.cell), cell


def as_pose(value: ArrayLike) -> Pose:
    """A pose from x, y and, if it is given, yaw."""
    try:
        numbers = np.asarray(value, dtype=float)
    except (TypeError, ValueError):
        numbers = np.empty(0)
    if numbers.shape not in ((2,), (3,)) or not (np.abs(numbers) < 1e9).all():
        raise UsageError(f"A pose is x, y, yaw as finite numbers, not {value!r}.")
    x, y, yaw = [*numbers.tolist(), 0.0][:3]
    return Pose(x, y, wrapped(yaw))
