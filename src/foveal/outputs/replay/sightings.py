"""What the detector itself said at each track's place, whatever the belief then made of it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from foveal.core.record import Look
from foveal.geometry import boxes
from foveal.outputs.replay.calls import WEAKEST_SCORE
from foveal.outputs.replay.history import History

#: A box is on an object from this IoU with the part of it that was in view.
LEAST_IOU = 0.3
#: So many tracks are compared with a look's boxes at once, which bounds the memory.
CHUNK = 256


class Boxes(NamedTuple):
    """A look's boxes, (N, 4) in pixels of the scene, their (N, K) scores, and its window."""

    xyxy: np.ndarray
    scores: np.ndarray
    window: np.ndarray


#: By step, the best scores on a track: pairs of a class and its score in per cent.
Sightings = dict[int, list[tuple[int, int]]]


def sightings_of(history: History) -> list[Sightings]:
    """By track. One is sought where it was after each call, or else where it first appeared."""
    tracks = history.tracks
    # The regions of a semantic map take in every box that touches them.
    least_iou = 0 if "share" in history.maps else LEAST_IOU
    xyxy = np.array([track[0].xyxy for track in tracks]).reshape(-1, 4)
    labels = [track[0].label for track in tracks]
    changes = defaultdict(list)
    for row, track in enumerate(tracks):
        for state in track:
            changes[state.step].append((row, state))
    sightings: list[Sightings] = [{} for _ in tracks]
    for step, call in enumerate(history.calls):
        for row, state in changes[step]:
            xyxy[row], labels[row] = state.xyxy, state.label
        best: dict[int, np.ndarray] = {}
        for look, footprint in zip(call.looks, call.footprints, strict=True):
            for row, scores in _best_scores(
                xyxy, _boxes(look, footprint.window, history), least_iou
            ):
                best[row] = np.maximum(scores, best.get(row, 0))
        for row, scores in best.items():
            named = dict.fromkeys([int(scores.argmax()), labels[row]])
            strong = (k for k in named if k < len(scores) and scores[k] >= WEAKEST_SCORE)
            sightings[row][step] = [(k, round(100 * float(scores[k]))) for k in strong]
    return sightings


def _boxes(look: Look, window: np.ndarray, history: History) -> Boxes:
    scores = history.classes.pool(look.detections)
    strong = scores.max(axis=1, initial=0) >= WEAKEST_SCORE
    xyxy, _ = history.retina.world.to_image(look.transform.to_world(look.detections.xyxy[strong]))
    scores = scores[strong]
    if not history.wraps:
        return Boxes(xyxy, scores, window)
    # At a panorama's seam, a track and its box may lie a whole turn apart.
    width, height = history.size
    turn = np.array([width, 0, width, 0])
    around = np.vstack([xyxy - turn, xyxy, xyxy + turn])
    return Boxes(around, np.tile(scores, (3, 1)), np.array([-width, 0, 2 * width, height]))


def _best_scores(
    xyxy: np.ndarray, look: Boxes, least_iou: float
) -> Iterator[tuple[int, np.ndarray]]:
    """Each row that has boxes on it, with their highest score for each class."""
    if not len(look.xyxy):
        return
    in_view = boxes.touching(xyxy, look.window)
    for start in range(0, len(in_view), CHUNK):
        rows = in_view[start : start + CHUNK]
        overlap = boxes.iou(boxes.clip(xyxy[rows], look.window), look.xyxy)
        matches = overlap > least_iou
        for i in np.flatnonzero(matches.any(axis=1)):
            yield int(rows[i]), look.scores[matches[i]].max(axis=0)
