"""Folders of labelled images."""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np

from foveal.labelled.data import LabelledImage, LabelledSet, Truth


def read_labelled(folder: Path) -> LabelledSet | None:
    """A folder's labels, or None if it has none."""
    if not (folder / "annotations.json").is_file():
        return None
    coco = json.loads((folder / "annotations.json").read_bytes())
    names = {category["id"]: category["name"] for category in coco["categories"]}
    by_image = defaultdict(list)
    for label in coco["annotations"]:
        by_image[label["image_id"]].append(label)
    images = []
    for image in coco["images"]:
        labels = by_image[image["id"]]
        xywh = np.array([label["bbox"] for label in labels], float).reshape(-1, 4)
        truth = Truth(
            np.hstack([xywh[:, :2], xywh[:, :2] + xywh[:, 2:]]),
            [names[label["category_id"]] for label in labels],
            np.array([label.get("iscrowd", 0) for label in labels], bool),
        )
        images.append(LabelledImage(folder / "images" / image["file_name"], truth))
    classes = {c["name"]: c.get("detector_classes", [c["name"]]) for c in coco["categories"]}
    return LabelledSet(images, classes)
