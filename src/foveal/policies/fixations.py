"""The points that a retina with a fovea may fixate, and the baseline that draws among them."""

import math

import numpy as np

from foveal.record import Size

#: How many candidates one field of view has, unless a policy is given its own.
CANDIDATES = 35


def grid_centres(size: Size, shape: Size) -> np.ndarray:
    """The centres of (columns, rows) equal cells over a scene, row by row, (N, 2)."""
    xs, ys = ((np.arange(n) + 0.5) * side / n for n, side in zip(shape, size, strict=True))
    return np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)


def lattice_shape(size: Size, count: float) -> Size:
    """The columns and rows of about `count` nearly square cells: 7×5 for 35 on a photo."""
    long = min(max(round(math.sqrt(count * max(size) / min(size))), 1), math.ceil(count))
    short = max(round(count / long), 1)
    return (long, short) if size[0] >= size[1] else (short, long)


def lattice(size: Size, count: float = CANDIDATES) -> np.ndarray:
    """About `count` points spread evenly over a scene, (N, 2)."""
    return grid_centres(size, lattice_shape(size, count))
