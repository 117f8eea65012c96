"""Opening an image file, by its content and never by its name."""

import os
from pathlib import Path

from foveal.errors import InputError
from foveal.geometry.boxes import Size
from foveal.sources.listing import NOT_READ, is_unread, kind_of
from foveal.sources.orientation import turned_size
from foveal.sources.raster import Raster

BY_PILLOW = ("heic", "bmp", "pnm", "webp")
BY_GDAL = ("jpeg2000", "vrt")


def read_raster(path: Path) -> Raster:
    kind = checked_kind(path)
    if kind == "tiff":
        from foveal.sources import tiff

        return tiff.read_raster(path)
    if kind in BY_PILLOW:
        from foveal.sources import pillow

        return pillow.read_raster(path, kind)
    if kind in BY_GDAL:
        from foveal.sources import gdal

        return gdal.read_raster(path, kind)
    from foveal.sources import vips

    return vips.read_raster(path, kind)


def image_size(source: str | os.PathLike[str]) -> Size:
    """The width and height at which it is shown, from the header alone."""
    return turned_size(*read_header(Path(source)))


def read_header(path: Path) -> tuple[Size, int]:
    """The size at which it is stored, and its orientation."""
    if (kind := checked_kind(path)) in BY_PILLOW:
        from foveal.sources import pillow

        return pillow.read_header(path, kind)
    raster = read_raster(path)
    return raster.layers[0].size, raster.orientation


def checked_kind(path: Path) -> str:
    """`kind_of`, with an error for whatever isn't an image file."""
    try:
        if not path.is_file():
            raise InputError(f"{path}: {'not a file' if path.exists() else 'no such file'}.")
        kind = kind_of(path)
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}.") from error
    if is_unread(path, kind):
        raise InputError(f"{path}: {NOT_READ}.")
    if kind is None:
        raise InputError(
            f"{path} is not an image in a format that foveal reads, such as JPEG, PNG or TIFF."
        )
    return kind
