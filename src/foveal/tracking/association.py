"""Deciding which boxes show the same object."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from foveal.geometry import boxes
from foveal.geometry.boxes import OUTWARD

#: The least agreement of two boxes that are one object, if their classes are unlike and if they
#: are alike: within one look, where a rider and a bicycle are two, and from one look to another.
DUPLICATE, MATCH = (0.85, 0.67), (0.52, 0.39)
#: A box with this share of it in another lies inside that.
INSIDE = 0.8
#: Boxes are suppressed this many at a time, the strongest first.
BATCH = 500


@dataclass(frozen=True)
class Extents:
    """What is known of some objects' boxes and classes.

    Attributes:
        xyxy: (N, 4) the part of each that has been seen.
        cut: (N, 4) the sides at which a view's edge truncated it, so that it may go on.
        error: (N,) how far off its sides may be, for having been seen coarsely.
        scores: (N, K) by class.
        shapes: (N, 2), if the detector gives shapes: the polygon of each, and for a piece that of
            the place where it was seen. Either may be None.
    """

    xyxy: np.ndarray
    cut: np.ndarray
    error: np.ndarray
    scores: np.ndarray
    shapes: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.xyxy)

    def __getitem__(self, rows: np.ndarray) -> "Extents":
        columns = (column for column in vars(self).values() if column is not None)
        return Extents(*(column.take(rows, axis=0) for column in columns))


@dataclass(frozen=True)
class Pairs:
    """Overlapping boxes, one of `a` and one of `b`.

    Attributes:
        a, b: their rows.
        agreement: their IoU over the area that both views saw, so that a piece agrees with its
            whole, and with both widened by the larger error.
        a_inside, b_inside: the share of each that lies in the other.
        likeness: the Bhattacharyya coefficient of their class distributions.
        shaped: whether the overlaps are those of their shapes; see `tracking.shapes`.
    """

    a: np.ndarray
    b: np.ndarray
    agreement: np.ndarray
    a_inside: np.ndarray
    b_inside: np.ndarray
    likeness: np.ndarray
    shaped: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Pairs":
        return Pairs(*(column[rows] for column in vars(self).values()))

    def agree(self, least: tuple[float, float]) -> np.ndarray:
        """Which pairs pass `DUPLICATE` or `MATCH`."""
        return self.agreement > least[0] + (least[1] - least[0]) * self.likeness


def compare(a: Extents, b: Extents, i: np.ndarray, j: np.ndarray, least: float = 0) -> Pairs:
    """Rows `i` of `a` with rows `j` of `b`, less the pairs that agree no more than `least`."""
    if a.shapes is None or b.shapes is None:
        return _compare_boxes(a, b, i, j, least)
    from foveal.tracking import shapes

    pairs = _compare_boxes(a, b, i, j, 0)
    shapes.refine(pairs, a, b, least)
    return pairs[pairs.agreement > least]


def _compare_boxes(a: Extents, b: Extents, i: np.ndarray, j: np.ndarray, least: float) -> Pairs:
    widening = np.maximum(a.error[i], b.error[j])[:, None] * OUTWARD
    first, second = a.xyxy.take(i, axis=0) + widening, b.xyxy.take(j, axis=0) + widening
    shared = boxes.shared_area(first, second)
    seen_by_a = np.where(a.cut.take(i, axis=0), first, OUTWARD * np.inf)
    seen_by_b = np.where(b.cut.take(j, axis=0), second, OUTWARD * np.inf)
    union = boxes.shared_area(first, seen_by_b) + boxes.shared_area(second, seen_by_a) - shared
    kept = (shared > least * union).nonzero()[0]
    i, j, shared = i[kept], j[kept], shared[kept]
    own, theirs = a.scores.take(i, axis=0), b.scores.take(j, axis=0)
    totals = own.sum(axis=1, dtype=float) * theirs.sum(axis=1)
    likeness = np.einsum("ij,ij->i", np.sqrt(own), np.sqrt(theirs)) / np.sqrt(totals)
    a_inside, b_inside = (shared / boxes.areas(xyxy)[kept] for xyxy in (first, second))
    return Pairs(i, j, shared / union[kept], a_inside, b_inside, likeness, np.zeros(len(i), bool))


def agreeing(a: Extents, b: Extents, least: tuple[float, float]) -> Pairs:
    """The pairs that pass `DUPLICATE` or `MATCH`."""
    batches = (compare(a, b, i, j, least[1]) for i, j in boxes.overlaps(a.xyxy, b.xyxy))
    first, *more = (pairs[pairs.agree(least)] for pairs in batches)
    columns = zip(*(vars(pairs).values() for pairs in (first, *more)), strict=True)
    return Pairs(*map(np.concatenate, columns)) if more else first


def distinct(seen: Extents, strength: np.ndarray) -> np.ndarray:
    """Non-maximum suppression: the rows that duplicate no stronger box which is itself kept."""
    if seen.shapes is not None:  # one view saw them all, so its pieces compare as wholes do
        seen = replace(seen, shapes=np.where([True, False], seen.shapes, np.array(None)))
    order, kept = np.argsort(-strength, kind="stable"), np.zeros(0, int)
    for start in range(0, len(order), BATCH):
        rows = order[start : start + BATCH]
        if len(kept):
            rows = np.delete(rows, agreeing(seen[rows], seen[kept], DUPLICATE).a)
        keep = [True] * len(rows)
        for weaker, stronger in _duplicates_among(seen[rows]):
            keep[weaker] &= not keep[stronger]
        kept = np.append(kept, rows[np.array(keep, bool)])
    return kept


def _duplicates_among(ranked: Extents) -> Iterator[tuple[int, int]]:
    """Each pair as its later row and its earlier one, in order of the later."""
    for i, j in boxes.overlaps(ranked.xyxy, ranked.xyxy):
        if (later := i > j).any():
            pairs = compare(ranked, ranked, i[later], j[later], DUPLICATE[1])
            same = pairs.agree(DUPLICATE)
            yield from zip(pairs.a[same].tolist(), pairs.b[same].tolist(), strict=True)


def assign(a: np.ndarray, b: np.ndarray, worth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the pairs of rows on offer, those of the most worth in all that use no row twice."""
    if len(set(a.tolist())) == len(set(b.tolist())) == len(a):
        return a, b
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    # Each row of `a` has a column of its own, by which it stays unmatched. SciPy reads a zero as
    # no edge, so every cost is raised by the same amount.
    rows, columns = np.arange(a.max() + 1), b.max() + 1
    costs = worth.max() + 1 - np.append(worth, np.zeros(len(rows)))
    a, b = np.append(a, rows), np.append(b, columns + rows).astype(np.int32)
    order, starts = a.argsort(), np.append(0, np.bincount(a).cumsum()).astype(np.int32)
    graph = csr_array((costs[order], b[order], starts), (len(rows), columns + len(rows)))
    a, b = min_weight_full_bipartite_matching(graph)
    return a[b < columns], b[b < columns]
