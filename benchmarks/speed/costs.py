"""What foveal itself costs: its start, its time beside the detector's, memory and precision."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np

import foveal
from benchmarks.zoom.recording import detector_spec
from foveal.detectors.detr import Detr
from foveal.evaluation.cache import CachedDetector
from foveal.evaluation.metrics import average_precision
from foveal.labelled import read_labelled
from foveal.sources import open_scene


def own_time(paths: list[Path], detector, classes) -> float:
    """Time outside the detector over time inside it, for 24 looks at each image as an array."""
    inside = total = 0.0

    def timed(pixels):
        nonlocal inside
        started = time.perf_counter()
        found = detector(pixels)
        inside += time.perf_counter() - started
        return found

    foveal.explore(paths[0], detector=detector, looks=2)
    for scene in map(open_scene, paths):
        image = scene.read((0, 0, *scene.size), scene.size)
        started = time.perf_counter()
        foveal.explore(image, detector=timed, classes=classes, looks=24)
        total += time.perf_counter() - started
    return total / inside - 1


def peak_memory(path: Path, first_use: bool) -> float:
    """GB for the whole command. On first use it also builds the detector's graph."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "foveal", "explore", path, "--out", folder]
        environment = os.environ | ({"FOVEAL_CACHE": folder} if first_use else {})
        process = subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError("foveal explore failed")
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def quickest(arguments: list[str]) -> float:
    """Seconds for a new interpreter, the least of nine runs."""
    run = partial(subprocess.run, [sys.executable, *arguments], capture_output=True, check=True)
    return min(timeit.repeat(run, number=1, repeat=9))


def precision_cost(folder: Path) -> tuple[float, float]:
    """AP50 of one look at each photo in float32, and in the precision that is the default here."""
    labelled, scores = read_labelled(folder), []
    for reduced in (False, True):
        detector = Detr(reduced_precision=reduced)
        detector.name += "" if reduced else "-float32"
        options = {"detector": CachedDetector(detector), "looks": 1, "min_confidence": 0}
        found = [foveal.explore(image.path, **options).objects for image in labelled.images]
        scores.append(100 * average_precision([i.truth for i in labelled.images], found)[1])
    return scores[0], scores[1]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path)
    parser.add_argument("--precision", action="store_true", help="on a CPU that has bfloat16")


def main(args: argparse.Namespace) -> None:
    data = args.data
    helps, starts = (quickest(c) for c in (["-m", "foveal", "--help"], ["-c", "import numpy"]))
    print(f"foveal --help: {helps:.3f} s, {helps / starts:.2f}× the import of NumPy")
    paths = sorted((data / "scenes/drone4k/images").iterdir())[::3]
    for first_use in (True, False):
        when = "first use" if first_use else "later"
        print(f"Peak memory, 4K, DETR, {when}: {peak_memory(paths[0], first_use):.2f} GB")
    yolo = foveal.load_detector(detector_spec(data, "YOLOv8n"))
    for classes in ("person", None):
        share = np.median([own_time(paths, yolo, classes) for _ in range(3)])
        print(
            f"Own time over YOLOv8n's, 4K array, 24 looks, {classes or 'all classes'}: {share:.1%}"
        )
    if args.precision:
        full, reduced = precision_cost(data / "coco/test")
        print(f"DETR's AP50 on coco/test: {full:.2f} in float32, {reduced:.2f} by default")
