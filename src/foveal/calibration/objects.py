"""Fitting the object model to rollouts, for any retina."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import Bounds, minimize

from foveal.calibration import regression, samples
from foveal.calibration.regression import Link, Samples
from foveal.calibration.rollouts import Rollout
from foveal.core.classes import Aliases, Classes
from foveal.core.record import FOUND
from foveal.geometry import boxes
from foveal.models.objects import DetectionCurve, ObjectModel, trait_basis
from foveal.models.regression import Regression

#: Hidden units, when a part is fitted from nothing. The forecasts have none: with them they learn
#: to tell the fit's sets apart, and do worse on others.
HIDDEN = {"existence": 8}
#: The precision of the prior on a part's weights then, and on those of a correction.
STIFFNESS = {"existence": 30.0, "track_gain": 15.0, "cell_gain": 10.0, "missed": 5.0}
CORRECTION_STIFFNESS = 6.0
LINKS: dict[str, Link] = {"existence": "logit", "missed": "log"}
#: A box of this score counts as a detection, for the chance of detection.
DETECTED = 0.25
#: The ranges of the detection curve's log r½ and log k, and of the ceiling over it.
CURVE_BOUNDS = Bounds([1, 0, 0.05], [6, 2, 1])


def fit_model(
    rollouts: Sequence[Rollout], start: ObjectModel, rng: np.random.Generator
) -> ObjectModel:
    """A model from nothing. `start` gives its detection curve, and ranks tracks for labelling."""
    return _fit(rollouts, start, {}, rng, correct=False)


def fit_corrections(
    rollouts: Sequence[Rollout], model: ObjectModel, aliases: Aliases, rng: np.random.Generator
) -> ObjectModel:
    """What to add to a model. The prior holds it near nothing, so a few images are enough."""
    if rollouts[0].retina.even:
        sightings = np.hstack([_sightings(each, model, aliases) for each in _judged(rollouts)])
        model = replace(model, detection=fit_detection_curve(model.detection, *sightings))
    return _fit(rollouts, model, aliases, rng, correct=True)


def fit_part(
    name: str, parts: list[Samples], base: tuple[Regression, ...], rng: np.random.Generator
) -> tuple[Regression, ...]:
    """A correction to `base`, or with no base a part from nothing."""
    link = LINKS.get(name, "contrasts")
    parts = [replace(p, basis={**trait_basis(p.features), **p.basis}) for p in parts if len(p)]
    if not parts:
        return ()
    if base:
        parts = [part.given(base) for part in parts]
        return (regression.fit(regression.neutral(base[0]), parts, link, CORRECTION_STIFFNESS),)
    start = regression.blank(parts, HIDDEN.get(name, 0), rng)
    return (regression.fit(start, parts, link, STIFFNESS[name]),)


def _fit(
    rollouts: Sequence[Rollout],
    start: ObjectModel,
    aliases: Aliases,
    rng: np.random.Generator,
    correct: bool,
) -> ObjectModel:
    """The confidences first, and then the forecasts of how those change."""
    base = start if correct else ObjectModel(start.detection)
    judged = [*_judged(rollouts), *(_for_one_class(rollouts, rng) if correct else ())]
    tracks = [samples.existence(each, each.belief(start, aliases), rng) for each in judged]
    existence = fit_part("existence", [s for own in tracks for s in own], base.existence, rng)
    model = replace(start, existence=base.existence + existence)
    taught = [samples.forecasts(each, each.belief(model, aliases), rng) for each in rollouts]
    forecasts = {
        name: fit_part(name, [s for own in taught for s in own[name]], vars(base)[name], rng)
        for name in taught[0]
    }
    return ObjectModel(start.detection, existence, **forecasts)


def _judged(rollouts: Sequence[Rollout]) -> Sequence[Rollout]:
    """Where any labels exist, they alone say what is true."""
    return [each for each in rollouts if each.truth] or rollouts


def _for_one_class(rollouts: Sequence[Rollout], rng: np.random.Generator) -> Iterator[Rollout]:
    """Labelled searches for several classes, as if for one, when the others' boxes are false."""
    for each in rollouts:
        if each.truth and len(pools := Classes(each.classes).pools) > 1:
            label = str(rng.choice(list(pools)))
            yield replace(each, classes={label: pools[label]})


def fit_detection_curve(
    prior: DetectionCurve, sizes: np.ndarray, detected: np.ndarray, weights: np.ndarray
) -> DetectionCurve:
    """The most probable curve, under a ceiling that stands for the misses that no zoom cures."""
    centre = np.log([prior.half_size, prior.slope])

    def cost(x: np.ndarray) -> float:
        chance = (x[2] * DetectionCurve(*np.exp(x[:2]))(sizes)).clip(1e-6, 1 - 1e-6)
        likelihood = weights @ np.log(np.where(detected, chance, 1 - chance))
        return float(20 * ((x[:2] - centre) ** 2).sum() - likelihood)

    best = minimize(cost, np.append(centre, 0.5), bounds=CURVE_BOUNDS).x
    return DetectionCurve(*np.exp(best[:2]).round(3).tolist())


def _sightings(rollout: Rollout, model: ObjectModel, aliases: Aliases) -> np.ndarray:
    """(3, N): for each object in each look that held it, its size there, whether it was
    detected, and the rollout's weight."""
    classes, parts = Classes(rollout.classes, aliases), []
    if truth := rollout.truth:
        wanted = [not classes.pools or label in classes.pools for label in truth.labels]
        found = truth.xyxy[np.array(wanted, bool) & ~truth.crowd]
    else:
        belief = rollout.belief(model, aliases)
        for look in rollout.looks:
            belief.update(look)
        found = belief.objects(FOUND).xyxy
    for look in rollout.looks:
        view, scores = look.transform, classes.pool(look.detections)[:, : classes.wanted]
        seen = view.to_world(look.detections.xyxy[scores.max(axis=1, initial=0) >= DETECTED])
        held = found[boxes.shared_area(found, view.window) > 0.99 * boxes.areas(found)]
        size = boxes.sizes(held) * view.zoom
        parts.append([size, ~boxes.unmatched(held, seen), np.full_like(size, rollout.weight)])
    return np.hstack(parts)
