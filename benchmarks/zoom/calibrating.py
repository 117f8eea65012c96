"""What `foveal calibrate` gains on a kind of scene that the starting model has never met.

Each set's model is fitted without it, calibrated on eight of its images, and scored on the others.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from foveal.calibration.survey import survey

import foveal
from benchmarks.zoom import fitting
from foveal.calibration.objects import fit_object_model
from foveal.core.input_spec import InputSpec
from foveal.core.record import FOUND
from foveal.evaluation.cache import CachedDetector
from foveal.evaluation.metrics import average_precision
from foveal.evaluation.tables import table
from foveal.geometry import boxes
from foveal.labelled import read_labelled
from foveal.models.objects import ObjectModel
from foveal.sources import open_scene

KIND, CALIBRATED_ON, LOOKS = "YOLOv8n", 8, 8


def scores(images, **options) -> list[str]:
    """AP50 after `LOOKS` looks, and the objects then expected to be missed and really missed."""
    found, expected, missed = [], 0.0, 0
    for image in images:
        scene = open_scene(image.path)
        early, whole = (
            foveal.explore(scene, min_confidence=0, **options, **rule)
            for rule in ({"looks": LOOKS}, {"recall": 1})
        )
        every, known = (r.objects.xyxy[r.objects.confidence >= FOUND] for r in (whole, early))
        missed += boxes.unmatched(every, known).sum()
        expected += early.expected_missed
        found.append(early.objects)
    ap50 = 100 * average_precision([image.truth for image in images], found)[1]
    return [f"{ap50:.1f}", f"{expected:.0f}, {missed}"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=Path("out/benchmark"))
    parser.add_argument("--sets", nargs="+", default=fitting.SCENES)


def main(args: argparse.Namespace) -> None:
    detector = CachedDetector(foveal.load_detector(fitting.detector_spec(args.data, KIND)))
    rows = []
    for name in args.sets:
        labelled = read_labelled(args.data / "scenes" / name)
        chosen, others = labelled.images[:CALIBRATED_ON], labelled.images[CALIBRATED_ON:]
        start = fitting.held_out(args.data, name, (KIND,), args.out, reuse=True)
        judged = [
            survey(open_scene(image.path), detector, InputSpec(), labelled.classes, image.truth)
            for image in chosen
        ]
        unjudged = [replace(one, truth=None) for one in judged]
        for kind, surveys in (("none", []), ("no labels", unjudged), ("labels", judged)):
            model = start.model("objects", ObjectModel.from_dict)
            if surveys:
                model = fit_object_model(surveys, model, np.random.default_rng(0))
            calibration = replace(start, models={"objects": model.to_dict()})
            options = {"detector": detector, "classes": labelled.classes}
            rows.append([name, kind, *scores(others, calibration=calibration, **options)])
    print(table(["Set", "Calibration", "AP50", "Missed: expected, true"], rows))
