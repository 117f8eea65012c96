"""Scenes: where pixels come from. Each decoder is imported when a file first needs it."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from foveal.errors import UsageError
from foveal.protocols import Scene
from foveal.sources import array, file
from foveal.sources.array import ArrayScene
from foveal.sources.decode import scene_of
from foveal.sources.listing import list_images as list_images
from foveal.sources.stream import Stream, is_stream, open_stream

if TYPE_CHECKING:
    from PIL.Image import Image

Source: TypeAlias = "str | os.PathLike[str] | Stream | np.ndarray | Image | Scene"
#: Red, green and blue, or one grey band, numbered from one: [4, 3, 2] or "4,3,2".
BandSpec = str | int | Iterable[int] | None


def open_scene(source: Source, bands: BandSpec = None) -> Scene:
    """The scene for a file, its path or bytes, an array or a PIL image, as a viewer shows it."""
    chosen = parse_bands(bands)
    if isinstance(source, str | os.PathLike):
        return scene_of(file.read_raster(Path(source)), os.fspath(source), chosen)
    if isinstance(source, np.ndarray):
        plain = source.dtype == np.uint8 and source.shape[2:] == (3,)
        if plain and not chosen and not np.ma.isMaskedArray(source):
            return ArrayScene(source)
        return scene_of(array.raster_of(array.bands_last(source)), "The array", chosen)
    if isinstance(source, Scene):
        return source
    if is_stream(source):
        return open_stream(source, lambda path: open_scene(path, bands))[0]
    from PIL import Image

    from foveal.sources import pillow

    if not isinstance(source, Image.Image):
        raise UsageError(
            "An image is a path, a file's bytes, an open file, an array or a PIL image, "
            f"not {type(source).__name__}."
        )
    return scene_of(pillow.raster_of(source), "The PIL image", chosen)


def parse_bands(bands: BandSpec) -> list[int] | None:
    if bands is None:
        return None
    given: list[Any] = list(bands) if isinstance(bands, Iterable) else [bands]
    if isinstance(bands, str):
        given = [int(n) if n.strip().isdecimal() else 0 for n in bands.split(",")]
    if len(given) not in (1, 3) or not all(
        isinstance(n, int | np.integer) and n >= 1 for n in given
    ):
        raise UsageError(
            f"bands are red, green and blue, or one grey, numbered from 1 as in 4,3,2; "
            f"not {bands!r}."
        )
    return [int(number) for number in given]
