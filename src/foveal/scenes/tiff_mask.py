"""The 1-bit masks that GDAL stores beside a TIFF's pages, which libvips doesn't read."""

import itertools
from pathlib import Path

import numpy as np
import tifffile

from foveal.record import Window
from foveal.scenes.raster import Layer, damaged


class MaskedLayer:
    """A `Layer` with its mask as one more band."""

    def __init__(self, layer: Layer, path: Path, mask: tifffile.TiffPage) -> None:
        self._layer, self._path = layer, path
        self._decode, self._chunk = mask.decode, mask.chunks[:2]
        self._places = list(zip(mask.dataoffsets, mask.databytecounts, strict=True))
        self.size, self.tiled, self.pixel_bytes = layer.size, layer.tiled, layer.pixel_bytes + 1

    def read(self, window: Window) -> np.ndarray:
        try:
            mask = self._mask(window)
        except Exception as error:  # each codec has an error of its own
            raise damaged(self._path) from error
        return np.dstack([self._layer.read(window), mask])

    def _mask(self, window: Window) -> np.ndarray:
        x0, y0, x1, y1 = window
        height, width = self._chunk
        rows, columns = range(y0 // height, -(-y1 // height)), range(x0 // width, -(-x1 // width))
        mask = np.zeros((len(rows) * height, len(columns) * width), bool)
        with self._path.open("rb") as file:
            for (i, row), (j, column) in itertools.product(enumerate(rows), enumerate(columns)):
                index = row * -(-self.size[0] // width) + column
                offset, length = self._places[index]
                file.seek(offset)
                chunk = self._decode(file.read(length) or None, index)[0]
                if chunk is not None:
                    place = mask[i * height :, j * width :]
                    place[: chunk.shape[1], : chunk.shape[2]] = chunk[0, ..., 0]
        return mask[y0 % height :, x0 % width :][: y1 - y0, : x1 - x0]
