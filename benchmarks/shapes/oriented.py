"""The share of DOTA's objects that are found once, in images enlarged three times.

python -m benchmarks shapes oriented DATA [--seeds N]

No trained model of oriented boxes is at hand, so the detector is simulated: it reads the labels.
It sees the part of each object that is in its view, misses some, errs in every value, gives weak
boxes for what is too small to be sure of, and adds false ones. An object is found once if exactly
one result of its class, at the default confidence, has an IoU over 0.5 with it.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import shapely

import foveal
from foveal.comparison import tiling
from foveal.comparison.merging import MERGES
from foveal.core.gazes import Gaze
from foveal.core.packs import Pack
from foveal.core.record import Look, Objects
from foveal.evaluation.tables import table
from foveal.geometry import boxes, oriented, polygons
from foveal.labelled import read_labelled
from foveal.labelled.data import Truth
from foveal.protocols import Scene
from foveal.sources import open_scene

ENLARGED = 3
#: An object this many pixels across scores half of what a large one does.
HALF_SEEN = 12
#: The standard deviations of a centre, in pixels; of a side, as a share; and of an angle.
SHIFT, STRETCH, TURN = 1.0, 0.06, np.radians(3)
#: The chance of missing an object in one view, and the false boxes in a whole input.
MISSES, FALSE_BOXES = 0.05, 2
#: A piece with less of its object's area gets no box.
LEAST_PIECE = 0.2


class Simulated:
    def __init__(self, truth: Truth, names: list[str], rng: np.random.Generator) -> None:
        self._shapes, self._names, self._rng = polygons.of_corners(truth.corners), names, rng
        self._columns = np.array([names.index(label) for label in truth.labels])

    def __call__(self, asked: Gaze | Pack) -> foveal.Detections:
        pack, parts = Pack.of(asked), []
        for gaze, slot in zip(pack.gazes, pack.slots, strict=True):
            corners, scores = self._see(gaze)
            xyxy = boxes.clip(oriented.to_boxes(corners + slot[:2]), slot)
            parts.append((xyxy, scores, corners + slot[:2]))
        xyxy, scores, corners = map(np.concatenate, zip(*parts, strict=True))
        return foveal.Detections(xyxy, scores, self._names, corners=corners)

    def _see(self, gaze: Gaze) -> tuple[np.ndarray, np.ndarray]:
        rng, zoom = self._rng, gaze.view_size[0] / (gaze.window[2] - gaze.window[0])
        parts = shapely.clip_by_rect(self._shapes, *gaze.window)
        share = shapely.area(parts) / shapely.area(self._shapes)
        rows = ((share > LEAST_PIECE) & (rng.random(len(share)) > MISSES)).nonzero()[0]
        points = ((shapely.get_coordinates(part) - gaze.window[:2]) * zoom for part in parts[rows])
        fitted = [cv2.minAreaRect(own.astype(np.float32)) for own in points]
        centre, extent = (np.reshape([box[k] for box in fitted], (-1, 2)) for k in (0, 1))
        angle = np.radians([box[2] for box in fitted])
        size = np.sqrt(extent.prod(axis=1))
        score = 0.92 * np.sqrt(share[rows]) / (1 + (HALF_SEEN / size) ** 4)
        score *= rng.uniform(0.8, 1, len(rows))
        real = oriented.from_centres(
            centre + rng.normal(0, SHIFT, centre.shape),
            extent * rng.lognormal(0, STRETCH, extent.shape),
            angle + rng.normal(0, TURN, angle.shape),
        )
        count = rng.poisson(FALSE_BOXES * np.prod(gaze.view_size) / 640**2)
        places = rng.random((count, 2)) * gaze.view_size
        false = oriented.from_centres(
            places, rng.uniform(10, 60, (count, 2)), rng.random(count) * 7
        )
        columns = np.append(self._columns[rows], rng.integers(len(self._names), size=count))
        score = np.append(score, rng.uniform(0.01, 0.2, count))
        return np.vstack([real, false]), np.eye(len(self._names))[columns] * score[:, None]


def search(scene: Scene, detect: Simulated, **options) -> tuple[Objects, int]:
    explorer = foveal.Explorer(scene.size, pack=True, pixels=scene.read, **options)
    while pack := explorer.ask():
        explorer.tell(pack, detect(pack))
    return explorer.objects, explorer.calls


def tile(scene: Scene, detect: Simulated) -> tuple[Objects, int]:
    retina, looks = foveal.Explorer(scene.size).retina, []
    for window in [(0, 0, *scene.size), *tiling.slices(scene.size, 640)]:
        gaze = retina.gaze(window)
        looks.append(Look(gaze, detect(gaze).usable(gaze.view_size), retina.locate(gaze), 0))
    return MERGES["nms"](tiling.boxes_of(looks, None, 0.3)), len(looks)


def matches(truth: Truth, found: Objects) -> np.ndarray:
    """(labels, results), true where they go together."""
    table = np.zeros((len(truth.labels), len(found)), bool)
    if len(found):
        own, theirs = polygons.of_corners(truth.corners), polygons.of_corners(found.corners)
        i, j = shapely.STRtree(theirs).query(own)
        alike = np.array(truth.labels)[i] == np.array(found.labels)[j]
        table[i, j] = alike & (polygons.iou(own[i], theirs[j]) > 0.5)
    return table


METHODS = {
    "foveal, no option": search,
    "foveal, recall=1": lambda scene, detect: search(scene, detect, recall=1),
    "tiling, 640 px, NMS of upright boxes": tile,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=1)


def main(args: argparse.Namespace) -> None:
    labelled, counts = read_labelled(args.data / "oriented/dota"), defaultdict(list)
    for image in labelled.images:
        small, corners = open_scene(image.path), image.truth.corners * ENLARGED
        pixels = small.read((0, 0, *small.size), small.size)
        scene = open_scene(cv2.resize(pixels, None, fx=ENLARGED, fy=ENLARGED))
        truth = Truth(oriented.to_boxes(corners), image.truth.labels, image.truth.crowd, corners)
        for name, method in METHODS.items():
            for seed in range(args.seeds):
                detect = Simulated(truth, list(labelled.classes), np.random.default_rng(seed))
                found, calls = method(scene, detect)
                pairs = matches(truth, found)
                times, false = pairs.sum(axis=1), (~pairs.any(axis=0)).sum()
                tally = (times == 1).sum(), (times == 0).sum(), (times > 1).sum(), false
                counts[name].append((*tally, len(times), calls))
    rows = []
    for name, own in counts.items():
        *tally, objects, calls = np.sum(own, axis=0)
        rows.append([name, *(f"{x / objects:.1%}" for x in tally), f"{calls / len(own):.0f}"])
    print(f"{objects // args.seeds} objects in {len(labelled.images)} images")
    print(table(["Method", "Found once", "Missed", "Twice", "False", "Calls an image"], rows))
