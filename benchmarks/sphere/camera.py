"""A simulated camera's seconds to find 90% of what a full tour finds, beside raster tours.

A find is a labelled object with a right box at confidence 0.5 or more, and finds are summed over
a set's images. The full tour is taken both as the tour that finds most, and as the default one.
"""

import argparse
import itertools
import math
from dataclasses import replace
from pathlib import Path

import numpy as np

import foveal
from benchmarks.sphere.scenes import write_panoramas
from foveal.api import Pipeline
from foveal.evaluation.authority import Finds
from foveal.evaluation.cache import CachedDetector
from foveal.evaluation.metrics import Estimate, resamples
from foveal.evaluation.tables import table
from foveal.labelled import read_labelled
from foveal.sources import open_scene
from foveal.sources.panorama import strip

CAMERA = foveal.Camera(slew=60, settle=0.3)
#: The tours' resolutions and overlaps. The first is `--policy raster`'s default.
TOURS = ((1, 0.2), *((level, 0.05) for level in (1.41, 1.19, 1, 0.84, 0.71, 0.5, 0.25)))
SECONDS = np.arange(0, 250, 0.05)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="holds scenes/, coco/ and detectors/")
    parser.add_argument("--out", type=Path, default=Path("out/panoramas"))
    parser.add_argument("--sets", nargs="+", default=["drone4k", "panoramas"])
    parser.add_argument("--photos", choices=["test", "fit"], default="test")
    parser.add_argument("--count", type=int, default=6, help="panoramas to use")
    parser.add_argument("--every", type=int, default=1, help="take every so many drone images")
    parser.add_argument("--detector", help="the default is the YOLOv8n in detectors/")
    parser.add_argument("--calibration", type=Path, help="such as one fitted without drone4k")


def main(args: argparse.Namespace) -> None:
    spec = args.detector or args.data / "detectors/yolov8n_int8_640.onnx"
    detector = CachedDetector(foveal.load_detector(spec))
    for name in args.sets:
        folder = args.data / "scenes" / name
        if name == "panoramas":
            photos = args.data / "coco" / args.photos
            folder = write_panoramas(photos, args.out / args.photos, args.count)
        labelled = read_labelled(folder)
        options = {"classes": labelled.classes, "panorama": name == "panoramas"}
        options["calibration"] = args.calibration
        curves = {}
        images = labelled.images[
            slice(args.count) if options["panorama"] else slice(0, None, args.every)
        ]
        for image in images:
            scene = open_scene(image.path)
            for method, settings in methods(scene.size, options["panorama"]).items():
                search = Pipeline(detector, **{"camera": CAMERA} | options | settings)
                finds = Finds.of(search, scene, image.path, image.truth)
                curves.setdefault(method, []).append(finds.by(SECONDS))
        tours = {k: sum(curve[-1] for curve in v) for k, v in curves.items() if "tour" in k}
        for full in dict.fromkeys([max(tours, key=tours.get), next(iter(tours))]):
            print(f"\n{name}, {len(images)} images, against the {full}\n{report(curves, full)}")


def methods(size: tuple[int, int], panorama: bool) -> dict[str, dict]:
    """The options of each tour, by rows and by columns, and of foveal's policy."""
    retina = foveal.Explorer(size, camera=CAMERA, panorama=panorama or strip(size)).retina
    found = {}
    for (resolution, overlap), by in itertools.product(TOURS, ("rows", "columns")):
        fov = min(retina.fov(resolution), CAMERA.widest)
        policy = f"raster:fov={fov},overlap={overlap},by={by}"
        # A tour starts with the camera already at its first view, and foveal from the middle.
        first = foveal.Explorer(size, camera=CAMERA, panorama=retina.image.bounds, policy=policy)
        camera = replace(CAMERA, start=first.ask().pose[:2])
        found[f"tour at {fov:.0f}°, {overlap:.0%} overlap, by {by}"] = {
            "policy": policy,
            "camera": camera,
        }
    budget = 90 if panorama else 20
    return found | {c: {"commit": c, "seconds": budget} for c in ("indecisive", "stubborn")}


def report(curves: dict[str, list[np.ndarray]], full: str) -> str:
    weights = resamples(len(next(iter(curves.values()))), np.random.default_rng(0), 300)
    summed = {method: weights @ np.array(curve) for method, curve in curves.items()}
    goal = 0.9 * summed[full][:, -1:]
    reached = {method: total >= goal for method, total in summed.items()}
    seconds = {
        k: np.where(v.any(axis=1), SECONDS[v.argmax(axis=1)], math.inf) for k, v in reached.items()
    }
    best = np.min([taken for k, taken in seconds.items() if k.startswith("tour")], axis=0)
    rows = []
    for method, taken in seconds.items():
        # In each draw of the images, against the tour that is best in that draw.
        ratio = f"{Estimate.of(taken / best):.2f}"
        cells = [f"{taken[0]:.1f}", ratio] if taken[0] < math.inf else ["never", ""]
        rows.append([method, f"{summed[method][0, -1]:.0f}", *cells])
    return table(["Method", "Finds", "Seconds to 90%", "Over the best tour"], rows)
