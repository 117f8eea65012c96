"""The default search of one 4K photo, and of a grid of copies of it in one image."""

import argparse
import tempfile
from pathlib import Path

import pyvips

import foveal
from benchmarks.zoom.recording import detector_spec
from foveal.evaluation.cache import CachedDetector
from foveal.evaluation.tables import table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path)
    parser.add_argument("--side", type=int, default=10, help="the copies along each side")
    parser.add_argument("--photo", type=int, default=0, help="which of scenes/drone4k")


def main(args: argparse.Namespace) -> None:
    photo = sorted((args.data / "scenes/drone4k/images").iterdir())[args.photo]
    detector = CachedDetector(foveal.load_detector(detector_spec(args.data, "YOLOv8n")))
    pixels, rows = pyvips.Image.new_from_file(photo).copy_memory(), []
    with tempfile.TemporaryDirectory() as folder:
        for side in (1, args.side):
            path, count = Path(folder) / f"{side}.tif", side**2
            layout = {"tile": True, "pyramid": True, "compression": "jpeg", "Q": 95}
            pixels.replicate(side, side).tiffsave(path, **layout)
            result = foveal.explore(path, detector=detector, classes="person")
            each = len(result.objects) / count, result.detector_calls / count
            rows.append([str(count), *(f"{x:.2f}" for x in each), str(result.stopped)])
    print(table(["Copies", "People in each", "Calls for each", "Stopped"], rows))
