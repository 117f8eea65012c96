"""The default search beside one pass, on COCO test photos enlarged 4×."""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.zoom.mosaics import write_enlarged
from benchmarks.zoom.recording import detector_spec
from foveal import load_detector
from foveal.comparison.scores import Scores
from foveal.comparison.trials import NO_OPTION, ONE_PASS, Searches, Tiler
from foveal.core.record import FOUND
from foveal.evaluation.cache import CachedDetector
from foveal.evaluation.tables import table
from foveal.labelled import read_labelled


def row(scores: Scores) -> list[str]:
    confidence = np.concatenate([image.confidence for image in scores.matches])
    correct = np.concatenate([image.correct[0] for image in scores.matches])
    found = (confidence >= FOUND) & np.isfinite(correct)
    true, false = (str(np.count_nonzero(correct[found] == k)) for k in (1, 0))
    gap = np.mean(confidence[found] - correct[found])
    calls, ap50 = f"{scores.calls.value:.1f}", f"{scores.ap50:.1f}"
    return [scores.method.name, calls, ap50, true, false, f"{gap:+.2f}"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=Path("out/benchmark"))
    parser.add_argument("--detector", default="YOLOv8n")
    parser.add_argument("--images", type=int, default=150)


def main(args: argparse.Namespace) -> None:
    labelled = read_labelled(
        write_enlarged(args.data / "coco/test", args.out / "photos", args.images)
    )
    detector = CachedDetector(load_detector(detector_spec(args.data, args.detector)))
    tiler = Tiler(detector, labelled.classes, [])
    searches = Searches({"detector": detector, "classes": labelled.classes})
    paths, truths = zip(*((image.path, image.truth) for image in labelled.images), strict=True)
    outcomes = {
        ONE_PASS: [tiler.outcomes(tiler.look(path))[ONE_PASS] for path in paths],
        NO_OPTION: [searches.run(path)[0] for path in paths],
    }
    rows = [row(Scores.of(method, own, truths)) for method, own in outcomes.items()]
    header = ["Method", "Calls", "AP50", "True at 0.5", "False at 0.5", "Confidence − precision"]
    print(table(header, rows))
