"""The store of tracks."""

from typing import TYPE_CHECKING

import numpy as np

from foveal.geometry.transforms import Plane
from foveal.tracking.association import Extents

if TYPE_CHECKING:
    from foveal.tracking.shapes import TrackShapes


class Tracks:
    """Parallel arrays with a row for each track. The row is its id, and never changes.

    A look's evidence has a weight w, which rises with how sharply it showed the object.
    """

    #: (N, 4) in the world: the weighted mean of each side, or the furthest seen of a cut side.
    xyxy: np.ndarray
    #: (N, 4) the weight behind each side; zero while every sighting has been cut there.
    side_weight: np.ndarray
    #: (N, K) Σ w · scores, by column of `Classes`.
    scores: np.ndarray
    #: (N,) the wanted column with the most score.
    label: np.ndarray
    #: (N,) the track that it proved to be a piece of; else its own id.
    parent: np.ndarray

    #: The rest are (N,) floats. How many looks gave it a box, and how many had it in view.
    sightings: np.ndarray
    exposures: np.ndarray
    #: How many of its boxes no view's edge had cut.
    wholes: np.ndarray
    #: Σ w over the looks that gave it a box, and over those that held it and gave none.
    hits: np.ndarray
    misses: np.ndarray
    #: Σ w · x, for x the box's score, that score's logit, its best score in an unwanted class,
    #: the log of its size in the view, and the log of the view's longer side.
    score_sum: np.ndarray
    logit_sum: np.ndarray
    rival_sum: np.ndarray
    size_sum: np.ndarray
    view_sum: np.ndarray
    #: Its highest score, and those of the first and of the sharpest look that held it.
    peak: np.ndarray
    first_score: np.ndarray
    sharpest_score: np.ndarray
    #: The label's share of the wanted columns' scores.
    purity: np.ndarray
    #: The best resolution of a look that held it whole, and of one that gave it any box.
    resolution: np.ndarray
    located_at: np.ndarray
    #: About the best resolution at which it gave no box, before it first did.
    hidden_at: np.ndarray
    #: How it lies among the others; see `tracking.crowding`.
    overlap: np.ndarray
    inside: np.ndarray
    holds: np.ndarray
    duplicate: np.ndarray

    def __init__(self) -> None:
        self._spare = {name: np.zeros(0, np.float32) for name in Tracks.__annotations__}
        self._spare |= {name: np.zeros((0, 4), np.float32) for name in ("xyxy", "side_weight")}
        self._spare |= {name: np.zeros(0, int) for name in ("label", "parent")}
        self._spare["scores"] = np.zeros((0, 0), np.float32)
        vars(self).update(self._spare)
        #: For each look, the track of each of its boxes, or −1.
        self.assignments: list[np.ndarray] = []
        #: From the first look on that has any.
        self.shapes: TrackShapes | None = None

    def __len__(self) -> int:
        return len(self.xyxy)

    def add(self, count: int, classes: int) -> np.ndarray:
        """Make blank tracks, and room for so many classes. Returns their ids."""
        ids, spare = np.arange(len(self), len(self) + count), self._spare
        total, more_classes = len(self) + count, classes - self.scores.shape[1]
        if more_classes:
            spare["scores"] = np.pad(spare["scores"], [(0, 0), (0, more_classes)])
        if total > len(spare["xyxy"]):
            for name, old in spare.items():
                spare[name] = np.zeros((2 * total + 256, *old.shape[1:]), old.dtype)
                spare[name][: len(old)] = old
        vars(self).update({name: column[:total] for name, column in spare.items()})
        self.parent[ids] = ids
        return ids

    def near(self, plane: Plane, window: np.ndarray) -> np.ndarray:
        """The ids of those that may overlap a window, less the pieces of others."""
        ids = plane.near(self.xyxy, window)
        return ids[self.parent[ids] == ids]

    def extents(self, ids: np.ndarray, plane: Plane) -> tuple[Extents, np.ndarray]:
        """As they lie in a plane, and the weights of their sides there."""
        xyxy, weights = plane.project(self.xyxy.take(ids, 0), self.side_weight.take(ids, 0))
        error = box_error(self.located_at[ids])
        shapes = self.shapes.of(ids, plane) if self.shapes else None
        return Extents(xyxy, weights == 0, error, self.scores.take(ids, 0), shapes), weights

    def strength(self, ids: np.ndarray) -> np.ndarray:
        """The weighted mean score over all looks that held each, a miss scoring zero."""
        return self.score_sum[ids] / (self.hits[ids] + self.misses[ids])

    def standing(self, ids: np.ndarray) -> np.ndarray:
        """A factor on each one's confidence: 0 for a duplicate, and low for a strong box that the
        sharpest look failed to repeat. That is too rare in real scenes for a fit to learn."""
        missed = self.misses[ids] / (self.hits[ids] + self.misses[ids])
        refuted = self.peak[ids] * missed * (self.sharpest_score[ids] == 0)
        return (1 - self.duplicate[ids]) * (1 - refuted)

    def sources(self, ids: np.ndarray) -> list[np.ndarray]:
        """For each track, the look and the row in its detections of every box of it: (M, 2)."""
        owners = np.concatenate([np.zeros(0, int), *self.assignments])
        starts = np.cumsum([0, *map(len, self.assignments)])
        kept = (owners >= 0).nonzero()[0]
        owners = self.parent[owners[kept]]
        order = owners.argsort(kind="stable")
        looks = np.searchsorted(starts, kept[order], "right") - 1
        table = np.column_stack([looks, kept[order] - starts[looks]])
        spans = np.searchsorted(owners[order], [ids, ids + 1]).T.tolist()
        return [table[start:end] for start, end in spans]


def box_error(resolution: np.ndarray) -> np.ndarray:
    """How much further off than in a sharp view a box's side may be: about a pixel of the view."""
    return np.maximum(0.75 / resolution - 0.75, 0)
