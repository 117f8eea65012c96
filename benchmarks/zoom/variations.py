"""Surveys as other kinds of detector would have made them, at no cost in detector calls.

The shipped model must serve detectors that nobody here has run, so it is also fitted on these.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from foveal import Detections, Look
from foveal.calibration.survey import Survey
from foveal.geometry import boxes
from foveal.labelled.data import Truth
from foveal.retinas.zoom import magnification


def _mapped(survey: Survey, change: Callable[[Look], Detections]) -> Survey:
    looks = {window: Look(look.gaze, change(look)) for window, look in survey.looks.items()}
    return replace(survey, looks=looks)


def thresholded(survey: Survey, least: float = 0.25) -> Survey:
    """A detector that drops its weak boxes and gives only the top class."""

    def change(look: Look) -> Detections:
        found = look.detections[look.detections.scores.max(axis=1) >= least]
        top = found.scores == found.scores.max(axis=1, keepdims=True)
        return Detections(found.xyxy, found.scores * top, found.names)

    return _mapped(survey, change)


def undeclared(survey: Survey) -> Survey:
    """A softmax detector behind a function that doesn't say what its scores are."""

    def change(look: Look) -> Detections:
        return Detections(look.detections.xyxy, look.detections.scores, look.detections.names)

    return _mapped(survey, change)


def simulated(survey: Survey, rng: np.random.Generator, expert: bool) -> Survey:
    """A detector that finds each labelled object from some size on, with few false boxes.

    An expert was trained on such scenes. The other kind hardly knows these objects, and finds
    them by luck, and only when magnified. Sizes, scores and noise are drawn at random.
    """
    truth, names = survey.truth, list(survey.classes)
    xyxy = truth.xyxy[~truth.crowd]
    columns = np.array([names.index(label) for label in truth.labels], int)[~truth.crowd]
    # Decoys look like the objects from afar, and fade in a closer look.
    real = len(xyxy)
    models = rng.integers(real, size=rng.integers(2 * real + 4))
    places = rng.uniform(0, survey.retina.size, (len(models), 2))
    xyxy = np.vstack([xyxy, boxes.from_centres(places, boxes.sides(xyxy[models]))])
    columns = np.append(columns, columns[models])
    limit = np.append(np.ones(real), rng.beta(0.6, 2.5, len(models)))
    if expert:
        needed = 7 * 5 ** rng.random() * rng.lognormal(0, rng.uniform(0, 0.4), len(xyxy))
        ceiling, steepness = rng.uniform(0.7, 0.99), rng.uniform(3, 10)
        least, noise, luck = rng.choice([0.002, 0.02, 0.25]), *[rng.uniform(0, 1)] * 2
    else:
        needed = rng.uniform(2, 4) * np.median(boxes.sizes(xyxy)) * rng.lognormal(0, 0.5, len(xyxy))
        ceiling, steepness, least, noise, luck = rng.uniform(0.5, 0.9), 3, 0.004, 0.7, 2

    def change(look: Look) -> Detections:
        window, scale = np.array(look.gaze.window), magnification(look.gaze)
        seen = (boxes.clip(xyxy, window) - np.tile(window[:2], 2)) * scale
        odds = (boxes.sizes(xyxy) * scale / needed) ** steepness
        odds *= rng.lognormal(0, luck, len(odds))
        in_view = boxes.areas(seen) > 0.25 * boxes.areas(xyxy * scale)
        score = np.minimum(ceiling * odds / (1 + odds), limit / (1 + odds / 20 * (limit < 1)))
        score *= in_view
        seen += rng.normal(0, noise, seen.shape) * (0.5 + 0.03 * boxes.sizes(seen))[:, None]
        strays = rng.poisson(2 * noise)
        centres = rng.uniform(0, look.gaze.view_size, (strays, 2))
        seen = np.vstack([seen, boxes.from_centres(centres, rng.uniform(8, 60, (strays, 2)))])
        score = np.append(score, rng.beta(0.4, 5, strays))
        labels = np.append(columns, rng.integers(len(names), size=strays))
        scores = np.eye(len(names))[labels] * score[:, None]
        return Detections(seen, scores, names)[score >= least].usable(look.gaze.view_size)

    return replace(_mapped(survey, change), classes=names)


def scattered(survey: Survey, rng: np.random.Generator) -> Survey:
    """Simulated objects of one size, anywhere at all, as an expert sees them. Real ones gather."""
    count, side = int(40 ** rng.random()), 14 * 12 ** rng.random()
    extent = side * rng.lognormal(0, 0.15, (count, 2))
    centres = rng.uniform(side, np.subtract(survey.retina.size, side), (count, 2))
    truth = Truth(boxes.from_centres(centres, extent), ["thing"] * count, np.zeros(count, bool))
    return simulated(replace(survey, truth=truth, classes=["thing"], overview=None), rng, True)
