"""JPEG 2000 and VRT, which GDAL reads, and opening any file with GDAL."""

import contextlib
import hashlib
import os
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from foveal.errors import InputError, UsageError, require
from foveal.geometry import boxes
from foveal.geometry.boxes import Window
from foveal.sources import vrt
from foveal.sources.layers import Layer, through_palette
from foveal.sources.raster import (
    MOST_TILED,
    Bands,
    Raster,
    check_size,
    complex_numbers,
    damaged,
    per_process,
)
from foveal.storage.files import cache_folder

#: By kind of file. Left to choose, GDAL could take a file for the description of a web service.
DRIVERS = {
    "tiff": "GTiff",
    "jpeg2000": "JP2OpenJPEG",
    "vrt": "VRT",
    "jpeg": "JPEG",
    "png": "PNG",
    "webp": "WEBP",
    "gif": "GIF",
    "bmp": "BMP",
    "pnm": "PNM",
}
#: For reading pixels.
SETTINGS = {
    # It would otherwise keep decoded tiles in a twentieth of the machine's memory.
    "GDAL_CACHEMAX": 64 * 2**20,
    # No side files, since an `.ovr` or `.aux.xml` can name a URL; and no URL is allowed.
    "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",
    "GDAL_PAM_ENABLED": "NO",
    "CPL_VSIL_CURL_ALLOWED_FILENAME": "none",
    "GDAL_VRT_ENABLE_PYTHON": "NO",
    # Its pool of threads would be missing after a fork.
    "GDAL_NUM_THREADS": "1",
    "VRT_NUM_THREADS": "1",
}


def open_dataset(path: Path, kind: str, **options: Any) -> Any:
    rasterio = require("rasterio", "geo")
    try:
        with warnings.catch_warnings(action="ignore"):  # that it has no place on the ground
            return rasterio.open(_in_utf8(path.absolute()), driver=DRIVERS[kind], **options)
    except rasterio.errors.RasterioError as error:
        raise damaged(path) from error


def _in_utf8(path: Path) -> Path:
    """The path, or a link to it and its side file if it isn't UTF-8, which rasterio demands."""
    with contextlib.suppress(UnicodeEncodeError):
        str(path).encode()
        return path
    folder = cache_folder() / "links"
    folder.mkdir(parents=True, exist_ok=True)
    name = hashlib.sha256(os.fsencode(path)).hexdigest()
    for ending in ("", ".aux.xml"):
        with contextlib.suppress(FileExistsError):
            (folder / f"{name}{ending}").symlink_to(f"{path}{ending}")
    return folder / name


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[None]:
    import rasterio
    from rasterio._err import CPLE_BaseError  # GDAL's own errors, which rasterio passes on

    try:
        with rasterio.Env(**SETTINGS):
            yield
    except (rasterio.errors.RasterioError, CPLE_BaseError) as error:
        raise damaged(path) from error


class GdalLayer(Layer):
    """If the file has a mask of its own, that is one more band.

    Args:
        footprints: (N, 4) boxes outside which it is blank, if they are known.
    """

    def __init__(
        self, path: Path, kind: str, footprints: np.ndarray | None = None, **level: int
    ) -> None:
        self._path, self._footprints = path, footprints
        self.dataset = per_process(lambda: open_dataset(path, kind, **level))
        dataset = self.dataset()
        if not dataset.count:
            raise damaged(path)
        if any("complex" in dtype for dtype in dataset.dtypes):
            raise complex_numbers(path)
        self.size, self._dtype = (dataset.width, dataset.height), np.result_type(*dataset.dtypes)
        self.masked = [flag.name for flag in dataset.mask_flag_enums[0]] == ["per_dataset"]
        self.pixel_bytes = (dataset.count + self.masked) * self._dtype.itemsize

    def is_blank(self, window: Window) -> bool:
        known = self._footprints
        return known is not None and not boxes.shared_area(known, np.array(window)).any()

    def read(self, window: Window) -> np.ndarray:
        x0, y0, x1, y1 = window
        spans = (y0, y1), (x0, x1)
        with _reading(self._path):
            dataset = self.dataset()
            if len(set(dataset.dtypes)) == 1:
                planes = list(dataset.read(window=spans))
            else:
                planes = [dataset.read(band, window=spans) for band in dataset.indexes]
            if self.masked:
                planes.append(dataset.read_masks(1, window=spans) > 0)
        return np.stack(planes, axis=2, dtype=self._dtype)


def check_vrt(path: Path) -> None:
    """Refuse one that would make GDAL read anything but image files on this machine."""
    with _reading(path):
        for source, kind in vrt.local_sources(path, DRIVERS).items():
            with open_dataset(source, kind) as dataset:
                if named := dataset.tags(ns="OVERVIEWS"):
                    raise vrt.not_local(path, next(iter(named.values())))


def read_raster(path: Path, kind: str) -> Raster:
    try:
        require("rasterio", "geo")
    except UsageError as error:  # the other files of a folder can still be read
        name = "a VRT" if kind == "vrt" else "a JPEG 2000 image"
        raise InputError(f"{path} is {name}. {error}") from error
    if kind == "vrt":
        check_vrt(path)
    footprints = vrt.footprints(path) if kind == "vrt" else None
    with _reading(path):
        first = GdalLayer(path, kind, footprints)
        check_size(first.size, MOST_TILED, path)
        dataset = first.dataset()
        overviews = range(len(dataset.overviews(1)))
        smaller = [GdalLayer(path, kind, overview_level=level) for level in overviews]
        layers: list[Layer] = [x for x in (first, *smaller) if x.masked == first.masked]
        roles = [role.name for role in dataset.colorinterp]
        if "cyan" in roles:
            raise InputError(f"{path} holds inks. Save it as RGB.")
        if roles[0] == "palette":
            layers = [through_palette(layer, _palette(dataset)) for layer in layers]
            return Raster(layers, Bands(3 + dataset.count, (0, 1, 2), (3,), first.masked))
    names = [*enumerate(roles), *enumerate(text or "" for text in dataset.descriptions)]
    bands = Bands(dataset.count, Bands.usual(dataset.count).colour, (), first.masked).named(names)
    fill = 0 if dataset.nodata is None and footprints is not None else dataset.nodata
    return Raster(layers, bands if fill is None else replace(bands, no_data=(fill,)))


def _palette(dataset: Any) -> np.ndarray:
    """(N, 4) RGBA, in which GDAL makes the no-data entry transparent."""
    colours = dataset.colormap(1)
    return np.array([colours[index] for index in range(len(colours))], np.uint8)
