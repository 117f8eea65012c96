"""foveal beside plain tiling, on the same detector, by the code of `foveal compare`.

Each of the four scene sets is scored with a model fitted without it. The set `mosaics`, of COCO
test photos, is scored with the shipped model. No model is fitted on the detector `YOLOv5n`.
Detector outputs are cached, except while timing. `zoom peers` holds the tiling to the real SAHI.
"""

import argparse
import csv
import math
import pickle
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.zoom import fitting, report
from benchmarks.zoom.mosaics import write_mosaics
from benchmarks.zoom.recording import SCENES, detector_spec
from benchmarks.zoom.trials import VARIANTS, Trial
from foveal import load_detector
from foveal.calibration.scope import spread
from foveal.comparison.merging import LEAST_SCORE
from foveal.comparison.trials import NO_OPTION
from foveal.evaluation.cache import CachedDetector
from foveal.labelled import read_labelled


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=Path, help="holds scenes/, coco/ and detectors/")
    add("--out", type=Path, default=Path("out/benchmark"))
    add("--sets", nargs="+", choices=[*SCENES, "mosaics"], default=SCENES)
    add("--detectors", nargs="+", default=["DETR", "YOLOv8n"])
    add("--images", type=int, help="use only so many of each set")
    add("--tiles", nargs="+", type=int, default=[1024, 640, 416, 320], help="640 is always tried")
    add("--min-score", type=float, default=LEAST_SCORE, help="tiling drops weaker boxes")
    add("--looks", type=int, default=32, help="the largest budget, if tiling needs as many")
    add("--ablations", action="store_true", help="also search with no packing, and at random")
    add("--misses", action="store_true", help="check expected_missed against runs of recall=1")
    add("--timed", type=int, default=0, metavar="N", help="time N images of each set")
    add("--resume", action="store_true", help="keep what is in --out, and run only what it lacks")


def main(args: argparse.Namespace) -> None:
    args.out.mkdir(parents=True, exist_ok=True)
    results = {}
    for name in args.sets:
        for kind in args.detectors:
            stored = args.out / f"{name}-{kind}.pickle"
            resumed = args.resume and stored.exists()
            trial = pickle.loads(stored.read_bytes()) if resumed else new_trial(args, name)
            for step in steps(trial, load_detector(detector_spec(args.data, kind)), args):
                stored.write_bytes(pickle.dumps(trial))
                print(f"{name}, {kind}: {step} done", flush=True)
            results[name, kind] = report.Figures(trial)

    print(report.tables(results))
    rows = report.every_point(results)
    with (args.out / "points.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    report.plot(results, args.out / "calls.png")
    print(f"Every point, with intervals, and the plot are in {args.out}.")


def new_trial(args: argparse.Namespace, name: str) -> Trial:
    if name == "mosaics":
        folder = write_mosaics(args.data / "coco/test", args.out / "mosaics", count=8)
        held_out = None
    else:
        folder, held_out = args.data / "scenes" / name, fitting.held_out(args.data, name, args.out)
    labelled = read_labelled(folder)
    images = spread(labelled.images, args.images or len(labelled.images))
    return Trial(replace(labelled, images=images), held_out)


def steps(trial: Trial, detector, args: argparse.Namespace) -> Iterator[str]:
    """Run what the options ask for and the trial lacks, and name each step when it is done."""
    cached = CachedDetector(detector)
    if not trial.has("tiling"):
        trial.run_tiling(
            cached, sorted({*args.tiles, report.PLAIN_TILE}, reverse=True), args.min_score
        )
        yield "tiling"
    tiling = report.Figures(trial).tiling()
    most = min(max(math.ceil(tiling.calls.value), report.ABLATED_AT), args.looks)
    for variant in VARIANTS if args.ablations else ["foveal"]:
        if not trial.has(variant):
            trial.run_budgets(cached, variant, most)
            yield variant
    if NO_OPTION not in trial.outcomes:
        trial.run_no_option(cached)
        yield "no option"
    if args.misses and not trial.shortfalls:
        trial.run_misses(cached)
        yield "misses"
    if args.timed:
        level = int(report.Figures(trial).level().max())
        trial.time(detector, tiling.method, max(level, 1), args.timed)
        yield "timing"
