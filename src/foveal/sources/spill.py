"""Layers kept in a scratch file, for images that lack tiles or a pyramid of their own."""

import itertools
import shutil
import tempfile
import weakref
from collections.abc import Callable
from typing import IO

import numpy as np

from foveal.core.pixels import halve
from foveal.core.record import Size, Window
from foveal.errors import InputError
from foveal.sources.raster import Layer
from foveal.storage.files import cache_folder

TILE = 256


class SpilledLayer:
    """A tiled `Layer` that asks `make` for each tile's window once, when it is first needed.

    The file has no name, so that it goes with the process however that ends.
    """

    tiled = True

    def __init__(self, size: Size, pixel_bytes: int, make: Callable[[Window], np.ndarray]) -> None:
        self.size, self.pixel_bytes, self._make = size, pixel_bytes, make
        self._file: IO[bytes] | None = None
        self._places: dict[tuple[int, int], int] = {}

    def read(self, window: Window) -> np.ndarray:
        x0, y0, x1, y1 = window
        rows, columns = range(y0 - y0 % TILE, y1, TILE), range(x0 - x0 % TILE, x1, TILE)
        samples = None
        for y, x in itertools.product(rows, columns):
            tile = self.tile(x, y)[max(y0 - y, 0) : y1 - y, max(x0 - x, 0) : x1 - x]
            if samples is None:
                samples = np.empty((y1 - y0, x1 - x0, tile.shape[2]), tile.dtype)
            top, left = max(y - y0, 0), max(x - x0, 0)
            samples[top : top + tile.shape[0], left : left + tile.shape[1]] = tile
        assert samples is not None
        return samples

    def tile(self, x: int, y: int) -> np.ndarray:
        """The tile with this top left corner."""
        if self._file is None:
            self._file = tempfile.TemporaryFile(dir=_scratch_folder())  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        right, bottom = min(x + TILE, self.size[0]), min(y + TILE, self.size[1])
        if (x, y) not in self._places:
            tile = np.ascontiguousarray(self._make((x, y, right, bottom)))
            end = self._file.seek(0, 2)
            self._file.write(tile.data)
            self._places[x, y], self._dtype, self._bands = end, tile.dtype, tile.shape[2]
            return tile
        self._file.seek(self._places[x, y])
        stored = self._file.read((bottom - y) * (right - x) * self._bands * self._dtype.itemsize)
        return np.frombuffer(stored, self._dtype).reshape(bottom - y, right - x, -1)


def in_tiles(layer: Layer, name: str) -> Layer:
    """A copy, made in one pass, of a layer that can be read only from the top down."""
    width, height = layer.size
    needed = width * height * (layer.pixel_bytes + 1.4)  # with the smaller layers made from it
    if needed > shutil.disk_usage(folder := _scratch_folder()).free:
        raise InputError(
            f"{name} has no tiles, and making them needs {needed / 1e9:.0f} GB in {folder}. "
            "Set FOVEAL_CACHE to a folder with room, or save it as a tiled TIFF."
        )
    strip = np.empty(0)
    copy = SpilledLayer(layer.size, layer.pixel_bytes, lambda box: strip[:, box[0] : box[2]])
    for y in range(0, height, TILE):
        strip = layer.read((0, y, width, min(y + TILE, height)))
        for x in range(0, width, TILE):
            copy.tile(x, y)
    strip = np.empty(0)
    return copy


def halved(layer: Layer) -> Layer:
    """A layer of uint8 at half its size."""
    return SpilledLayer(
        (layer.size[0] // 2, layer.size[1] // 2),
        layer.pixel_bytes,
        lambda box: halve(layer.read((2 * box[0], 2 * box[1], 2 * box[2], 2 * box[3]))),
    )


def _scratch_folder() -> str:
    """Not the system's temporary folder, which is often held in memory."""
    cache_folder().mkdir(parents=True, exist_ok=True)
    return str(cache_folder())
