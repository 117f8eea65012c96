"""Windows of a scene side by side in one picture, as a JPEG apiece would cost more than they do."""

import itertools

import numpy as np

from foveal.core.pixels import resize
from foveal.geometry import boxes
from foveal.geometry.boxes import Size, Window
from foveal.outputs.replay.jpeg import scaled
from foveal.protocols import Scene


class Mosaic:
    """The (N, 4) windows, each at its own resolution, in the rows that leave the least gap.

    Attributes:
        slots: for each window, its box in the picture at full `size`.
    """

    def __init__(self, scene: Scene, windows: np.ndarray, resolutions: np.ndarray) -> None:
        self._scene = scene
        self.windows: list[Window] = list(map(tuple, windows.tolist()))
        self._sizes = list(map(scaled, boxes.sides(windows), resolutions))
        widths = itertools.accumulate(sorted((width for width, _ in self._sizes), reverse=True))
        layouts = (_in_rows(self._sizes, width) for width in widths)
        self.size, self.slots = min(layouts, key=lambda layout: layout[0][0] * layout[0][1])

    def view(self, index: int) -> np.ndarray:
        """One window at full size."""
        return self._scene.read(self.windows[index], self._sizes[index])

    def read(self, size: Size, views: dict[int, np.ndarray]) -> np.ndarray:
        """The picture at any size. The windows whose `view` is given aren't read again."""
        pixels = np.full((*size[::-1], 3), 128, np.uint8)
        slots = np.rint(self.slots * np.tile(np.divide(size, self.size), 2)).astype(int)
        for index, (x0, y0, x1, y1) in enumerate(slots.tolist()):
            if min(own := (x1 - x0, y1 - y0)) == 0:
                continue
            if index in views:
                pixels[y0:y1, x0:x1] = resize(views[index], own)
            else:
                pixels[y0:y1, x0:x1] = self._scene.read(self.windows[index], own)
        return pixels


def _in_rows(sizes: list[Size], width: int) -> tuple[Size, list[Window]]:
    """The size taken, and the slots. The tallest come first."""
    slots: dict[int, Window] = {}
    x = y = right = bottom = 0
    for index in sorted(range(len(sizes)), key=lambda index: -sizes[index][1]):
        across, down = sizes[index]
        if x + across > width:
            x, y = 0, bottom
        slots[index] = x, y, x + across, y + down
        x, right, bottom = x + across, max(right, x + across), max(bottom, y + down)
    return (right, bottom), [slots[index] for index in range(len(sizes))]
