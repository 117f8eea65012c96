"""Fit the calibrations that ship for the retinas with a fovea, on DATA/coco/fit alone.

The object model takes about 750 calls of DETR and 2,100 of YOLOv8n, and the thesis's observation
model 6,800 of DETR. The calls are cached.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.zoom.variations import without_cues
from foveal import Calibration, load_detector
from foveal.calibration.fixating import fit_scores, roll_out
from foveal.calibration.objects import fit_model
from foveal.evaluation.cache import CachedDetector
from foveal.labelled import read_labelled
from foveal.models.calibration import SHIPPED, shipped_model

#: The looks at each photo in turn. Now and then one is seen from most or all of its lattice.
SCORE_GAZES = (99, 7, 7, 7, 2, 2, 2, 2, 2, 2)
YOLO_GAZES, DETR_GAZES = (99, 7, 7, 7, 7, 4, 4, 4, 4, 4), (24, *[5] * 19)
CREDIT = "photos of COCO val2017, labelled by the COCO Consortium (CC BY 4.0)"


def rollouts(images, detector, gazes):
    detect = CachedDetector(load_detector(detector))
    for i, image in enumerate(images):
        rng = np.random.default_rng([0, i])
        yield roll_out(image.path, image.truth, detect, "laplacian", gazes[i % len(gazes)], rng)


def reordered(rollout, rng):
    """A further search of the same photo, at no call."""
    order = rng.permutation(len(rollout.looks))[:8]
    looks = [replace(rollout.looks[k], call=call) for call, k in enumerate(order.tolist())]
    return replace(rollout, looks=looks, complete=False, weight=0.5)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="holds coco/ and detectors/")
    parser.add_argument("--models", nargs="+", choices=["objects", "scores"], default=["objects"])


def main(args: argparse.Namespace) -> None:
    photos, rng = read_labelled(args.data / "coco" / "fit").images, np.random.default_rng(0)
    if "scores" in args.models:
        seen = list(rollouts(photos, "detr", SCORE_GAZES))
        fitted = Calibration(
            "detr", seen[0].retina.name, f"1,000 {CREDIT}", scores=fit_scores(seen)
        )
        fitted.save(SHIPPED / "laplacian.json")
    if "objects" in args.models:
        yolo = args.data / "detectors" / "yolov8n_int8_640.onnx"
        seen = [
            *rollouts(photos[1::4], yolo, YOLO_GAZES),
            *rollouts(photos[::8], "detr", DETR_GAZES),
        ]
        varied = [
            *(replace(without_cues(each, 0.25), weight=0.5) for each in seen[::3]),
            *(reordered(each, rng) for each in seen),
        ]
        retina = seen[0].retina.name
        model = fit_model(seen + varied, shipped_model(retina), rng)
        Calibration(None, retina, f"375 {CREDIT}", objects=model).save(SHIPPED / "fovea.json")
