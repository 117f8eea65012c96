"""Mosaics of COCO photos, labelled by the segmentation model's own pass over each photo."""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.zoom.mosaics import write_mosaics
from foveal import load_detector
from foveal.comparison import tiling
from foveal.comparison.merging import MERGES
from foveal.geometry import boxes, polygons
from foveal.labelled import read_labelled
from foveal.labelled.data import LabelledSet
from foveal.sources import open_scene

DETECTOR = "detectors/yolov8n-seg_int8_320.onnx"
#: A find is a label from this score on.
LABEL_SCORE = 0.4


def add_arguments(parser: argparse.ArgumentParser, images: int) -> None:
    parser.add_argument("data", type=Path)
    parser.add_argument("--images", type=int, default=images)
    work = Path(tempfile.gettempdir()) / "foveal-shapes"
    parser.add_argument("--work", type=Path, default=work, help="where the mosaics are kept")


def mosaics(args: argparse.Namespace) -> LabelledSet:
    photos = args.work / "photos"
    if not (photos / "annotations.json").exists():
        _label(args.data / "coco/test", photos, load_detector(args.data / DETECTOR, threads=1))
    return read_labelled(write_mosaics(photos, args.work / f"mosaics-{args.images}", args.images))


def _label(source: Path, out: Path, detector) -> None:
    entries, annotations = json.loads((source / "annotations.json").read_text())["images"], []
    for entry in entries:
        entry["file_name"] = str((source / "images" / entry["file_name"]).absolute())
        scene = open_scene(entry["file_name"])
        looks = tiling.look_at(scene, [(0, 0, *scene.size)], detector)
        found = MERGES["nms"](tiling.boxes_of(looks, None, LABEL_SCORE))
        for box, label, rings in zip(found.xyxy, found.labels, found.outlines(), strict=True):
            parts = polygons.without_holes(polygons.of_rings(rings))
            annotations.append(
                {
                    "image_id": entry["id"],
                    "category_id": detector.names.index(label),
                    "bbox": [*box[:2].tolist(), *boxes.sides(box).tolist()],
                    "segmentation": [ring.ravel().tolist() for ring in parts],
                }
            )
    categories = [{"id": number, "name": name} for number, name in enumerate(detector.names)]
    out.mkdir(parents=True, exist_ok=True)
    content = {"images": entries, "annotations": annotations, "categories": categories}
    (out / "annotations.json").write_text(json.dumps(content))
