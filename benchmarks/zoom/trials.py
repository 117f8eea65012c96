"""Every method on one labelled set with one detector."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

import foveal
from benchmarks.zoom import peers
from foveal import Objects
from foveal.core.record import FOUND
from foveal.evaluation.metrics import Matches
from foveal.geometry import boxes
from foveal.labelled.data import LabelledSet
from foveal.retinas.zoom import ZoomRetina
from foveal.sources import open_scene

#: The budgets at which the baselines and ablations are scored. foveal is scored at every one.
BUDGETS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)
CROPS = (1, 3, 7)


@dataclass
class Point:
    """One method at one setting, by image; `seconds` for the timed images only."""

    judged: list[Matches] = field(default_factory=list)
    calls: list[int] = field(default_factory=list)
    pixels: list[int] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)


@dataclass
class Trial:
    """
    Attributes:
        points: by method and setting.
        shortfalls: for each way of stopping, by image: the objects that looking everywhere
            finds, how many of those were missed, and how many were expected to be.
    """

    labelled: LabelledSet
    calibration: foveal.Calibration | None
    points: dict[tuple[str, object], Point] = field(default_factory=partial(defaultdict, Point))
    shortfalls: dict[str, list] = field(default_factory=partial(defaultdict, list))

    def run_peers(self, detector) -> None:
        for image, pixels in self._images():
            for key, method in peer_methods(detector).items():
                meter = peers.Meter(detector, self.labelled.classes)
                self._add(key, image, method(pixels, meter), meter.calls, meter.pixels)

    def run_foveal(self, detector, most: int) -> None:
        """Score each budget up to `most`, each way of stopping, and the ablations."""
        for image, pixels in self._images():
            for policy, budgets in (
                (None, range(1, most + 1)),
                ("random", BUDGETS),
                ("raster", BUDGETS),
            ):
                stages = []
                run = self._explore(
                    pixels,
                    detector,
                    looks=budgets[-1],
                    policy=policy,
                    on_look=lambda explorer, stages=stages: stages.append(explorer.objects),
                )
                for budget in budgets:
                    looks = run.looks[:budget]
                    cost = len(looks), _pixels(looks)
                    name = f"{policy} order" if policy else "foveal"
                    self._add((name, budget), image, stages[len(looks) - 1], *cost)
                    if not policy and budget in BUDGETS:
                        merged = self._merged_by_nms(detector, run.size, looks)
                        self._add(("our looks, NMS", budget), image, merged, *cost)
            self._run_stopping(image, pixels, detector)

    def time(self, detector, settings: list[tuple[str, object]], count: int) -> None:
        """Time peers' settings and foveal's budgets on some images, from the file on."""
        detector(np.zeros((640, 640, 3), np.uint8))
        images = self.labelled.images
        for point in self.points.values():
            point.seconds.clear()
        for image in (images[len(images) * (2 * i + 1) // (2 * count)] for i in range(count)):
            for key in settings:
                meter, started = peers.Meter(detector, self.labelled.classes), time.perf_counter()
                source = str(image.path) if key[0] == "SAHI" else _decode(image.path)
                peer_methods(detector)[key](source, meter)
                self.points[key].seconds.append(time.perf_counter() - started)

            def lap(explorer, started=time.perf_counter()):  # noqa: B008
                point = self.points["foveal", len(explorer.looks)]
                point.seconds.append(time.perf_counter() - started)

            self._explore(image.path, detector, looks=BUDGETS[-1], on_look=lap)

    def _run_stopping(self, image, pixels, detector) -> None:
        everywhere = self._explore(pixels, detector, recall=1).objects
        reference = everywhere.xyxy[everywhere.confidence >= FOUND]
        rules = {"no option": {}, "recall 0.9": {"recall": 0.9}, "4 looks": {"looks": 4}}
        for name, rule in (rules | {"recall 1": {"recall": 1}}).items():
            run = self._explore(pixels, detector, **rule)
            self._add(("stopping", name), image, run.objects, len(run.looks), _pixels(run.looks))
            found = run.objects.xyxy[run.objects.confidence >= FOUND]
            missed = boxes.unmatched(reference, found).sum()
            self.shortfalls[name].append((len(reference), missed, run.expected_missed))

    def _explore(self, image, detector, **options) -> foveal.Result:
        settings = {"classes": self.labelled.classes, "calibration": self.calibration}
        return foveal.explore(image, detector=detector, min_confidence=0, **settings, **options)

    def _merged_by_nms(self, detector, size, looks) -> Objects:
        meter, retina = peers.Meter(detector, self.labelled.classes), ZoomRetina(size)
        parts = [
            meter.labelled(look.detections, partial(retina.to_scene, look.gaze)) for look in looks
        ]
        return meter.objects(peers.suppressed(parts, "NMS IoS"))

    def _images(self) -> Iterator:
        return ((image, _decode(image.path)) for image in self.labelled.images)

    def _add(self, key, image, found: Objects, calls: int, pixels: int) -> None:
        point = self.points[key]
        point.judged.append(Matches.of(image.truth, found))
        point.calls.append(calls)
        point.pixels.append(pixels)


def peer_methods(detector) -> dict:
    methods = {("one pass", "640"): partial(peers.one_pass, scale=1)}
    if getattr(detector, "any_shape", False):  # the others' input is fixed when they are exported
        methods["one pass", "1280"] = partial(peers.one_pass, scale=2)
    for crops in CROPS:
        methods["glance and crop", crops] = partial(peers.glance_and_crop, tile=640, crops=crops)
    for name, method, merges in (
        ("SAHI", peers.sahi, peers.SAHI_MERGES),
        ("supervision", peers.supervision, peers.SUPERVISION_MERGES),
    ):
        for tile in peers.TILES:
            methods |= {(name, (tile, m)): partial(method, tile=tile, merge=m) for m in merges}
    return methods


def _decode(path) -> np.ndarray:
    scene = open_scene(path)
    return scene.read((0, 0, *scene.size), scene.size)


def _pixels(looks) -> int:
    return sum(look.gaze.view_size[0] * look.gaze.view_size[1] for look in looks)
