"""Each track's box, classes and confidence after every call that changed them."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from foveal.core.record import Objects, Snapshot

#: A call that doesn't see an object is recorded if it has moved its confidence this far.
NOTICEABLE = 0.02
#: An object that isn't in the result is kept if its confidence ever reached this, or counted.
WEAKEST = 0.1
#: How many of an object's likeliest classes are kept.
CLASSES = 5


class TrackState(NamedTuple):
    """An object after a call. `label` and the pairs in `shares` give classes by their index."""

    step: int
    confidence: float
    seen: bool
    label: int
    xyxy: list[float]
    shares: list[tuple[int, float]]


TrackHistory = list[TrackState]


class TrackRecorder:
    """Told each step's snapshot, it keeps what changed.

    Args:
        threshold: the confidence from which an object counts. Every crossing of it is kept.
    """

    def __init__(self, threshold: float) -> None:
        self._threshold = threshold
        self._confidence, self._sightings, self._label = np.zeros((3, 0))
        self._xyxy = np.zeros((0, 4))
        self._steps: list[tuple[np.ndarray, np.ndarray, Snapshot]] = []

    def add(self, now: Snapshot) -> None:
        new = np.zeros(len(now.confidence) - len(self._confidence))
        self._confidence = before = np.append(self._confidence, new)
        seen = now.sightings > np.append(self._sightings, new)
        crossed = (now.confidence >= self._threshold) != (before >= self._threshold)
        changed = seen | crossed | (abs(now.confidence - before) >= NOTICEABLE)
        known = slice(len(self._xyxy))
        moved = (now.xyxy[known] != self._xyxy).any(axis=1)
        changed[known] |= moved | (now.label[known] != self._label)
        rows = changed.nonzero()[0]
        self._confidence[rows], self._sightings = now.confidence[rows], now.sightings.copy()
        self._xyxy, self._label = now.xyxy.copy(), now.label.copy()
        self._steps.append((rows, seen[rows], now[rows]))

    def tracks(self, result: list[TrackHistory]) -> list[TrackHistory]:
        """The result's objects in its order, and then the others that were ever likely.

        The last step is made to agree with the result, which a rebuilt belief may not quite do.

        Args:
            result: from `as_they_ended`.
        """
        peak = np.zeros(len(self._confidence))
        for rows, _, changed in self._steps:
            peak[rows] = np.maximum(peak[rows], changed.confidence)
        endings = [track[-1] for track in result]
        partners = _partners(endings, self._xyxy, self._confidence)
        kept = peak >= min(WEAKEST, self._threshold)
        kept[partners[partners >= 0]] = True
        by_row: dict[int, TrackHistory] = {row: [] for row in kept.nonzero()[0].tolist()}
        for step, (rows, seen, changed) in enumerate(self._steps):
            own = kept[rows]
            states = _states(step, seen[own], changed[own])
            for row, state in zip(rows[own].tolist(), states, strict=True):
                by_row[row].append(state)

        last = len(self._steps) - 1
        found = [by_row.pop(row, []) for row in partners.tolist()]
        for track, ending in zip(found, endings, strict=True):
            _end(track, ending._replace(step=last, seen=ending.seen and ending.step == last))
        for track in by_row.values():
            if (excess := track[-1].confidence - self._threshold) >= 0:
                confidence = max(self._threshold - 1e-3, 0) if excess < NOTICEABLE else 0.0
                _end(track, track[-1]._replace(step=last, confidence=confidence, seen=False))
        return [*found, *by_row.values()]


def as_they_ended(result: Objects, names: Sequence[str], steps: list[int]) -> list[TrackHistory]:
    """The result's objects, each the same at every step that saw it.

    Args:
        steps: by look.
    """
    place = [names.index(name) for name in result.names]
    tracks = []
    endings = _states(steps[-1], np.zeros(len(result), bool), Snapshot.of(result))
    for ending, looks in zip(endings, result.looks, strict=True):
        shares = [(place[k], share) for k, share in ending.shares]
        state = ending._replace(label=place[ending.label], shares=shares)
        seen = sorted({steps[look] for look in looks})
        tracks.append([state._replace(step=step, seen=True) for step in seen] or [state])
    return tracks


def at(track: TrackHistory, step: int) -> TrackState | None:
    """The latest state by a step."""
    return next((state for state in reversed(track) if state.step <= step), None)


def counts(tracks: Sequence[TrackHistory], steps: int, threshold: float) -> list[int]:
    """For each step, the tracks at the threshold or above."""
    changes = [0] * steps
    for track in tracks:
        counted = False
        for state in track:
            counts_now = state.confidence >= threshold
            changes[state.step] += counts_now - counted
            counted = counts_now
    return list(itertools.accumulate(changes))


def _end(track: TrackHistory, ending: TrackState) -> None:
    track[:] = [*(state for state in track if state.step < ending.step), ending]


def _states(step: int, seen: np.ndarray, table: Snapshot) -> list[TrackState]:
    scores = table.scores.astype(float)
    top = np.argsort(-scores, axis=1)[:, :CLASSES]
    shares = np.take_along_axis(scores, top, 1) / np.maximum(scores.sum(axis=1)[:, None], 1e-30)
    pairs = (
        [(k, share) for k, share in zip(*row, strict=True) if share]
        for row in zip(top.tolist(), shares.round(2).tolist(), strict=True)
    )
    columns = table.confidence, seen, table.label, table.xyxy.astype(float).round(1)
    return [
        TrackState(step, *row) for row in zip(*(c.tolist() for c in columns), pairs, strict=True)
    ]


def _partners(endings: list[TrackState], xyxy: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """For each of the result's objects, the row with nearly its box and confidence, or −1."""
    order, final = np.argsort(xyxy[:, 0]), np.reshape([state.xyxy for state in endings], (-1, 4))
    reach = 1 + 0.1 * (final[:, 2:] - final[:, :2]).max(axis=1)
    starts, ends = (np.searchsorted(xyxy[order, 0], final[:, 0] + r) for r in (-reach, reach))
    partners, taken = np.full(len(final), -1), np.zeros(len(xyxy))
    for i, (start, end) in enumerate(zip(starts, ends, strict=True)):
        rows = order[start:end]
        apart = abs(xyxy[rows] - final[i]).max(axis=1) / reach[i] + taken[rows]
        if (apart < 1).any():
            apart += abs(confidence[rows] - endings[i].confidence) + 2 * (apart >= 1)
            partners[i] = rows[apart.argmin()]
            taken[partners[i]] = 1
    return partners
