"""Calibrating the zoom retina's model to one detector and one kind of image."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from foveal.beliefs.chart import divide
from foveal.calibration.objects import fit_object_model
from foveal.calibration.survey import Survey, survey
from foveal.core.classes import Classes, ClassSpec
from foveal.core.detections import Detector
from foveal.core.record import Size, Window
from foveal.detectors import declared_input, name_of
from foveal.errors import InputError
from foveal.geometry import boxes
from foveal.labelled.data import Truth
from foveal.models.objects import ObjectModel
from foveal.models.stored import Calibration, shipped
from foveal.protocols import Scene
from foveal.retinas.aperture import Aperture
from foveal.sources import open_scene

#: A larger image is sampled by this many of its charts.
MOST_CHARTS = 2


def calibrate_zoom(
    images: Iterable[tuple[Path, Truth | None]],
    detector: Detector,
    classes: ClassSpec = None,
    seed: int = 0,
) -> Calibration:
    """Look everywhere in each image, some 280 calls for 4K, and refit the shipped model.

    Images without labels are fitted to what the detector itself found in them.
    """
    rng = np.random.default_rng(seed)
    aperture = Aperture.of(**declared_input(detector))
    if names := getattr(detector, "names", None):
        Classes(classes).check(names)
    surveys: list[Survey] = []
    count = 0
    for path, truth in images:
        count += 1
        scene = open_scene(path)
        regions = divide(scene.size, aperture)
        regions = [r for r in regions if (v := scene.valid(r, (1, 1))) is None or v.any()]
        for index in rng.permutation(len(regions))[:MOST_CHARTS]:
            region = regions[index]
            labels = truth and _within(truth, region)
            surveys.append(survey(_Part(scene, region), detector, aperture, classes, labels))
    if not surveys:
        raise InputError("There is no image with data in it to calibrate on.")
    start = shipped("zoom").model("objects", ObjectModel.from_dict)
    model = fit_object_model(surveys, start, rng)
    kind = "with their own labels" if any(s.truth for s in surveys) else "model-labelled"
    source = f"{count} images, {kind}"
    return Calibration(name_of(detector), "zoom", source, {"objects": model.to_dict()})


class _Part:
    """A region of a scene, as a scene."""

    def __init__(self, scene: Scene, region: Window) -> None:
        self._scene, (self._x, self._y, x1, y1) = scene, region
        self.size: Size = x1 - self._x, y1 - self._y

    def read(self, window: Window, size: Size) -> np.ndarray:
        x0, y0, x1, y1 = window
        return self._scene.read((x0 + self._x, y0 + self._y, x1 + self._x, y1 + self._y), size)

    def valid(self, window: Window, size: Size) -> None:
        return None


def _within(truth: Truth, region: Window) -> Truth:
    rows = boxes.touching(truth.xyxy, region)
    xyxy = boxes.clip(truth.xyxy[rows], region) - np.tile(region[:2], 2)
    return Truth(xyxy, [truth.labels[row] for row in rows], truth.crowd[rows])
