"""The rollouts of a retina with a fovea, and the thesis's observation model fitted to them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from foveal.beliefs.semantic import detected
from foveal.calibration.dirichlet import fit_score_model
from foveal.calibration.rollouts import Rollout, class_names
from foveal.core.classes import Classes, ClassSpec
from foveal.core.detections import Detector
from foveal.core.input_spec import InputSpec
from foveal.core.record import FOUND, Look
from foveal.detectors import declared_input
from foveal.errors import InputError
from foveal.geometry import boxes
from foveal.geometry.transforms import Transform
from foveal.labelled.data import Truth
from foveal.models.dirichlet import ScoreModel, scores_by
from foveal.retinas.fixating import FixatingRetina
from foveal.retinas.named import fixating_retina
from foveal.sources import open_scene

#: An image with this many looks has been seen nearly everywhere.
THOROUGH = 24
#: §3.1: a box is of a labelled object if their IoU is above this.
MATCHED = 0.3
#: The model has 7 K² numbers for K classes.
MOST_CLASSES = 400


@dataclass(frozen=True, eq=False)
class FixatedRollout(Rollout):
    """`guessed` is what the detector was sure of in the sharp image, if that has no labels."""

    retina: FixatingRetina
    guessed: Truth | None = None


def roll_out(
    path: Path,
    truth: Truth | None,
    detector: Detector,
    retina: str,
    gazes: int,
    rng: np.random.Generator,
    classes: ClassSpec = None,
) -> FixatedRollout:
    """Look at `gazes` points of an image's lattice, drawn at random.

    An image without labels takes one more call, on its sharp field, whose sure boxes stand in
    for labels in the thesis's model.
    """
    scene, input_size = open_scene(path), input_size_of(detector)
    eye = fixating_retina(retina, scene.size, input_size=input_size)
    chosen = [eye.lattice[i] for i in rng.permutation(len(eye.lattice))[:gazes]]
    looks = [
        Look(gaze, detector(eye.render(scene, gaze)).usable(gaze.view_size), eye.locate(gaze), call)
        for call, gaze in enumerate(chosen)
    ]
    eye.release()
    rollout = FixatedRollout(eye, looks, classes, truth, len(looks) >= THOROUGH)
    if truth is not None:
        return rollout
    window, size = chosen[0].window, InputSpec.of(input_size).view_size(*eye.field)
    sharp = detector(scene.read(window, size)).usable(size)
    sharp = sharp[sharp.scores.max(axis=1, initial=0) >= FOUND]
    labels = [sharp.names[row.argmax()] for row in sharp.scores]
    xyxy = Transform.crop(window, size, scene.size).to_world(sharp.xyxy)
    return replace(rollout, guessed=Truth(xyxy, labels, np.zeros(len(labels), bool)))


@dataclass(frozen=True, eq=False)
class Matches:
    """N detections of labelled objects: their (N, K) scores, the columns of their true classes,
    their distances from the fixation, and which of its image's labels each is of."""

    scores: np.ndarray
    true: np.ndarray
    distance: np.ndarray
    target: np.ndarray


def matched_boxes(rollouts: Sequence[FixatedRollout], names: tuple[str, ...]) -> Matches:
    """Of a label that pools several classes, the true one is taken to be that of most score."""
    parts = [(np.zeros((0, len(names))), np.zeros(0, int), np.zeros(0), np.zeros(0, int))]
    for rollout in rollouts:
        truth, pools = rollout.truth or rollout.guessed, Classes(rollout.classes).pools
        if not (truth and truth.labels and names):
            continue
        groups = ({member.casefold() for member in pools.get(k, [k])} for k in truth.labels)
        allowed = np.array([[name.casefold() in group for name in names] for group in groups])
        for look in rollout.looks:
            found = detected(look)
            xyxy = look.transform.to_world(found.xyxy)
            fit = boxes.iou(xyxy, truth.xyxy) * (~truth.crowd & allowed.any(axis=1))
            rows = fit.max(axis=1) > MATCHED
            scores, target = scores_by(found, names)[rows], fit[rows].argmax(axis=1)
            (distance,) = rollout.retina.distance([look.gaze], boxes.centres(xyxy[rows]))
            true = np.where(allowed[target], scores, -1).argmax(axis=1)
            parts.append((scores, true, distance, target))
    return Matches(*map(np.concatenate, zip(*parts, strict=True)))


def fit_scores(rollouts: Sequence[FixatedRollout]) -> ScoreModel | None:
    """The foveal observation model; None for a detector of too many classes."""
    names = class_names(rollouts)
    if len(names) > MOST_CLASSES:
        return None
    found = matched_boxes(rollouts, names)
    if not len(found.true):
        remedy = (
            "Check that the labels are named as the detector's classes are."
            if any(rollout.truth for rollout in rollouts)
            else "They have no labels, so use some in which the detector finds objects."
        )
        raise InputError(
            "No box of the detector's matched an object in these images, so there is nothing to "
            f"fit. {remedy}"
        )
    return fit_score_model(found.scores, found.true, found.distance, names)


def input_size_of(detector: Detector) -> int | tuple[int, int]:
    """What `explore` would fit a retina's frame to."""
    return declared_input(detector).get("input_size", 640)
