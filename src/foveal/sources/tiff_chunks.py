"""TIFF pages decoded by tifffile, which reads what libvips doesn't: 1-bit masks, 64-bit samples,
tiles in separate planes and sparse files. It has only the standard library's codecs."""

import itertools
from pathlib import Path

import numpy as np
import tifffile

from foveal.core.record import Size, Window
from foveal.sources.raster import Layer, damaged

#: None, deflate and PackBits.
COMPRESSIONS = frozenset({1, 8, 32773, 32946})
#: A strip is decoded whole for any part of it.
MOST_CHUNK_BYTES = 330 * 10**6


def suits(page: tifffile.TiffPage) -> bool:
    return (
        page.compression in COMPRESSIONS
        and page.photometric in (1, 2)  # grey or RGB
        and page.predictor in (1, 2)
        and page.bitspersample in (1, 8, 16, 32, 64)
        and page.nbytes / len(page.dataoffsets) <= MOST_CHUNK_BYTES
    )


class ChunkLayer:
    """A `Layer` of one page."""

    def __init__(self, path: Path, page: tifffile.TiffPage) -> None:
        self._path, self._decode, self._fill = path, page.decode, page.nodata
        self._places = list(zip(page.dataoffsets, page.databytecounts, strict=True))
        self._planes, _, height, width, self._samples = page.shaped
        self._dtype = np.dtype(page.dtype).newbyteorder("=")
        self._chunk = page.tilewidth or width, page.tilelength or min(page.rowsperstrip, height)
        self.size: Size = width, height
        self.tiled = page.is_tiled
        self.pixel_bytes: int = page.samplesperpixel * self._dtype.itemsize

    def read(self, window: Window) -> np.ndarray:
        try:
            return self._read(window)
        except Exception as error:  # each codec has an error of its own
            raise damaged(self._path) from error

    def _read(self, window: Window) -> np.ndarray:
        x0, y0, x1, y1 = window
        width, height = self._chunk
        across, down = -(-self.size[0] // width), -(-self.size[1] // height)
        rows, columns = range(y0 // height, -(-y1 // height)), range(x0 // width, -(-x1 // width))
        samples = np.full((y1 - y0, x1 - x0, self._planes, self._samples), self._fill, self._dtype)
        with self._path.open("rb") as file:
            for plane, row, column in itertools.product(range(self._planes), rows, columns):
                index = (plane * down + row) * across + column
                offset, length = self._places[index]
                file.seek(offset)
                chunk = self._decode(file.read(length) or None, index)[0]
                if chunk is not None:
                    top, left = row * height - y0, column * width - x0
                    part = chunk[0, max(-top, 0) : y1 - y0 - top, max(-left, 0) : x1 - x0 - left]
                    place = samples[max(top, 0) :, max(left, 0) :, plane]
                    place[: part.shape[0], : part.shape[1]] = part
        return samples.reshape(y1 - y0, x1 - x0, -1)


class MaskedLayer:
    """A `Layer` with its mask as one more band."""

    def __init__(self, layer: Layer, mask: Layer) -> None:
        self._parts = layer, mask
        self.size, self.tiled, self.pixel_bytes = layer.size, layer.tiled, layer.pixel_bytes + 1

    def read(self, window: Window) -> np.ndarray:
        return np.dstack([part.read(window) for part in self._parts])
