"""The robot and its camera. Lengths are in metres and angles in radians."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foveal.errors import UsageError
from foveal.search.checks import within


class Pose(NamedTuple):
    """A position in the map's frame, and the direction that the camera faces."""

    x: float
    y: float
    yaw: float


@dataclass(frozen=True)
class Robot:
    """A disc that turns on the spot. Each pair of rates runs linearly from 0 m to `range`."""

    radius: float = 0.2
    field_of_view: float = math.pi / 2
    range: float = 5.0
    miss: tuple[float, float] = (0.05, 0.3)  # the chance of not reporting a target in view
    false_alarms: tuple[float, float] = (0.0002, 0.001)  # for each square metre in an image
    accuracy: float = 0.15  # the standard deviation of a reported position
    stride: float = 0.5  # between the images taken while driving
    look_cost: float = 0.05  # the metres of driving that a stop for one more image is worth

    def __post_init__(self) -> None:
        within("radius", self.radius, 0, 5)
        within("the field of view, in degrees,", math.degrees(self.field_of_view), 5, 360)
        within("range", self.range, 0.5, 50)
        within("accuracy", self.accuracy, 0.01, 2)
        within("stride", self.stride, 0.05, 1000)
        within("look_cost", self.look_cost, 1e-3, 100)
        if np.shape(self.miss) != (2,) or np.shape(self.false_alarms) != (2,):
            raise UsageError("miss and false_alarms are each a pair: at 0 m and at full range.")
        for miss, alarms in zip(self.miss, self.false_alarms, strict=True):
            within("the chance of a miss", miss, 0, 0.99)
            within("the rate of false alarms", alarms, 0, 1)

    def detection(self, distance: NDArray) -> NDArray:
        """The chance of reporting a target in view. Never quite 1, so no place is ruled out."""
        return 1 - np.maximum(np.interp(distance, (0, self.range), self.miss), 1e-4)

    def alarms(self, distance: NDArray | float) -> NDArray:
        """The density of false alarms, in an image and a square metre. Never quite 0."""
        return np.maximum(np.interp(distance, (0, self.range), self.false_alarms), 1e-9)


def wrapped(angle: float) -> float:
    """The same direction, from −π to π."""
    return math.remainder(angle, math.tau)
