"""Synthetic scenes of COCO photos, which give labelled objects of every class and size."""

from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.collage import write_collages

SIZE = (2048, 1280)


def write_mosaics(coco: Path, out: Path, count: int, seed: int = 0) -> Path:
    """Write `count` mosaics of the photos in `coco` to `out`, as a labelled folder.

    Each has its own photo height, 130 to 430 px, and its own share of the canvas left bare.
    """
    rng = np.random.default_rng(seed)

    def paint(_number, photos, place, path):
        canvas = Image.new("RGB", SIZE, tuple(rng.integers(60, 200, 3)))
        height, filled = SIZE[1] // rng.integers(3, 10), rng.choice([0.15, 0.4, 1])
        for top in range(0, SIZE[1] - height + 1, height):
            left = 0
            for photo in photos:
                scale = height / photo["height"]
                width = round(photo["width"] * scale)
                if left + width > SIZE[0]:
                    break
                if rng.random() < filled:
                    pixels = Image.open(photo["path"]).convert("RGB")
                    canvas.paste(pixels.resize((width, height), Image.LANCZOS), (left, top))
                    place(photo, partial(_moved, scale, left, top))
                left += width
        canvas.save(path, quality=92)

    return write_collages(coco, out, count, paint, rng)


def _moved(scale: float, left: int, top: int, box: list[float]) -> np.ndarray:
    return np.add(np.multiply(box, scale), (left, top, 0, 0))


def write_enlarged(coco: Path, out: Path, count: int, factors: tuple[float, ...] = (4,)) -> Path:
    """Write `count` of the photos in `coco`, enlarged by each factor in turn, as a labelled folder.

    They stand for ordinary photos of many megapixels.
    """

    def paint(number, photos, place, path):
        photo, factor = next(photos), factors[number % len(factors)]
        size = round(photo["width"] * factor), round(photo["height"] * factor)
        Image.open(photo["path"]).convert("RGB").resize(size, Image.BICUBIC).save(path, quality=92)
        place(photo, partial(_moved, factor, 0, 0))

    return write_collages(coco, out, count, paint, np.random.default_rng(0))
