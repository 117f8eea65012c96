"""foveal on the sphere beside SAHI on the flat image, on synthetic 8000×4000 panoramas."""

import argparse
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np

import foveal
from benchmarks.sphere.scenes import IMAGE, write_panoramas
from foveal import Objects
from foveal.comparison.trials import Tiler
from foveal.evaluation.authority import beside
from foveal.evaluation.cache import CachedDetector
from foveal.evaluation.metrics import Estimate, Matches, Ranking, resamples
from foveal.evaluation.tables import table
from foveal.labelled import read_labelled
from foveal.labelled.data import LabelledSet, Truth
from foveal.sources import open_scene

TILES = (1024, 640, 416)
MOST_LOOKS = 64
SHOWN = (6, 12, 16, 24, 32, 48, 64)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="holds coco/ and detectors/")
    parser.add_argument("--out", type=Path, default=Path("out/panoramas"))
    parser.add_argument("--photos", choices=["test", "fit"], default="test")
    parser.add_argument("--count", type=int, default=6, help="panoramas to make")
    parser.add_argument("--detector", help="the default is the YOLOv8n in detectors/")
    parser.add_argument("--tiles", type=int, nargs="+", default=TILES)


def main(args: argparse.Namespace) -> None:
    folder = write_panoramas(args.data / "coco" / args.photos, args.out / args.photos, args.count)
    labelled = read_labelled(folder)
    spec = args.detector or args.data / "detectors/yolov8n_int8_640.onnx"
    detector = CachedDetector(foveal.load_detector(spec))

    points = {}
    for tile in args.tiles:
        stored = folder / f"sahi-{detector.name}-{tile}.pickle"
        if not stored.exists():
            stored.write_bytes(pickle.dumps(sahi(labelled, detector, tile)))
        points |= pickle.loads(stored.read_bytes())
    peers = list(points)
    points |= ours(labelled, detector)
    weights = resamples(len(labelled.images), np.random.default_rng(0))
    calls = {name: np.mean([count for count, _ in point]) for name, point in points.items()}
    ap50 = {k: 100 * Ranking([x for _, x in point]).ap50(weights) for k, point in points.items()}
    shown = [*peers, *(f"{n} looks" for n in SHOWN), "no option", f"flat, {MOST_LOOKS} looks"]
    rows = [[name, f"{calls[name]:.1f}", f"{Estimate.of(ap50[name]):.1f}"] for name in shown]
    print(table(["Method", "Calls", "AP50"], rows))

    best = max(peers, key=lambda name: ap50[name][0])
    equal = np.array([ap50[f"{n} looks"] >= ap50[best] for n in range(1, MOST_LOOKS + 1)])
    saving = Estimate.of(calls[best] / (equal.argmax(axis=0) + 1) * equal.any(axis=0))
    print(f"{best} is equalled with {saving:.1f} times fewer calls; 0 is not in {MOST_LOOKS}.")


def sahi(labelled: LabelledSet, detector, tile: int) -> dict[str, list]:
    """The calls and the verdicts on each image, under each of SAHI's ways to merge."""
    tiler, points = Tiler(detector, labelled.classes, [tile]), {}
    for image in labelled.images:
        for method, found in tiler.outcomes(tiler.look(image.path)).items():
            if method.tile:
                point = points.setdefault(f"SAHI {method.setting}", [])
                point.append((found.calls, judged(image.truth, found.objects)))
    return points


def ours(labelled: LabelledSet, detector) -> dict[str, list]:
    points = {}
    for image in labelled.images:
        scene, stages = open_scene(image.path), []
        options = {"detector": detector, "classes": labelled.classes, "min_confidence": 0}

        def note(explorer, stages=stages):
            stages.append(explorer.objects)

        foveal.explore(scene, panorama=True, looks=MOST_LOOKS, on_look=note, **options)
        results = {f"{n} looks": (n, found) for n, found in enumerate(stages, 1)}
        for name, run in {
            "no option": foveal.explore(scene, panorama=True, **options),
            f"flat, {MOST_LOOKS} looks": foveal.explore(scene, looks=MOST_LOOKS, **options),
        }.items():
            results[name] = run.detector_calls, run.objects
        for name, (calls, found) in results.items():
            points.setdefault(name, []).append((calls, judged(image.truth, found)))
    return points


def judged(truth: Truth, found: Objects) -> Matches:
    return Matches.of(truth, replace(found, xyxy=beside(truth, found, IMAGE.size[0])))
