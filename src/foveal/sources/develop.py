"""From a stored image to a scene: in memory if it is small enough, else read by window."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from foveal.protocols import Scene
from foveal.sources.array import ArrayScene
from foveal.sources.orientation import as_shown
from foveal.sources.raster import Bands, Raster
from foveal.sources.tone import Tone

#: The most bytes that are decoded whole: of an image with tiles, and of one without.
MOST_HELD_TILED, MOST_HELD = 100 * 10**6, 330 * 10**6
#: The pixels that are scaled at a time, and that the scale is fitted on.
PIECE = 10**6


def scene_of(raster: Raster, name: str, chosen: Sequence[int] | None = None) -> Scene:
    """`name` is for messages, and `chosen` numbers the colour bands from one."""
    bands = raster.bands.chosen(chosen, name)
    first, *smaller = raster.layers
    held = math.prod(first.size) * max(first.pixel_bytes, 3)
    if held <= (MOST_HELD_TILED if first.tiled else MOST_HELD):
        return _in_memory(first.read((0, 0, *first.size)), bands, raster.orientation)

    from foveal.sources import pyramid, spill

    first = first if first.tiled else spill.in_tiles(first, name)
    layers = [first, *(layer for layer in smaller if layer.tiled)]
    return pyramid.PyramidScene(layers, bands, raster.orientation)


def _in_memory(samples: np.ndarray, bands: Bands, orientation: int) -> ArrayScene:
    height, width, count = samples.shape
    if samples.dtype == np.uint8 and count == 3 and bands == Bands.usual(3):
        return ArrayScene(as_shown(samples, orientation))
    stride = math.isqrt(height * width // PIECE) + 1
    tone = Tone.fit(samples[::stride, ::stride], bands)
    pixels, mask = np.empty((height, width, 3), np.uint8), np.full((height, width), 255, np.uint8)
    step = max(PIECE // width, 1)
    for y in range(0, height, step):
        piece = tone(samples[y : y + step])
        if piece.shape[2] == 4:
            mask[y : y + step] = piece[..., 3]
            piece = cv2.cvtColor(piece, cv2.COLOR_RGBA2RGB)
        pixels[y : y + step] = piece
    gaps = None if mask.all() else as_shown(mask, orientation)
    return ArrayScene(as_shown(pixels, orientation), gaps)
