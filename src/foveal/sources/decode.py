"""From a stored image to a scene: in memory if it is small enough, else read by window."""

import logging
import math
from collections.abc import Sequence

import cv2
import numpy as np

from foveal.protocols import Scene
from foveal.sources.array import ArrayScene
from foveal.sources.layers import ArrayLayer
from foveal.sources.orientation import as_shown
from foveal.sources.raster import Bands, Raster
from foveal.sources.scaling import Scaling

#: The most bytes that are decoded whole: of an image with tiles, and of one without.
MOST_HELD_TILED, MOST_HELD = 100 * 10**6, 330 * 10**6
#: The pixels that are scaled at a time, and that the scale is fitted on.
PIECE = 10**6

log = logging.getLogger(__name__)


def scene_of(raster: Raster, name: str, chosen: Sequence[int] | None = None) -> Scene:
    """`name` is for messages, and `chosen` numbers the colour bands from one."""
    raster = raster.chosen(chosen, name)
    if raster.note:
        log.warning("%s: %s", name, raster.note)
    first, *smaller = raster.layers
    held = math.prod(first.size) * max(first.pixel_bytes, 3)
    if held <= (MOST_HELD_TILED if first.tiled else MOST_HELD):
        return _in_memory(first.read((0, 0, *first.size)), raster.bands, raster.orientation)

    from foveal.sources.disk_cache import TiledCopy
    from foveal.sources.pyramid import PyramidScene

    first = first if first.tiled else TiledCopy(first, name)
    layers = [first, *(layer for layer in smaller if layer.tiled)]
    return PyramidScene(layers, raster.bands, raster.orientation)


def _in_memory(samples: np.ndarray, bands: Bands, orientation: int) -> ArrayScene:
    height, width, count = samples.shape
    if samples.dtype == np.uint8 and count == 3 and bands == Bands.usual(3):
        return ArrayScene(as_shown(np.ascontiguousarray(samples), orientation))
    stride = math.isqrt(height * width // PIECE) + 1
    scaling = Scaling.fit(samples[::stride, ::stride], bands, ArrayLayer(samples))
    pixels, mask = np.empty((height, width, 3), np.uint8), np.full((height, width), 255, np.uint8)
    step = max(PIECE // width, 1)
    for y in range(0, height, step):
        piece = scaling(samples[y : y + step])
        if piece.shape[2] == 4:
            mask[y : y + step] = piece[..., 3]
            piece = cv2.cvtColor(piece, cv2.COLOR_RGBA2RGB)
        pixels[y : y + step] = piece
    gaps = None if mask.all() else as_shown(mask, orientation)
    return ArrayScene(as_shown(pixels, orientation), gaps)
