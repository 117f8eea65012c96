"""Fit the zoom retina's shipped model, or one that has never met a given set of scenes."""

import argparse
import functools
from dataclasses import replace
from pathlib import Path

import numpy as np
from foveal.calibration.survey import Survey, survey

from benchmarks.zoom import variations
from benchmarks.zoom.mosaics import write_mosaics
from foveal import Calibration, load_detector
from foveal.calibration.objects import fit_object_model
from foveal.core.input_spec import InputSpec
from foveal.detectors import declared_input
from foveal.evaluation.cache import CachedDetector
from foveal.labelled import read_labelled
from foveal.models.calibration import SHIPPED, shipped
from foveal.models.objects import ObjectModel
from foveal.sources import open_scene
from foveal.storage.files import cache_folder

Names = tuple[str, ...]

SCENES = ("drone4k", "traffic", "sea", "airport")
COCO = ("mosaics", "photos")
FITTED = ("DETR", "YOLOv8n")
FILES = {"YOLOv8n": "yolov8n_int8_640.onnx", "YOLOv5n": "yolov5n_fp16_640.onnx"}
#: Searched for on their own, so that the fit meets sparse and empty scenes too.
OTHER_CLASSES = ("person", "person", "car", "truck", "bus", "motorcycle", "bicycle", "dog")
SOURCE = (
    "Fitted on labels by the makers of COCO val2017, Unicamp-UAV, VisDrone2019-DET, SeaDronesSee "
    "and the Airbus aircraft sample; the forecasts are model-labelled."
)


def detector_spec(data: Path, kind: str) -> str | Path:
    return "detr" if kind == "DETR" else data / "detectors" / FILES[kind]


@functools.cache
def surveys(data: Path, name: str, kind: str) -> list[Survey]:
    """One set as a detector sees it, with a variation on most images."""
    folder, step = data / "scenes" / name, 1
    if name == "photos":
        folder, step = data / "coco/fit", 20
    elif name == "mosaics":
        folder = write_mosaics(data / "coco/fit", cache_folder() / "mosaics", count=20)
        step = 2 if kind == "DETR" else 1
    labelled, detector = read_labelled(folder), load_detector(detector_spec(data, kind))
    input_spec, detector = InputSpec.of(**declared_input(detector)), CachedDetector(detector)
    images, rng, varied = labelled.images[::step], np.random.default_rng(0), []
    weight = (18 / len(images)) ** 0.7 * (0.5 if name == "photos" else 1)
    for index, image in enumerate(images):
        plain = survey(open_scene(image.path), detector, input_spec, labelled.classes, image.truth)
        plain = replace(plain, weight=weight)
        varied.append(replace(plain, classes="person") if name in COCO and index % 2 else plain)
        # A caller who owns the loop need not show the pixels.
        plain = replace(plain, overview=plain.overview if rng.random() < 0.5 else None)
        choice, softmax = rng.integers(6), kind == "DETR"
        if choice == 0:
            varied.append(
                variations.undeclared(plain)
                if softmax
                else variations.thresholded(plain, rng.choice([0.01, 0.25, 0.25]))
            )
        elif choice == 1:
            varied.append(replace(plain, classes=None, truth=plain.truth if name in COCO else None))
        elif choice < 4 - softmax and not plain.truth.crowd.all():
            varied.append(variations.simulated(plain, rng, expert=rng.random() < 0.7))
        elif choice >= 4:
            varied.append(replace(plain, classes=str(rng.choice(OTHER_CLASSES)), truth=None))
        if name == "mosaics" and not softmax:
            varied += [variations.scattered(plain, rng) for _ in range(3)]
    return varied


def fit(data: Path, names: Names, kinds: Names, start: ObjectModel) -> ObjectModel:
    chosen = [each for name in names for kind in kinds for each in surveys(data, name, kind)]
    return fit_object_model(chosen, start, np.random.default_rng(0), afresh=True)


@functools.cache
def coco_model(data: Path, kinds: Names) -> ObjectModel:
    """Where the other fits start from. It knows nothing of any set of scenes: the shipped model
    lends only the shapes of its weights to a first guess."""
    guess = shipped("zoom").model("objects", ObjectModel.from_dict)
    for name, part in vars(guess).items():
        if name != "detection":
            blank = replace(part, first=0 * part.first, second=0 * part.second)
            guess = replace(guess, **{name: blank})
    guess.existence.first[0, 0] = 6  # confidence follows the mean score
    guess.density.first[0, -1] = -6  # an object in 400 cells
    guess = replace(guess, detection=replace(guess.detection, half_size=26, slope=2.5))
    return fit(data, COCO, kinds, guess)


def calibration(data: Path, without: str | None = None, kinds: Names = FITTED) -> Calibration:
    names = (*COCO, *(name for name in SCENES if name != without))
    model = fit(data, names, kinds, coco_model(data, kinds))
    return Calibration(None, "zoom", SOURCE, {"objects": model.to_dict()})


def held_out(data: Path, name: str, detectors: Names, folder: Path, reuse: bool) -> Calibration:
    """The model fitted on every set but one, with those of the detectors that are in `FITTED`.

    It is kept in `folder`.
    """
    kinds = tuple(kind for kind in FITTED if kind in detectors) or FITTED
    path = folder / f"{'-'.join(kinds)}-without-{name}.json"
    if not (reuse and path.exists()):
        _fitted_once(data, name, kinds).save(path)
    return Calibration.load(path)


_fitted_once = functools.cache(calibration)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="holds scenes/, coco/ and detectors/")


def main(args: argparse.Namespace) -> None:
    calibration(args.data).save(SHIPPED / "zoom.json")
