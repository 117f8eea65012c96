"""The boxes of all looks, gathered into one track for each possible object.

It knows a retina only by how sharply each gaze sees each place.
"""

from collections.abc import Callable

import numpy as np

from foveal import boxes
from foveal.beliefs import association
from foveal.beliefs.association import OUTWARD, Sketches
from foveal.classes import Classes
from foveal.observation.regression import logit
from foveal.protocols import Retina
from foveal.record import Gaze, Look, Objects

#: A box needs this score in a wanted class to start or join a track.
WEAKEST_SIGHTING = 0.004
#: A side within this share of the view from its edge may have been cut by it.
EDGE = 0.006
#: The weight of a cut box beside a whole one.
CUT_WEIGHT = 0.25

#: The columns of `Tracks.sums`. Each sighting adds its weight w times 1, its score, that score's
#: logit, its best unwanted score and the log of its size in retina pixels; and 1 to the count.
HIT, SCORE, LOGIT, RIVAL, LOG_SIZE, COUNT = range(6)
#: The columns of `Tracks.crowding`: agreement with a stronger track of a like class, the share
#: of it inside one, the strength that it holds inside itself, and whether it is a duplicate.
OVERLAP, INSIDE, HOLDS, DUPLICATE = range(4)


class Tracks:
    """Parallel arrays that grow. Rows from `count` on are spare.

    Args:
        sharpness: the weight, 0..1, of a look that shows an object this many pixels across.
    """

    #: (N, 4) the weighted mean of each side's sightings, or the furthest seen of a cut side.
    xyxy: np.ndarray
    #: (N, 4) the weight behind each side; zero while every sighting has been cut there.
    side_weight: np.ndarray
    #: (N, K) the weighted sum of scores, by column of `Classes`.
    scores: np.ndarray
    sums: np.ndarray
    crowding: np.ndarray
    #: (N,) the summed weight of the looks that covered it and gave no box.
    missed: np.ndarray
    #: (N,) its highest score, and its score in the first look that covered it.
    peak: np.ndarray
    opening: np.ndarray
    #: (N,) the best resolution of a look that covered it.
    resolution: np.ndarray
    #: (N,) the wanted column with the most score, and its share of the wanted columns' sum.
    label: np.ndarray
    purity: np.ndarray

    def __init__(
        self, retina: Retina, classes: Classes, sharpness: Callable[[np.ndarray], np.ndarray]
    ) -> None:
        self.retina, self.classes, self.sharpness = retina, classes, sharpness
        self.count = 0
        self.looks: list[list[int]] = []
        self.gazes: list[Gaze] = []
        self._windows = np.empty((0, 4))
        shapes = {"xyxy": [4], "side_weight": [4], "scores": [0], "sums": [6], "crowding": [4]}
        shapes |= {name: [] for name in ("missed", "peak", "opening", "resolution", "purity")}
        self._arrays = [*shapes, "label"]
        vars(self).update({k: np.zeros((0, *shape), np.float32) for k, shape in shapes.items()})
        self.label = np.zeros(0, int)

    def within(self, window: tuple[float, ...] | np.ndarray) -> np.ndarray:
        """The rows of the tracks that touch a window."""
        return boxes.touching(self.xyxy[: self.count], window)

    def strength(self, rows: np.ndarray) -> np.ndarray:
        """The weighted mean score over all looks that covered each, a miss scoring zero."""
        return self.sums[rows, SCORE] / (self.sums[rows, HIT] + self.missed[rows])

    def update(self, look: Look, scores: np.ndarray) -> None:
        """Take in a look, whose scores by column of `Classes` are given."""
        gaze = look.gaze
        wanted = scores[:, : self.classes.wanted].max(axis=1, initial=0)
        strong = (wanted >= WEAKEST_SIGHTING).nonzero()[0]
        seen = self._sketch(gaze, look.detections.xyxy[strong], scores[strong])
        wanted = wanted[strong]
        whole = np.where((seen.bounds == seen.xyxy).any(axis=1), 0.5, 1)
        kept = association.distinct(seen, wanted * whole)
        seen, wanted = seen[kept], wanted[kept]
        self._reserve(len(kept), scores.shape[1])

        near = self.within(gaze.window + OUTWARD * 8)
        pairs = association.overlapping(seen, self._sketches(near))
        both = np.sqrt(wanted[pairs.a] * self.strength(near)[pairs.b])
        # Plain IoU breaks the tie between a piece's own track and a larger one around it.
        plain = pairs.shared / np.maximum(
            boxes.areas(seen.xyxy)[pairs.a], boxes.areas(self.xyxy[near])[pairs.b]
        )
        fit = pairs.agreement * (1 + pairs.likeness) * (1 + plain / 4)
        sightings, partners = association.match(pairs, fit * np.sqrt(both))

        rows = np.full(len(kept), -1)
        rows[sightings] = near[partners]
        new = rows < 0
        rows[new] = fresh = self.count + np.arange(new.sum())
        self.count += len(fresh)
        self.looks += [[] for _ in fresh]
        self.xyxy[fresh] = seen.xyxy[new]
        self._count_misses(fresh, boxes.touching(self._windows, gaze.window).tolist())
        self.opening[fresh] = np.where(self.resolution[fresh] > 0, 0, wanted[new])

        self.gazes.append(gaze)
        self._windows = np.vstack([self._windows, gaze.window])
        self._count_misses(np.delete(near, partners), [len(self.gazes) - 1])
        self._add_sightings(rows, seen, wanted)
        self._measure_crowding(np.concatenate([near, fresh]))

    def objects(self, confidence: np.ndarray, min_confidence: float) -> Objects:
        """The tracks as objects, given each one's confidence."""
        rows = ((confidence >= min_confidence) & (confidence > 0)).nonzero()[0]
        rows = rows[np.argsort(-confidence[rows], kind="stable")]
        scores = self.scores[rows].astype(float)
        return Objects(
            xyxy=boxes.clip(self.xyxy[rows].astype(float), (0, 0, *self.retina.size)),
            labels=[self.classes.labels[column] for column in self.label[rows]],
            confidence=confidence[rows].astype(float),
            distribution=scores / scores.sum(axis=1, keepdims=True),
            names=tuple(self.classes.labels),
            looks=[tuple(self.looks[row]) for row in rows],
        )

    def _sketch(self, gaze: Gaze, xyxy: np.ndarray, scores: np.ndarray) -> Sketches:
        """A look's boxes in the scene. A cut side reaches a little past the window's edge, so
        that the two pieces from windows that only abut still overlap."""
        window = np.array(gaze.window, np.float32)
        inner_edge = window != np.array([0, 0, *self.retina.size])
        gap = (np.array([0, 0, *gaze.view_size]) - xyxy) * OUTWARD
        cut = inner_edge & (gap < EDGE * max(gaze.view_size))
        placed = np.where(cut, window + OUTWARD / 2, self.retina.to_scene(gaze, xyxy))
        placed = placed.astype(np.float32)
        return Sketches(placed, association.bounds_of(placed, cut), scores)

    def _sketches(self, rows: np.ndarray) -> Sketches:
        xyxy = self.xyxy[rows]
        bounds = association.bounds_of(xyxy, self.side_weight[rows] == 0)
        return Sketches(xyxy, bounds, self.scores[rows])

    def _count_misses(self, rows: np.ndarray, looks: list[int]) -> None:
        """A look that held most of an object and gave no box counts against it."""
        if not (looks and len(rows)):
            return
        xyxy = self.xyxy[rows]
        in_view = boxes.shared_area(self._windows[looks, None], xyxy) / boxes.areas(xyxy)
        covered = np.maximum(in_view - 0.7, 0) / 0.3
        resolution = self.retina.resolution([self.gazes[i] for i in looks], boxes.centres(xyxy))
        self.missed[rows] += (covered * self.sharpness(resolution * boxes.sizes(xyxy))).sum(axis=0)
        best = (resolution * (covered > 0.5)).max(axis=0)
        self.resolution[rows] = np.maximum(self.resolution[rows], best)

    def _add_sightings(self, rows: np.ndarray, seen: Sketches, score: np.ndarray) -> None:
        if not len(rows):
            return
        cut = seen.bounds == seen.xyxy
        whole = ~cut.any(axis=1)
        (resolution,) = self.retina.resolution(self.gazes[-1:], boxes.centres(seen.xyxy))
        size = resolution * boxes.sizes(seen.xyxy)
        old = self.xyxy[rows]
        in_view = boxes.shared_area(self._windows[-1], old) / boxes.areas(old)
        weight = self.sharpness(size) * np.where(whole, 1, CUT_WEIGHT * in_view) + 1e-6
        rival = seen.scores[:, self.classes.wanted :].max(axis=1, initial=0)
        terms = [np.ones_like(score), score, logit(score), rival, np.log(size), 1 / weight]
        self.sums[rows] += (weight * terms).T
        self.scores[rows] = scores = self.scores[rows] + weight[:, None] * seen.scores
        scores = scores[:, : self.classes.wanted]
        self.label[rows] = scores.argmax(axis=1)
        self.purity[rows] = scores.max(axis=1) / scores.sum(axis=1)
        self.peak[rows] = np.maximum(self.peak[rows], score)
        self.resolution[rows] = np.maximum(self.resolution[rows], resolution * whole)
        for row in rows.tolist():
            self.looks[row].append(len(self.gazes) - 1)

        pull = (weight * score * np.sqrt(size))[:, None] * ~cut
        self.side_weight[rows] = total = self.side_weight[rows] + pull
        mean = old + (seen.xyxy - old) * pull / np.maximum(total, 1e-30)
        furthest = np.maximum(old * OUTWARD, seen.xyxy * OUTWARD) * OUTWARD
        fused = np.where(total > 0, mean, furthest)
        # Opposite sides rest on different sightings, and so could cross.
        self.xyxy[rows] = np.where((boxes.sides(fused) > 0).all(axis=1)[:, None], fused, old)

    def _measure_crowding(self, rows: np.ndarray) -> None:
        if not len(rows):
            return
        xyxy = self.xyxy[rows]
        others = self.within((*xyxy[:, :2].min(axis=0), *xyxy[:, 2:].max(axis=0)))
        own, theirs = self._sketches(rows), self._sketches(others)
        strength, rival = self.strength(rows), self.strength(others)
        among = (rival > np.minimum(strength, 0.2)[:, None] * 0.99) & (others != rows[:, None])
        pairs = association.overlapping(own, theirs, among)
        a, b = pairs.a, pairs.b
        # A piece gives way to a whole box even if that is a little weaker; a tie, to the older.
        rank = (strength * np.where(self.side_weight[rows].all(axis=1), 1, 0.5))[a]
        their_rank = (rival * np.where(self.side_weight[others].all(axis=1), 1, 0.5))[b]
        stronger = (their_rank > rank) | ((their_rank == rank) & (others[b] < rows[a]))
        # Boxes of nearly equal strength are more often two objects than one.
        lead = pairs.likeness * np.sqrt(np.maximum(1 - strength[a] / rival[b], 0))
        held = pairs.shared > 0.8 * boxes.areas(theirs.xyxy)[b]
        crowding = np.zeros((4, len(rows)), np.float32)
        np.maximum.at(crowding[OVERLAP], a, (pairs.agreement * lead).astype(np.float32))
        inside = pairs.shared / boxes.areas(xyxy)[a] * lead
        np.maximum.at(crowding[INSIDE], a, inside.astype(np.float32))
        crowding[HOLDS] = np.bincount(a, held * pairs.likeness * rival[b], len(rows))
        crowding[DUPLICATE, a[stronger & pairs.duplicates()]] = 1
        self.crowding[rows] = crowding.T

    def _reserve(self, more: int, columns: int) -> None:
        if columns > self.scores.shape[1]:
            self.scores = np.pad(self.scores, [(0, 0), (0, columns - self.scores.shape[1])])
        if self.count + more > len(self.xyxy):
            for name in self._arrays:
                old = getattr(self, name)
                grown = np.zeros((2 * (self.count + more) + 256, *old.shape[1:]), old.dtype)
                grown[: len(old)] = old
                setattr(self, name, grown)
