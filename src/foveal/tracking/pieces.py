"""Boxes that a view's edge has cut, and the objects that they are pieces of.

A piece of a filled, upright object shares its uncut sides with the whole. A piece of a ring, an L
or a slanting line doesn't: each of its sides only tells how far the object reaches at least.
"""

import numpy as np

from foveal.geometry import boxes
from foveal.geometry.boxes import OUTWARD
from foveal.geometry.transforms import Transform
from foveal.tracking import association
from foveal.tracking.association import DUPLICATE, Extents

#: A side within this many pixels of the view's edge may have been cut by it.
EDGE = 3.5
#: Two measurements of one side differ by up to this share of the box, besides their errors.
SLACK = 0.08
#: Pieces of one object are scored alike, to within this factor, and have this likeness of class.
ALIKE, SAME_CLASS = 2.5, 0.8
#: Pieces this strong are joined if one goes on where the other is cut, whatever their shapes.
STRONG = 0.3
#: A coarse view may have put the sides of a whole this share of its size too far in.
MARGIN = 0.01


def cut_sides(view: Transform, xyxy: np.ndarray) -> np.ndarray:
    """Of boxes in pixels of a view, the sides that its edge may have cut."""
    return view.cuts & ((np.array([0, 0, *view.view_size]) - xyxy) * OUTWARD < EDGE)


def outreach(a: Extents, b: Extents) -> np.ndarray:
    """By row and side: 1 where `a` clearly reaches further than `b`, −1 where `b` does, else 0."""
    further = (a.xyxy - b.xyxy) * OUTWARD
    smaller = np.minimum(boxes.sides(a.xyxy), boxes.sides(b.xyxy))
    tolerance = SLACK * np.tile(smaller, 2) + 2 * np.maximum(a.error, b.error)[:, None] + 1
    return np.sign(further) * (np.abs(further) > tolerance)


def goes_on(piece: Extents, other: Extents) -> np.ndarray:
    """By row, whether the other goes on past a side at which the piece is cut."""
    return (piece.cut & ((other.xyxy - piece.xyxy) * OUTWARD > 0)).any(axis=1)


def is_part(piece: Extents, whole: Extents) -> np.ndarray:
    """By row, whether the piece lies in a larger box that goes on past its cut."""
    around = whole.xyxy + OUTWARD * MARGIN * boxes.sizes(whole.xyxy)[:, None]
    area = boxes.areas(piece.xyxy)
    inside = boxes.shared_area(piece.xyxy, around) > association.INSIDE * area
    return inside & (boxes.areas(whole.xyxy) > area) & goes_on(piece, whole)


def same_box(known: Extents, rows: np.ndarray, strength: np.ndarray) -> list[tuple[int, int]]:
    """The pairs, of one of `rows` and any other, that agree wherever both have been seen."""
    pairs = association.agreeing(known[rows], known, DUPLICATE)
    a, b = rows[pairs.a], pairs.b
    kept = (a != b) & _alike(strength[a], strength[b]) & (known.cut[a] | known.cut[b]).any(axis=1)
    return list(zip(a[kept].tolist(), b[kept].tolist(), strict=True))


def chained(
    seen: Extents, score: np.ndarray, known: Extents, known_score: np.ndarray, window: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rows of cut sightings, and of tracks never seen whole, that go on from one another.

    Both must be strong. Their shapes must fit, or else they must be long together, so that small
    neighbours at a window's edge stay apart.
    """
    pairs = association.agreeing(seen, known, (0, 0))
    i, j = pairs.a, pairs.b
    piece, other = seen[i], known[j]
    span = np.maximum(piece.xyxy * OUTWARD, other.xyxy * OUTWARD) * OUTWARD
    long = (boxes.sides(span) > boxes.sides(window)).any(axis=1)
    kept = np.where(pairs.shaped, pairs.agree(DUPLICATE), long) & (pairs.likeness > SAME_CLASS)
    kept &= (np.minimum(score[i], known_score[j]) > STRONG) & _alike(score[i], known_score[j])
    kept &= goes_on(piece, other) | goes_on(other, piece)
    return i[kept], j[kept]


def _alike(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.abs(np.log(a / b)) < np.log(ALIKE)
