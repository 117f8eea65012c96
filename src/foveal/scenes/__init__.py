"""Scenes: where pixels come from."""

import os
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from foveal.errors import UsageError
from foveal.protocols import Scene
from foveal.scenes.array import ArrayScene
from foveal.scenes.listing import list_images as list_images

if TYPE_CHECKING:
    from PIL.Image import Image

Source: TypeAlias = "str | os.PathLike[str] | np.ndarray | Image | Scene"


def open_scene(source: Source) -> Scene:
    """The scene for a path, an RGB array or a PIL image, as a viewer would show it."""
    if isinstance(source, str | os.PathLike):
        from foveal.scenes.file import read_image

        return ArrayScene(read_image(source))
    if isinstance(source, np.ndarray):
        return ArrayScene(source)
    if isinstance(source, Scene):
        return source
    from PIL import Image, ImageOps

    if not isinstance(source, Image.Image):
        raise UsageError(
            f"An image is a path, an array or a PIL image, not {type(source).__name__}."
        )
    return ArrayScene(np.asarray(ImageOps.exif_transpose(source).convert("RGB")))
