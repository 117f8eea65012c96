"""Synthetic scenes of shrunken COCO photos, which give labelled objects of every class and size."""

import json
from pathlib import Path

import numpy as np
from PIL import Image

SIZE = (2048, 1280)


def write_mosaics(coco: Path, out: Path, count: int, seed: int = 0) -> Path:
    """Write `count` mosaics of the photos in `coco` to `out`, as a labelled folder.

    Each has its own photo height, 130 to 430 px, and its own share of the canvas left bare.
    """
    if (out / "annotations.json").exists():
        return out
    rng = np.random.default_rng(seed)
    source = json.loads((coco / "annotations.json").read_text())
    photos = iter(np.tile(rng.permutation(source["images"]), count))
    images, annotations = [], []
    (out / "images").mkdir(parents=True, exist_ok=True)
    for number in range(1, count + 1):
        canvas = Image.new("RGB", SIZE, tuple(rng.integers(60, 200, 3)))
        height, filled = SIZE[1] // rng.integers(3, 10), rng.choice([0.15, 0.4, 1])
        for top in range(0, SIZE[1] - height + 1, height):
            left = 0
            while True:
                photo = next(photos)
                scale = height / photo["height"]
                width = round(photo["width"] * scale)
                if left + width > SIZE[0]:
                    break
                if rng.random() < filled:
                    pixels = Image.open(coco / "images" / photo["file_name"]).convert("RGB")
                    canvas.paste(pixels.resize((width, height), Image.LANCZOS), (left, top))
                    for label in source["annotations"]:
                        if label["image_id"] == photo["id"]:
                            box = np.add(
                                np.multiply(label["bbox"], scale), (left, top, 0, 0)
                            ).tolist()
                            place = {"bbox": box, "area": box[2] * box[3], "image_id": number}
                            annotations.append(label | place | {"id": len(annotations) + 1})
                left += width
        name = f"{number:03}.jpg"
        canvas.save(out / "images" / name, quality=92)
        images.append({"id": number, "file_name": name, "width": SIZE[0], "height": SIZE[1]})
    labels = {"images": images, "annotations": annotations, "categories": source["categories"]}
    (out / "annotations.json").write_text(json.dumps(labels))
    return out
