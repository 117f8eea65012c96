"""The TIFF layouts that only GDAL reads: ZSTD, LERC, packed bits and the like."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from foveal.core.record import Size, Window
from foveal.errors import InputError, UsageError, require
from foveal.sources.raster import Layer, damaged

#: GDAL would otherwise keep decoded tiles in a twentieth of the machine's memory.
CACHE_BYTES = 64 * 2**20


def open_dataset(path: Path, **options: Any) -> Any:
    rasterio = require("rasterio", "geo")
    try:
        with warnings.catch_warnings(action="ignore"):  # that it has no place on the ground
            return rasterio.open(path.absolute(), **options)
    except rasterio.errors.RasterioError as error:
        raise InputError(f"GDAL can't read {path}.") from error


class GdalLayer:
    """A `Layer`. If the file has a mask of its own, that is one more band."""

    def __init__(self, path: Path, tiled: bool, **level: int) -> None:
        self._path, self.tiled = path, tiled
        self.dataset = dataset = open_dataset(path, driver="GTiff", **level)
        self.size: Size = dataset.width, dataset.height
        self.masked = [flag.name for flag in dataset.mask_flag_enums[0]] == ["per_dataset"]
        self.pixel_bytes = (dataset.count + self.masked) * np.dtype(dataset.dtypes[0]).itemsize

    def read(self, window: Window) -> np.ndarray:
        import rasterio

        x0, y0, x1, y1 = window
        spans = (y0, y1), (x0, x1)
        try:
            with rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES):
                planes = list(self.dataset.read(window=spans))
                if self.masked:
                    planes.append(self.dataset.read_masks(1, window=spans) > 0)
        except rasterio.errors.RasterioError as error:
            raise damaged(self._path) from error
        return np.stack(planes, axis=2)


def read_layers(path: Path, tiled: bool) -> tuple[list[Layer], bool]:
    """The image and its overviews, and whether they have a mask."""
    try:
        first = GdalLayer(path, tiled)
    except UsageError as error:  # the other files of a folder can still be read
        raise InputError(f"{path} is a TIFF of a kind that only GDAL reads. {error}") from error
    if {band.name for band in first.dataset.colorinterp} & {"palette", "cyan"}:
        raise InputError(f"{path} has a palette or inks in a rare layout. Save it as RGB.")
    overviews = range(len(first.dataset.overviews(1)))
    smaller = [GdalLayer(path, True, overview_level=level) for level in overviews]
    return [first, *(layer for layer in smaller if layer.masked == first.masked)], first.masked
