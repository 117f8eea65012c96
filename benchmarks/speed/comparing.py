"""The CPU time of `foveal compare`, with its report, over the detector's CPU time in it."""

import argparse
import itertools
import tempfile
import time
from pathlib import Path

import foveal
from benchmarks.zoom.recording import SCENES, detector_spec


class Timed:
    """A detector that counts its calls and its CPU time."""

    def __init__(self, detector) -> None:
        self.detector, self.calls, self.seconds = detector, 0, 0.0
        for name in ("name", "names", "input_size", "any_shape"):
            setattr(self, name, getattr(detector, name))

    def __call__(self, pixels):
        started = time.process_time()
        found = self.detector(pixels)
        self.calls, self.seconds = self.calls + 1, self.seconds + time.process_time() - started
        return found


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="holds scenes/ and detectors/")
    parser.add_argument("--set", choices=SCENES, default="traffic")
    parser.add_argument("--detector", default="YOLOv8n")
    parser.add_argument("--images", type=int, default=5)


def main(args: argparse.Namespace) -> None:
    detector = Timed(foveal.load_detector(detector_spec(args.data, args.detector), threads=1))
    marks = []

    def mark(items, step: str):
        marks.append((step, time.process_time(), detector.seconds, detector.calls))
        return items

    mark((), "Starting")
    folder = args.data / "scenes" / args.set
    comparison = foveal.compare(folder, detector=detector, images=args.images, track=mark)
    with tempfile.TemporaryDirectory() as out:
        comparison.save(mark(out, "Reporting"))
    mark((), "In all")
    spans = [(first[0], first, last) for first, last in itertools.pairwise(marks)]
    for step, first, last in [*spans, ("In all", marks[0], marks[-1])]:
        spent, detecting, calls = (b - a for a, b in zip(first[1:], last[1:], strict=True))
        print(f"{step}: {spent:.1f} s, of which {detecting:.1f} s in {calls} calls")
    print(f"Over the detector's time: {spent / detecting:.2f}")
