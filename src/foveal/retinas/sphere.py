"""The zoom retina on a sphere: a gaze is a direction and a field of view."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from foveal.core.camera import Camera
from foveal.core.gazes import SphereGaze
from foveal.core.input_spec import InputSpec
from foveal.errors import UsageError
from foveal.geometry.boxes import Size
from foveal.geometry.cube import Atlas, TangentPlane
from foveal.geometry.sphere import Bounds, Equirectangular, Pinhole, reach_of
from foveal.geometry.transforms import Transform
from foveal.geometry.worlds import SphereWorld
from foveal.protocols import Scene
from foveal.retinas.perspective import Cutter
from foveal.retinas.zoom import CELL, CLOSEST, block_size

#: The least resolution of use. A wider view gives no cues.
WIDEST = 1 / 9
#: A panorama's widest view, in degrees: a face, and enough around it to show objects whole.
OVERVIEW = 100.0
#: A camera searches this far past its limits, as a share of half its widest view.
BEYOND_LIMITS = 0.8


class SphereRetina:
    """Resolution is a view's focal length over the scene's, which is that at the view's centre.

    Args:
        image: where the scene's pixels lie on the sphere.
        camera: None if every view can be had at no cost, as in a panorama.

    Attributes:
        focal: the scene's pixels for each radian: the image's, unless even the widest view
            would enlarge those.
        widest, closest: the least and the most resolution that it gives.
    """

    name, native, even = "zoom", 1.0, True

    def __init__(
        self,
        image: Equirectangular,
        input_spec: InputSpec,
        camera: Camera | None,
    ) -> None:
        self.image, self.size, self.input_spec, self.camera = image, image.size, input_spec, camera
        self.view_size = view_size(input_spec, camera)
        least, most = (image.focal * resolution for resolution in (WIDEST, CLOSEST))
        longest = focal_length(camera.narrowest, self.view_size[0]) if camera else math.inf
        shortest = focal_length(camera.widest if camera else OVERVIEW, self.view_size[0])
        shortest = min(max(shortest, least), longest)
        self.focal = max(image.focal, shortest)
        self.widest = shortest / self.focal
        self.closest = max(min(longest, most), shortest) / self.focal
        self.atlas = Atlas(self.focal)
        self._cutter: Cutter | None = None

    @cached_property
    def world(self) -> SphereWorld:
        block, cell = block_size(self.input_spec), CELL * self.input_spec.side
        return SphereWorld(self.image, self.atlas, self.searched, block, cell)

    @property
    def searched(self) -> Bounds:
        """The part of the image that a camera can bring well into its widest view."""
        left, right, bottom, top = self.image.extent
        if self.camera:
            pan, tilt = self.camera.limits
            half = np.degrees(np.arctan(reach_of(self.fov(self.widest), self.view_size)))
            across, down = (BEYOND_LIMITS * half).tolist()
            bottom, top = max(bottom, tilt[0] - down), min(top, tilt[1] + down)
            wraps = right - left >= 360
            if pan and wraps and pan[1] - pan[0] + 2 * across < 360:
                left, right = pan[0] - across, pan[1] + across
            elif pan and not wraps:
                turns = round((left + right - sum(pan)) / 720) * 360
                left, right = (
                    max(left, pan[0] + turns - across),
                    min(right, pan[1] + turns + across),
                )
        return left, right, bottom, top

    def fov(self, resolution: float) -> float:
        """In degrees."""
        return math.degrees(2 * math.atan(self.view_size[0] / (2 * resolution * self.focal)))

    def gaze(self, pose: ArrayLike) -> SphereGaze:
        """From a yaw, a pitch and a field of view."""
        return SphereGaze(self.view_size, *np.asarray(pose, float).round(6).tolist())

    def render(self, scene: Scene, gaze: SphereGaze) -> np.ndarray:
        if self._cutter is None or self._cutter.scene is not scene:
            self._cutter = Cutter(scene, self.image)
        return self._cutter(Pinhole.of(gaze.pose, gaze.view_size), gaze.view_size)

    def locate(self, gaze: SphereGaze) -> Transform:
        if not isinstance(gaze, SphereGaze):
            raise UsageError("A panorama or a camera needs gazes with a pan, a tilt and a zoom.")
        if not (math.isfinite(gaze.yaw) and abs(gaze.pitch) <= 180 and 0 < gaze.fov < 180):
            raise UsageError(f"No view has the pan, tilt and degrees across {gaze.pose}.")
        view = Pinhole.of(gaze.pose, gaze.view_size)
        window = self.focal * np.append(-view.reach, view.reach)
        return Transform(window, gaze.view_size, np.ones(4, bool), TangentPlane(self.atlas, view))


def view_size(input_spec: InputSpec, camera: Camera | None) -> Size:
    """The shape of the camera's frame, or a square."""
    return input_spec.view_size(round(9000 * (camera.aspect if camera else 1)), 9000)


def focal_length(fov: float, width: int) -> float:
    """In pixels, of a view that is this many degrees and pixels across."""
    return width / 2 / math.tan(math.radians(fov) / 2)
