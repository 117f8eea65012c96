"""An image as it is stored, before it is made into 8-bit RGB."""

import functools
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from foveal.errors import InputError
from foveal.geometry.boxes import Size
from foveal.sources.layers import Layer, StackedLayer

T = TypeVar("T")

#: The most pixels in an image that is stored in tiles, and in any other.
MOST_TILED, MOST_UNTILED = 100 * 10**9, 5 * 10**9
#: The most where the decoder holds them all: progressive JPEG, interlaced PNG, AVIF and HEIC.
MOST_AT_ONCE = 10**9
RGB = ("red", "green", "blue")


@dataclass(frozen=True)
class Bands:
    """What the bands mean, each counted from zero.

    Attributes:
        colour: the red, green and blue ones, or the grey one; None if nothing tells.
        alpha: those that are said to be transparency, which an infrared band often is.
        masked: whether one more band follows the `count`, and is zero where there is no data.
        no_data: values that mean the same where all the colour bands have them.
    """

    count: int
    colour: tuple[int, ...] | None
    alpha: tuple[int, ...] = ()
    masked: bool = False
    no_data: tuple[float, ...] = ()

    @classmethod
    def usual(cls, count: int) -> "Bands":
        """Grey or RGB, with alpha or without."""
        colour = None if count > 4 else (0, 1, 2) if count > 2 else (0,)
        return cls(count, colour, (count - 1,) if count in (2, 4) else ())

    def named(self, names: Iterable[tuple[int, str]]) -> "Bands":
        """With the roles that the bands' names give. The first to have a name keeps it."""
        roles: dict[str, int] = {}
        for band, name in names:
            if band < self.count:
                roles.setdefault(name.strip().lower(), band)
        colour = tuple(roles[name] for name in RGB) if roles.keys() >= set(RGB) else self.colour
        alpha = {*self.alpha, roles["alpha"]} if "alpha" in roles else self.alpha
        return replace(self, alpha=tuple(alpha))._showing(colour)

    def chosen(self, numbers: Sequence[int] | None, name: str) -> "Bands":
        """With the colour bands that the user numbered from one, if any."""
        if numbers is None and self.colour is None:
            example = "3,2,1 or bands=[3, 2, 1]" if self.count > 2 else "1 or bands=1"
            raise InputError(
                f"{name} has {self.count} bands and doesn't say which are red, green and blue. "
                f"Choose three, or one as grey, as with --bands {example}."
            )
        if numbers is None:
            return self
        if max(numbers) > self.count:
            raise InputError(f"{name} has no band {max(numbers)}: its last is {self.count}.")
        return self._showing(tuple(number - 1 for number in numbers))

    @property
    def masks(self) -> tuple[int, ...]:
        """The bands that are zero where there is no data."""
        return (*self.alpha, self.count) if self.masked else self.alpha

    def _showing(self, colour: tuple[int, ...] | None) -> "Bands":
        alpha = tuple(band for band in self.alpha if band not in (colour or ()))
        return replace(self, colour=colour, alpha=alpha)


@dataclass(frozen=True)
class Raster:
    """
    Attributes:
        layers: the image, then any smaller copies of it, largest first.
        orientation: as in EXIF, 1 to 8.
        note: what the user should know of how the file is read.
    """

    layers: Sequence[Layer]
    bands: Bands
    orientation: int = 1
    note: str | None = None

    def chosen(self, numbers: Sequence[int] | None, name: str) -> "Raster":
        """See `Bands.chosen`. Where each band is a page, only those are then decoded."""
        bands = self.bands.chosen(numbers, name)
        assert bands.colour
        stacks = [x.parts for x in self.layers if isinstance(x, StackedLayer)]
        if not stacks or len(stacks[0]) != bands.count or bands.masks:
            return replace(self, bands=bands)
        layers = [StackedLayer([parts[band] for band in bands.colour]) for parts in stacks]
        shown = replace(Bands.usual(len(bands.colour)), no_data=bands.no_data)
        return replace(self, layers=layers, bands=shown)


def per_process(open_file: Callable[[], T]) -> Callable[[], T]:
    """Opens it once in each process, since after a fork both would move one file position."""
    opened = functools.cache(lambda _pid: open_file())
    return lambda: opened(os.getpid())


def check_size(size: Size, most: int, name: object) -> None:
    if size[0] * size[1] > most:
        remedy = "Cut it into parts." if most == MOST_TILED else "Save it as a tiled TIFF."
        raise InputError(
            f"{name} has {size[0]:,}×{size[1]:,} pixels, and the limit for its kind is "
            f"{most // 10**9} gigapixels. {remedy}"
        )


def damaged(name: object) -> InputError:
    return InputError(f"{name} is cut short or damaged.")


def complex_numbers(name: object) -> InputError:
    return InputError(f"{name} holds complex numbers. Save their magnitude as an image.")
