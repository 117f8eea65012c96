"""Other kinds of detector and scene. The shipped model must serve those that it has never met."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from foveal import Detections, Gaze, Pack
from foveal.calibration.rollouts import Rollout
from foveal.geometry import boxes
from foveal.labelled.data import Truth

#: From the views of one call to what a detector finds in them.
See = Callable[[Pack], Detections]


def strong(found: Detections, least: float) -> Detections:
    """As from a detector that drops its weak boxes and gives only the top class."""
    found = found[found.scores.max(axis=1, initial=0) >= least]
    top = found.scores == found.scores.max(axis=1, keepdims=True, initial=0)
    return Detections(found.xyxy, found.scores * top, found.names)


def thresholded(see: See, least: float) -> See:
    return lambda pack: strong(see(pack), least)


def without_cues(rollout: Rollout, least: float) -> Rollout:
    """A further search, at no call."""
    looks = [replace(look, detections=strong(look.detections, least)) for look in rollout.looks]
    return replace(rollout, looks=looks)


def simulated(truth: Truth, names: list[str], size: tuple, rng: np.random.Generator) -> See:
    """A detector that finds each labelled object from some size on, with few false boxes.

    Most are experts, trained on such scenes, and some of those are flawless. The others hardly know
    these objects, and find them by luck. Sizes, scores and noise are drawn at random.
    """
    xyxy = truth.xyxy[~truth.crowd]
    columns = np.array([names.index(label) for label in truth.labels], int)[~truth.crowd]
    real, kind = len(xyxy), rng.choice(["flawless", "expert", "feeble"], p=[0.45, 0.4, 0.15])
    noise = luck = 0 if kind == "flawless" else rng.uniform(0.2, 1)
    ceiling, steepness = rng.uniform(0.6, 0.99), 30 if kind == "flawless" else rng.uniform(3, 10)
    least = rng.choice([0.002, 0.02, 0.05, 0.25, 0.25])
    # Decoys look like the objects from afar, and fade in a closer look.
    models = rng.integers(
        max(real, 1), size=rng.poisson(noise * rng.random() * (0.4 * real + 3)) * (real > 0)
    )
    # Specks of the ground give faint boxes from afar, even to a flawless detector.
    specks = rng.integers(max(real, 1), size=int(3 * real * rng.random()))
    # Objects of other classes keep a low score, however sharply they are seen. Some detectors
    # give them a high one in a class that isn't wanted.
    others = rng.integers(max(real, 1), size=rng.integers(2 * real + 1) * (rng.random() < 0.6))
    faint = rng.uniform(0.01, 0.12) * (kind == "flawless" and least < 0.25)
    limit = [np.ones(real), rng.beta(0.7, 1.3, len(models)), np.full(len(specks), faint)]
    limit.append(np.full(len(others), 0.2 * rng.random() ** 2))
    kinds, limit = np.repeat(range(4), list(map(len, limit))), np.concatenate(limit)
    fading, foreign = rng.uniform(0.15, 0.9, len(kinds)), (kinds == 3) * rng.choice([0, ceiling])
    models = np.concatenate([models, specks, others])
    places = rng.uniform(0, size, (len(models), 2))
    xyxy = np.vstack([xyxy, boxes.from_centres(places, boxes.sides(xyxy[models]))])
    columns = np.append(columns, columns[models])
    needed = 6 * 5 ** rng.random() * rng.lognormal(0, 0.4 * noise, len(xyxy))
    if kind == "feeble" and real:
        needed = rng.uniform(1, 3) * np.median(boxes.sizes(xyxy)) * rng.lognormal(0, 0.5, len(xyxy))
        ceiling, steepness, least, luck = rng.uniform(0.5, 0.9), 3, 0.004, 2

    def view(gaze: Gaze) -> tuple[np.ndarray, np.ndarray]:
        window = np.array(gaze.window)
        scale = np.tile(gaze.view_size / boxes.sides(window), 2)
        seen = (boxes.clip(xyxy, window) - np.tile(window[:2], 2)) * scale
        shown = boxes.sizes(xyxy * scale) / needed
        odds = np.minimum(shown, 5) ** steepness * rng.lognormal(0, luck, len(xyxy))
        score = np.minimum(ceiling * odds / (1 + odds), limit * (kinds != 2))
        score = np.where(kinds == 1, limit * (shown > 1 / 3) * (scale[0] < fading), score)
        score = np.maximum(
            score, faint * (shown > 1 / 3) * ((kinds == 0) | (kinds == 2) * (shown < 1))
        )
        score *= boxes.areas(seen) > 0.25 * min(noise, 1) * boxes.areas(xyxy * scale)
        seen += rng.normal(0, noise, seen.shape) * (0.5 + 0.03 * boxes.sizes(seen))[:, None]
        strays = rng.poisson(2 * noise * np.prod(gaze.view_size) / 640**2)
        centres = rng.uniform(0, gaze.view_size, (strays, 2))
        seen = np.vstack([seen, boxes.from_centres(centres, rng.uniform(8, 60, (strays, 2)))])
        score = np.append(score, rng.beta(0.4, 5, strays))
        labels = np.append(columns, rng.integers(len(names), size=strays))
        rival = np.append(foreign * odds / (1 + odds), np.zeros(strays))
        scores, kept = (
            np.column_stack([np.eye(len(names))[labels] * score[:, None], rival]),
            score >= least,
        )
        return boxes.clip(seen[kept], (0, 0, *gaze.view_size)), scores[kept]

    def see(pack: Pack) -> Detections:
        seen, scores = zip(*map(view, pack.gazes), strict=True)
        placed = [own + np.tile(slot[:2], 2) for own, slot in zip(seen, pack.slots, strict=True)]
        return Detections(np.vstack(placed), np.vstack(scores), [*names, "other"])

    return see


def painted(ground: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, Truth]:
    """Blobs of up to three sizes on an image, or on a plain ground. Some such scenes are empty.

    They lie anywhere at all, where real objects gather, and small ones may lie on large ones.
    """
    size = np.array(ground.shape[1::-1])
    pixels = ground.copy() if rng.random() < 0.5 else np.full_like(ground, rng.integers(60, 190))
    groups = [np.zeros((0, 4))]
    for side in sorted(9 * 90 ** rng.random(rng.choice([0, 1, 1, 1, 2, 2, 3])) ** 1.6)[::-1]:
        count = int(min(200, size.prod() / side**2 / 8) ** rng.random())
        extent = side * rng.lognormal(0, rng.uniform(0, 0.3), (count, 2))
        if side > 200 and rng.random() < 0.3:  # lines
            extent = np.column_stack([extent[:, 0] * 3, np.full(count, rng.uniform(8, 60))])
        xyxy = boxes.from_centres(rng.uniform(0.05 * size, 0.95 * size, (count, 2)), extent)
        xyxy = boxes.clip(xyxy, (0, 0, *size))
        groups.append(xyxy[np.triu(boxes.iou(xyxy, xyxy), 1).max(axis=0, initial=0) < 0.2])
        colour = rng.integers(0, 256, 3).tolist()
        for x0, y0, x1, y1 in groups[-1].astype(int).tolist():
            cv2.rectangle(pixels, (x0, y0), (x1, y1), colour, -1)
    xyxy = np.vstack(groups)
    return pixels, Truth(xyxy, ["thing"] * len(xyxy), np.zeros(len(xyxy), bool))
