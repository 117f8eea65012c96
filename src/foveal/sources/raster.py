"""An image as it is stored, before it is made into 8-bit RGB."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from foveal.core.record import Size, Window
from foveal.errors import InputError

#: The most pixels in an image that is stored in tiles, and in any other.
MOST_TILED, MOST_UNTILED = 100 * 10**9, 5 * 10**9
#: The most where the decoder holds them all: progressive JPEG, interlaced PNG, AVIF and HEIC.
MOST_AT_ONCE = 10**9


class Layer(Protocol):
    """Pixels at one resolution. Unless it is `tiled`, it can be read once, from the top down."""

    @property
    def size(self) -> Size: ...

    @property
    def pixel_bytes(self) -> int: ...

    @property
    def tiled(self) -> bool: ...

    def read(self, window: Window) -> np.ndarray:
        """(height, width, bands), which the caller must not change."""


class ArrayLayer:
    tiled = True

    def __init__(self, samples: np.ndarray) -> None:
        self._samples = samples
        self.size: Size = samples.shape[1], samples.shape[0]
        self.pixel_bytes: int = samples[0, 0].nbytes

    def read(self, window: Window) -> np.ndarray:
        x0, y0, x1, y1 = window
        return self._samples[y0:y1, x0:x1]


@dataclass(frozen=True)
class Bands:
    """What the bands mean, each counted from zero.

    Attributes:
        colour: the red, green and blue ones, or the grey one; None if nothing tells.
        alpha: those that are zero where there is no data.
        no_data: a value that means the same where all the colour bands have it.
    """

    count: int
    colour: tuple[int, ...] | None
    alpha: tuple[int, ...] = ()
    no_data: float | None = None

    @classmethod
    def usual(cls, count: int) -> "Bands":
        """Grey or RGB, with alpha or without."""
        colour = None if count > 4 else (0, 1, 2) if count > 2 else (0,)
        return cls(count, colour, (count - 1,) if count in (2, 4) else ())

    def chosen(self, numbers: Sequence[int] | None, name: str) -> "Bands":
        """With the colour bands that the user numbered from one, if any."""
        if numbers is None and self.colour is None:
            raise InputError(
                f"{name} has {self.count} bands and doesn't say which are red, green and blue. "
                "Choose them, as with --bands 3,2,1 or bands=[3, 2, 1]."
            )
        if numbers is None:
            return self
        if max(numbers) > self.count:
            raise InputError(f"{name} has no band {max(numbers)}: its last is {self.count}.")
        colour = tuple(number - 1 for number in numbers)
        alpha = tuple(band for band in self.alpha if band not in colour)
        return Bands(self.count, colour, alpha, self.no_data)


@dataclass(frozen=True)
class Raster:
    """
    Attributes:
        layers: the image, then any smaller copies of it, largest first.
        orientation: as in EXIF, 1 to 8.
    """

    layers: Sequence[Layer]
    bands: Bands
    orientation: int = 1


def check_size(size: Size, most: int, name: object) -> None:
    if size[0] * size[1] > most:
        remedy = "Cut it into parts." if most == MOST_TILED else "Save it as a tiled TIFF."
        raise InputError(
            f"{name} has {size[0]:,}×{size[1]:,} pixels, and the limit for its kind is "
            f"{most // 10**9} gigapixels. {remedy}"
        )


def damaged(name: object) -> InputError:
    return InputError(f"{name} is cut short or damaged.")
