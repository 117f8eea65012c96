"""The time and memory for each image as a folder grows, and what kills do to its results.

python -m benchmarks speed folders [--only folders,kills]

The images are small and the detector is nearly free, so that the time is foveal's own and a kill
is likely to fall while a file is being written.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

import foveal
from benchmarks import ROOT
from foveal.batch import Batch

KILLS = 20


def bright(view: np.ndarray) -> foveal.Detections:
    x, y, width, height = cv2.boundingRect((view[..., 0] > 200).view(np.uint8))
    return foveal.Detections([[x, y, x + width, y + height]], [[0.9]], ["spot"])


bright.name, bright.input_size = "bright", 320


def make_folder(folder: Path, count: int) -> Path:
    folder.mkdir()
    rng = np.random.default_rng(0)
    for number, (x, y) in enumerate(rng.integers(0, 200, (count, 2))):
        pixels = np.full((240, 320, 3), 90, np.uint8)
        pixels[y : y + 30, x : x + 30] = 255
        cv2.imwrite(str(folder / f"{number:06}.jpg"), pixels)
    return folder


def work(folder: str, out: str, formats: str) -> None:
    """Runs in a process of its own. It prints a line when ready, and its figures at the end."""
    with tempfile.TemporaryDirectory() as scratch:  # so that all is imported
        foveal.explore(min(Path(folder).iterdir()), detector=bright).save(scratch, formats)
    print(flush=True)
    started = time.perf_counter()
    batch = Batch(folder, out, detector=bright, looks=2, formats=formats)
    assert not any(outcome.error for outcome in batch.run())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1.024 / 1e3
    print(json.dumps([(time.perf_counter() - started) / len(batch), peak]))


def start(folder: Path, out: Path, formats: str) -> subprocess.Popen[bytes]:
    script = "import sys; from benchmarks.speed.folders import work; work(*sys.argv[1:])"
    command = [sys.executable, "-c", script, folder, out, formats]
    process = subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE)
    process.stdout.readline()
    return process


def folders(scratch: Path) -> None:
    times = []
    for count in (200, 2000):
        images = make_folder(scratch / str(count), count)
        each, peak = json.loads(start(images, scratch / f"out{count}", "csv,coco").communicate()[0])
        print(f"{count} images: {each * 1e3:.2f} ms each, peak memory {peak:.0f} MB")
        times.append(each)
    print(f"An image in the larger folder takes {times[1] / times[0]:.2f}× as long")


def contents(folder: Path) -> dict[Path, bytes]:
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def is_hidden(name: Path) -> bool:
    return any(part.startswith(".") for part in name.parts)


def kills(scratch: Path) -> None:
    """After each kill, every file must be as an unbroken run writes it, and none may be gone."""
    images, formats = make_folder(scratch / "images", 40), "picture,csv,coco,yolo"
    each, _ = json.loads(start(images, scratch / "whole", formats).communicate()[0])
    expected, out = contents(scratch / "whole"), scratch / "killed"
    out.mkdir()
    rng, held, lost, damaged, midway = random.Random(0), set(), 0, 0, 0
    for _ in range(KILLS):
        done, process = len(list(out.glob("[!.]*"))), start(images, out, formats)
        while len(list(out.glob("[!.]*"))) == done and process.poll() is None:
            time.sleep(0.001)
        time.sleep(rng.uniform(0, 4 * each))
        midway += process.poll() is None
        process.kill()
        process.wait()
        files = {name: x for name, x in contents(out).items() if not is_hidden(name)}
        damaged += sum(expected.get(name) != content for name, content in files.items())
        lost += len(held - files.keys())
        held = set(files)
    start(images, out, formats).communicate()
    final = contents(out)
    wrong = [name for name in final | expected if final.get(name) != expected.get(name)]
    print(
        f"{midway} kills midway, with {len(held)} files written by the last: "
        f"{lost} lost, {damaged} damaged. After one more run, {len(wrong)} differ or are left over."
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", default="folders,kills")


def main(args: argparse.Namespace) -> None:
    for part in args.only.split(","):
        with tempfile.TemporaryDirectory() as scratch:
            {"folders": folders, "kills": kills}[part](Path(scratch))
