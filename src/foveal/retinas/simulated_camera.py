"""A simulated pan-tilt-zoom camera, standing in a panorama or before a flat image."""

import numpy as np

from foveal.core.camera import Camera
from foveal.core.gazes import SphereGaze
from foveal.geometry.sphere import Equirectangular, Pinhole, Placement
from foveal.retinas.perspective import Cutter
from foveal.sources import Source, open_scene
from foveal.sources.panorama import check_span, place, strip


class SimulatedCamera:
    """Takes the frames that a real camera would, and counts the seconds that it would need.

    Args:
        image: as for `explore`. A flat one is hung along the horizon, 90° on its longer side.
        panorama, span: as for `explore`; or the image's (left, right, bottom, top) in degrees.
        error: the standard deviation, in degrees, by which it misses a pan or a tilt.
        rng: draws those errors.
    """

    def __init__(
        self,
        image: Source,
        camera: Camera | str = "ptz",
        *,
        panorama: bool | Placement | None = None,
        span: float | None = None,
        error: float = 0.0,
        rng: np.random.Generator | None = None,
    ) -> None:
        check_span(span)
        self.camera, scene = Camera.of(camera), open_scene(image)
        self.size = scene.size
        if panorama is None or isinstance(panorama, bool):
            panorama = place(image, self.size, "The image", panorama, span) or strip(self.size)
        self.bounds = panorama
        self.pose, self.seconds = self.camera.home, 0.0
        self._cut = Cutter(scene, Equirectangular.of(self.size, self.bounds))
        self._error, self._rng = error, rng or np.random.default_rng(0)

    def capture(self, gaze: SphereGaze) -> tuple[SphereGaze, np.ndarray]:
        """Move as near to a gaze as it can. Returns the gaze reached, and the RGB frame."""
        miss = np.append(self._rng.normal(0, self._error, 2), 0)
        pose = self.camera.nearest(gaze.pose + miss).round(6)
        self.seconds += float(self.camera.travel(self.pose, pose)) + self.camera.settle
        self.pose, reached = pose, gaze.at(*pose)
        return reached, self._cut(Pinhole.of(reached.pose, gaze.view_size), gaze.view_size)
