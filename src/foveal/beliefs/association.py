"""Deciding which boxes show the same object."""

from dataclasses import dataclass

import numpy as np

from foveal.geometry import boxes

OUTWARD = np.array([-1, -1, 1, 1], np.float32)


@dataclass(frozen=True)
class Sketches:
    """What is known of some objects' extent and class.

    Attributes:
        xyxy: (N, 4) the part of each that has been seen.
        bounds: (N, 4) beyond which nothing is known of it: the edge of a window that cut it,
            or infinitely far on a side that has been seen.
        scores: (N, K) by class.
    """

    xyxy: np.ndarray
    bounds: np.ndarray
    scores: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Sketches":
        return Sketches(self.xyxy[rows], self.bounds[rows], self.scores[rows])


@dataclass(frozen=True)
class Pairs:
    """Overlapping boxes, one of `a` and one of `b`.

    Attributes:
        a, b: their rows.
        agreement: their IoU within the bounds of both, so that a piece agrees with its whole.
        shared: the area common to both.
        likeness: the Bhattacharyya coefficient of their class distributions.
    """

    a: np.ndarray
    b: np.ndarray
    agreement: np.ndarray
    shared: np.ndarray
    likeness: np.ndarray

    def duplicates(self) -> np.ndarray:
        """Which pairs are too close to be two objects. A rider and a bicycle may be closer."""
        return self.agreement > 0.85 - 0.18 * self.likeness


def bounds_of(xyxy: np.ndarray, cut: np.ndarray) -> np.ndarray:
    """`Sketches.bounds`, given which sides are cut, (N, 4)."""
    return np.where(cut, xyxy, OUTWARD * 1e9)


def overlapping(a: Sketches, b: Sketches, among: np.ndarray | None = None) -> Pairs:
    """All overlapping pairs, or those that the (len(a), len(b)) mask `among` allows."""
    (ax0, ay0, ax1, ay1), (bx0, by0, bx1, by1) = a.xyxy.T[:, :, None], b.xyxy.T.copy()
    near = (ax0 < bx1) & (ax1 > bx0) & (ay0 < by1) & (ay1 > by0)
    if among is not None:
        near &= among
    i, j = np.divmod(near.ravel().nonzero()[0], max(len(b.xyxy), 1))
    first, second = a.xyxy.take(i, axis=0), b.xyxy.take(j, axis=0)
    shared = boxes.shared_area(first, second)
    union = (
        boxes.shared_area(first, b.bounds.take(j, axis=0))
        + boxes.shared_area(second, a.bounds.take(i, axis=0))
        - shared
    )
    likeness = np.einsum("ij,ij->i", _roots(a.scores).take(i, 0), _roots(b.scores).take(j, 0))
    return Pairs(i, j, shared / np.maximum(union, 1e-9), shared, likeness)


def _roots(scores: np.ndarray) -> np.ndarray:
    return np.sqrt(scores / (scores.sum(axis=1, keepdims=True) + 1e-20))


def distinct(seen: Sketches, strength: np.ndarray) -> np.ndarray:
    """The rows left once each duplicate has given way to a stronger box that is itself kept."""
    order = np.argsort(-strength, kind="stable")
    ranked = seen[order]
    pairs = overlapping(ranked, ranked, among=np.tri(len(order), k=-1, dtype=bool))
    same = pairs.duplicates()
    keep = [True] * len(order)
    for weaker, stronger in zip(pairs.a[same].tolist(), pairs.b[same].tolist(), strict=True):
        if keep[stronger]:
            keep[weaker] = False
    return order[np.array(keep, bool)]


def match(pairs: Pairs, priority: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pair rows one to one, greedily by `priority`, among the pairs that agree well enough."""
    eligible = (pairs.agreement > 0.52 - 0.13 * pairs.likeness).nonzero()[0]
    eligible = eligible[np.argsort(-priority[eligible], kind="stable")]
    partner: dict[int, int] = {}
    taken = set()
    for a, b in zip(pairs.a[eligible].tolist(), pairs.b[eligible].tolist(), strict=True):
        if a not in partner and b not in taken:
            partner[a] = b
            taken.add(b)
    return np.array(list(partner), int), np.array(list(partner.values()), int)
