"""Geometry of axis-aligned boxes, held as (N, 4) arrays of x0, y0, x1, y1."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

#: Width and height in pixels.
Size = tuple[int, int]
#: x0, y0, x1, y1 in pixels of the scene; the last two are exclusive.
Window = tuple[int, int, int, int]

#: The direction in which each side of a box moves as the box grows.
OUTWARD = np.array([-1, -1, 1, 1], np.float32)
#: Up to this many pairs of boxes are compared at once.
PAIRS_AT_ONCE = 250_000


def sides(boxes: np.ndarray) -> np.ndarray:
    """Width and height, (N, 2)."""
    return boxes[..., 2:] - boxes[..., :2]


def areas(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def sizes(boxes: np.ndarray) -> np.ndarray:
    """How many pixels across a box is: the side of a square of the same area."""
    return np.sqrt(areas(boxes))


def centres(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def from_centres(centre: np.ndarray, extent: np.ndarray) -> np.ndarray:
    """The inverse of `centres` and `sides`."""
    return np.concatenate([centre - extent / 2, centre + extent / 2], axis=-1)


def clip(boxes: np.ndarray, window: ArrayLike) -> np.ndarray:
    """The part of each box inside a window; an empty box where there is none."""
    window = np.asarray(window)
    return np.minimum(np.maximum(boxes, window[..., [0, 1, 0, 1]]), window[..., [2, 3, 2, 3]])


def touching(boxes: np.ndarray, window: ArrayLike) -> np.ndarray:
    """The indices of the boxes that overlap one window."""
    x0, y0, x1, y1 = np.asarray(window)
    inside = (boxes[:, 0] < x1) & (boxes[:, 2] > x0) & (boxes[:, 1] < y1) & (boxes[:, 3] > y0)
    return inside.nonzero()[0]


def hull(boxes: np.ndarray) -> np.ndarray:
    """The box around them all."""
    return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])


def overlaps(a: np.ndarray, b: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows in `a` and in `b` of every pair that overlaps, a batch at a time.

    A large set is halved by position, and each half meets only the boxes near it. So memory is
    bounded, and time follows the number of boxes and of pairs.
    """
    waiting = [(np.arange(len(a)), np.arange(len(b)))]
    while waiting:
        rows, others = waiting.pop()
        own, theirs = a.take(rows, axis=0), b.take(others, axis=0)
        if len(rows) * len(others) <= PAIRS_AT_ONCE or len(rows) == 1:
            (ax0, ay0, ax1, ay1), (bx0, by0, bx1, by1) = own.T[:, :, None], theirs.T.copy()
            near = (ax0 < bx1) & (ax1 > bx0) & (ay0 < by1) & (ay1 > by0)
            i, j = np.divmod(near.ravel().nonzero()[0], max(len(others), 1))
            yield rows[i], others[j]
        else:
            middles = centres(own)
            order = middles[:, np.ptp(middles, axis=0).argmax()].argsort(kind="stable")
            for half in np.array_split(order, 2):
                waiting.append((rows[half], others[touching(theirs, hull(own[half]))]))


def shared_area(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The area common to `a` and `b`, which broadcast against each other."""
    width = np.minimum(a[..., 2], b[..., 2]) - np.maximum(a[..., 0], b[..., 0])
    height = np.minimum(a[..., 3], b[..., 3]) - np.maximum(a[..., 1], b[..., 1])
    return np.maximum(width, 0) * np.maximum(height, 0)


def iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Intersection over union of every box of `a` with every box of `b`, (len(a), len(b))."""
    shared = shared_area(a[:, None], b[None])
    return shared / np.maximum(areas(a)[:, None] + areas(b) - shared, 1e-12)


def unmatched(wanted: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Which of `wanted` were missed: no box of `found` has an IoU over a half with them."""
    missed = np.ones(len(wanted), bool)
    for i, j in overlaps(wanted, found):
        shared = shared_area(wanted[i], found[j])
        missed[i[3 * shared > areas(wanted[i]) + areas(found[j])]] = False
    return missed
