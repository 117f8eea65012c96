"""Fit the two calibrations that ship for the retinas with a fovea.

    python -m benchmarks thesis fitting DATA

It reads DATA/coco/fit alone. The first run makes about 6,800 calls of DETR and 1,000 of YOLOv8n;
from the cache it takes about a minute.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from foveal.calibration.glimpses import fit_glimpse_model, replays_of

from foveal import Calibration, Detections, Look, load_detector
from foveal.calibration.fixating import fit_scores, view_image
from foveal.calibration.scope import spread
from foveal.evaluation.cache import CachedDetector
from foveal.evaluation.thesis import YOLO_FIT_IMAGES
from foveal.labelled import read_labelled
from foveal.models.calibration import SHIPPED

#: The looks at each of ten photos in turn. One in ten is seen from its whole lattice.
GAZES = (99, 7, 7, 7, 2, 2, 2, 2, 2, 2)
SOURCE = "1,000 photos of COCO val2017, labelled by the COCO Consortium (CC BY 4.0)"


def viewings(images, detector, gazes):
    detect = CachedDetector(load_detector(detector))
    for i, image in enumerate(images):
        rng = np.random.default_rng([0, i])
        yield view_image(image.path, image.truth, detect, "laplacian", gazes[i % len(gazes)], rng)


def strong_only(look):
    """As from a detector that drops its weak boxes and gives only each box's top class."""
    found = look.detections[look.detections.scores.max(axis=1, initial=0) >= 0.25]
    top = found.scores * (found.scores == found.scores.max(axis=1, keepdims=True, initial=0))
    return Look(look.gaze, Detections(found.xyxy, top, found.names))


def fit(detr, yolo):
    """The thesis's model is DETR's alone. The default's serves any detector, so it sees three."""
    retina, rng = detr[0].retina.name, np.random.default_rng(0)
    scores = {"scores": fit_scores(detr).to_dict()}
    Calibration("detr", retina, SOURCE, scores).save(SHIPPED / "laplacian.json")
    plain = [replace(one, looks=list(map(strong_only, one.looks))) for one in yolo + detr[1::10]]
    model = fit_glimpse_model(replays_of(detr + yolo + plain, rng), None, rng)
    Calibration(None, retina, SOURCE, {"glimpses": model.to_dict()}).save(SHIPPED / "glimpses.json")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path)


def main(args: argparse.Namespace) -> None:
    data = args.data
    photos = read_labelled(data / "coco" / "fit").images
    yolo_file = data / "detectors" / "yolov8n_int8_640.onnx"
    fit(
        list(viewings(photos, "detr", GAZES)),
        list(viewings(spread(photos, YOLO_FIT_IMAGES), yolo_file, [4])),
    )
