"""Fitting the object model to surveys."""

from dataclasses import replace
from typing import Literal

import numpy as np
from scipy.optimize import minimize

from foveal import boxes
from foveal.calibration import regression
from foveal.calibration.regression import Samples
from foveal.calibration.rehearsal import Rehearsal
from foveal.calibration.survey import Survey
from foveal.classes import Classes
from foveal.observation.objects import DetectionCurve, ObjectModel
from foveal.observation.regression import Regression
from foveal.record import FOUND
from foveal.retinas.zoom import magnification

#: Hidden units, when a model is fitted from nothing.
HIDDEN = {"existence": 8, "density": 12, "reach": 0}
#: The precision of the prior on weights: about zero from nothing, or about the start's.
STIFFNESS = {"existence": 30.0, "density": 30.0, "reach": 30.0}
#: A box of this score counts as a detection, for the chance of detection.
DETECTED = 0.25


def fit_object_model(
    surveys: list[Survey], start: ObjectModel, rng: np.random.Generator, *, afresh: bool = False
) -> ObjectModel:
    """Rehearse with `start` and fit the confidences; rehearse with those and fit the forecasts.

    The weights are drawn towards `start`'s, so a few images are enough, unless `afresh`.
    """

    def refit(part: str, samples: Samples, link: Literal["logit", "log"]) -> Regression:
        old = getattr(start, part)
        if not len(samples.weights):
            return old
        first = regression.blank(samples, HIDDEN[part], rng) if afresh else old
        return regression.fit(first, samples, link, STIFFNESS[part], anchored=not afresh)

    # Where any labels exist, they alone say what is true.
    judged = [survey for survey in surveys if survey.truth] or surveys
    existence, sightings = [], []
    for survey in judged:
        rehearsal = Rehearsal(survey, start, rng)
        existence += rehearsal.existence()
        sightings.append(_sightings(survey, rehearsal.belief.objects(FOUND).xyxy))
    model = replace(
        start,
        detection=fit_detection_curve(*np.hstack(sightings), prior=start.detection),
        existence=refit("existence", Samples.join(existence), "logit"),
    )

    density, reach = [], []
    for survey in surveys:
        rehearsal = Rehearsal(survey, model, rng)
        density += rehearsal.density()
        reach += rehearsal.reach()
    model = replace(model, density=refit("density", Samples.join(density), "log"))
    if not reach:
        return model
    steps = Samples.join(reach)
    steps = replace(steps, offset=model.density(steps.features)[0])
    return replace(model, reach=refit("reach", steps, "log"))


def fit_detection_curve(
    sizes: np.ndarray, detected: np.ndarray, weights: np.ndarray, prior: DetectionCurve
) -> DetectionCurve:
    """The most probable curve, under a ceiling that stands for the misses that no zoom cures."""
    centre = np.log([prior.half_size, prior.slope])

    def cost(x: np.ndarray) -> float:
        chance = (x[2] * DetectionCurve(*np.exp(x[:2]))(sizes)).clip(1e-6, 1 - 1e-6)
        likelihood = weights @ np.log(np.where(detected, chance, 1 - chance))
        return float(20 * ((x[:2] - centre) ** 2).sum() - likelihood)

    best = minimize(cost, [*centre, 0.8], bounds=[(1, 6), (0, 2), (0.05, 1)]).x
    return DetectionCurve(*np.exp(best[:2]).round(3).tolist())


def _sightings(survey: Survey, found: np.ndarray) -> np.ndarray:
    """(3, N): for each found object in each look that held it, its size there, whether it was
    detected, and the survey's weight."""
    classes, parts = Classes(survey.classes), []
    for window, look in survey.looks.items():
        scores = classes.pool(look.detections)[:, : classes.wanted].max(axis=1, initial=0)
        seen = survey.retina.to_scene(look.gaze, look.detections.xyxy[scores >= DETECTED])
        held = found[boxes.shared_area(found, np.array(window)) > 0.99 * boxes.areas(found)]
        detected = (boxes.iou(held, seen) > 0.5).any(axis=1)
        size = boxes.sizes(held) * magnification(look.gaze)
        parts.append([size, detected, np.full_like(size, survey.weight)])
    return np.hstack(parts)
