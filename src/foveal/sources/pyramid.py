"""A scene too large to hold, read by window from the smallest layer that is sharp enough."""

import itertools
import threading
from collections.abc import Sequence

import cv2
import numpy as np

from foveal.core.pixels import resize
from foveal.geometry.boxes import Size, Window
from foveal.sources.array import occupied
from foveal.sources.disk_cache import HalvedLayer
from foveal.sources.layers import Layer, MappedLayer
from foveal.sources.orientation import as_shown, points_as_stored, turned_size
from foveal.sources.raster import Bands
from foveal.sources.scaling import BLOCK, Scaling

#: A layer serves a view that needs up to this many pixels for each of its own.
MOST_ENLARGING = 1.02
#: Each cell of `valid` is judged from at least this many pixels across.
CELL_PIXELS = 6
#: The scale is fitted on a layer of this many pixels, or else on so many patches each way.
LEAST_SAMPLES, MOST_SAMPLES = 250_000, 4_000_000
PATCHES, PATCH = 16, 64
#: A grey image of up to this many pixels is read whole for its brightest spot.
MOST_SEARCHED = 500 * 10**6


class PyramidScene:
    """`layers` are tiled, and the largest is first. Those that are lacking are made as needed."""

    def __init__(self, layers: Sequence[Layer], bands: Bands, orientation: int = 1) -> None:
        corner = layers[0].read((0, 0, 1, 1))
        scaling = Scaling(bands)
        if corner.dtype != np.uint8 or bands.alpha:
            scaling = Scaling.fit(_samples(layers), bands, _searchable(layers[0], bands))
        self._gaps = scaling(corner).shape[2] == 4
        self._layers = _completed([MappedLayer(layer, scaling) for layer in layers])
        self._orientation = orientation
        self._lock = threading.Lock()
        self.size = turned_size(layers[0].size, orientation)

    def read(self, window: Window, size: Size) -> np.ndarray:
        view = resize(self._pixels(window, size), size)
        return cv2.cvtColor(view, cv2.COLOR_RGBA2RGB) if self._gaps else view.copy()

    def valid(self, window: Window, size: Size) -> np.ndarray | None:
        if not self._gaps:
            return None
        if self._layers[0].is_blank(stored := self._stored(window, self._layers[0])):
            x, y = stored[:2]
            with self._lock:
                shown = self._layers[0].read((x, y, x + 1, y + 1))[0, 0, 3] > 0
            return None if shown else np.zeros(size[::-1], bool)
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
        with self._lock:
            return as_shown(layer.read(self._stored(window, layer)), self._orientation)

    def _stored(self, window: Window, layer: Layer) -> Window:
        """Where a window of the scene lies in a layer."""
        scale = np.divide(layer.size, self._layers[0].size)
        corners = points_as_stored(np.reshape(window, (2, 2)), self.size, self._orientation)
        start, end = np.rint(np.sort(corners, axis=0) * scale).astype(int)
        x0, y0 = np.minimum(start, np.subtract(layer.size, 1)).tolist()
        x1, y1 = np.maximum(end, (x0 + 1, y0 + 1)).tolist()
        return x0, y0, x1, y1


def _completed(stored: Sequence[Layer]) -> list[Layer]:
    """With halves put in after the smallest, and wherever the next is over four times smaller."""
    layers: list[Layer] = []
    for layer, next_width in zip(stored, [*(x.size[0] for x in stored[1:]), 0], strict=True):
        layers.append(layer)
        while layer.size[0] > 4.1 * next_width and max(layer.size) > 1024 and min(layer.size) > 1:
            layers.append(layer := HalvedLayer(layer))
    return layers


def _samples(layers: Sequence[Layer]) -> np.ndarray:
    """From all over the image, or from all over the part that a sparse file stores."""
    full = layers[0]
    if full.size[0] * full.size[1] < MOST_SAMPLES:
        return full.read((0, 0, *full.size))
    width, height = (min(side, PATCH) for side in full.size)
    xs = np.linspace(0, full.size[0] - width, PATCHES).astype(int).tolist()
    ys = np.linspace(0, full.size[1] - height, PATCHES).astype(int).tolist()
    patches = [(x, y, x + width, y + height) for y, x in itertools.product(ys, xs)]
    if sum(map(full.is_blank, patches)) > 0.75 * len(patches):
        stored = list(full.blocks(4 * PATCH)) or patches
        chosen = np.linspace(0, len(stored) - 1, len(patches)).astype(int)
        middles = np.reshape(stored, (-1, 2, 2))[chosen].sum(axis=1) // 2
        corners = (middles - PATCH // 2).clip(0, (xs[-1], ys[-1])).tolist()
        patches = [(x, y, x + width, y + height) for x, y in corners]
    else:
        for layer in layers:
            if LEAST_SAMPLES < layer.size[0] * layer.size[1] < MOST_SAMPLES:
                return layer.read((0, 0, *layer.size))
    rows = (patches[start : start + PATCHES] for start in range(0, len(patches), PATCHES))
    return np.vstack([np.hstack([full.read(patch) for patch in row]) for row in rows])


def _searchable(layer: Layer, bands: Bands) -> Layer | None:
    """The layer, if it is worth reading whole. In a thermal image a few pixels set the scale."""
    if len(bands.colour or ()) > 1:
        return None
    beyond = itertools.islice(layer.blocks(BLOCK), MOST_SEARCHED // BLOCK**2, None)
    return None if any(beyond) else layer
