"""Decoding with libvips.

Its pool of threads doesn't survive a fork, and a child that waits for it hangs. So pixels are
taken only through `fetch`, and no loader is used that needs the pool itself, as WebP's does.
"""

import multiprocessing
import os
from pathlib import Path
from typing import Any

import numpy as np
import pyvips

from foveal.geometry.boxes import Window
from foveal.sources.layers import Layer
from foveal.sources.raster import (
    MOST_AT_ONCE,
    MOST_UNTILED,
    Bands,
    Raster,
    check_size,
    damaged,
    per_process,
)

#: By kind of file.
LOADERS = {
    "jpeg": "jpegload_source",
    "png": "pngload_source",
    "tiff": "tiffload_source",
    "avif": "heifload_source",
    "gif": "gifload_source",
}
#: These have limits on size that can be lifted, since foveal has its own.
LIMITED = ("jpeg", "png", "tiff", "avif")
#: The rows to ask of a decoder at once, since libvips copies each request.
ROWS = 16
#: libjpeg's warnings that pixels were lost. Its others are about untidy headers and padding.
DATA_LOST = ("premature end", "bad Huffman code", "bad arithmetic code", "instead of RST")
END_OF_IMAGE = b"\xff\xd9"
_IMPORTED_BY = os.getpid()


class VipsLayer(Layer):
    """`page` names a TIFF's page or sub-image.

    Args:
        strict: fail on warnings too, which is all that a damaged tile or JPEG gives.
    """

    def __init__(
        self, path: Path, kind: str, tiled: bool = False, strict: bool = False, **page: int
    ) -> None:
        self._path, self._kind, self._page, self.tiled = path, kind, page, tiled
        self._open(strict)
        image = self._image()
        self.size, self.count = (image.width, image.height), image.bands
        self.pixel_bytes = image.bands * _dtype(image).itemsize

    def read(self, window: Window) -> np.ndarray:
        try:
            return fetch(self._image(), window, self.tiled)
        except pyvips.Error as error:
            self._recover(error)
        return self.read(window)

    def get(self, field: str, default: Any = None) -> Any:
        return self._image().get(field) if self._image().get_typeof(field) else default

    def _open(self, strict: bool) -> None:
        path, loader = self._path, LOADERS[self._kind]
        options: dict[str, Any] = self._page | {
            "access": "random" if self.tiled else "sequential",
            "fail_on": "warning" if strict else "error",
        }
        if self._kind in LIMITED:
            options["unlimited"] = True

        def load() -> pyvips.Image:
            try:
                # Given a name, libvips would read options from any square brackets in it.
                source = pyvips.Source.new_from_file(os.fsencode(path))
                return as_rgb(pyvips.Operation.call(loader, source, **options))
            except pyvips.Error as error:
                raise damaged(path) from error

        self._strict, self._image = strict, per_process(load)

    def _recover(self, error: pyvips.Error) -> None:
        """Start again if a JPEG's decoder only warned of something harmless."""
        if self._kind != "jpeg" or not self._strict or any(m in error.detail for m in DATA_LOST):
            raise damaged(self._path) from error
        if not self.get("interlaced") and _ends_early(self._path):
            raise damaged(self._path) from error
        self._open(strict=False)


def _ends_early(path: Path) -> bool:
    """Whether a baseline JPEG's data stops before its last row.

    libjpeg reports only its first warning, so a harmless one hides that. With no end marker to
    stop at, it is an error. The padding is for a decoder that reads a few bytes ahead.
    """
    endless = path.read_bytes().replace(END_OF_IMAGE, bytes(2)) + bytes(16)
    try:
        image = pyvips.Image.jpegload_buffer(
            endless, access="sequential", fail_on="truncated", unlimited=True
        )
        for y in range(0, image.height, ROWS):
            fetch(image, (0, y, 1, min(y + ROWS, image.height)))
    except pyvips.Error:
        return True
    return False


def read_raster(path: Path, kind: str) -> Raster:
    layer = VipsLayer(path, kind, strict=kind == "jpeg")
    streams = kind in ("jpeg", "png") and not layer.get("interlaced")
    check_size(layer.size, MOST_UNTILED if streams else MOST_AT_ONCE, path)
    return Raster([layer], Bands.usual(layer.count), layer.get("orientation", 1))


def fetch(image: pyvips.Image, window: Window, tiled: bool = False) -> np.ndarray:
    x0, y0, x1, y1 = window
    # NumPy asks for huge pages, which halves the time of decoding a large JPEG.
    samples = np.empty((y1 - y0, x1 - x0, image.bands), _dtype(image))
    pyvips.vips_lib.vips_error_clear()  # an earlier file's warnings would be in this one's error
    # A write is faster, but needs the pool, and leaves a streaming decoder unable to go on.
    if _has_its_pool() and (tiled or window == (0, 0, image.width, image.height)):
        shape = x1 - x0, y1 - y0, image.bands, image.format
        memory = pyvips.Image.new_from_memory(samples.data, *shape)
        image.crop(x0, y0, x1 - x0, y1 - y0).write(memory)
        return samples
    for y in range(y0, y1, ROWS):
        rows = samples[y - y0 :][:ROWS]
        fetched = pyvips.Region.new(image).fetch(x0, y, x1 - x0, len(rows))
        rows.ravel()[:] = np.frombuffer(fetched, rows.dtype)
    return samples


def _has_its_pool() -> bool:
    """A worker's parent may have used libvips, even if it never imported this module."""
    return os.getpid() == _IMPORTED_BY and multiprocessing.parent_process() is None


def as_rgb(image: pyvips.Image) -> pyvips.Image:
    """Lab, or inks: by their profile if they have one, else as the plain inverse of RGB."""
    if image.interpretation in ("lab", "labs", "labq"):
        return image.colourspace("srgb")
    if image.interpretation != "cmyk":
        return image
    if image.get_typeof("icc-profile-data"):
        return image.icc_transform("srgb", embedded=True, depth=8)
    full = 65535 if image.format == "ushort" else 255
    rgb = ((full - image[:3]) * (full - image[3]) / full + 0.5).cast(image.format)
    return (rgb.bandjoin(image[4:]) if image.bands > 4 else rgb).copy(interpretation="srgb")


def _dtype(image: pyvips.Image) -> np.dtype:
    return np.dtype(pyvips.vimage.FORMAT_TO_TYPESTR[image.format])
