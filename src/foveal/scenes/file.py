"""Decoding an image file."""

import os

import numpy as np
import pyvips

from foveal.errors import InputError


def read_image(path: str | os.PathLike[str]) -> np.ndarray:
    """(H, W, 3) uint8 RGB, with the EXIF rotation applied."""
    if not os.path.isfile(path):  # noqa: PTH113
        raise InputError(f"{path}: no such file.")
    try:
        source = pyvips.Source.new_from_file(os.fspath(path))
        image = pyvips.Image.new_from_source(source, "", fail_on="truncated")
        return image.autorot().colourspace("srgb")[:3].numpy()
    except pyvips.Error as error:
        raise InputError(f"{path} is not an image, or is damaged.") from error


def image_size(path: str | os.PathLike[str]) -> tuple[int, int]:
    try:
        image = pyvips.Image.new_from_source(pyvips.Source.new_from_file(os.fspath(path)), "")
    except pyvips.Error as error:
        raise InputError(f"{path} is not an image, or is damaged.") from error
    image = image.autorot()
    return image.width, image.height
