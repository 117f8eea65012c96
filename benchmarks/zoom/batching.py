"""What is lost by choosing several looks at once, and by a detector that drops its weak boxes.

python -m benchmarks zoom batching DATA [SET...]

It prints AP50 with YOLOv8n. Detector calls are cached, so a second run takes seconds.
"""

import argparse
import itertools
from pathlib import Path

import numpy as np

import foveal
from benchmarks.zoom.variations import thresholded
from foveal.core.record import Run
from foveal.detectors.model import GPU_BATCH
from foveal.evaluation.cache import CachedDetector
from foveal.evaluation.metrics import average_precision
from foveal.labelled import read_labelled
from foveal.retinas.zoom import tiles
from foveal.sources import open_scene

#: Ultralytics' default, and so that of most slicer callbacks.
THRESHOLD = 0.25
BUDGETS = (5, 13)


def tiled(scene, detector, **options) -> Run:
    """The whole image and every tile, fused as foveal's own looks are."""
    explorer = foveal.Explorer(scene.size, **options)
    for window in [(0, 0, *scene.size), *tiles(scene.size, (640, 640))]:
        gaze = explorer.retina.gaze(window)
        view = explorer.retina.render(scene, gaze)
        explorer.tell(gaze, detector(view), view=view)
    return explorer.result()


def measure(folder: Path, full) -> None:
    labelled, strong = read_labelled(folder), thresholded(full, THRESHOLD)
    options = {"classes": labelled.classes, "min_confidence": 0}
    ways = {
        "one at a time": (full, 1),
        "growing batches": (full, None),
        "batches of 8": (full, 8),
        "strong boxes only": (strong, 1),
    }
    runs: dict[str, list] = {}
    for image in labelled.images:
        scene = open_scene(image.path)
        for (way, (detector, batch)), looks in itertools.product(ways.items(), BUDGETS):
            run = foveal.explore(scene, detector=detector, batch=batch, looks=looks, **options)
            runs.setdefault(f"{way}, {looks} looks", []).append(run)
        free = foveal.explore(scene, detector=strong, **options)
        runs.setdefault("strong boxes only, no budget", []).append(free)
        runs.setdefault("strong boxes only, tiling", []).append(tiled(scene, strong, **options))
    for name, results in runs.items():
        truths, found = [x.truth for x in labelled.images], [run.objects for run in results]
        calls = np.mean([run.detector_calls for run in results])
        _, ap50 = average_precision(truths, found)
        print(f"{folder.name}: {name}: {100 * ap50:.1f} in {calls:.1f} calls")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", default=["drone4k"])


def main(args: argparse.Namespace) -> None:
    data, sets = args.data, args.sets
    yolo = CachedDetector(foveal.load_detector(data / "detectors/yolov8n_int8_640.onnx"))
    yolo.batch_size = GPU_BATCH
    yolo.batch = lambda views: list(map(yolo, views))
    for name in sets:
        measure(data / "scenes" / name, yolo)
