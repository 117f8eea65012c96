"""What a look saw sharply, as an outline on the image, whatever the retina."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from foveal.core.gazes import FixatedGaze, SphereGaze
from foveal.core.record import Look
from foveal.geometry import boxes, sphere
from foveal.protocols import Retina
from foveal.retinas.fixating import FixatingRetina
from foveal.retinas.sphere import SphereRetina

#: Outlines about the origin. A view's edge takes many points, as a panorama bends it.
CORNERS, SQUARE = sphere.square(1)[:-1], sphere.square(24)[:-1]
CIRCLE = np.array([(np.cos(turn), np.sin(turn)) for turn in np.arange(48) * np.pi / 24])


@dataclass(frozen=True)
class Footprint:
    """
    Attributes:
        polygons: (n, 2) each, in pixels of the scene. A view across a panorama's seam has two,
            which reach beyond the image.
        extent: the box around the first.
        window: a box that holds all that was in view; on a sphere, the whole image.
        zoom: view pixels for each pixel of the scene, where it is sharpest.
    """

    polygons: list[np.ndarray]
    extent: np.ndarray
    window: np.ndarray
    zoom: float

    @classmethod
    def of(cls, look: Look, retina: Retina[Any]) -> "Footprint":
        gaze = look.gaze
        window = np.array((0, 0, *retina.size) if isinstance(gaze, SphereGaze) else gaze.window)
        if isinstance(gaze, SphereGaze) and isinstance(retina, SphereRetina):
            polygons = _on_sphere(gaze, retina.image)
        elif isinstance(gaze, FixatedGaze) and isinstance(retina, FixatingRetina):
            from foveal.beliefs.semantic import SHARP

            polygons = [CIRCLE * SHARP * retina.fovea / retina.scale + np.array(gaze.fixation)]
        else:
            polygons = [CORNERS * boxes.sides(window) / 2 + boxes.centres(window)]
        extent = np.append(polygons[0].min(axis=0), polygons[0].max(axis=0))
        return cls(polygons, boxes.clip(extent, window), window, look.transform.zoom)


def _on_sphere(gaze: SphereGaze, image: sphere.Equirectangular) -> list[np.ndarray]:
    view, turn = sphere.Pinhole.of(gaze.pose, gaze.view_size), 2 * np.pi
    yaw, pitch = image.angles(sphere.rays(SQUARE * view.reach) @ view.frame)
    yaw = np.unwrap(np.append(yaw, yaw[0]))
    winding, yaw = round((yaw[-1] - yaw[0]) / turn), yaw[:-1]
    yaw += image.nearest(yaw.mean()) - yaw.mean()
    if winding:  # around a pole: a wave across the image, closed beyond its sides and its end
        yaw = np.concatenate([yaw + k * winding * turn for k in (-1, 0, 1)])
        beyond = np.sign(image.angles(view.frame[2])[1]) * 0.6 * np.pi
        yaw, pitch = np.append(yaw, yaw[[-1, 0]]), np.append(np.tile(pitch, 3), [beyond, beyond])
        return [np.column_stack(image.pixels(yaw, pitch))]
    first, *others = (np.column_stack(image.pixels(yaw + k * turn, pitch)) for k in (0, -1, 1))
    return [first, *(p for p in others if p[:, 0].max() > 0 and p[:, 0].min() < image.size[0])]
