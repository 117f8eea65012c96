"""Fitting observation models to a detector, with labels or without."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from foveal.calibration.scope import labels_for, report_unknown, spread, unknown_classes
from foveal.core import names
from foveal.core.classes import Classes, ClassSpec
from foveal.detectors import DetectorSpec, load_detector, name_of, title_of
from foveal.errors import InputError, known_options, whole_number
from foveal.labelled.data import Truth
from foveal.models.calibration import Calibration, shipped_model
from foveal.retinas.named import FIXATING, fixating_retina
from foveal.sources import list_images, open_scene

#: How many of a folder's images are used by default. The zoom retina looks everywhere in each.
ZOOM_IMAGES, FIXATING_IMAGES = 8, 1000


@known_options()
def calibrate(
    folder: str | os.PathLike[str],
    *,
    detector: DetectorSpec = "detr",
    retina: str = "zoom",
    classes: ClassSpec = None,
    images: int | None = None,
    gazes: int = 4,
    seed: int = 0,
    track: Callable[[list[Any]], Iterable[Any]] = iter,
    on_error: Callable[[InputError], None] | None = None,
) -> Calibration:
    """Fit a retina's models to a detector and a kind of image.

    It uses the folder's COCO, YOLO or DOTA labels if it has any. Otherwise the fit is model-
    labelled: the detector's own sharpest looks stand in for labels.

    Args:
        retina: its name, with any settings.
        classes: what will be searched for. The default is the labels' classes, or else all.
        images: how many to use, spread evenly over the folder.
        gazes: the looks at each image, for a retina with a fovea.
        track: wraps the list of images, to show progress.
        on_error: hears of an image that can't be read, which is then left out.
    """
    from foveal.calibration import fixating, zoom
    from foveal.calibration.aliases import fit_aliases
    from foveal.calibration.objects import fit_corrections

    zooms = names.known("retina", retina, ["zoom", *FIXATING]) == "zoom"
    if zooms:
        names.settings_of(retina, {})
    else:
        fixating_retina(retina, (640, 480))  # refuses wrong settings before any work is done
    images = (ZOOM_IMAGES if zooms else FIXATING_IMAGES) if images is None else images
    for name, value, least in (("images", images, 1), ("gazes", gazes, 1), ("seed", seed, 0)):
        whole_number(name, value, least)
    found: list[tuple[Path, Truth | None]]
    detect = load_detector(detector)
    if labelled := labels_for(folder, detect, classes, learnable=True):
        classes, found = labelled.classes, [(image.path, image.truth) for image in labelled.images]
    else:
        found = [(path, None) for path in list_images(folder)]
    if not found:
        raise InputError(f"{folder} holds no images.")
    unknown = unknown_classes(labelled, detect) if labelled else {}
    if known := getattr(detect, "names", None):
        Classes(classes, unknown).check(known)
    sample = track(spread(found, images))
    sample = _readable(sample, on_error) if on_error else sample

    rollouts: list[Any] = []
    count = 0
    for count, (path, truth) in enumerate(sample, 1):
        rng = np.random.default_rng([seed, count - 1])
        if zooms:
            rollouts += zoom.roll_out(path, truth, detect, classes, unknown, rng)
        else:
            rollouts.append(fixating.roll_out(path, truth, detect, retina, gazes, rng, classes))
    if not rollouts:
        raise InputError("There is no image with data in it to calibrate on.")
    scores = None if zooms else fixating.fit_scores(rollouts)
    aliases, retina = fit_aliases(rollouts, unknown), rollouts[0].retina.name
    report_unknown(
        [label for label in unknown if label not in aliases], len(Classes(classes).pools)
    )
    rng = np.random.default_rng(seed)
    corrections = fit_corrections(rollouts, shipped_model(retina), unknown | aliases, rng)
    source = f"{count} images, {'with their own labels' if labelled else 'model-labelled'}"
    models = corrections, None, aliases, scores
    return Calibration(name_of(detect), retina, source, *models, title_of(detect))


def _readable(
    images: Iterable[tuple[Path, Truth | None]], on_error: Callable[[InputError], None]
) -> Iterator[tuple[Path, Truth | None]]:
    for path, truth in images:
        try:
            open_scene(path)
        except InputError as error:
            on_error(error)
        else:
            yield path, truth
