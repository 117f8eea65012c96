"""A piece of the scene small enough for one overview, divided into cells."""

import itertools
import math

import cv2
import numpy as np

from foveal.core.record import Size, Window
from foveal.retinas.aperture import Aperture

#: An overview shrinks its part of the scene at most this many times; past that it gives no cues.
MOST_SHRINKING = 9
#: A cell's side, as a share of the detector's input.
CELL = 0.1
#: The widths, in cells, of the three kernels: an object, its neighbours, and its district.
KERNELS = (0.6, 1.8, 5.0)
#: A cell is in view when its centre is this many cells inside a window.
IN_VIEW = 0.4
#: Texture is read from this many pixels across each cell.
TEXEL = 8


def divide(size: Size, aperture: Aperture) -> list[Window]:
    """The fewest equal regions that can each be shown in one overview."""
    edges = [
        np.linspace(0, length, math.ceil(length / (MOST_SHRINKING * side)) + 1).round().astype(int)
        for length, side in zip(size, aperture.size, strict=True)
    ]
    columns, rows = (list(itertools.pairwise(edge.tolist())) for edge in edges)
    return [(x0, y0, x1, y1) for y0, y1 in rows for x0, x1 in columns]


class Chart:
    """What has been seen of one region. Maps are flat float32 arrays, row by row.

    Attributes:
        seen: the best resolution that each cell has had.
        visits: how many looks it has been in.
        cues: the weight of boxes of any class, which a sharper look mostly replaces.
        texture: (3, cells), see `texture_of`; zero where the pixels were never shown.
        valid: 1 where a cell holds data, else 0.
    """

    def __init__(self, region: Window, aperture: Aperture) -> None:
        self.region = region
        x0, y0, x1, y1 = region
        self.columns = max(round((x1 - x0) / (CELL * aperture.side)), 1)
        self.rows = max(round((y1 - y0) / (CELL * aperture.side)), 1)
        self.cell = np.array([(x1 - x0) / self.columns, (y1 - y0) / self.rows])
        self.xs = x0 + (np.arange(self.columns) + 0.5) * self.cell[0]
        self.ys = y0 + (np.arange(self.rows) + 0.5) * self.cell[1]
        self.seen, self.visits, self.cues = np.zeros((3, self.rows * self.columns), np.float32)
        self.valid = np.ones_like(self.seen)
        self.texture = np.zeros((3, len(self.seen)), np.float32)
        self.textured: bool | np.ndarray = False
        self._kernels = [(_gaussian(self.rows, k), _gaussian(self.columns, k)) for k in KERNELS]

    def cell_of(self, points: np.ndarray) -> np.ndarray:
        """The index of the cell nearest each of (N, 2) points."""
        place = ((points - self.region[:2]) / self.cell).astype(int)
        place = np.minimum(np.maximum(place, 0), (self.columns - 1, self.rows - 1))
        return place[:, 1] * self.columns + place[:, 0]

    def holds(self, points: np.ndarray) -> np.ndarray:
        x0, y0, x1, y1 = self.region
        x, y = points.T
        return (x >= x0) & (x < x1) & (y >= y0) & (y < y1)

    def centres(self, cells: np.ndarray) -> np.ndarray:
        row, column = np.divmod(cells, self.columns)
        return np.stack([self.xs[column], self.ys[row]], axis=1)

    def depth(self, axis: int, start: np.ndarray | int, end: np.ndarray | int) -> np.ndarray:
        """How far each column (axis 0) or row (axis 1) lies inside spans, in cells.

        A cell is in view from a depth of `IN_VIEW` on.
        """
        centres = (self.xs, self.ys)[axis]
        return np.minimum(centres - start, end - centres) / self.cell[axis]

    def cells_in(self, window: Window) -> np.ndarray:
        columns, rows = (
            (self.depth(axis, window[axis], window[axis + 2]) >= IN_VIEW).nonzero()[0]
            for axis in (0, 1)
        )
        return (rows[:, None] * self.columns + columns).ravel()

    def gather(self, cells: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """A map of the summed weights of things in these cells."""
        return np.bincount(cells, weights, len(self.seen)).astype(np.float32)

    def spread(self, maps: np.ndarray, kernel: int) -> np.ndarray:
        """Maps blurred by one of `KERNELS`, which peak at one."""
        down, across = self._kernels[kernel]
        return (down @ maps.reshape(-1, self.rows, self.columns) @ across).reshape(maps.shape)

    def describe(self, view: np.ndarray, window: Window) -> None:
        """Read the texture from a view that holds the whole chart."""
        scale = np.tile(np.divide(view.shape[1::-1], np.subtract(window[2:], window[:2])), 2)
        x0, y0, x1, y1 = (np.subtract(self.region, np.tile(window[:2], 2)) * scale).astype(int)
        fine = cv2.resize(view[y0 : y1 + 1, x0 : x1 + 1], (TEXEL * self.columns, TEXEL * self.rows))
        self.texture = self.texture_of(fine, np.ones_like(self.seen))
        self.textured = True

    def texture_of(self, fine: np.ndarray, shown: np.ndarray) -> np.ndarray:
        """(3, cells) from the chart's pixels, which hold where the map `shown` is 1.

        For each cell, the logs of its strongest small blob, of that over its surroundings',
        and of its strongest small patch of colour.
        """
        colours = cv2.cvtColor(fine, cv2.COLOR_RGB2YCrCb)
        blobs = cv2.absdiff(cv2.blur(colours, (2, 2)), cv2.blur(colours, (TEXEL, TEXEL)))
        strongest = cv2.dilate(blobs, np.ones((TEXEL, TEXEL), np.uint8))
        strongest = strongest[TEXEL // 2 :: TEXEL, TEXEL // 2 :: TEXEL].reshape(-1, 3)
        light = np.log(strongest[:, 0].astype(np.float32) + 1.5)
        colour = np.log(strongest[:, 1:].sum(axis=1, dtype=np.float32) + 1.5)
        around = self.spread(light * shown, 1) / np.maximum(self.spread(shown, 1), 1e-6)
        return np.stack([light - 3, light - around, colour - 2])


def _gaussian(count: int, width: float) -> np.ndarray:
    steps = np.arange(count, dtype=np.float32)
    exponent = -0.5 * ((steps[:, None] - steps) / width) ** 2
    return np.where(exponent > -12, np.exp(exponent), 0)  # subnormal tails would be slow
