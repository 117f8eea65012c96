"""The world of a sphere: the six faces of a cube, side by side in one plane, the atlas.

A box in the atlas has an object's centre, and its true angular size in scene pixels, upright. So
there is no seam at which an object could be seen as two. A face is divided into even steps of
angle, and the image's seam and the poles lie in the middle of faces.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from foveal.geometry import boxes, sphere
from foveal.geometry.grid import Grid, edge_weights
from foveal.geometry.sphere import Pinhole
from foveal.geometry.transforms import Plane, Transform

#: The yaw and pitch of the faces.
FACES = np.array([(0, 0), (90, 0), (-180, 0), (-90, 0), (0, 90), (0, -90)], float)
FRAMES = sphere.frames(*np.radians(FACES).T)
#: The cosine of the furthest that a box can lie from a view's axis and be put in its plane.
IN_FRONT = 0.1


@dataclass(frozen=True)
class Atlas:
    """`focal` is the scene's pixels for each radian."""

    focal: float

    @property
    def side(self) -> int:
        return round(self.focal * math.pi / 2)

    def points(self, directions: np.ndarray) -> np.ndarray:
        """(N, 2) in the atlas, of (N, 3) directions."""
        face = (directions @ FRAMES[:, 2].T).argmax(axis=1)
        local = np.einsum("nij,nj->ni", FRAMES[face], directions)
        # Kept off the edge, so that rounding to float32 can't move a point to the next face.
        share = (np.arctan(local[:, :2] / local[:, 2:]) / (np.pi / 2) + 0.5).clip(4e-6, 1 - 4e-6)
        share[:, 0] += face
        return share * self.side

    def directions(self, points: np.ndarray) -> np.ndarray:
        """The inverse of `points`."""
        face, share = np.divmod(points.astype(float) / self.side, 1)
        local = sphere.rays(np.tan((share - 0.5) * (np.pi / 2)))
        return np.einsum("nij,ni->nj", FRAMES[face[:, 0].astype(int)], local)

    def boxes(self, middles: np.ndarray, halves: np.ndarray) -> np.ndarray:
        """(N, 4) in the atlas, of patches of the sphere."""
        return boxes.from_centres(self.points(middles), np.maximum(2 * self.focal * halves, 0.05))

    def patches(self, xyxy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The inverse of `boxes`."""
        xyxy = xyxy.astype(float)
        halves = np.maximum(boxes.sides(xyxy), 0.01) / (2 * self.focal)
        return self.directions(boxes.centres(xyxy)), halves

    def stretch(self, points: np.ndarray) -> np.ndarray:
        """The solid angle about each point, over that of as much of a face's middle.

        With a and b the tangents of its two angles, (1 + a²)(1 + b²) / (1 + a² + b²)^(3/2).
        """
        a, b = np.tan((points / self.side % 1 - 0.5) * (np.pi / 2)).T ** 2
        return (1 + a) * (1 + b) / (1 + a + b) ** 1.5


@dataclass(frozen=True, eq=False)
class TangentPlane:
    """The `Plane` of a perspective view, which touches the sphere at the view's centre."""

    atlas: Atlas
    view: Pinhole

    def near(self, xyxy: np.ndarray, window: np.ndarray) -> np.ndarray:
        middles, halves = self.atlas.patches(xyxy)
        limit = np.minimum(self._radius(window) + np.hypot(*halves.T), np.pi)
        return (middles @ self.view.frame[2] > np.maximum(np.cos(limit), IN_FRONT)).nonzero()[0]

    def project(self, xyxy: np.ndarray, by_side: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        middles, halves = self.atlas.patches(xyxy)
        quarters = self.view.quarter_turns(middles)
        tangents = self.view.boxes(middles, sphere.turned(halves, quarters))
        return (self.atlas.focal * tangents).astype(np.float32), sphere.turned(by_side, quarters)

    def lift(self, xyxy: np.ndarray, by_side: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        middles, halves = self.view.patches(xyxy.astype(float) / self.atlas.focal)
        back = -self.view.quarter_turns(middles)
        return self.atlas.boxes(middles, sphere.turned(halves, back)), sphere.turned(by_side, back)

    def slant(self, xyxy: np.ndarray) -> np.ndarray:
        vertical = self.view.frame[:, 1]
        across, down = (vertical[:2] - vertical[2] * boxes.centres(xyxy) / self.atlas.focal).T
        return np.abs((np.degrees(np.arctan2(across, down)) + 45) % 90 - 45).astype(np.float32)

    def ball(self, window: np.ndarray) -> tuple[float, float, float, float]:
        x, y, z = (self.atlas.focal * self.view.frame[2]).tolist()
        return x, y, z, self.atlas.focal * self._radius(window)

    def carry(self, points: np.ndarray, source: Plane) -> np.ndarray:
        assert isinstance(source, TangentPlane)
        local = source.directions(points) @ self.view.frame.T
        return self.atlas.focal * local[:, :2] / np.maximum(local[:, 2:], IN_FRONT)

    def directions(self, points: np.ndarray) -> np.ndarray:
        """(N, 3) in the world, of (N, 2) points of the plane."""
        return sphere.rays(points.astype(float) / self.atlas.focal) @ self.view.frame

    def _radius(self, window: np.ndarray) -> float:
        """The angle from the view's centre to the window's furthest corner."""
        corner = np.abs(window).reshape(2, 2).max(axis=0)
        return math.atan(math.hypot(*corner) / self.atlas.focal)


@dataclass(frozen=True)
class FaceGrid(Grid):
    """Cells on one face. Those astride the `bounds` of the search are moved to just within them."""

    atlas: Atlas = field(kw_only=True)
    bounds: sphere.Bounds = field(kw_only=True)

    @property
    def cell_angle(self) -> float:
        """A cell's side in radians."""
        return float(self.cell.mean()) / self.atlas.focal

    @cached_property
    def directions(self) -> np.ndarray:
        """(cells, 3) float32."""
        own, nearest, searched = self._confined()
        return np.where(searched[:, None], nearest, own).astype(np.float32)

    @cached_property
    def area(self) -> np.ndarray:
        """Each cell's solid angle, as a share of the largest's; 0 beyond the bounds."""
        return (self.atlas.stretch(self.centres) * self._confined()[2]).astype(np.float32)

    @cached_property
    def cone(self) -> tuple[np.ndarray, float]:
        """The axis and half angle of a cone that holds it."""
        (axis,) = self.atlas.directions(boxes.centres(np.array([self.region])))
        return axis, math.acos(min((self.directions @ axis).min(), 1)) + self.cell_angle

    def under(self, view: Transform) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        pinhole = _pinhole(view)
        depth = sphere.depth(self.directions @ pinhole.frame.T, pinhole.reach) / self.cell_angle
        weights = edge_weights(depth, self.cell_angle * pinhole.focal)
        cells = weights.nonzero()[0]
        return cells, np.full(len(cells), view.zoom, np.float32), weights[cells]

    def in_plane(self, view: Transform) -> np.ndarray:
        local = self.directions @ _pinhole(view).frame.T
        return self.atlas.focal * local[:, :2] / np.maximum(local[:, 2:], IN_FRONT)

    def _confined(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The cells' own directions, the nearest within the bounds, and which of those are near."""
        own = self.atlas.directions(self.centres)
        left, right, bottom, top = self.bounds
        yaw, pitch = np.degrees(sphere.angles(own))
        yaw = sphere.wrapped(yaw, (left + right) / 2).clip(left, right)
        nearest = sphere.frames(np.radians(yaw), np.radians(pitch.clip(bottom, top)))[:, 2]
        return own, nearest, np.linalg.norm(nearest - own, axis=1) < 0.75 * self.cell_angle


def _pinhole(view: Transform) -> Pinhole:
    assert isinstance(view.plane, TangentPlane)
    return view.plane.view
