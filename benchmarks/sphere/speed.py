"""The time to cut a view from an 8000×4000 panorama, over that of one YOLOv8n call."""

import argparse
import time
from pathlib import Path

import numpy as np

import foveal
from benchmarks.sphere.scenes import write_panoramas
from foveal.evaluation.tables import table
from foveal.sources import open_scene


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="holds coco/ and detectors/")
    parser.add_argument("--out", type=Path, default=Path("out/panoramas"))
    parser.add_argument("--looks", type=int, default=48)
    parser.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")


def main(args: argparse.Namespace) -> None:
    clock = time.process_time if args.cpu else time.perf_counter
    folder = write_panoramas(args.data / "coco/test", args.out / "speed", 2)
    detector = foveal.load_detector(args.data / "detectors/yolov8n_int8_640.onnx")
    detector(np.zeros((640, 640, 3), np.uint8))
    laps = []
    for path in sorted((folder / "images").iterdir()):
        scene = open_scene(path)
        explorer = foveal.Explorer(scene.size, panorama=True, looks=args.looks)
        for _ in range(args.looks):
            marks = [clock()]
            gaze = explorer.ask()
            marks.append(clock())
            view = explorer.retina.render(scene, gaze)
            marks.append(clock())
            found = detector(view)
            marks.append(clock())
            explorer.tell(gaze, found, view=view)
            laps.append(np.diff([*marks, clock()]))
    choose, cut, call, fuse = 1000 * np.transpose(laps)
    steps = {"Cutting a view": cut, "Choosing and fusing": choose + fuse, "YOLOv8n": call}
    rows = [
        [name, *(f"{f(ms):.1f} ms, {f(ms) / f(call):.1%}" for f in (np.median, np.mean))]
        for name, ms in steps.items()
    ]
    print(table(["Step", "Median", "Mean, with the work done once for each image"], rows))
