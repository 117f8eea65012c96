"""A labelled folder of synthetic scenes, each made of COCO photos."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

#: Tells that a photo is in the scene, with the function that moves its labels' x, y, width, height.
Place = Callable[[dict, Callable[[list[float]], np.ndarray]], None]
#: From a scene's number, the photos to draw from, and `Place`, to the scene saved at a path.
Paint = Callable[[int, Iterator[dict], Place, Path], None]


def write_collages(
    coco: Path, out: Path, count: int, paint: Paint, rng: np.random.Generator
) -> Path:
    """A folder that is already there is kept. Each photo's entry has its file as `path`."""
    if (out / "annotations.json").exists():
        return out
    source = json.loads((coco / "annotations.json").read_text())
    entries = [photo | {"path": coco / "images" / photo["file_name"]} for photo in source["images"]]
    photos, images, annotations = iter(np.tile(rng.permutation(entries), count)), [], []

    def place(photo: dict, move: Callable[[list[float]], np.ndarray]) -> None:
        for label in source["annotations"]:
            if label["image_id"] == photo["id"]:
                box = move(label["bbox"]).tolist()
                ids = {"image_id": len(images), "id": len(annotations) + 1}
                annotations.append(label | ids | {"bbox": box, "area": box[2] * box[3]})
                if rings := label.get("segmentation"):
                    annotations[-1]["segmentation"] = [_moved_ring(ring, move) for ring in rings]

    (out / "images").mkdir(parents=True, exist_ok=True)
    for number in range(1, count + 1):
        name = f"{number:03}.jpg"
        images.append({"id": number, "file_name": name})
        paint(number, photos, place, out / "images" / name)
        with Image.open(out / "images" / name) as saved:
            images[-1] |= {"width": saved.width, "height": saved.height}
    labels = {"images": images, "annotations": annotations, "categories": source["categories"]}
    (out / "annotations.json").write_text(json.dumps(labels))
    return out


def _moved_ring(ring: list[float], move: Callable[[list[float]], np.ndarray]) -> list[float]:
    return [value for x, y in np.reshape(ring, (-1, 2)) for value in move([x, y, 0, 0])[:2]]
