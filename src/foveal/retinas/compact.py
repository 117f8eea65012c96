"""A retina that saves pixels: it keeps the fovea at full size and squeezes the rest.

Columns and rows are squeezed separately, so upright boxes stay upright and a stock detector can
read the view as it is. Along each axis, at u fovea radii from the fixation, the magnification is

    m(u) = a + (1 − a) / (1 + u²)

with the floor a set so that the whole frame just fills the view.
"""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from foveal.core.gazes import Gaze
from foveal.core.input_spec import InputSpec
from foveal.core.threads import serial_algebra
from foveal.errors import UsageError
from foveal.geometry.boxes import Size
from foveal.retinas.fixating import FixatingRetina

#: The periphery keeps at least this share of the mean magnification; the fovea then yields.
LEAST_SHARE = 0.4
#: So many of the view's rows are made at once, from the few of the frame's that they cover.
BAND = 16


class CompactRetina(FixatingRetina):
    """Its view is the frame, warped into fewer pixels.

    Args:
        shrink: the view's sides over the frame's. Here the *view* fits the detector's input,
            and the frame is as large as that allows, though never larger than the image.
        options: those of `FixatingRetina`.
    """

    kind = "compact"

    def __init__(
        self,
        size: Size,
        *,
        shrink: float = 0.6,
        fovea: float | tuple[float, float] = 60.0,
        input_size: int | Size | None = 640,
        **options: Any,
    ) -> None:
        super().__init__(size, fovea=fovea, input_size=None, **options)
        if not 0.1 <= shrink < 1:
            raise UsageError(f"shrink must be at least 0.1 and below 1, not {shrink!r}.")
        self.shrink = shrink
        if input_size:
            room = min(np.divide(InputSpec.of(input_size).size, self.field)) / shrink
            self.frame = _scaled(self.field, min(room, 1))
            self.scale = np.divide(self.frame, self.field)
        self.view_size = _scaled(self.frame, shrink)

    def settings(self) -> dict[str, str]:
        return {"shrink": f"{self.shrink:g}"}

    def transform(self, prepared: np.ndarray, centre: np.ndarray) -> np.ndarray:
        pixels = prepared
        for axis in (1, 0):
            pixels = cv2.transpose(_squeeze(pixels, self._edges(axis, centre[axis])))
        return pixels

    def to_scene(self, gaze: Gaze, xyxy: np.ndarray) -> np.ndarray:
        framed = np.empty(xyxy.shape)
        for axis, middle in enumerate(self.centre(gaze)):
            edges = self._edges(axis, middle)
            framed[:, axis::2] = np.interp(xyxy[:, axis::2], edges, np.arange(len(edges)))
        return super().to_scene(gaze, framed)

    def to_view(self, gaze: Gaze, xyxy: np.ndarray) -> np.ndarray:
        placed = super().to_view(gaze, xyxy)
        for axis, middle in enumerate(self.centre(gaze)):
            edges = self._edges(axis, middle)
            placed[:, axis::2] = np.interp(placed[:, axis::2], np.arange(len(edges)), edges)
        return placed

    def resolution(self, gazes: Sequence[Gaze], points: np.ndarray) -> np.ndarray:
        area = np.full((len(gazes), len(points)), self.scale.prod())
        for row, gaze in zip(area, gazes, strict=True):
            framed = (points - gaze.window[:2]) * self.scale
            for axis, middle in enumerate(self.centre(gaze)):
                pixel = framed[:, axis].astype(int).clip(0, self.frame[axis] - 1)
                row *= np.diff(self._edges(axis, middle))[pixel]
        return np.sqrt(area)

    def _edges(self, axis: int, middle: float) -> np.ndarray:
        """∫m: where in the view each edge between the frame's pixels falls, (length + 1,)."""
        length, room, radius = self.frame[axis], self.view_size[axis], self.fovea[axis]
        steps = np.arange(length + 1)
        bump = radius * (np.arctan((steps - middle) / radius) + np.arctan(middle / radius))
        floor = (room - bump[-1]) / max(length - bump[-1], 1e-9)
        floor = max(floor, LEAST_SHARE * room / length)
        return floor * steps + (room - floor * length) / bump[-1] * bump


@serial_algebra()
def _squeeze(pixels: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """New rows, each the mean of the old ones by how much of it they cover.

    Args:
        edges: where among the new rows the edges of the old ones fall.
    """
    old = pixels.reshape(len(pixels), -1)
    new = np.empty((round(edges[-1]), old.shape[1]), np.uint8)
    for top in range(0, len(new), BAND):
        rows = np.arange(len(new))[top : top + BAND, None]
        first, last = np.searchsorted(edges[1:], (top, top + BAND))
        covered = np.diff((edges[first : last + 2] - rows).clip(0, 1)).astype(np.float32)
        cv2.convertScaleAbs(covered @ old[first : last + 1], new[top : top + BAND])
    return new.reshape(len(new), -1, 3)


def _scaled(size: Size, factor: float) -> Size:
    return max(round(size[0] * factor), 1), max(round(size[1] * factor), 1)
