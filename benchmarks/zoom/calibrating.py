"""What a calibration gains on a kind of scene that the starting model has never met.

`songdo` is in no fit. It is calibrated on each of its images in turn, and scored on the others.
The calibration that foveal 0.1.0 made from `airport` is scored on that set's last eight images,
over the model fitted without the set.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import foveal
from benchmarks.zoom import fitting
from benchmarks.zoom.recording import detector_spec
from foveal.comparison.trials import Searches
from foveal.evaluation.cache import CachedDetector
from foveal.evaluation.metrics import average_precision
from foveal.evaluation.tables import table
from foveal.labelled import read_labelled
from foveal.labelled.data import LabelledImage

VEHICLES = {"vehicle": ["car", "bus", "truck", "motorcycle"]}


def ap50(images: list[LabelledImage], **options) -> list[float]:
    """With no option, and its calls."""
    outcomes = [Searches(options).run(image.path)[0] for image in images]
    found, calls = [each.objects for each in outcomes], [each.calls for each in outcomes]
    return [100 * average_precision([image.truth for image in images], found)[1], np.mean(calls)]


def songdo(data: Path, detector) -> list[list[float]]:
    folder, rows = data / "oriented" / "songdo", []
    images = [
        LabelledImage(each.path, replace(each.truth, labels=["vehicle"] * len(each.truth.labels)))
        for each in read_labelled(folder).images
    ]
    options = {"detector": detector, "classes": VEHICLES}
    for index in range(len(images)):
        fitted = foveal.calibrate(folder, track=lambda found, k=index: [found[k]], **options)
        others = images[:index] + images[index + 1 :]
        rows.append([*ap50(others, **options), *ap50(others, calibration=fitted, **options)])
    return rows


def released(data: Path, out: Path, detector) -> list[float]:
    labelled, start = read_labelled(data / "scenes/airport"), fitting.held_out(data, "airport", out)
    stored = foveal.Calibration.load(data / "released/7b539fb/calibration_zoom.json")
    options = {"detector": detector, "classes": labelled.classes, "looks": 8}
    both = start, replace(start, corrections=stored.corrections)
    return [x for each in both for x in ap50(labelled.images[8:], calibration=each, **options)]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=Path("out/benchmark"))


def main(args: argparse.Namespace) -> None:
    args.out.mkdir(parents=True, exist_ok=True)
    detector = CachedDetector(foveal.load_detector(detector_spec(args.data, "YOLOv8n")))
    folds = songdo(args.data, detector)
    rows = {f"songdo, image {k + 1}": row for k, row in enumerate(folds)}
    rows["songdo, mean"] = np.mean(folds, axis=0).tolist()
    rows["airport, released"] = released(args.data, args.out, detector)
    cells = [[name, *(f"{x:.1f}" for x in row)] for name, row in rows.items()]
    print(table(["Calibration", "Before: AP50", "Calls", "After: AP50", "Calls"], cells))
