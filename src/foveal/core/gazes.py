"""Where to look. Each kind of retina has its own kind of gaze."""

from dataclasses import dataclass
from typing import TypeAlias

from foveal.geometry.boxes import Size, Window


@dataclass(frozen=True)
class Gaze:
    """A window of a flat scene, and the size at which the detector is to see it."""

    window: Window
    view_size: Size


@dataclass(frozen=True)
class FixatedGaze(Gaze):
    """A window that is seen most sharply at one point of the scene, the `fixation`."""

    fixation: tuple[float, float]


@dataclass(frozen=True)
class SphereGaze:
    """A perspective view on a sphere: degrees to the right, upwards, and across the view."""

    view_size: Size
    yaw: float
    pitch: float
    fov: float

    @property
    def pose(self) -> tuple[float, float, float]:
        """A camera's pan, tilt and field of view."""
        return self.yaw, self.pitch, self.fov

    def at(self, pan: float, tilt: float, fov: float) -> "SphereGaze":
        """The same view from another pose, for `tell`'s `reached`."""
        return SphereGaze(self.view_size, float(pan), float(tilt), float(fov))


AnyGaze: TypeAlias = Gaze | SphereGaze
