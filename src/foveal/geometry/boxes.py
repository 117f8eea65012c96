"""Geometry of axis-aligned boxes, held as (N, 4) arrays of x0, y0, x1, y1."""

import numpy as np
from numpy.typing import ArrayLike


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
    return iou(wanted, found).max(axis=1, initial=0) <= 0.5
