"""Several views side by side in one input of the detector."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from foveal.core.detections import Detections
from foveal.core.gazes import AnyGaze
from foveal.core.input_spec import InputSpec
from foveal.errors import UsageError
from foveal.geometry import boxes
from foveal.geometry.boxes import Size, Window

#: The shares of the input that a view may take.
SHARES = (1.0, 1 / 4, 1 / 16)
#: The grey between views, which detectors know as padding.
PADDING = 114
#: Its width, which keeps what two views cut from looking like one thing.
GUTTER = 4
#: A box belongs to the view that holds this share of it. One that none holds is dropped.
HELD = 0.85


@dataclass(frozen=True)
class Pack:
    """The gazes of one call.

    Attributes:
        slots: for each gaze, the part of the input that its view fills.
        view_size: the size of the array that the detector is to be given.
    """

    gazes: tuple[AnyGaze, ...]
    slots: tuple[Window, ...]
    view_size: Size

    @classmethod
    def of(cls, gaze: "AnyGaze | Pack") -> "Pack":
        """A pack as it is, or a gaze as a pack of one."""
        if isinstance(gaze, Pack):
            return gaze
        return cls((gaze,), ((0, 0, *gaze.view_size),), gaze.view_size)

    def compose(self, views: Sequence[np.ndarray]) -> np.ndarray:
        """The detector's input, from each gaze's own RGB view."""
        shapes = [(*gaze.view_size[::-1], 3) for gaze in self.gazes]
        if [np.shape(view) for view in views] != shapes:
            raise UsageError("A pack needs an RGB view for each gaze, of that gaze's view_size.")
        if self.slots == ((0, 0, *self.view_size),):
            return views[0]
        pixels = np.full((*self.view_size[::-1], 3), PADDING, np.uint8)
        for part, view in zip(self.views(pixels), views, strict=True):
            part[:] = view
        return pixels

    def render(self, render: Callable[[Any], np.ndarray]) -> np.ndarray:
        """`compose`, given a function from a gaze to its view."""
        return self.compose([render(gaze) for gaze in self.gazes])

    def views(self, pixels: np.ndarray) -> list[np.ndarray]:
        """The inverse of `compose`."""
        return [pixels[y0:y1, x0:x1] for x0, y0, x1, y1 in self.slots]

    def split(self, detections: Detections) -> list[Detections]:
        """The boxes of the whole input as those of each view, in its own pixels and cut to it."""
        slots = np.array(self.slots, np.float32)[:, None]
        held = boxes.shared_area(slots, detections.xyxy) >= HELD * boxes.areas(detections.xyxy)
        return [detections[rows].within(slot) for rows, slot in zip(held, self.slots, strict=True)]


def slot_size(input_spec: InputSpec, share: float) -> Size:
    """The most that a view in this share of the input may measure."""
    gutter = GUTTER if share < 1 else 0
    width, height = (int(side * math.sqrt(share)) - gutter for side in input_spec.size)
    return width, height


def pack(gazes: Sequence[AnyGaze], shares: Sequence[float], input_spec: InputSpec) -> Pack:
    """Lay out views whose shares are powers of 1/4, and sum to 1 at most, as a quadtree."""
    free, placed = [(1.0, 0.0, 0.0)], {}
    for index in np.argsort(np.negative(shares), kind="stable").tolist():
        share, x, y = free.pop()
        while share > shares[index]:
            share, step = share / 4, math.sqrt(share) / 2
            free += [(share, x + step, y + step), (share, x, y + step), (share, x + step, y)]
        left, top = int(x * input_spec.size[0]), int(y * input_spec.size[1])
        left, top = left + GUTTER // 2, top + GUTTER // 2
        width, height = gazes[index].view_size
        placed[index] = left, top, left + width, top + height
    return Pack(tuple(gazes), tuple(placed[index] for index in range(len(gazes))), input_spec.size)
