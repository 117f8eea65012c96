"""From a view's pixels to the world, and back.

    view  ⇄  plane  ⇄  world

A view shows a window of a *plane*, whose unit is a pixel of the scene, and in which the view's
boxes are true boxes. The *world* is where tracks are kept. A flat image is its own plane and
world. On a sphere each view has a plane of its own; see `geometry.cube`.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from foveal.geometry import boxes
from foveal.geometry.boxes import Size


class Plane(Protocol):
    """A plane may be turned against the world, so (N, 4) values `by_side` turn with each box."""

    def near(self, xyxy: np.ndarray, window: np.ndarray) -> np.ndarray:
        """The rows of the world's boxes that may overlap a window of the plane."""

    def project(self, xyxy: np.ndarray, by_side: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From the world to the plane, for boxes that are `near`."""

    def lift(self, xyxy: np.ndarray, by_side: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The inverse of `project`."""

    def slant(self, xyxy: np.ndarray) -> np.ndarray:
        """The degrees, 0..45, by which the world's axes are turned at each box of the plane."""

    def ball(self, window: np.ndarray) -> tuple[float, float, float, float]:
        """x, y, z and the radius of a ball around a window, in a space that all planes share."""

    def carry(self, points: np.ndarray, source: "Plane") -> np.ndarray:
        """(N, 2) points of another plane of the same world, in this one."""


class Flat:
    """The plane of a flat image, which is the world itself."""

    def near(self, xyxy: np.ndarray, window: np.ndarray) -> np.ndarray:
        return boxes.touching(xyxy, window)

    def slant(self, xyxy: np.ndarray) -> np.ndarray:
        return np.zeros(len(xyxy), np.float32)

    def project(self, xyxy: np.ndarray, by_side: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return xyxy, by_side

    lift = project

    def ball(self, window: np.ndarray) -> tuple[float, float, float, float]:
        x0, y0, x1, y1 = window.tolist()
        return (x0 + x1) / 2, (y0 + y1) / 2, 0, math.hypot(x1 - x0, y1 - y0) / 2

    def carry(self, points: np.ndarray, source: Plane) -> np.ndarray:
        return points


FLAT = Flat()


@dataclass(frozen=True, eq=False)
class Transform:
    """A window of a plane, scaled evenly to a view. A retina that warps it overrides the rest.

    Attributes:
        window: (4,) in the plane.
        cuts: (4,) whether the scene goes on past each of its sides, which can then cut an object.
    """

    window: np.ndarray
    view_size: Size
    cuts: np.ndarray
    plane: Plane

    @classmethod
    def crop(cls, window: tuple[float, ...], view_size: Size, scene_size: Size) -> "Transform":
        """For a window of a flat image."""
        edges = np.array(window, float)
        return cls(edges, view_size, edges != (0, 0, *scene_size), FLAT)

    @cached_property
    def zoom(self) -> float:
        """View pixels for each pixel of the plane, over the whole view."""
        return math.sqrt(math.prod(self.view_size) / boxes.areas(self.window))

    def resolution(self, points: np.ndarray) -> np.ndarray:
        """Resolved pixels for each pixel of the plane, (N,), at (N, 2) points in view."""
        return np.full(len(points), self.zoom, np.float32)

    def to_plane(self, xyxy: np.ndarray) -> np.ndarray:
        scale, origin = self._placing
        return xyxy * scale + origin

    def from_plane(self, xyxy: np.ndarray) -> np.ndarray:
        scale, origin = self._placing
        return (xyxy - origin) / scale

    def points_to_plane(self, points: np.ndarray) -> np.ndarray:
        """(..., 2) points of the view, such as corners or a ring."""
        flat = points.reshape(-1, 2)
        return self.to_plane(np.hstack([flat, flat]))[:, :2].reshape(points.shape)

    def to_world(self, xyxy: np.ndarray) -> np.ndarray:
        """Boxes in pixels of the view, (N, 4), as boxes of the world."""
        return self.plane.lift(self.to_plane(xyxy), xyxy)[0]

    def to_view(self, xyxy: np.ndarray) -> np.ndarray:
        """The inverse of `to_world`."""
        return self.from_plane(self.plane.project(xyxy, xyxy)[0])

    @cached_property
    def _placing(self) -> np.ndarray:
        x0, y0, x1, y1 = self.window.tolist()
        across, down = (x1 - x0) / self.view_size[0], (y1 - y0) / self.view_size[1]
        return np.array([(across, down, across, down), (x0, y0, x0, y0)])
