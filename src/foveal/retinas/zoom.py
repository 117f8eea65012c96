"""The zoom retina: a gaze is a window of any size, scaled to fit the detector's input."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from foveal.core.record import Gaze, Size, Window
from foveal.protocols import Scene
from foveal.retinas.aperture import Aperture


@dataclass(frozen=True)
class ZoomRetina:
    size: Size
    aperture: Aperture = field(default_factory=Aperture)
    name = "zoom"

    def gaze(self, window: Window) -> Gaze:
        x0, y0, x1, y1 = map(int, window)
        return Gaze((x0, y0, x1, y1), self.aperture.view_size(x1 - x0, y1 - y0))

    def render(self, scene: Scene, gaze: Gaze) -> np.ndarray:
        return scene.read(gaze.window, gaze.view_size)

    def to_scene(self, gaze: Gaze, xyxy: np.ndarray) -> np.ndarray:
        x0, y0, x1, y1 = gaze.window
        x, y = (x1 - x0) / gaze.view_size[0], (y1 - y0) / gaze.view_size[1]
        return xyxy * np.array([x, y, x, y]) + np.array([x0, y0, x0, y0])

    def resolution(self, gazes: Sequence[Gaze], points: np.ndarray) -> np.ndarray:
        return np.array([magnification(gaze) for gaze in gazes])[:, None].repeat(len(points), 1)


def magnification(gaze: Gaze) -> float:
    """View pixels for each scene pixel."""
    x0, y0, x1, y1 = gaze.window
    return math.sqrt(gaze.view_size[0] * gaze.view_size[1] / ((x1 - x0) * (y1 - y0)))


def tiles(size: Size, tile: Size, overlap: float = 0.2) -> list[Window]:
    """The windows of plain tiling, row by row. The last of a row moves back to fit."""

    def spans(length: int, side: int) -> list[tuple[int, int]]:
        starts = [*range(0, length - side, side - int(overlap * side)), max(length - side, 0)]
        return [(start, min(start + side, length)) for start in starts]

    rows, columns = spans(size[1], tile[1]), spans(size[0], tile[0])
    return [(x0, y0, x1, y1) for (y0, y1), (x0, x1) in itertools.product(rows, columns)]
