"""Calibrating a retina with a fovea to one detector: the thesis's model, and the default's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from foveal.beliefs.semantic import detected
from foveal.calibration.dirichlet import fit_score_model
from foveal.calibration.glimpses import Viewing, fit_glimpse_model, replays_of
from foveal.core.classes import Classes, ClassSpec
from foveal.core.detections import Detector
from foveal.core.record import FOUND, Look
from foveal.detectors import declared_input, name_of
from foveal.errors import InputError
from foveal.geometry import boxes
from foveal.labelled.data import Truth
from foveal.models.dirichlet import ScoreModel, scores_by
from foveal.models.glimpses import GlimpseModel
from foveal.models.stored import Calibration, shipped
from foveal.policies.fixations import lattice
from foveal.retinas.aperture import Aperture
from foveal.retinas.named import fixating_retina
from foveal.sources import open_scene

#: §3.1: a box is of a labelled object if their IoU is above this.
MATCHED = 0.3
#: The model has 7 K² numbers for K classes.
MOST_CLASSES = 400


def view_image(
    path: Path,
    truth: Truth | None,
    detector: Detector,
    retina: str,
    gazes: int,
    rng: np.random.Generator,
    classes: ClassSpec = None,
) -> Viewing:
    """Look at `gazes` points of an image's lattice, drawn at random.

    An image without labels takes one more call, on its sharp field, whose sure boxes stand in
    for labels in the thesis's model.
    """
    scene = open_scene(path)
    input_size = input_size_of(detector)
    eye = fixating_retina(retina, scene.size, input_size=input_size)
    everywhere = lattice(eye)
    chosen = [everywhere[i] for i in rng.permutation(len(everywhere))[:gazes]]
    looks = [Look(g, detector(eye.render(scene, g)).usable(g.view_size)) for g in chosen]
    eye.release()
    if truth is not None:
        return Viewing(eye, looks, truth, classes)
    window, size = chosen[0].window, Aperture.of(input_size).view_size(*eye.field)
    sharp = detector(scene.read(window, size)).usable(size)
    sharp = sharp[sharp.scores.max(axis=1, initial=0) >= FOUND]
    labels = [sharp.names[row.argmax()] for row in sharp.scores]
    xyxy = sharp.xyxy / np.tile(np.divide(size, eye.field), 2) + np.tile(window[:2], 2)
    return Viewing(eye, looks, None, classes, Truth(xyxy, labels, np.zeros(len(labels), bool)))


@dataclass(frozen=True, eq=False)
class Matches:
    """N detections of labelled objects: their (N, K) scores, the columns of their true classes,
    their distances from the fixation, and which of its image's labels each is of."""

    scores: np.ndarray
    true: np.ndarray
    distance: np.ndarray
    target: np.ndarray


def matched_boxes(viewings: Sequence[Viewing], names: tuple[str, ...]) -> Matches:
    """Of a label that pools several classes, the true one is taken to be that of most score."""
    parts = [(np.zeros((0, len(names))), np.zeros(0, int), np.zeros(0), np.zeros(0, int))]
    for viewing in viewings:
        truth, pools = viewing.truth or viewing.guessed, Classes(viewing.classes).pools
        if not (truth and truth.labels and names):
            continue
        groups = ({member.casefold() for member in pools.get(k, [k])} for k in truth.labels)
        allowed = np.array([[name.casefold() in group for name in names] for group in groups])
        for look in viewing.looks:
            found = detected(look)
            xyxy = viewing.retina.to_scene(look.gaze, found.xyxy)
            fit = boxes.iou(xyxy, truth.xyxy) * (~truth.crowd & allowed.any(axis=1))
            rows = fit.max(axis=1) > MATCHED
            scores, target = scores_by(found, names)[rows], fit[rows].argmax(axis=1)
            (distance,) = viewing.retina.distance([look.gaze], boxes.centres(xyxy[rows]))
            true = np.where(allowed[target], scores, -1).argmax(axis=1)
            parts.append((scores, true, distance, target))
    return Matches(*map(np.concatenate, zip(*parts, strict=True)))


def fit_scores(viewings: Sequence[Viewing]) -> ScoreModel:
    """The foveal observation model."""
    names = _names(viewings)
    found = matched_boxes(viewings, names)
    if not len(found.true):
        remedy = (
            "Check that the labels are named as the detector's classes are."
            if any(viewing.truth for viewing in viewings)
            else "They have no labels, so use some in which the detector finds objects."
        )
        raise InputError(
            "No box of the detector's matched an object in these images, so there is nothing to "
            f"fit. {remedy}"
        )
    return fit_score_model(found.scores, found.true, found.distance, names)


def calibrate_fixating(
    images: Iterable[tuple[Path, Truth | None]],
    detector: Detector,
    retina: str,
    gazes: int,
    classes: ClassSpec = None,
    seed: int = 0,
) -> Calibration:
    """Fit both models on `gazes` looks at each image."""
    if names := getattr(detector, "names", None):
        Classes(classes).check(names)
    viewings = [
        view_image(path, truth, detector, retina, gazes, np.random.default_rng([seed, i]), classes)
        for i, (path, truth) in enumerate(images)
    ]
    models = {}
    if len(_names(viewings)) <= MOST_CLASSES:
        models["scores"] = fit_scores(viewings).to_dict()
    start = shipped("glimpses").model("glimpses", GlimpseModel.from_dict)
    rng = np.random.default_rng(seed)
    models["glimpses"] = fit_glimpse_model(replays_of(viewings, rng), start, rng).to_dict()
    kind = "with their own labels" if any(v.truth for v in viewings) else "model-labelled"
    source = f"{len(viewings)} images, {kind}"
    return Calibration(name_of(detector), viewings[0].retina.name, source, models)


def _names(viewings: Sequence[Viewing]) -> tuple[str, ...]:
    """Every class that the detector named."""
    lists = dict.fromkeys(look.detections.names for one in viewings for look in one.looks)
    return tuple(dict.fromkeys(name for listed in lists for name in listed))


def input_size_of(detector: Detector) -> int | tuple[int, int]:
    """What `explore` would fit a retina's frame to."""
    return declared_input(detector).get("input_size", 640)
