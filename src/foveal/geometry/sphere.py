"""Geometry on the sphere of directions around a camera.

World frame: x right, y down, z forward. Yaw turns right from z and pitch rises from the horizon.
A view's frame is the world's, turned by a yaw and then a pitch, and never rolled. Angles are in
radians here, and in degrees wherever a user sees them.

A patch is a box on the sphere: the direction of its middle, (N, 3), and the angles from there to
its sides, (N, 2), across and down when one faces it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from foveal.geometry import boxes
from foveal.geometry.boxes import Size

#: The yaw of an image's left and right edges, and the pitch of its bottom and top, in degrees.
Bounds = tuple[float, float, float, float]
WHOLE: Bounds = (-180.0, 180.0, -90.0, 90.0)
#: `Bounds`, followed by the pitch and roll of the camera if it wasn't level.
Placement = tuple[float, ...]
#: A side further than this from a view's axis is held there, as its plane ends at 90°.
HORIZON = math.radians(87)


def frames(yaw: ArrayLike, pitch: ArrayLike) -> np.ndarray:
    """(..., 3, 3), whose rows are a view's right, down and forward axes in the world."""
    sy, cy, sp, cp = np.broadcast_arrays(np.sin(yaw), np.cos(yaw), np.sin(pitch), np.cos(pitch))
    entries = [cy, 0 * sy, -sy, sp * sy, cp, sp * cy, cp * sy, -sp, cp * cy]
    return np.stack(entries, axis=-1).reshape(*sy.shape, 3, 3)


def angles(directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The yaw and pitch of (..., 3) vectors of any length; the inverse of `frames(...)[2]`."""
    x, y, z = directions[..., 0], directions[..., 1], directions[..., 2]
    return np.arctan2(x, z), np.arctan2(-y, np.sqrt(x * x + z * z))


def wrapped(degrees: ArrayLike, around: ArrayLike = 0.0) -> np.ndarray:
    """The same angle, within 180° of another."""
    return (np.subtract(degrees, around) + 180) % 360 - 180 + around


def rays(tangents: np.ndarray) -> np.ndarray:
    """Unit vectors, (..., 3), through (..., 2) points of the plane z = 1."""
    through = np.concatenate([tangents, np.ones_like(tangents[..., :1])], axis=-1)
    return through / np.sqrt((through * through).sum(axis=-1, keepdims=True))


def depth(local: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """The sine of the angle by which unit vectors in a view's frame lie inside its nearest edge.

    Args:
        reach: (2,), the tangents of half the view's width and height.
    """
    (a, b), z = reach.tolist(), local[..., 2]
    across, down = a * z - np.abs(local[..., 0]), b * z - np.abs(local[..., 1])
    return np.minimum(across / math.hypot(1, a), down / math.hypot(1, b))


def reach_of(fov: float, size: Size) -> np.ndarray:
    """`depth`'s reach for a view of this size and this many degrees across."""
    return math.tan(math.radians(fov) / 2) * np.array([1, size[1] / size[0]])


@dataclass(frozen=True, eq=False)
class Pinhole:
    """A perspective view. Its boxes are given as tangents: points of the plane z = 1."""

    frame: np.ndarray
    reach: np.ndarray
    #: View pixels for each radian at its centre.
    focal: float

    @classmethod
    def of(cls, pose: tuple[float, float, float], size: Size) -> "Pinhole":
        """From the degrees of yaw, of pitch and across it, and its size in pixels."""
        reach = reach_of(pose[2], size)
        return cls(frames(*np.radians(pose[:2])), reach, size[0] / 2 / reach[0])

    @property
    def radius(self) -> float:
        """The angle from its centre to a corner."""
        return math.atan(math.hypot(*self.reach))

    def patches(self, tangents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The patches that (N, 4) boxes show. For a disc this is exact at any size and place.

        A box's left side lies in a plane through the view's y axis, turned by α₀ = atan x₀. A
        direction d that is turned by α lies sin ρ = √(1 − d_y²) sin(α − α₀) from that plane.
        """
        turned = np.arctan(tangents)
        local = rays(np.tan(boxes.centres(turned)))
        lever = np.sqrt(1 - local[:, 1::-1] ** 2)
        return local @ self.frame, np.arcsin(lever * np.sin(boxes.sides(turned) / 2))

    def boxes(self, middles: np.ndarray, halves: np.ndarray) -> np.ndarray:
        """The inverse of `patches`, for those in front of the view."""
        local = middles @ self.frame.T
        lever = np.sqrt(np.maximum(1 - local[:, 1::-1] ** 2, 1e-12))
        spread = np.arcsin(np.minimum(np.sin(halves) / lever, 1))
        turned = boxes.from_centres(np.arctan2(local[:, :2], local[:, 2:]), 2 * spread)
        return np.tan(turned.clip(-HORIZON, HORIZON))

    def quarter_turns(self, middles: np.ndarray) -> np.ndarray:
        """How many times, 0 to 3, something upright appears turned clockwise, as past a pole."""
        own = frames(*angles(middles))[:, :2] @ self.frame[:2].T
        turn = np.arctan2(own[:, 0, 1] - own[:, 1, 0], own[:, 0, 0] + own[:, 1, 1])
        return np.rint(turn / (np.pi / 2)).astype(int) % 4


def turned(sides: np.ndarray, quarters: np.ndarray) -> np.ndarray:
    """Values by side, (N, 4) from the left clockwise, or by axis, (N, 2), after quarter turns."""
    count = sides.shape[1]
    return np.take_along_axis(sides, (np.arange(count) - quarters[:, None]) % count, axis=1)


def square(steps: int) -> np.ndarray:
    """Points around the square of ±1, (4 · steps + 1, 2), clockwise from its top left."""
    around = np.linspace(0, 4, 4 * steps + 1)
    corners = ([-1, 1, 1, -1, -1], [-1, -1, 1, 1, -1])
    return np.stack([np.interp(around, range(5), axis) for axis in corners], axis=1)


def mismatch(size: Size, bounds: Placement) -> str | None:
    """Why an image of this size can't have these bounds, if its pixels wouldn't be square."""
    across, down = bounds[1] - bounds[0], bounds[3] - bounds[2]
    if abs(size[0] * down / across - size[1]) <= 0.01 * size[1] + 1:
        return None
    return (
        f"it is {size[0]}×{size[1]} px, and an equirectangular image of {across:g}°×{down:g}° "
        f"is {across / down:.3g} times as wide as it is high."
    )


@dataclass(frozen=True)
class Equirectangular:
    """An image whose columns are even steps of yaw, and whose rows are even steps of pitch.

    Those, and `bounds`, are in the image's own frame, which is the world's unless it is tilted.

    Attributes:
        tilt: the degrees by which the camera was pitched up, and then rolled clockwise.
    """

    size: Size
    bounds: Bounds = WHOLE
    tilt: tuple[float, float] = (0.0, 0.0)

    @classmethod
    def of(cls, size: Size, placement: Sequence[float]) -> "Equirectangular":
        left, right, bottom, top, *tilt = placement
        pitch, roll = tilt or (0.0, 0.0)
        return cls(size, (left, right, bottom, top), (pitch, roll))

    @property
    def frame(self) -> np.ndarray:
        """(3, 3), whose rows are the image's right, down and forward axes in the world."""
        pitch, roll = map(math.radians, self.tilt)
        sin, cos = math.sin(roll), math.cos(roll)
        return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) @ frames(0, pitch)

    def angles(self, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The image's own yaw and pitch of (..., 3) directions in the world."""
        return angles(directions @ self.frame.T if any(self.tilt) else directions)

    def directions(self, yaw: ArrayLike, pitch: ArrayLike) -> np.ndarray:
        """The inverse of `angles`."""
        return frames(yaw, pitch)[..., 2, :] @ self.frame

    @property
    def extent(self) -> Bounds:
        """Bounds in the world that hold the whole image."""
        if not any(self.tilt) or self.bounds == WHOLE:
            return self.bounds
        left, right, bottom, top = np.radians(self.bounds)
        grid = self.directions(np.linspace(left, right, 181), np.linspace(bottom, top, 91)[:, None])
        yaw, pitch = np.degrees(angles(grid))
        yaw = wrapped(yaw, yaw[45, 90])
        # The grid's points are up to 2° apart, so they may straddle a pole or the seam.
        low = -90.0 if pitch.min() < -88 else float(pitch.min())
        high = 90.0 if pitch.max() > 88 else float(pitch.max())
        if low == -90 or high == 90 or np.ptp(yaw) > 350:
            return -180.0, 180.0, low, high
        return float(yaw.min()), float(yaw.max()), low, high

    @property
    def wraps(self) -> bool:
        return self.bounds[1] - self.bounds[0] >= 360

    @property
    def focal(self) -> float:
        """Pixels for each radian along the horizon."""
        return self.size[0] / math.radians(self.bounds[1] - self.bounds[0])

    def pixels(self, yaw: np.ndarray, pitch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """x and y, from the image's top left corner. Yaw is taken as it is, with no wrapping."""
        left, _, bottom, top = map(math.radians, self.bounds)
        return (yaw - left) * self.focal, (top - pitch) * (self.size[1] / (top - bottom))

    def nearest(self, yaw: np.ndarray) -> np.ndarray:
        """The same yaw, within half a turn of the image's middle."""
        return np.radians(wrapped(np.degrees(yaw), (self.bounds[0] + self.bounds[1]) / 2))

    def boxes(self, middles: np.ndarray, halves: np.ndarray) -> np.ndarray:
        """The boxes around patches, (N, 4) in pixels.

        One across the seam keeps its centre in the image, and reaches past the left or right
        edge. One around a pole is as wide as the image.
        """
        yaw, pitch = self.angles(middles)
        reach, facing = np.tan(np.minimum(halves, HORIZON)), frames(*angles(middles))
        yaws, pitches = self.angles(rays(square(2) * reach[:, None]) @ facing)
        aside = np.radians(wrapped(np.degrees(yaws - yaw[:, None])))
        pole = np.abs(facing @ self.frame[1])
        polar = (pole[:, :2] <= reach * pole[:, 2:]).all(axis=1)
        top = np.where(polar & (pitch > 0), np.pi / 2, pitches.max(axis=1))
        bottom = np.where(polar & (pitch < 0), -np.pi / 2, pitches.min(axis=1))
        x0, y0 = self.pixels(self.nearest(yaw) + aside.min(axis=1), top)
        x1, y1 = self.pixels(self.nearest(yaw) + aside.max(axis=1), bottom)
        width, height = self.size
        xyxy = np.stack([np.where(polar, 0, x0), y0, np.where(polar, width, x1), y1], axis=1)
        beyond = width * self.wraps
        return boxes.clip(xyxy, (-beyond, 0, width + beyond, height))
