"""Peak memory with 5,000 masks on a gigapixel image, from the search to the saved files.

python -m benchmarks shapes memory [--work FOLDER]

The image is a tiled TIFF of red ellipses. The detector is a function that gives each red patch as
a mask the size of its view.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

import foveal
from foveal.storage.files import replacing

#: The image is so many copies of a cell of this size, which has one ellipse.
COPIES, CELL = (100, 50), (400, 500)


def make_image(path: Path) -> None:
    import pyvips

    cell = np.zeros((*CELL[::-1], 3), np.uint8)
    cv2.ellipse(cell, ((200, 250), (240, 110), 35), (255, 0, 0), -1)
    image = pyvips.Image.new_from_array(cell, interpretation="srgb").replicate(*COPIES)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as scratch:
        image.tiffsave(scratch, tile=True, pyramid=True, compression="jpeg", Q=85)


def red_patches(pixels: np.ndarray) -> foveal.Detections:
    red = (cv2.subtract(pixels[..., 0], pixels[..., 2]) > 127).view(np.uint8)
    count, numbers, stats, _ = cv2.connectedComponentsWithStats(red)
    xyxy = np.hstack([stats[1:, :2], stats[1:, :2] + stats[1:, 2:4]])
    masks = numbers == np.arange(1, count, dtype=numbers.dtype)[:, None, None]
    return foveal.Detections(xyxy, np.full((count - 1, 1), 0.9), ["ellipse"], masks=masks)


def peak() -> str:
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6:.0f} MB"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    work = Path(tempfile.gettempdir()) / "foveal-shapes"
    parser.add_argument("--work", type=Path, default=work, help="where the image is kept")


def main(args: argparse.Namespace) -> None:
    if not (path := args.work / "ellipses.tif").exists():
        maker = multiprocessing.get_context("spawn").Process(target=make_image, args=[path])
        maker.start()  # so that its memory isn't counted
        maker.join()
    started = time.process_time()
    result = foveal.explore(path, detector=red_patches)
    print(f"{sum(map(bool, result.objects.polygons))} masks in {result.detector_calls} calls")
    print(f"After the search: {peak()}, {time.process_time() - started:.0f} s of CPU")
    with tempfile.TemporaryDirectory() as folder:
        result.save(folder, "json,picture,coco,yolo")
    print(f"After saving JSON, the picture, COCO and YOLO: {peak()}")
