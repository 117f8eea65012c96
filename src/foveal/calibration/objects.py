"""Fitting the object model to surveys."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from scipy.optimize import Bounds, minimize

from foveal.calibration import regression
from foveal.calibration.regression import Samples
from foveal.calibration.rehearsal import Rehearsal
from foveal.calibration.survey import Survey
from foveal.core.classes import Classes
from foveal.core.record import FOUND
from foveal.geometry import boxes
from foveal.models.objects import DetectionCurve, ObjectModel
from foveal.retinas.zoom import magnification

#: Hidden units, when a model is fitted from nothing. The forecasts carry over to other kinds of
#: scene better without any.
HIDDEN = {"existence": 12, "doubt": 0, "density": 0, "reach": 0, "shortfall": 0}
#: The precision of the prior on weights: about zero from nothing, or about the start's.
STIFFNESS = {"existence": 60.0, "doubt": 10.0, "density": 30.0, "reach": 10.0, "shortfall": 10.0}
#: The share of looks made at a zoom drawn at random, so that every zoom gives samples.
WANDERING = 0.3
#: A box of this score counts as a detection, for the chance of detection.
DETECTED = 0.25
#: The ranges of the detection curve's log r½ and log k, and of the ceiling over it.
LOWEST, HIGHEST = np.array([1, 0, 0.05]), np.array([6, 2, 1])


def fit_object_model(
    surveys: list[Survey], start: ObjectModel, rng: np.random.Generator, *, afresh: bool = False
) -> ObjectModel:
    """Fit each part in turn, on searches rehearsed with the parts fitted before it.

    The weights are drawn towards `start`'s, so a few images are enough, unless `afresh`.
    """

    def refit(part: str, parts: list[Samples]) -> ObjectModel:
        if not any(len(samples.weights) for samples in parts):
            return model
        samples = Samples.join(parts)
        first = regression.blank(samples, HIDDEN[part], rng) if afresh else getattr(start, part)
        link: Literal["logit", "log"] = "logit" if part == "existence" else "log"
        fitted: Any = regression.fit(first, samples, link, STIFFNESS[part], anchored=not afresh)
        return replace(model, **{part: fitted})

    def rehearsals(chosen: list[Survey], wandering: float) -> Iterator[Rehearsal]:
        return (Rehearsal(survey, model, rng, wandering) for survey in chosen)

    # Where any labels exist, they alone say what is true.
    judged = [survey for survey in surveys if survey.truth] or surveys
    sightings = np.hstack([_sightings(survey, start) for survey in judged])
    model = replace(start, detection=fit_detection_curve(start.detection, *sightings))
    model = refit("existence", [s for r in rehearsals(judged, WANDERING) for s in r.existence()])

    doubt, density = [], []
    for rehearsal in rehearsals(surveys, WANDERING):
        doubt += rehearsal.doubt()
        density += rehearsal.density()
    model = refit("doubt", doubt)
    model = refit("density", density)
    model = refit("reach", [s for r in rehearsals(surveys, WANDERING) for s in r.reach()])
    return refit("shortfall", [s for r in rehearsals(surveys, 0) for s in r.shortfall()])


def fit_detection_curve(
    prior: DetectionCurve, sizes: np.ndarray, detected: np.ndarray, weights: np.ndarray
) -> DetectionCurve:
    """The most probable curve, under a ceiling that stands for the misses that no zoom cures."""
    centre = np.log([prior.half_size, prior.slope])

    def cost(x: np.ndarray) -> float:
        chance = (x[2] * DetectionCurve(*np.exp(x[:2]))(sizes)).clip(1e-6, 1 - 1e-6)
        likelihood = weights @ np.log(np.where(detected, chance, 1 - chance))
        return float(20 * ((x[:2] - centre) ** 2).sum() - likelihood)

    best = minimize(cost, (LOWEST + HIGHEST) / 2, bounds=Bounds(LOWEST, HIGHEST)).x
    return DetectionCurve(*np.exp(best[:2]).round(3).tolist())


def _sightings(survey: Survey, model: ObjectModel) -> np.ndarray:
    """(3, N): for each object in each look that held it, its size there, whether it was
    detected, and the survey's weight."""
    classes, parts = Classes(survey.classes), []
    if truth := survey.truth:
        wanted = [not classes.pools or label in classes.pools for label in truth.labels]
        found = truth.xyxy[np.array(wanted, bool) & ~truth.crowd]
    else:
        belief = survey.belief(model)
        for look in survey.looks.values():
            belief.update(look)
        found = belief.objects(FOUND).xyxy
    for window, look in survey.looks.items():
        scores = classes.pool(look.detections)[:, : classes.wanted].max(axis=1, initial=0)
        seen = survey.retina.to_scene(look.gaze, look.detections.xyxy[scores >= DETECTED])
        held = found[boxes.shared_area(found, np.array(window)) > 0.99 * boxes.areas(found)]
        detected = (boxes.iou(held, seen) > 0.5).any(axis=1)
        size = boxes.sizes(held) * magnification(look.gaze)
        parts.append([size, detected, np.full_like(size, survey.weight)])
    return np.hstack(parts)
