"""Decoding with libvips."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pyvips

from foveal.core.record import Size, Window
from foveal.sources.raster import MOST_AT_ONCE, MOST_UNTILED, Bands, Raster, check_size, damaged

#: By kind of file. foveal has limits of its own, above those that `unlimited` lifts.
LOADERS: dict[str, tuple[str, dict[str, Any]]] = {
    "jpeg": ("jpegload_source", {"unlimited": True}),
    "png": ("pngload_source", {"unlimited": True}),
    "tiff": ("tiffload_source", {"unlimited": True}),
    "avif": ("heifload_source", {"unlimited": True}),
    "webp": ("webpload_source", {}),
    "gif": ("gifload_source", {}),
}
#: What a JPEG ends in if its data stops early. That is only a warning, as are harmless faults.
GREY = bytes([128] * 3)
#: The rows to ask of a streaming decoder at once, since libvips copies each request.
ROWS = 16


class VipsLayer:
    """A `Layer` of a file. `page` names a TIFF's page or sub-image.

    Args:
        strict: fail on warnings too. A damaged tile is only a warning unless it is a JPEG.
    """

    def __init__(
        self, path: Path, kind: str, tiled: bool = False, strict: bool = False, **page: int
    ) -> None:
        self._path, self._kind, self.tiled = path, kind, tiled
        loader, options = LOADERS[kind]
        access, fail_on = "random" if tiled else "sequential", "warning" if strict else "error"
        try:
            # Given a name, libvips would read options from any square brackets in it.
            source = pyvips.Source.new_from_file(os.fsencode(path))
            image = pyvips.Operation.call(
                loader, source, access=access, fail_on=fail_on, **options, **page
            )
            self.converted = image.interpretation in ("cmyk", "lab", "labs", "labq")
            self.image = as_rgb(image) if self.converted else image
        except pyvips.Error as error:
            raise damaged(path) from error
        self.size: Size = image.width, image.height
        self._dtype = np.dtype(pyvips.vimage.FORMAT_TO_TYPESTR[self.image.format])
        self.pixel_bytes: int = self.image.bands * self._dtype.itemsize

    def read(self, window: Window) -> np.ndarray:
        x0, y0, x1, y1 = window
        # NumPy asks for huge pages, which halves the time of decoding a large JPEG.
        samples = np.empty((y1 - y0, x1 - x0, self.image.bands), self._dtype)
        try:
            # A write ends by dropping the decoded tiles, which would pile up.
            if self.tiled or window == (0, 0, *self.size):
                shape = x1 - x0, y1 - y0, self.image.bands, self.image.format
                memory = pyvips.Image.new_from_memory(samples.data, *shape)
                self.image.crop(x0, y0, x1 - x0, y1 - y0).write(memory)
            else:
                region = pyvips.Region.new(self.image)
                for y in range(y0, y1, ROWS):
                    rows = region.fetch(x0, y, x1 - x0, min(ROWS, y1 - y))
                    samples[y - y0 :][:ROWS].ravel()[:] = np.frombuffer(rows, self._dtype)
            ending = samples.ravel()[-3:].tobytes()
            if self._kind == "jpeg" and y1 == self.size[1] and ending == GREY:
                VipsLayer(self._path, "jpeg", strict=True).image.avg()
        except pyvips.Error as error:
            raise damaged(self._path) from error
        return samples

    def get(self, field: str, default: Any = None) -> Any:
        return self.image.get(field) if self.image.get_typeof(field) else default


def read_raster(path: Path, kind: str) -> Raster:
    layer = VipsLayer(path, kind)
    streams = kind in ("jpeg", "png") and not layer.get("interlaced")
    check_size(layer.size, MOST_UNTILED if streams else MOST_AT_ONCE, path)
    return Raster([layer], Bands.usual(layer.image.bands), layer.get("orientation", 1))


def as_rgb(image: pyvips.Image) -> pyvips.Image:
    """Lab, or inks: by their profile if they have one, else as the plain inverse of RGB."""
    if image.interpretation != "cmyk":
        return image.colourspace("srgb")
    if image.get_typeof("icc-profile-data"):
        return image.icc_transform("srgb", embedded=True, depth=8)
    full = 65535 if image.format == "ushort" else 255
    rgb = ((full - image[:3]) * (full - image[3]) / full + 0.5).cast(image.format)
    return (rgb.bandjoin(image[4:]) if image.bands > 4 else rgb).copy(interpretation="srgb")
