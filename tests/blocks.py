"""Pictures of striped blocks, and a detector that reads their pixels and so suffers from blur."""

import json

import cv2
import numpy as np
from PIL import Image

from foveal import Detections, Look

NAMES = ["red", "green", "blue"]
SIZE = (320, 240)


def picture(seed, count=4, size=SIZE):
    """The pixels, and the blocks' boxes and classes."""
    rng = np.random.default_rng(seed)
    pixels = np.zeros((size[1], size[0], 3), np.uint8)
    columns, rows = size[0] // 64, size[1] // 60
    slots = np.stack(np.divmod(rng.choice(columns * rows, count, replace=False), rows), axis=1)
    corners = slots * (64, 60) + rng.integers(8, 20, (count, 2))
    labels = rng.integers(0, len(NAMES), count)
    for (x, y), label in zip(corners, labels, strict=True):
        pixels[y : y + 32, x : x + 32, label] = np.where(np.arange(32) // 4 % 2, 255, 150)
    return pixels, np.hstack([corners, corners + 32]).astype(float), labels


def detect(pixels):
    """A box on each bright patch, whose score is the contrast that its stripes have left."""
    _, _, patches, _ = cv2.connectedComponentsWithStats((pixels.max(axis=2) > 95).view(np.uint8))
    xyxy, scores = [], []
    for x, y, width, height, _ in patches[1:]:
        row = pixels[y + height // 2, x + width // 4 : x + width - width // 4].astype(float)
        contrast = min(np.ptp(row, axis=0).max() / 100, 1)
        own = np.eye(len(NAMES))[row.mean(axis=0).argmax()]
        xyxy.append([x, y, x + width, y + height])
        scores.append(own * (0.35 + 0.63 * contrast) + (1 - own) * (0.1 - 0.095 * contrast))
    return Detections(xyxy, scores, NAMES)


detect.name, detect.names, detect.input_size = "blocks", NAMES, SIZE[0]


def look(retina, gaze, detections):
    return Look(gaze, detections, retina.locate(gaze), 0)


def write_folder(folder, count, labels="coco", first_seed=0):
    """A folder of pictures, with labels as "coco", "yolo" or None."""
    (folder / "images").mkdir(parents=True)
    images, annotations = [], []
    for number in range(count):
        pixels, xyxy, classes = picture(first_seed + number)
        Image.fromarray(pixels).save(folder / "images" / f"{number}.png")
        images.append({"id": number, "file_name": f"{number}.png"})
        for (x, y, *_), k in zip(xyxy.tolist(), classes.tolist(), strict=True):
            annotations.append({"image_id": number, "category_id": k, "bbox": [x, y, 32, 32]})
            if labels == "yolo":
                (folder / "labels").mkdir(exist_ok=True)
                with (folder / "labels" / f"{number}.txt").open("a") as file:
                    print(k, *np.divide([x + 16, y + 16, 32, 32], SIZE * 2), file=file)
    if labels == "coco":
        categories = [{"id": k, "name": name} for k, name in enumerate(NAMES)]
        coco = {"images": images, "annotations": annotations, "categories": categories}
        (folder / "annotations.json").write_text(json.dumps(coco))
    if labels == "yolo":
        (folder / "data.yaml").write_text(f"names: {NAMES}\n")
    return folder


def score_model(classes=3, seed=0):
    """Dirichlets that favour their own class less and less with distance."""
    from foveal.models.dirichlet import ScoreModel

    own = np.linspace(8, 1, 7)[:, None, None] * np.eye(classes)
    alpha = own + np.random.default_rng(seed).uniform(0.4, 0.9, (7, classes, classes))
    return ScoreModel(tuple(NAMES[:classes]) + tuple(map(str, range(3, classes))), alpha)
