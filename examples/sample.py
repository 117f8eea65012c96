"""Write the sample: a 4K wall with small photos on it, too small to make out in one pass.

All are from scikit-image's data. Eileen Collins is by NASA (public domain); the cat is by Stefan
van der Walt, the coffee by Rachel Michetti, the photographer by Lav Varshney and the bricks by
CC0Textures (all CC0).
"""

import sys
from pathlib import Path

from PIL import Image, ImageOps
from skimage import data

#: Each photo's name, left and top edges, and height.
PHOTOS = [
    ("astronaut", 520, 400, 110),
    ("chelsea", 700, 560, 80),
    ("coffee", 480, 660, 76),
    ("camera", 2900, 330, 120),
    ("coffee", 3130, 520, 90),
    ("chelsea", 1900, 1500, 96),
    ("astronaut", 2130, 1660, 84),
    ("camera", 1780, 1720, 100),
]


def sample() -> Image.Image:
    bricks = Image.fromarray(data.brick()).rotate(90).resize((3840, 2160), Image.BICUBIC)
    wall = ImageOps.colorize(bricks, "#6b4a3c", "#d9c3ad")
    for name, left, top, height in PHOTOS:
        photo = Image.fromarray(getattr(data, name)()).convert("RGB")
        photo = ImageOps.scale(photo, height / photo.height, Image.LANCZOS)
        wall.paste(ImageOps.expand(photo, 4, "white"), (left, top))
    return wall


if __name__ == "__main__":
    path = Path(sys.argv[1] if len(sys.argv) > 1 else "wall.jpg")
    path.parent.mkdir(parents=True, exist_ok=True)
    sample().save(path, quality=92)
