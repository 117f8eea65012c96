"""The readers for beliefs that go with a fovea; see `readers`."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from foveal.beliefs.glimpses import GlimpseBelief
from foveal.beliefs.semantic import SemanticMap
from foveal.core.gazes import Gaze
from foveal.core.record import Look
from foveal.geometry import boxes
from foveal.outputs.replay.frames import levels
from foveal.outputs.replay.readers import Reading, table_of_tracks
from foveal.outputs.replay.track_history import TrackTable, table_of
from foveal.policies.fixations import FixationPolicy, RandomOrder, lattice
from foveal.retinas.fixating import fixations

#: A semantic map's shares are kept in this many steps.
SHARE_LEVELS = 50


class FoveatedReader:
    """The map of worth holds the policy's value for each candidate, from the least to the most.

    Args:
        policy: None if it is the user's own, which isn't run again.
    """

    def __init__(self, belief: GlimpseBelief | SemanticMap, policy: object) -> None:
        self._belief, self._regions = belief, _Regions()
        self._value: Callable[..., np.ndarray] | None = getattr(type(belief), "information", None)
        self._candidates: Sequence[Gaze] = lattice(belief.retina)
        self._repeats = False
        if isinstance(policy, FixationPolicy) and not isinstance(policy.acquisition, RandomOrder):
            self._value, self._candidates = policy.acquisition, policy.candidates
            self._repeats = policy.repeats

    def __call__(self, look: Look) -> Reading:
        belief = self._belief
        belief.update(look)
        maps = {"gain": self._worth(self._value(belief, self._candidates))} if self._value else {}
        if isinstance(belief, SemanticMap):
            return Reading(
                self._regions.after(belief), belief.progress(), maps=maps | _cells(belief)
            )
        table = table_of_tracks(belief.glimpses.tracks, belief.confidence)
        return Reading(table, belief.progress(), maps=maps)

    def _worth(self, values: np.ndarray) -> np.ndarray:
        made = set() if self._repeats else set(self._belief.gazes)
        excess = (values - values.min()) * [gaze not in made for gaze in self._candidates]
        columns = len(np.unique(fixations(self._candidates)[:, 0]))
        # Squared, as values differ little from one candidate to the next.
        return levels((excess / max(excess.max(), 1e-30)) ** 2).reshape(-1, columns)


def _cells(belief: SemanticMap) -> dict[str, np.ndarray]:
    """Each cell's top class counted from 1, as two bytes, and that class's share."""
    label = belief.labels() + 1
    share = np.rint(belief.shares().max(axis=1, initial=0) * SHARE_LEVELS)
    planes = {"labelLow": label % 256, "labelHigh": label // 256, "share": share}
    return {k: v.astype(np.uint8).reshape(belief.grid.shape[::-1]) for k, v in planes.items()}


class _Regions:
    """A map's objects are rectangles of cells. Each takes the row of an earlier one of its class
    that it overlaps, so that it keeps its history while it grows or shrinks."""

    def __init__(self) -> None:
        self._label, self._xyxy = np.zeros(0, int), np.zeros((0, 4))
        self._present = np.zeros(0, bool)

    def after(self, belief: SemanticMap) -> TrackTable:
        now = table_of(belief.objects(), belief.classes.labels)
        rows = self._rows_for(now)
        count = max(len(self._label), rows.max(initial=-1) + 1)
        self._label, self._xyxy = np.resize(self._label, count), np.resize(self._xyxy, (count, 4))
        self._label[rows], self._xyxy[rows] = now.label, now.xyxy
        confidence, sightings = np.zeros((2, count))
        scores = np.zeros((count, now.scores.shape[1]))
        confidence[rows], sightings[rows], scores[rows] = now.confidence, now.sightings, now.scores
        self._present = confidence > 0
        return TrackTable(confidence, sightings, self._label, self._xyxy, scores)

    def _rows_for(self, now: TrackTable) -> np.ndarray:
        overlap = boxes.iou(now.xyxy, self._xyxy) * (now.label[:, None] == self._label)
        overlap += (overlap > 0) & self._present  # those that are gone come second
        regions, earlier = linear_sum_assignment(overlap, maximize=True)
        matched = overlap[regions, earlier] > 0
        rows = np.full(len(now.label), -1)
        rows[regions[matched]] = earlier[matched]
        new = (rows < 0).nonzero()[0]
        rows[new] = len(self._label) + np.arange(len(new))
        return rows
