"""PIL images, and the files that Pillow decodes: HEIC, WebP, BMP and Netpbm."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import BmpImagePlugin, ExifTags, Image, PpmImagePlugin, WebPImagePlugin

from foveal.errors import InputError, UsageError, require
from foveal.geometry.boxes import Size
from foveal.sources import array
from foveal.sources.raster import MOST_AT_ONCE, Raster, check_size, damaged

#: Made directly, they are held to foveal's limit on size and not to Pillow's lower one.
READERS: dict[str, Callable[[Path], Image.Image]] = {
    "bmp": BmpImagePlugin.BmpImageFile,
    "pnm": PpmImagePlugin.PpmImageFile,
    "webp": WebPImagePlugin.WebPImageFile,
}
FAULTS = (OSError, SyntaxError, ValueError, EOFError, RuntimeError)


def raster_of(image: Image.Image, name: object = "The PIL image") -> Raster:
    try:
        image.load()
    except FAULTS as error:
        raise damaged(name) from error
    return replace(array.raster_of(_samples(image)), orientation=_orientation(image))


def read_raster(path: Path, kind: str) -> Raster:
    with opened(path, kind) as image:
        return raster_of(image, path)


def read_header(path: Path, kind: str) -> tuple[Size, int]:
    with opened(path, kind) as image:
        return image.size, _orientation(image)


def opened(path: Path, kind: str) -> Image.Image:
    try:
        reader = READERS.get(kind) or require("pillow_heif", "heic").HeifImageFile
    except UsageError as error:  # the other files of a folder can still be read
        raise InputError(f"{path} is a HEIC image. {error}") from error
    try:
        image = reader(path)
    except FAULTS as error:
        raise damaged(path) from error
    check_size(image.size, MOST_AT_ONCE, path)
    return image


def _orientation(image: Image.Image) -> int:
    return image.getexif().get(ExifTags.Base.Orientation, 1)


def _samples(image: Image.Image) -> np.ndarray:
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        import pyvips

        from foveal.sources.vips import as_rgb, fetch

        inks = pyvips.Image.new_from_array(np.asarray(image), interpretation="cmyk").copy()
        inks.set_type(pyvips.GValue.blob_type, "icc-profile-data", profile)
        return fetch(as_rgb(inks), (0, 0, *image.size))
    if image.mode.startswith(("I", "F")):
        samples = np.asarray(image)
        hidden = image.info.get("transparency")
        return samples if hidden is None else np.ma.masked_equal(samples, hidden)
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
    return np.asarray(image if image.mode == mode else image.convert(mode))
