"""foveal beside SAHI and supervision, on the same detector in the same run.

Each of the four scene sets is scored with a model fitted without it, on the detectors of the run.
The set `mosaics`, of COCO test photos, is scored with the shipped model. No model is fitted on the
detector `YOLOv5n`. Detector outputs are cached, except while timing.
"""

import argparse
import csv
import math
import pickle
from pathlib import Path

from benchmarks.zoom import fitting, report
from benchmarks.zoom.mosaics import write_mosaics
from benchmarks.zoom.trials import BUDGETS, Trial, peer_methods
from foveal import load_detector
from foveal.evaluation.cache import CachedDetector
from foveal.labelled import read_labelled


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="holds scenes/, coco/ and detectors/")
    parser.add_argument("--out", type=Path, default=Path("out/benchmark"))
    parser.add_argument("--sets", nargs="+", default=fitting.SCENES)
    parser.add_argument("--detectors", nargs="+", default=fitting.FITTED)
    parser.add_argument("--timed", type=int, default=2, help="images of each set to time")
    parser.add_argument("--resume", action="store_true", help="keep the scores already in --out")


def main(args: argparse.Namespace) -> None:
    args.out.mkdir(parents=True, exist_ok=True)

    cases = [(name, detector) for name in args.sets for detector in args.detectors]
    results = {}
    for name, kind in cases:
        print(f"{name}, {kind} ...", flush=True)
        detector = load_detector(fitting.detector_spec(args.data, kind))
        stored = args.out / f"{name}-{kind}.pickle"
        if args.resume and stored.exists():
            trial = pickle.loads(stored.read_bytes())
        else:
            trial = scored(args, name, CachedDetector(detector))
        scores = results[name, kind] = report.Scores(trial)
        if args.timed:
            tiles = {key[1][0] for key in scores.keys("SAHI")}
            settings = [scores.best("SAHI", tile) for tile in tiles] + [scores.best("supervision")]
            settings += [key for key in peer_methods(detector) if key[0] == "one pass"]
            trial.time(detector, settings, args.timed)
        stored.write_bytes(pickle.dumps(trial))

    print(report.tables(results))
    rows = report.every_point(results)
    with (args.out / "points.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    for cost in ("calls", "seconds")[: 1 + bool(args.timed)]:
        report.plot(results, args.out / f"{cost}.png", cost)
    print(f"Every point, with intervals, and the plots are in {args.out}.")


def scored(args: argparse.Namespace, name: str, detector: CachedDetector) -> Trial:
    if name == "mosaics":
        folder = write_mosaics(args.data / "coco/test", args.out / "mosaics", count=8)
        held_out = None
    else:
        folder = args.data / "scenes" / name
        held_out = fitting.held_out(args.data, name, args.detectors, args.out, args.resume)
    trial = Trial(read_labelled(folder), held_out)
    trial.run_peers(detector)
    so_far = report.Scores(trial)
    trial.run_foveal(detector, max(math.ceil(so_far.calls(so_far.best("SAHI"))), BUDGETS[-1]))
    return trial
