"""Oriented boxes, held as (N, 4, 2) corners in order around each."""

import numpy as np

#: A box's corners in its own frame, clockwise on the screen, in shares of its width and height.
AROUND = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
#: A piece is small with less than this share of the area of the largest.
SMALL_PIECE = 0.3
#: It is a strip if it spans this share of the others' length.
STRIP = 0.7


def from_centres(centre: np.ndarray, extent: np.ndarray, angle: np.ndarray) -> np.ndarray:
    """From (N, 2) centres, (N, 2) widths and heights, and (N,) radians clockwise."""
    x, y = np.moveaxis(AROUND * extent[:, None], -1, 0)
    cos, sin = np.cos(angle)[:, None], np.sin(angle)[:, None]
    return centre[:, None] + np.stack([x * cos - y * sin, x * sin + y * cos], axis=-1)


def from_boxes(xyxy: np.ndarray) -> np.ndarray:
    return xyxy[..., [(0, 1), (2, 1), (2, 3), (0, 3)]]


def to_boxes(corners: np.ndarray) -> np.ndarray:
    """The upright box around each."""
    return np.concatenate([corners.min(axis=-2), corners.max(axis=-2)], axis=-1)


def in_order(corners: np.ndarray) -> np.ndarray:
    """With those whose corners were listed row by row, as a Z, put in order around them."""
    x, y = np.moveaxis(corners - corners.mean(axis=1, keepdims=True), -1, 0)
    turn = np.arctan2(y, x)
    order = ((turn - turn[:, :1]) % (2 * np.pi)).argsort(axis=1, kind="stable")
    steps = np.diff(order, axis=1) % 2
    order[steps.all(axis=1)] = range(4)
    return np.take_along_axis(corners, order[..., None], axis=1)


def around(points: np.ndarray) -> np.ndarray:
    """The smallest one that holds (M, 2) points, (4, 2)."""
    import cv2

    # OpenCV works in float32, which far from the origin is too coarse.
    return cv2.boxPoints(cv2.minAreaRect((points - points[0]).astype("f4"))) + points[0]


def around_pieces(pieces: list[np.ndarray], areas: np.ndarray) -> np.ndarray:
    """The box of an object, (4, 2), from the (M, 2) outlines of its pieces.

    The box that a detector puts on a mere tip may lie at any angle, so a small piece only
    lengthens the box of the large ones.
    """
    large = areas >= SMALL_PIECE * areas.max()
    corners = around(np.vstack([piece for piece, kept in zip(pieces, large, strict=True) if kept]))
    axes = corners[[1, 3]] - corners[0]
    low, high = np.zeros(2), np.ones(2)
    along = int(np.hypot(*axes.T).argmax())
    for row in (~large).nonzero()[0]:
        shares = (pieces[row] - corners[0]) @ np.linalg.pinv(axes)
        # A strip along the whole of the long side widens the box instead.
        axis = 1 - along if np.ptp(shares[:, along]) > STRIP else along
        low[axis] = min(low[axis], shares[:, axis].min())
        high[axis] = max(high[axis], shares[:, axis].max())
    return corners[0] + from_boxes(np.concatenate([low, high])) @ axes


def mean(corners: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted mean of several measurements of one box, (4, 2).

    A box turned by a quarter, with its sides swapped, is the same box. So the angles are averaged
    on a circle that a quarter turn goes round, as the directions e^(4iθ), and each box's sides
    are then taken in the order that suits the mean.
    """
    weights, points = weights / weights.sum(), corners[..., 0] + 1j * corners[..., 1]
    first = (points[:, 1] - points[:, 0] + points[:, 2] - points[:, 3]) / 2
    second = (points[:, 3] - points[:, 0] + points[:, 2] - points[:, 1]) / 2
    angles = np.angle(np.where(abs(first) >= abs(second), first, second))
    angle = np.angle(weights @ np.exp(4j * angles)) / 4
    sides = np.sort(np.abs([first, second]), axis=0)[::-1].T
    swapped = np.abs(np.sin(angles - angle)) > np.sqrt(0.5)
    extent = weights @ np.where(swapped[:, None], sides[:, ::-1], sides)
    centre = weights @ corners.mean(axis=1)
    return from_centres(centre[None], extent[None], np.array([angle]))[0]
