"""A TIFF page, decoded tile by tile or strip by strip with tifffile."""

import functools
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC

from foveal.core.threads import usable_cores
from foveal.geometry.boxes import Window
from foveal.sources.layers import Layer
from foveal.sources.raster import damaged

#: Windows of this many pixels are decoded on every core.
PARALLEL_PIXELS = 2 * 10**6


class ChunkLayer(Layer):
    """The samples as they are stored, except that a JPEG's YCbCr becomes RGB."""

    def __init__(self, path: Path, page: tifffile.TiffPage) -> None:
        self._path, self._fill = path, page.nodata
        self._decode = functools.partial(
            page.decode, jpegtables=page.jpegtables, jpegheader=page.jpegheader
        )
        planes, _, height, width, self._samples = page.shaped
        self._dtype = np.dtype(np.uint8 if page.dtype == bool else page.dtype).newbyteorder("=")
        self._chunk = page.tilewidth or width, page.tilelength or min(page.rowsperstrip, height)
        grid = planes, -(-height // self._chunk[1]), -(-width // self._chunk[0])
        #: By plane, row and column. A sparse file gives its empty chunks no length.
        self._offsets, self._lengths = (
            np.array(values[: np.prod(grid)], np.int64).reshape(grid)
            for values in (page.dataoffsets, page.databytecounts)
        )
        if (self._offsets + self._lengths).max() > page.parent.filehandle.size:
            raise damaged(path)
        # tifffile gives libjpeg the wrong colour space for these, whose samples need no converting.
        three_greys = page.photometric == PHOTOMETRIC.MINISBLACK and self._samples == 3
        self._plain_jpeg = page.compression == COMPRESSION.JPEG and (three_greys or planes > 1)
        self._tables = page.jpegtables
        #: Strips that reach below the last window, kept for the next.
        self._unfinished: dict[int, np.ndarray] = {}
        self.size, self.tiled = (width, height), page.is_tiled
        self.pixel_bytes = page.samplesperpixel * self._dtype.itemsize

    def is_blank(self, window: Window) -> bool:
        return not self._lengths[:, *self._under(window)].any()

    def read(self, window: Window) -> np.ndarray:
        x0, y0, x1, y1 = window
        shape = y1 - y0, x1 - x0, len(self._lengths), self._samples
        rows, columns = self._under(window)
        lengths = self._lengths[:, rows, columns]
        samples = np.empty(shape, self._dtype)
        if not lengths.all():
            samples[:] = self._fill
        chunks = np.argwhere(lengths) + np.array([0, rows.start, columns.start])
        paste = functools.partial(self._paste, samples, x0, y0)
        if shape[0] * shape[1] < PARALLEL_PIXELS:
            paste(chunks)
        else:  # the threads end here, so none is missed after a fork
            with ThreadPoolExecutor(cores := usable_cores()) as pool:
                list(pool.map(paste, np.array_split(chunks, cores)))
        return samples.reshape(*shape[:2], -1)

    def _under(self, window: Window) -> tuple[slice, slice]:
        """The rows and columns of the chunks that a window touches."""
        (x0, y0, x1, y1), (width, height) = window, self._chunk
        return slice(y0 // height, -(-y1 // height)), slice(x0 // width, -(-x1 // width))

    def _paste(self, samples: np.ndarray, x0: int, y0: int, chunks: np.ndarray) -> None:
        """Decode chunks, (N, 3) planes, rows and columns, into a window with this corner."""
        _, down, across = self._lengths.shape
        with self._path.open("rb") as file:
            for plane, row, column in chunks.tolist():
                index = (plane * down + row) * across + column
                if (chunk := self._unfinished.pop(index, None)) is None:
                    file.seek(self._offsets.flat[index])
                    chunk = self._decoded(file.read(self._lengths.flat[index]), index)
                top, left = row * self._chunk[1] - y0, column * self._chunk[0] - x0
                if not self.tiled and top + len(chunk) > len(samples):
                    self._unfinished[index] = chunk
                place = samples[max(top, 0) :, max(left, 0) :, plane]
                part = chunk[max(-top, 0) :, max(-left, 0) :][: place.shape[0], : place.shape[1]]
                place[: part.shape[0], : part.shape[1]] = part

    def _decoded(self, stored: bytes, index: int) -> np.ndarray:
        try:
            if self._plain_jpeg:
                space = "RGB" if self._samples == 3 else "GRAYSCALE"
                chunk = imagecodecs.jpeg8_decode(
                    stored, tables=self._tables, colorspace=space, outcolorspace=space
                )
                return np.atleast_3d(chunk)
            return np.asarray(self._decode(stored, index)[0])[0]
        except Exception as error:  # each codec has an error of its own
            raise damaged(self._path) from error
