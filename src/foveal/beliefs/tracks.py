"""The boxes of all looks, gathered into one track for each possible object.

It knows a retina only by how sharply each gaze sees each place.
"""

from collections.abc import Callable

import numpy as np

from foveal.beliefs import association
from foveal.beliefs.association import OUTWARD, Pairs, Sketches
from foveal.core.classes import Classes
from foveal.core.record import Gaze, Look, Objects
from foveal.geometry import boxes
from foveal.models.regression import logit
from foveal.protocols import Retina

#: A box needs this score in a wanted class to start or join a track.
WEAKEST_SIGHTING = 0.004
#: A side within this share of the view from its edge may have been cut by it.
EDGE = 0.006
#: The weight of a cut box beside a whole one.
CUT_WEIGHT = 0.15
#: From this size in retina pixels a miss says little: detectors lose what fills their view.
TOO_CLOSE = 300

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
    #: (N,) about the best resolution at which it gave no box at all, before it first did.
    hidden_at: np.ndarray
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
        shapes |= {name: [] for name in ("missed", "peak", "opening", "hidden_at")}
        shapes |= {"resolution": [], "purity": []}
        self._arrays = [*shapes, "label"]
        vars(self).update({k: np.zeros((0, *shape), np.float32) for k, shape in shapes.items()})
        self.label = np.zeros(0, int)

    def within(self, window: tuple[float, ...] | np.ndarray) -> np.ndarray:
        """The rows of the tracks that touch a window."""
        return boxes.touching(self.xyxy[: self.count], window)

    def strength(self, rows: np.ndarray) -> np.ndarray:
        """The weighted mean score over all looks that covered each, a miss scoring zero."""
        return self.sums[rows, SCORE] / (self.sums[rows, HIT] + self.missed[rows])

    def update(self, look: Look, scores: np.ndarray) -> np.ndarray:
        """Take in a look, given its scores by column of `Classes`. Returns the changed rows."""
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
        earlier = self.resolution[fresh]
        self.opening[fresh] = np.where(earlier > 0, 0, wanted[new])

        self.gazes.append(gaze)
        self._windows = np.vstack([self._windows, gaze.window])
        self._count_misses(np.delete(near, partners), [len(self.gazes) - 1])
        self._add_sightings(rows, seen, wanted)
        self.hidden_at[fresh] = np.sqrt(earlier * self.resolution[fresh])
        return self._settle(np.concatenate([near, fresh]))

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
        covered = np.maximum(in_view - 0.8, 0) / 0.2
        resolution = self.retina.resolution([self.gazes[i] for i in looks], boxes.centres(xyxy))
        size = resolution * boxes.sizes(xyxy)
        weight = covered * self.sharpness(size) / (1 + (size / TOO_CLOSE) ** 4)
        self.missed[rows] += weight.sum(axis=0)
        best = (resolution * (covered > 0.5)).max(axis=0)
        self.resolution[rows] = np.maximum(self.resolution[rows], best)

    def _add_sightings(self, rows: np.ndarray, seen: Sketches, score: np.ndarray) -> None:
        if not len(rows):
            return
        cut = seen.bounds == seen.xyxy
        whole = cut.sum(axis=1) == 0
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

        pull = (weight * np.sqrt(score))[:, None] * ~cut
        self.side_weight[rows] = total = self.side_weight[rows] + pull
        mean = old + (seen.xyxy - old) * pull / np.maximum(total, 1e-30)
        furthest = np.maximum(old * OUTWARD, seen.xyxy * OUTWARD) * OUTWARD
        fused = np.where(total > 0, mean, furthest)
        # Opposite sides rest on different sightings, and so could cross.
        self.xyxy[rows] = np.where(boxes.sides(fused).min(axis=1, keepdims=True) > 0, fused, old)

    def _settle(self, rows: np.ndarray) -> np.ndarray:
        """Compare changed tracks with those about them. Returns them, with any that grew."""
        while len(rows):
            xyxy = self.xyxy[rows]
            others = self.within((*xyxy[:, :2].min(axis=0), *xyxy[:, 2:].max(axis=0)))
            strength, rival = self.strength(rows), self.strength(others)
            among = (rival > np.minimum(strength, 0.2)[:, None] * 0.99) & (others != rows[:, None])
            pairs = association.overlapping(self._sketches(rows), self._sketches(others), among)
            a, b = rows[pairs.a], others[pairs.b]
            ratio = strength[pairs.a] / rival[pairs.b]
            alike = pairs.duplicates() & (ratio > 0.4) & (ratio < 2.5)
            if not self._stitch(a[alike], b[alike]):
                self.crowding[rows] = self._crowding(a, b, pairs, len(rows))
                break
            rows = np.union1d(rows, b[alike])
        return rows

    def _stitch(self, a: np.ndarray, b: np.ndarray) -> bool:
        """Let pieces of one object learn its cut sides from each other; whether any did."""
        a, b = np.append(a, b), np.append(b, a)
        pieces = ~self.side_weight[a].all(axis=1)
        learnt = False
        for one, other in zip(a[pieces], b[pieces], strict=True):
            further = (self.xyxy[other] - self.xyxy[one]) * OUTWARD > 0
            known = self.side_weight[other] > 0
            taken = (self.side_weight[one] == 0) & (known | further)
            self.xyxy[one, taken] = self.xyxy[other, taken]
            self.side_weight[one, taken] = self.side_weight[other, taken]
            learnt |= bool(taken.any())
        return learnt

    def _crowding(self, a: np.ndarray, b: np.ndarray, pairs: Pairs, count: int) -> np.ndarray:
        """The rows of `crowding` for the `count` tracks of `pairs.a`; `a` and `b` are by track."""
        own, theirs = self.strength(a), self.strength(b)
        # A piece gives way to a whole box even if that is a little weaker; a tie, to the older.
        margin = theirs * (1 + self.side_weight[b].all(axis=1))
        margin -= own * (1 + self.side_weight[a].all(axis=1))
        yields = (margin > 0) | ((margin == 0) & (b < a))
        # Boxes of nearly equal strength are more often two objects than one.
        lead = pairs.likeness * np.sqrt(np.maximum(1 - own / theirs, 0))
        held = pairs.shared > 0.8 * boxes.areas(self.xyxy[b])
        crowding = np.zeros((4, count), np.float32)
        np.maximum.at(crowding[OVERLAP], pairs.a, pairs.agreement * lead)
        np.maximum.at(crowding[INSIDE], pairs.a, pairs.shared / boxes.areas(self.xyxy[a]) * lead)
        crowding[HOLDS] = np.bincount(pairs.a, held * pairs.likeness * theirs, count)
        crowding[DUPLICATE, pairs.a[yields & pairs.duplicates()]] = 1
        return crowding.T

    def _reserve(self, more: int, columns: int) -> None:
        if columns > self.scores.shape[1]:
            self.scores = np.pad(self.scores, [(0, 0), (0, columns - self.scores.shape[1])])
        if self.count + more > len(self.xyxy):
            for name in self._arrays:
                old = getattr(self, name)
                grown = np.zeros((2 * (self.count + more) + 256, *old.shape[1:]), old.dtype)
                grown[: len(old)] = old
                setattr(self, name, grown)
