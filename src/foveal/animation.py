"""Frames written as an animated GIF, WebP or PNG."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from PIL import Image

from foveal.errors import UsageError
from foveal.files import PARTIAL, replacing

#: A picture, and the milliseconds for which it shows.
Frame = tuple[Image.Image, int]

#: Pillow's options, by suffix.
KINDS: dict[str, dict[str, Any]] = {
    ".gif": {"format": "GIF", "optimize": False},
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
    if kind == ".gif":
        frames = ((image.quantize(256, Image.Quantize.FASTOCTREE), ms) for image, ms in frames)
    (first, *rest), durations = zip(*frames, strict=True)
    timing = list(durations) if rest else durations[0]
    first.save(path, save_all=True, append_images=rest, duration=timing, loop=0, **KINDS[kind])
