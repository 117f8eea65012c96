"""The replay page's size, and the time to write it over the time to explore with DETR.

python -m benchmarks speed replay DATA [--only 4k,gigapixel] [--work FOLDER]

Each page is written by a new process, so its time includes its imports. DETR is loaded and warm
before a search is timed. The gigapixel image is that of `speed scale`. Its 500 calls are made once
with YOLOv8n and kept in the work folder, and count as 500 calls of DETR and nothing else.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

import foveal
from benchmarks import ROOT
from benchmarks.speed import scale

LOOKS, MANY_LOOKS = 16, 500


def timed(work: Callable[[], object]) -> np.ndarray:
    """Seconds by the clock, and of CPU."""
    before = scale.clocks()
    work()
    return np.subtract(scale.clocks(), before)


def write_page(result: str, image: str) -> None:
    loaded = foveal.Result.load(result, image)
    # A search would have imported its parts, and what they use.
    foveal.Explorer(loaded.size).retell(loaded.looks[:50])
    print(json.dumps(timed(lambda: loaded.save(Path(result).parent, "html")).tolist()))


def report(name: str, result: Path, image: Path, search: np.ndarray, repeats: int) -> None:
    script = "import sys; from benchmarks.speed.replay import write_page; write_page(*sys.argv[1:])"
    command = [sys.executable, "-c", script]
    # An installed package has its bytecode at hand.
    cached = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(result.parent / "pyc")}
    options = {"cwd": ROOT, "env": os.environ | cached}
    runs = [subprocess.check_output([*command, result, image], **options) for _ in range(repeats)]
    page = np.min([json.loads(printed) for printed in runs], axis=0)
    size, (wall, cpu) = result.with_suffix(".html").stat().st_size, page / search
    print(
        f"{name}: {size / 1e6:.2f} MB in {page[0]:.2f} s, {wall:.1%} of the search's "
        f"{search[0]:.1f} s ({page[1]:.2f} s of CPU, {cpu:.1%})"
    )


def four_k(data: Path, work: Path, detr: Callable) -> None:
    image, results = scale.photo(data), []
    search = timed(lambda: results.append(foveal.explore(image, detector=detr, looks=LOOKS)))
    again = timed(lambda: results.append(foveal.explore(image, detector=detr, looks=LOOKS)))
    (result,) = results[0].save(work, "json")
    report(f"4K, {LOOKS} calls", result, image, np.minimum(search, again), repeats=3)


def gigapixel(data: Path, work: Path, detr: Callable) -> None:
    image, result = work / "pyramid.tif", work / "pyramid.tif.json"
    if not image.exists():
        scale.in_a_process("make_image", scale.photo(data), image)
    if not result.exists():
        foveal.explore(image, detector=data / scale.DETECTOR, looks=MANY_LOOKS).save(work, "json")
    call = np.min([timed(lambda: detr(np.zeros((640, 640, 3), np.uint8))) for _ in range(4)], 0)
    report(f"1.2 gigapixels, {MANY_LOOKS} calls", result, image, MANY_LOOKS * call, repeats=1)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, default=Path("build/scale"))
    parser.add_argument("--only", default="4k,gigapixel")


def main(arguments: argparse.Namespace) -> None:
    arguments.work.mkdir(parents=True, exist_ok=True)
    detector = foveal.load_detector()
    for part in arguments.only.split(","):
        measure = {"4k": four_k, "gigapixel": gigapixel}[part]
        measure(arguments.data.resolve(), arguments.work.resolve(), detector)
