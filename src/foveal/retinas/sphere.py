"""The zoom retina on a sphere: a gaze is a direction and a field of view."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from foveal.core.camera import Camera
from foveal.core.record import Gaze, Size
from foveal.geometry.sphere import Bounds, Equirectangular, Pinhole, reach_of
from foveal.protocols import Scene
from foveal.retinas.aperture import Aperture
from foveal.retinas.perspective import Cutter

#: The yaw and pitch of a cube's faces.
FACES = np.array([(0, 0), (90, 0), (-180, 0), (-90, 0), (0, 90), (0, -90)], float)
#: A panorama's widest view, in degrees: a face, and enough around it to show objects whole.
OVERVIEW = 100.0
#: A camera searches this far past its limits, as a share of half its widest view.
BEYOND_LIMITS = 0.8


class SphereRetina:
    """Resolution is a view's focal length over the scene's, which is that at the view's centre.

    Args:
        image: where the scene's pixels lie on the sphere.
        camera: None if every view can be had at no cost, as in a panorama.
        resolutions: the least and the most that are of use.

    Attributes:
        focal: the scene's pixels for each radian: the image's, unless even the widest view
            would enlarge those.
        widest, closest: the least and the most resolution that it gives.
    """

    name = "zoom"

    def __init__(
        self,
        image: Equirectangular,
        aperture: Aperture,
        camera: Camera | None,
        resolutions: tuple[float, float],
    ) -> None:
        self.image, self.size, self.aperture, self.camera = image, image.size, aperture, camera
        self.view_size = view_size(aperture, camera)
        least, most = (image.focal * resolution for resolution in resolutions)
        longest = focal_length(camera.narrowest, self.view_size[0]) if camera else math.inf
        shortest = focal_length(camera.widest if camera else OVERVIEW, self.view_size[0])
        shortest = min(max(shortest, least), longest)
        self.focal = max(image.focal, shortest)
        self.widest = shortest / self.focal
        self.closest = max(min(longest, most), shortest) / self.focal
        self._cutter: Cutter | None = None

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

    def gaze(self, pose: ArrayLike) -> Gaze:
        """From a yaw, a pitch and a field of view."""
        yaw, pitch, fov = np.asarray(pose, float).round(6).tolist()
        return Gaze((0, 0, *self.size), self.view_size, yaw=yaw, pitch=pitch, fov=fov)

    def render(self, scene: Scene, gaze: Gaze) -> np.ndarray:
        if self._cutter is None or self._cutter.scene is not scene:
            self._cutter = Cutter(scene, self.image)
        return self._cutter(Pinhole.of(gaze), gaze.view_size)

    def to_scene(self, gaze: Gaze, xyxy: np.ndarray) -> np.ndarray:
        view = Pinhole.of(gaze)
        return self.image.boxes(*view.upright(view.tangents(xyxy)))

    def resolution(self, gazes: Sequence[Gaze], points: np.ndarray) -> np.ndarray:
        return np.array([self.magnification(g) for g in gazes])[:, None].repeat(len(points), 1)

    def magnification(self, gaze: Gaze) -> float:
        return focal_length(gaze.pose[2], gaze.view_size[0]) / self.focal


def view_size(aperture: Aperture, camera: Camera | None) -> Size:
    """The shape of the camera's frame, or a square."""
    return aperture.view_size(round(9000 * (camera.aspect if camera else 1)), 9000)


def focal_length(fov: float, width: int) -> float:
    """In pixels, of a view that is this many degrees and pixels across."""
    return width / 2 / math.tan(math.radians(fov) / 2)
