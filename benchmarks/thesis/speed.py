"""Time Laplacian foveation against its formula in SciPy, and a choice of gaze against DETR.

    python -m benchmarks thesis speed DATA [--cpu]

Medians, after a first use of each part. --cpu counts processor time, for a busy machine.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter

import foveal
from foveal.evaluation.cache import CachedDetector
from foveal.retinas.laplacian import LaplacianRetina
from foveal.sources import list_images, open_scene
from foveal.sources.file import image_size

SIZE = (640, 480)
MAP = "modified-kaplan:grid=50"
CHOICES = [{}, *({"belief": MAP, "policy": p} for p in ("kl", "entropy", "two-peaks", "ucb"))]


def blurs(pixels):
    image = pixels.astype(float)
    return [image, *(gaussian_filter(image, (2**k, 2**k, 0)) for k in range(5))]


def blend(levels, u, v):
    y, x = np.ogrid[: SIZE[1], : SIZE[0]]
    squared = ((x - u) ** 2 + (y - v) ** 2)[..., None]
    bands = (
        np.exp(-squared / 2 / (30 * 2**k) ** 2) * (levels[k] - levels[k + 1]) for k in range(5)
    )
    return levels[5] + sum(bands)


def timed(clock, function, *arguments):
    start = clock()
    result = function(*arguments)
    return 1000 * (clock() - start), result


def foveation(scenes, clock):
    rows = []
    for scene in [scenes[0], *scenes]:
        retina = LaplacianRetina(SIZE)
        blurring, levels = timed(clock, blurs, scene.read((0, 0, *SIZE), SIZE))
        blending, exact = timed(clock, blend, levels, 200, 150)
        first, view = timed(clock, retina.render, scene, retina.gaze((200, 150)))
        later = [timed(clock, retina.render, scene, retina.gaze((60 * k, 99)))[0] for k in range(9)]
        rows.append(
            [blurring + blending, blending, first, np.median(later), abs(view - exact).max()]
        )
    formula, blending, first, later, _ = np.median(rows[1:], axis=0)
    print(f"SciPy: {formula:.0f} ms, or {blending:.1f} ms if it keeps its blurred copies")
    print(f"First gaze: {first:.2f} ms, {formula / first:.0f}x")
    print(f"Later gazes: {later:.2f} ms, {formula / later:.0f}x ({blending / later:.0f}x if kept)")
    print(f"Largest difference: {np.max(rows, axis=0)[-1]:.1f} grey levels")


def choices(scenes, clock):
    detector = foveal.load_detector("detr")
    pixels = scenes[0].read((0, 0, *SIZE), SIZE)
    call = np.median([timed(clock, detector, pixels)[0] for _ in range(6)][1:])
    print(f"One call of DETR: {call:.0f} ms")
    detect = CachedDetector(detector)
    for method in CHOICES:
        asks, tells = [], []
        for scene in scenes:
            explorer = foveal.Explorer(SIZE, retina="laplacian", looks=10, **method)
            gaze = explorer.ask()
            for _ in range(9):
                found = detect(explorer.retina.render(scene, gaze))
                tells.append(timed(clock, explorer.tell, gaze, found)[0])
                spent, gaze = timed(clock, explorer.ask)
                asks.append(spent)
        ask, slow = np.percentile(asks[1:], [50, 90])
        print(
            f"{method.get('policy', 'default'):10} choice {ask:.1f} ms, {ask / call:.1%} of a call "
            f"(9 in 10 under {slow / call:.1%}); update {np.median(tells):.1f} ms"
        )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path)
    parser.add_argument("--cpu", action="store_true")


def main(options: argparse.Namespace) -> None:
    paths = [p for p in list_images(options.data / "coco" / "test") if image_size(p) == SIZE]
    photos = [open_scene(path) for path in paths[:3]]
    for measure in (foveation, choices):
        measure(photos, time.process_time if options.cpu else time.perf_counter)
