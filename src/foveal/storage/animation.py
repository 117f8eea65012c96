"""Frames written as an animated GIF, WebP or PNG."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from foveal.errors import UsageError
from foveal.storage.files import PARTIAL, replacing

#: A picture, and the milliseconds for which it shows.
Frame = tuple[Image.Image, int]

#: Pillow's options, by suffix.
KINDS: dict[str, dict[str, Any]] = {
    ".gif": {"format": "GIF"},
    ".webp": {"format": "WEBP", "quality": 80, "method": 2, "kmax": 0},
    ".png": {"format": "PNG"},
}


def save(frames: Iterable[Frame], path: Path) -> Path:
    """Write the kind that the suffix names. No frame is drawn if it names none."""
    if path.suffix.lower() not in KINDS:
        raise UsageError(f"An animation's name ends in .gif, .webp or .png, unlike {path.name!r}.")
    with replacing(path, PARTIAL) as scratch:
        write(frames, scratch, path.suffix.lower())
    return path


def write(frames: Iterable[Frame], path: Path, kind: str) -> None:
    images, durations = zip(*frames, strict=True)
    first, *rest = _in_one_palette(images) if kind == ".gif" else images
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0, **KINDS[kind])


def _in_one_palette(images: Sequence[Image.Image]) -> list[Image.Image]:
    """What stays the same from frame to frame is then stored once, and doesn't flicker."""
    chosen = [*images[:: len(images) // 12 + 1], images[-1]]
    strip = Image.fromarray(np.vstack([np.asarray(image)[::2, ::2] for image in chosen]))
    palette = strip.quantize(255, Image.Quantize.FASTOCTREE)
    return [image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images]
