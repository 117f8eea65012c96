"""The CPU time of a search with masks, over that with boxes alone from the same model.

python -m benchmarks shapes speed DATA [--images N] [--work FOLDER]

Each time is the least of three, on one thread, from the image's file to the result's objects.
"""

import argparse
import tempfile
import time

import numpy as np

import foveal
from benchmarks.shapes import mosaics
from foveal.detectors.onnx_file import OnnxFile
from foveal.detectors.yolo import Yolo
from foveal.evaluation.tables import table

LOOKS, REPEATS = 20, 3


class BoxesAlone(Yolo):
    def _run(self, planes: np.ndarray) -> list[np.ndarray]:
        return super()._run(planes)[:1]


def seconds(path, detector) -> tuple[float, float]:
    """For the search, and for that and saving its JSON and picture."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.process_time()
        result = foveal.explore(path, detector=detector, looks=LOOKS)
        searched = time.process_time()
        result.save(folder)
        return searched - started, time.process_time() - started


def add_arguments(parser: argparse.ArgumentParser) -> None:
    mosaics.add_arguments(parser, images=3)


def main(args: argparse.Namespace) -> None:
    model = OnnxFile.read(args.data / mosaics.DETECTOR)
    detectors = BoxesAlone(model, threads=1), Yolo(model, threads=1)
    times = [
        [[seconds(image.path, detector) for detector in detectors] for _ in range(REPEATS)]
        for image in mosaics.mosaics(args).images
    ]
    rows = [
        [name, f"{boxes:.2f} s", f"{masks:.2f} s", f"{masks / boxes:.2f}×"]
        for name, (boxes, masks) in zip(
            ("Search", "Search and save"), np.min(times, axis=1).mean(axis=0).T, strict=True
        )
    ]
    print(table([f"{LOOKS} calls", "Boxes alone", "With masks", "Ratio"], rows))
