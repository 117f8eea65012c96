"""The rollouts that the zoom retina's model is fitted on."""

import pickle
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.zoom import variations
from benchmarks.zoom.mosaics import write_enlarged, write_mosaics
from foveal import load_detector
from foveal.calibration.rollouts import Rollout, Thumbnails, search
from foveal.calibration.scope import spread
from foveal.core.input_spec import InputSpec
from foveal.detectors import declared_input
from foveal.evaluation.cache import CachedDetector
from foveal.labelled import read_labelled
from foveal.models.calibration import shipped_model
from foveal.retinas.zoom import ZoomRetina
from foveal.sources import open_scene

SCENES = ("drone4k", "traffic", "sea", "airport")
COCO = ("mosaics", "photos")
FILES = {"YOLOv8n": "yolov8n_int8_640.onnx", "YOLOv5n": "yolov5n_fp16_640.onnx"}
#: By detector and set: the images, the calls of each search, and how many images are then seen
#: everywhere. DETR takes eight times as long as YOLOv8n.
PLANS = {
    "YOLOv8n": {
        "drone4k": (18, 12, 6),
        "traffic": (38, 7, 13),
        "sea": (14, 6, 5),
        "airport": (16, 14, 6),
        "mosaics": (20, 12, 5),
        "photos": (120, 3, 6),
    },
    "DETR": {
        "drone4k": (9, 10, 0),
        "traffic": (13, 7, 2),
        "sea": (5, 6, 1),
        "airport": (6, 12, 0),
        "mosaics": (8, 7, 1),
        "photos": (48, 3, 0),
    },
}
#: Searched for on their own, so that the fit meets sparse and empty scenes too.
OTHER_CLASSES = ("person", "person", "car", "truck", "bus", "motorcycle", "bicycle", "dog")
#: By how much the photos are enlarged, in turn.
FACTORS = (1, 4, 2, 4, 3, 6)


def detector_spec(data: Path, kind: str) -> str | Path:
    return "detr" if kind == "DETR" else data / "detectors" / FILES[kind]


def rollouts(data: Path, out: Path, name: str, kind: str, seed: int = 0) -> list[Rollout]:
    """Those of one set, with a detector of `PLANS` or "simulated" ones. They are kept in `out`.

    The shipped model steers them, with some looks drawn at random. Those of seed 0 are varied, and
    go on to look everywhere. Later seeds add plain searches, as a newer model makes them.
    """
    stored = out / f"rollouts-{name}-{kind}-{seed}.pickle"
    if not stored.exists():
        folder = data / "scenes" / name
        if name == "mosaics":
            folder = write_mosaics(data / "coco/fit", out / "fit-mosaics", count=20)
        elif name == "photos":
            folder = write_enlarged(data / "coco/fit", out / "fit-photos", 120, FACTORS)
        labelled, rng = read_labelled(folder), np.random.default_rng(seed)
        if kind == "simulated":
            made = list(_simulated(labelled, name, rng))
        else:
            count, calls, complete = PLANS[kind][name]
            plan = count, calls, 0 if seed else complete, not seed and kind != "DETR"
            made = list(_real(labelled, name, detector_spec(data, kind), plan, rng))
        stored.write_bytes(pickle.dumps(made))
    return pickle.loads(stored.read_bytes())


def _real(labelled, name, spec, plan, rng) -> Iterator[Rollout]:
    """A plain search of each image, and perhaps a varied one too."""
    count, calls, complete, vary = plan
    detector = CachedDetector(load_detector(spec, threads=1))
    input_spec, images = InputSpec.of(**declared_input(detector)), spread(labelled.images, count)
    for image in images:
        scene, everywhere = open_scene(image.path), image in spread(images, complete)

        def see(pack, scene=scene):
            return detector(pack.render(lambda gaze: scene.read(gaze.window, gaze.view_size)))

        classes, truth = labelled.classes, image.truth
        if name in COCO and truth.labels and rng.random() < 0.4:
            classes = str(rng.choice(truth.labels))
        options = scene, input_spec, rng, calls, everywhere
        yield _search(see, classes, truth, *options, plain=spec != "detr" or rng.random() < 0.7)
        if vary:
            choice, varied = rng.integers(4), see
            if choice == 0:
                varied = variations.thresholded(see, rng.choice([0.05, 0.25, 0.25]))
            elif choice == 1:
                classes, truth = None, truth if name in COCO else None
            elif choice == 2:
                classes, truth = str(rng.choice(OTHER_CLASSES)), truth if name in COCO else None
            yield _search(varied, classes, truth, *options, plain=choice < 3 and rng.random() < 0.6)


def _simulated(labelled, name, rng) -> Iterator[Rollout]:
    for image in spread(labelled.images, 8):
        scene, names = open_scene(image.path), list(labelled.classes)
        see = variations.simulated(image.truth, names, scene.size, rng)
        yield _search(
            see, names, image.truth, scene, InputSpec(), rng, 12, True, rng.random() < 0.6
        )
    for image in spread(labelled.images, 20) * 8 if name == "mosaics" else ():
        size = (3840, 2160) if rng.random() < 0.5 else (2048, 1280)
        scene = open_scene(image.path)
        pixels, truth = variations.painted(scene.read((0, 0, *scene.size), size), rng)
        see = variations.simulated(truth, ["thing"], size, rng)
        options = open_scene(pixels), InputSpec(), rng, 14, rng.random() < 0.5, rng.random() < 0.5
        yield _search(see, "thing", truth, *options)


def _search(see, classes, truth, scene, input_spec, rng, calls, complete, plain) -> Rollout:
    """One that isn't `plain` is as in a caller's own loop: unpacked, and often with no pixels."""
    retina = ZoomRetina(scene.size, input_spec, packs=plain)
    thumbnails = Thumbnails(scene, retina) if rng.random() < (0.9 if plain else 0.5) else None
    blank = Rollout(retina, [], classes, truth, complete, thumbnails)
    looks = search(blank.belief(shipped_model("zoom"), {}), see, rng, calls, complete)
    return replace(blank, looks=looks)
