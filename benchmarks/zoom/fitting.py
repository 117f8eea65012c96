"""Fit the zoom retina's shipped model, or one that has never met a given set of scenes."""

import argparse
import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.zoom.recording import COCO, SCENES, rollouts
from benchmarks.zoom.variations import without_cues
from foveal import Calibration
from foveal.calibration.objects import fit_model
from foveal.calibration.rollouts import Rollout
from foveal.models.calibration import SHIPPED, shipped_model

#: The seeds of each detector's rollouts. YOLOv5n has none, so that it tests a detector never met.
SEEDS = {"YOLOv8n": (0, 1), "DETR": (0,), "simulated": (0,)}
#: The weight of a set's rollouts with each detector, in all.
WEIGHTS = {"YOLOv8n": 30, "DETR": 14, "simulated": 10}
SOURCE = (
    "Fitted on labels by the makers of COCO val2017, Unicamp-UAV, VisDrone2019-DET, SeaDronesSee "
    "and the Airbus aircraft sample, and on simulated scenes; the forecasts are model-labelled."
)


def weighted(data: Path, out: Path, name: str) -> list[Rollout]:
    """A set's rollouts. A large or crowded set counts for more, but not in proportion."""
    chosen = []
    for kind, seeds in SEEDS.items():
        own = [each for seed in seeds for each in rollouts(data, out, name, kind, seed)]
        objects = np.mean([len(each.truth.labels) for each in own if each.truth])
        weight = (
            (WEIGHTS[kind] / len(own)) ** 0.6
            * (15 / objects) ** 0.4
            * (2 if name == "photos" else 1)
        )
        if kind != "simulated":
            brief = [each for each in own if each.truth and not each.complete][::3]
            own += map(without_cues, brief, itertools.cycle([0.25, 0.05, 0.25, 0.1]))
        chosen += [replace(each, weight=weight) for each in own]
    return chosen


def calibration(data: Path, out: Path, without: str | None = None) -> Calibration:
    chosen = [r for name in (*COCO, *SCENES) if name != without for r in weighted(data, out, name)]
    model = fit_model(chosen, shipped_model("zoom"), np.random.default_rng(0))
    return Calibration(None, "zoom", SOURCE, objects=model)


def held_out(data: Path, name: str, out: Path) -> Calibration:
    """The model fitted on every set but one. It is kept in `out`, with the rollouts."""
    path = out / f"without-{name}.json"
    if not path.exists():
        calibration(data, out, name).save(path)
    return Calibration.load(path)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="holds scenes/, coco/ and detectors/")
    parser.add_argument("--out", type=Path, default=Path("out/benchmark"), help="keeps rollouts")


def main(args: argparse.Namespace) -> None:
    args.out.mkdir(parents=True, exist_ok=True)
    calibration(args.data, args.out).save(SHIPPED / "zoom.json")
