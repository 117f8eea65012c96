"""Memory and time on a 40,000×30,000 image, the cost of fusing many boxes, and start-up.

python -m benchmarks speed scale DATA [--work FOLDER] [--only gigapixel,fusing,startup]

The image is made of copies of a 4K photo. It takes 0.5 GB in the work folder, where it is kept.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import foveal
from benchmarks import ROOT
from foveal.storage.files import replacing

SIZE = (40_000, 30_000)
LOOKS = 100
DETECTOR = "detectors/yolov8n_int8_640.onnx"


def photo(data: Path) -> Path:
    return min((data / "scenes/drone4k/images").iterdir())


def in_a_process(function: str, *arguments: object) -> bytes:
    """A process starts with its parent's peak memory, so the parent must stay small."""
    script = f"import sys; from benchmarks.speed import scale; scale.{function}(*sys.argv[1:])"
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.check_output(command, cwd=ROOT)


def make_image(source: str, path: str) -> None:
    """A tiled TIFF with a pyramid, or one in strips if its name is plain.tif."""
    import pyvips

    layout = {"tile": True, "pyramid": True, "tile_width": 256, "tile_height": 256}
    mosaic = pyvips.Image.new_from_file(source).copy_memory().embed(0, 0, *SIZE, extend="mirror")
    with replacing(Path(path)) as scratch:
        mosaic.tiffsave(scratch, compression="jpeg", Q=85, **{} if "plain.tif" in path else layout)


def clocks() -> tuple[float, float]:
    return time.perf_counter(), time.process_time()


def measure_looks(image: str, detector: str) -> None:
    detect = foveal.load_detector(detector)
    detect(np.zeros((640, 640, 3), np.uint8))
    times = [clocks()]
    result = foveal.explore(
        image, detector=detect, looks=LOOKS, on_look=lambda _: times.append(clocks())
    )
    with tempfile.TemporaryDirectory() as out:
        result.save(out)
    first, *others = np.diff(times, axis=0)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(json.dumps([first.tolist(), np.mean(others, axis=0).tolist(), len(others), peak]))


def gigapixel(data: Path, work: Path, name: str = "pyramid.tif") -> None:
    if not (work / name).exists():
        in_a_process("make_image", photo(data), work / name)
    looks = []
    for image in (photo(data), work / name):
        first, each, count, peak = json.loads(in_a_process("measure_looks", image, data / DETECTOR))
        looks.append(each)
        print(
            f"{image.name}: first look after {first[0]:.2f} s ({first[1]:.2f} s of CPU), {count} "
            f"more at {each[0] * 1e3:.1f} ms ({each[1] * 1e3:.1f}), peak memory {peak:.2f} GB"
        )
    wall, cpu = np.divide(looks[1], looks[0])
    print(f"A look at 1.2 gigapixels takes {wall:.2f}× as long ({cpu:.2f}× the CPU)")


def plain(data: Path, work: Path) -> None:
    gigapixel(data, work, "plain.tif")


def fuse(count: int, spread: bool) -> float:
    """Seconds to fuse `count` boxes, each object seen by two looks. More boxes come from a
    larger scene if they are `spread`, and else from a denser one."""
    per_look = 100 if spread else count // 30
    across = count // per_look // 10
    explorer = foveal.Explorer((640 * across, 640 * 5))
    rng, told = np.random.default_rng(0), []
    for column, row in np.ndindex(across, 5):
        gaze = explorer.retina.gaze((640 * column, 640 * row, 640 * column + 640, 640 * row + 640))
        corners = 10 + 17 * np.transpose(np.divmod(rng.choice(36**2, per_look, False), 36))
        for _ in range(2):
            xyxy = np.hstack([corners, corners + 14]) + rng.normal(0, 0.3, (per_look, 4))
            told.append((gaze, foveal.Detections(xyxy, np.full((per_look, 1), 0.9), ["car"])))
    started = time.process_time()
    for gaze, detections in told:
        explorer.tell(gaze, detections)
    assert len(explorer.belief.objects()) == count // 2
    return time.process_time() - started


def fusing(_data: Path, _work: Path) -> None:
    for spread, scene in ((True, "a larger scene"), (False, "a denser scene")):
        few, many = (min(fuse(count, spread) for _ in range(3)) for count in (3_000, 30_000))
        print(
            f"Fusing in {scene}: {few:.3f} s for 3,000, {many:.3f} s for 30,000, {many / few:.1f}×"
        )


def startup(data: Path, work: Path) -> None:
    """From a new interpreter's start to the command's first look, beside one call of DETR."""
    script = """
import os, sys, time
from foveal.cli import main
from foveal.detectors.detr import Detr
def report(self, view, detect=Detr.__call__):
    print(time.time(), time.process_time())
    detect(self, view)
    print(time.time(), time.process_time(), flush=True)
    os._exit(0)
Detr.__call__ = report
main()
"""
    command = [sys.executable, "-c", script, "explore", photo(data), f"--out={work / 'out'}"]
    # An installed package has its bytecode at hand.
    settings = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(work)}
    runs, calls = [], []
    for _ in range(4):
        started = time.time()
        printed = subprocess.check_output(command, env=settings).split()
        runs.append(np.array(printed, float).reshape(2, 2) - (started, 0))
    detect = foveal.load_detector()
    for _ in range(4):
        before = clocks()
        detect(np.zeros((480, 853, 3), np.uint8))
        calls.append(np.subtract(clocks(), before))
    call = np.min(calls, axis=0)
    for moment, (wall, cpu) in zip(("begins", "ends"), np.min(runs, axis=0), strict=True):
        print(
            f"The first look {moment} after {wall:.2f} s, or {wall / call[0]:.1f} DETR calls "
            f"({cpu:.2f} s of CPU, or {cpu / call[1]:.1f} calls)"
        )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, default=Path("build/scale"))
    parser.add_argument("--only", default="gigapixel,fusing,startup", help="or plain")


def main(arguments: argparse.Namespace) -> None:
    arguments.work.mkdir(parents=True, exist_ok=True)
    parts = {part.__name__: part for part in (gigapixel, plain, fusing, startup)}
    for name in arguments.only.split(","):
        parts[name](arguments.data.resolve(), arguments.work.resolve())
