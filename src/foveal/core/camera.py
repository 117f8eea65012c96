"""A pan-tilt-zoom camera: where it can point, and how long that takes."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from foveal.core import names
from foveal.core.gazes import AnyGaze, SphereGaze
from foveal.errors import UsageError
from foveal.geometry.sphere import wrapped

#: A camera, "ptz" for the default one, or such as "ptz:slew=90,tilt=-30x90".
CameraSpec: TypeAlias = "Camera | str | None"
#: Seconds. No look is quicker, and a camera that came less than this nearer made no headway.
INSTANT = 0.01


@dataclass(frozen=True)
class Camera:
    """Angles are in degrees. A pose is a pan, a tilt and a field of view across the frame.

    Attributes:
        pan: its limits, right being positive; None if it turns without end.
        tilt: its limits, up being positive.
        widest, narrowest: its fields of view.
        slew: degrees a second, of each axis. 0 is a camera that can't turn.
        zoom: doublings of the focal length a second. Pan, tilt and zoom move at once.
        settle: seconds from the end of a move until the next can start.
        aspect: the frame's width over its height.
        start: its pan and tilt before the first look, at its widest view.
    """

    pan: tuple[float, float] | None = None
    tilt: tuple[float, float] = (-90.0, 90.0)
    widest: float = 60.0
    narrowest: float = 5.0
    slew: float = 60.0
    zoom: float = 2.0
    settle: float = 0.3
    aspect: float = 16 / 9
    start: tuple[float, float] = (0.0, 0.0)

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            paired = name in ("pan", "tilt", "start")
            try:
                if paired and not (name == "pan" and value is None):
                    first, second = map(float, value)
                    vars(self)[name] = first, second
                elif not paired:
                    vars(self)[name] = float(value)
            except (TypeError, ValueError) as error:
                kind = "two numbers" if paired else "a number"
                raise UsageError(f"A camera's {name} is {kind}, not {value!r}.") from error
        left, right = self.pan or (0, 0)
        rules = {
            "pan": (0 <= right - left <= 360, "from low to high, at most 360° apart"),
            "tilt": (-90 <= self.tilt[0] <= self.tilt[1] <= 90, "from low to high, within ±90°"),
            "widest": (2 <= self.widest <= 140, "2° to 140°"),
            "narrowest": (0 < self.narrowest <= self.widest, "above 0 and at most `widest`"),
            "slew": (self.slew >= 0, "0 or more"),
            "zoom": (self.zoom > 0, "above 0"),
            "settle": (0 <= self.settle < math.inf, "0 or more"),
            "aspect": (0.25 <= self.aspect <= 4, "0.25 to 4"),
            "start": (all(map(math.isfinite, self.start)), "finite"),
        }
        for name, (holds, rule) in rules.items():
            if not holds:
                raise UsageError(f"A camera's {name} must be {rule}, not {getattr(self, name)}.")

    @classmethod
    def of(cls, spec: "Camera | str") -> "Camera":
        if isinstance(spec, Camera):
            return spec
        if not isinstance(spec, str):
            raise UsageError(f"A camera is a foveal.Camera or a name such as 'ptz', not {spec!r}.")
        names.known("camera", spec, ["ptz"])
        readers = {entry.name: float for entry in fields(cls)}
        pairs = dict.fromkeys(("pan", "tilt", "start"), names.pair(float))
        return cls(**names.settings_of(spec, {**readers, **pairs}))

    def __str__(self) -> str:
        """The form that `of` reads."""
        given = ((key, np.ravel(value)) for key, value in vars(self).items() if value is not None)
        return "ptz:" + ",".join(f"{key}={'x'.join(map(str, value))}" for key, value in given)

    @property
    def home(self) -> np.ndarray:
        """The pose that it starts in."""
        return self._limited(np.array([*self.start, self.widest]))

    @property
    def limits(self) -> tuple[tuple[float, float] | None, tuple[float, float]]:
        """Those of pan and tilt, which for a camera that can't turn are its start."""
        pan, tilt, _ = self.home.tolist()
        return (self.pan, self.tilt) if self.slew else ((pan, pan), (tilt, tilt))

    def nearest(self, poses: ArrayLike) -> np.ndarray:
        """The poses, (..., 3), that it can reach nearest to these."""
        reached = self._limited(np.asarray(poses, float))
        if not self.slew:
            reached[..., :2] = self.home[:2]
        return reached

    def travel(self, start: ArrayLike, end: ArrayLike) -> np.ndarray:
        """Seconds of movement between poses, (..., 3). With limits, it can't pan across the gap."""
        start, end = np.asarray(start), np.asarray(end)
        if self.pan is None:
            pan = wrapped(end[..., 0] - start[..., 0])
        else:
            pan = self._unwound(end[..., 0]) - self._unwound(start[..., 0])
        turn = np.maximum(np.abs(pan), np.abs(end[..., 1] - start[..., 1]))
        ratio = np.tan(np.radians(end[..., 2]) / 2) / np.tan(np.radians(start[..., 2]) / 2)
        return np.maximum(turn / (self.slew or math.inf), np.abs(np.log2(ratio)) / self.zoom)

    def position(self, gazes: Sequence[AnyGaze]) -> np.ndarray:
        """Its pose after a run's looks."""
        last = gazes[-1] if gazes else None
        return np.array(last.pose) if isinstance(last, SphereGaze) else self.home

    def made_headway(self, gazes: Sequence[AnyGaze], goal: SphereGaze) -> bool:
        """Whether the last of a run's looks was on the way to a goal, and not yet there."""
        poses = [self.position(gazes[:-1]), self.position(gazes)]
        before, after = self.travel(np.array(poses), goal.pose)
        return bool(INSTANT < after < before - INSTANT)

    def timeline(self, gazes: Iterable[AnyGaze]) -> np.ndarray:
        """The second at which each of a run's looks is done."""
        poses = np.array([self.home, *(g.pose for g in gazes if isinstance(g, SphereGaze))])
        return np.cumsum(self.travel(poses[:-1], poses[1:]) + self.settle)

    def _unwound(self, pan: np.ndarray) -> np.ndarray:
        """As the camera counts it, which for limits of 0 to 350 isn't from −180."""
        middle = sum(self.pan or ()) / 2
        return np.where(np.abs(pan - middle) <= 180, pan, wrapped(pan, middle))

    def _limited(self, poses: np.ndarray) -> np.ndarray:
        pan = self._unwound(poses[..., 0]).clip(*self.pan or (-180, 180))
        tilt, fov = poses[..., 1].clip(*self.tilt), poses[..., 2].clip(self.narrowest, self.widest)
        return np.stack([pan, tilt, fov], axis=-1)
