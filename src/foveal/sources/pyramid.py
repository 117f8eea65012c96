"""A scene too large to hold, read by window from the smallest layer that is sharp enough."""

import threading
from collections.abc import Sequence

import cv2
import numpy as np

from foveal.core.pixels import resize
from foveal.core.record import Size, Window
from foveal.sources import spill
from foveal.sources.array import occupied
from foveal.sources.orientation import as_shown, as_stored, turned_size
from foveal.sources.raster import Bands, Layer
from foveal.sources.tone import Tone

#: A layer serves a view that needs up to this many pixels for each of its own.
MOST_ENLARGING = 1.02
#: Each cell of `valid` is judged from at least this many pixels across.
CELL_PIXELS = 6
#: The scale is fitted on this many patches each way, of this side, if there is no small layer.
PATCHES, PATCH = 16, 64


class TonedLayer:
    """A layer as uint8 RGB or RGBA; see `Tone`."""

    tiled, pixel_bytes = True, 4

    def __init__(self, layer: Layer, tone: Tone) -> None:
        self._layer, self._tone, self.size = layer, tone, layer.size

    def read(self, window: Window) -> np.ndarray:
        return self._tone(self._layer.read(window))


class PyramidScene:
    """`layers` are tiled, and the largest is first. Those that are lacking are made as needed."""

    def __init__(self, layers: Sequence[Layer], bands: Bands, orientation: int = 1) -> None:
        corner = layers[0].read((0, 0, 1, 1))
        tone = Tone(bands) if corner.dtype == np.uint8 else Tone.fit(_survey(layers), bands)
        self._gaps = tone(corner).shape[2] == 4
        self._layers = _completed([TonedLayer(layer, tone) for layer in layers])
        self._orientation = orientation
        self._lock = threading.Lock()
        self.size = turned_size(layers[0].size, orientation)

    def read(self, window: Window, size: Size) -> np.ndarray:
        view = resize(self._pixels(window, size), size)
        return cv2.cvtColor(view, cv2.COLOR_RGBA2RGB) if self._gaps else view.copy()

    def valid(self, window: Window, size: Size) -> np.ndarray | None:
        if not self._gaps:
            return None
        pixels = self._pixels(window, (CELL_PIXELS * size[0], CELL_PIXELS * size[1]))
        return occupied(cv2.compare(pixels[..., 3], np.zeros(1), cv2.CMP_GT), size)

    def _pixels(self, window: Window, size: Size) -> np.ndarray:
        """The window, with no more pixels than it takes to show it at `size`."""
        needed = max(np.divide(size, np.subtract(window[2:], window[:2]))) / MOST_ENLARGING
        full = self._layers[0].size
        layer = next(
            (layer for layer in self._layers[::-1] if layer.size[0] >= needed * full[0]),
            self._layers[0],
        )
        stored = as_stored(window, self.size, self._orientation).reshape(2, 2)
        start, end = np.rint(stored * np.divide(layer.size, full)).astype(int)
        x0, y0 = np.minimum(start, np.subtract(layer.size, 1)).tolist()
        x1, y1 = np.maximum(end, (x0 + 1, y0 + 1)).tolist()
        with self._lock:
            return as_shown(layer.read((x0, y0, x1, y1)), self._orientation)


def _completed(stored: Sequence[Layer]) -> list[Layer]:
    """With halves put in after the smallest, and wherever the next is over four times smaller."""
    layers: list[Layer] = []
    for layer, next_width in zip(stored, [*(x.size[0] for x in stored[1:]), 0], strict=True):
        layers.append(layer)
        while layer.size[0] > 4.1 * next_width and max(layer.size) > 1024 and min(layer.size) > 1:
            layers.append(layer := spill.halved(layer))
    return layers


def _survey(layers: Sequence[Layer]) -> np.ndarray:
    """Samples from all over the image."""
    for layer in layers:
        if 250_000 < layer.size[0] * layer.size[1] < 4_000_000:
            return layer.read((0, 0, *layer.size))
    layer = layers[0]
    width, height = (min(side, PATCH) for side in layer.size)
    xs = np.linspace(0, layer.size[0] - width, PATCHES).astype(int).tolist()
    ys = np.linspace(0, layer.size[1] - height, PATCHES).astype(int).tolist()
    return np.vstack(
        [np.hstack([layer.read((x, y, x + width, y + height)) for x in xs]) for y in ys]
    )
