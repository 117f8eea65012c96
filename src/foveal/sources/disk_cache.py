"""Layers kept on disk, for images that lack tiles or a pyramid of their own."""

import itertools
import math
import os
import shutil
import tempfile
import weakref
from abc import abstractmethod
from typing import IO

import numpy as np

from foveal.core.pixels import halve
from foveal.errors import InputError
from foveal.geometry.boxes import Size, Window
from foveal.sources.layers import Layer
from foveal.sources.raster import per_process
from foveal.storage.files import cache_folder

TILE = 256
NO_ROOM = "Set FOVEAL_CACHE to a folder with room, or save it as a tiled TIFF with a pyramid."


class _ScratchFile:
    """It is closed once nothing refers to it."""

    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile(dir=_scratch_folder())  # noqa: SIM115
        weakref.finalize(self, self.file.close)


class TileStore:
    """Arrays by their top left corner, in a nameless file that goes when the process ends.

    A forked process reads those that it inherits, and adds its own to another file.
    """

    def __init__(self) -> None:
        self._file = per_process(_ScratchFile)
        self._places: dict[tuple[int, int], tuple[IO[bytes], int, tuple[int, ...], np.dtype]] = {}

    def __contains__(self, corner: tuple[int, int]) -> bool:
        return corner in self._places

    def __setitem__(self, corner: tuple[int, int], tile: np.ndarray) -> None:
        try:
            file = self._file().file
            offset = file.seek(0, os.SEEK_END)
            file.write(np.ascontiguousarray(tile).data)
            file.flush()
        except OSError as error:
            raise InputError(
                f"A large image can't be cached in {cache_folder()}: {error.strerror}. {NO_ROOM}"
            ) from error
        self._places[corner] = file, offset, tile.shape, tile.dtype

    def __getitem__(self, corner: tuple[int, int]) -> np.ndarray:
        file, offset, shape, dtype = self._places[corner]
        length = math.prod(shape) * dtype.itemsize
        if hasattr(os, "pread"):  # which leaves alone the position that forks share
            stored = os.pread(file.fileno(), length, offset)
        else:
            file.seek(offset)
            stored = file.read(length)
        return np.frombuffer(stored, dtype).reshape(shape)


class CachedLayer(Layer):
    """Makes each of its tiles once, when it is first needed."""

    def __init__(self, size: Size, pixel_bytes: int) -> None:
        self.size, self.pixel_bytes, self._tiles = size, pixel_bytes, TileStore()
        self._blank: np.ndarray | None = None

    @abstractmethod
    def _make(self, window: Window) -> np.ndarray: ...

    def read(self, window: Window) -> np.ndarray:
        x0, y0, x1, y1 = window
        rows, columns = range(y0 - y0 % TILE, y1, TILE), range(x0 - x0 % TILE, x1, TILE)
        samples = None
        for y, x in itertools.product(rows, columns):
            tile = self._tile(x, y)[max(y0 - y, 0) : y1 - y, max(x0 - x, 0) : x1 - x]
            if samples is None:
                samples = np.empty((y1 - y0, x1 - x0, tile.shape[2]), tile.dtype)
            top, left = max(y - y0, 0), max(x - x0, 0)
            samples[top : top + tile.shape[0], left : left + tile.shape[1]] = tile
        assert samples is not None
        return samples

    def _tile(self, x: int, y: int) -> np.ndarray:
        if (x, y) in self._tiles:
            return self._tiles[x, y]
        right, bottom = min(x + TILE, self.size[0]), min(y + TILE, self.size[1])
        if self.is_blank((x, y, right, bottom)):
            return self._blank_tile((x, y, x + 1, y + 1))[: bottom - y, : right - x]
        self._tiles[x, y] = tile = self._make((x, y, right, bottom))
        return tile

    def _blank_tile(self, pixel: Window) -> np.ndarray:
        if self._blank is None:
            self._blank = np.tile(self._make(pixel), (TILE, TILE, 1))
        return self._blank


class HalvedLayer(CachedLayer):
    """A layer of uint8 at half its size."""

    def __init__(self, layer: Layer) -> None:
        super().__init__((layer.size[0] // 2, layer.size[1] // 2), layer.pixel_bytes)
        self._layer = layer

    def is_blank(self, window: Window) -> bool:
        return self._layer.is_blank(_doubled(window))

    def _make(self, window: Window) -> np.ndarray:
        return halve(self._layer.read(_doubled(window)))


class TiledCopy(CachedLayer):
    """Made in one pass, of a layer that can be read only from the top down."""

    def __init__(self, layer: Layer, name: str) -> None:
        super().__init__(layer.size, layer.pixel_bytes)
        self._layer, (width, height) = layer, layer.size
        strips = [(0, y, width, min(y + TILE, height)) for y in range(0, height, TILE)]
        strips = [strip for strip in strips if not layer.is_blank(strip)]
        area = width * sum(bottom - top for _, top, _, bottom in strips)
        needed = area * (layer.pixel_bytes + 1.4)  # with the smaller layers made from it
        if needed > shutil.disk_usage(folder := _scratch_folder()).free:
            raise InputError(
                f"{name} has no tiles, and making them needs {needed / 1e9:.0f} GB in {folder}. "
                + NO_ROOM
            )
        for strip in strips:
            self._store(layer.read(strip), strip[1])

    def _store(self, strip: np.ndarray, y: int) -> None:
        for x in range(0, self.size[0], TILE):
            self._tiles[x, y] = strip[:, x : x + TILE]

    def is_blank(self, window: Window) -> bool:
        return self._layer.is_blank(window)

    def _make(self, window: Window) -> np.ndarray:
        """Only a blank pixel is ever asked for, which a sparse file gives in any order."""
        return self._layer.read(window)


def _doubled(window: Window) -> Window:
    x0, y0, x1, y1 = window
    return 2 * x0, 2 * y0, 2 * x1, 2 * y1


def _scratch_folder() -> str:
    """Not the system's temporary folder, which is often held in memory."""
    cache_folder().mkdir(parents=True, exist_ok=True)
    return str(cache_folder())
