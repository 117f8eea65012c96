"""The working grid: where light passes, and where the robot fits. Cells are flat indices."""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from foveal.errors import InputError, UsageError
from foveal.search.building.rosmap import OccupancyMap
from foveal.search.checks import within

MAX_CELLS = 4_000_000
SLACK = 0.5  # metres by which a robot may be off the cells where it fits


class Floor:
    """A map pooled to cells of about `cell` metres. Unknown space stops both robot and sight."""

    def __init__(self, source: OccupancyMap, radius: float, cell: float = 0.1) -> None:
        within("cell", cell, 0.01, 2)
        self.source, self.radius = source, radius
        self.factor = max(int(cell / source.resolution + 1e-6), 1)
        self.cell = source.resolution * self.factor
        self.shape = rows, columns = tuple(-(-n // self.factor) for n in source.occupancy.shape)
        if rows * columns > MAX_CELLS:
            raise InputError(
                f"The map has {rows * columns:,} cells of {self.cell:g} m; the limit is "
                f"{MAX_CELLS:,}. Crop it, or set a larger cell (--cell)."
            )
        free = source.free
        if not free.any():
            raise InputError(
                "The map has no free space: every cell is occupied or unknown. "
                "Check its negate, mode and free_thresh. Grey 205 always means unknown."
            )
        self.open: NDArray = np.asarray(self.pool(free).all(axis=(1, 3)))
        framed = np.pad(self.pool(free).reshape(rows * self.factor, -1), 1).view(np.uint8)
        pixels = cv2.distanceTransform(framed, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[1:-1, 1:-1]
        # Metres from each cell's centre to the edge of the nearest obstacle.
        self.clearance = (cv2.resize(pixels, (columns, rows)) - 0.5) * source.resolution
        self.drivable = self.open & (self.clearance >= radius - 1e-6)
        if not self.drivable.any():
            raise InputError(f"The map has no free space wide enough for a radius of {radius:g} m.")

    def pool(self, pixels: NDArray) -> NDArray:
        """An array the size of the source map, as (rows, factor, columns, factor) blocks."""
        rows, columns = self.shape
        missing = [(0, -size % self.factor) for size in pixels.shape]
        return np.pad(pixels, missing).reshape(rows, self.factor, columns, self.factor)

    def points(self, cells: ArrayLike) -> NDArray:
        """The centres of cells in the map's frame, shape (…, 2)."""
        row, column = np.divmod(cells, self.shape[1])
        return self.source.to_map((np.stack([column, row], axis=-1) + 0.5) * self.cell)

    def around(self, point: ArrayLike, radius: float) -> tuple[NDArray, NDArray]:
        """The cells whose centres are within `radius` of a point, and their distances from it."""
        x, y = self.source.to_grid(point) / self.cell - 0.5
        reach = radius / self.cell
        rows, columns = (
            np.arange(max(math.ceil(at - reach), 0), min(math.floor(at + reach) + 1, size))
            for at, size in zip((y, x), self.shape, strict=True)
        )
        distance = np.hypot(rows[:, None] - y, columns - x) * self.cell
        inside = distance <= radius
        return (rows[:, None] * self.shape[1] + columns)[inside], distance[inside]

    def nearest(self, point: ArrayLike, among: NDArray, slack: float = SLACK) -> int | None:
        """The nearest cell that a boolean grid marks, if one is within `slack` metres."""
        cells, distance = self.around(point, slack + self.cell)
        marked = among.ravel()[cells]
        return int(cells[marked][distance[marked].argmin()]) if marked.any() else None

    def start_cell(self, point: ArrayLike) -> int:
        """The cell that a robot starts from, or an error that says why it can't."""
        x, y = np.asarray(point, dtype=float)
        where = f"The start ({x:g}, {y:g})"
        source = self.source
        column, row = np.floor(source.to_grid(point) / source.resolution)
        height, width = source.occupancy.shape
        if not (0 <= row < height and 0 <= column < width):
            corners = source.to_map(np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * self.size)
            low, high = corners.min(axis=0), corners.max(axis=0)
            raise UsageError(
                f"{where} is off the map, which spans x {low[0]:.4g} to {high[0]:.4g} "
                f"and y {low[1]:.4g} to {high[1]:.4g}."
            )
        level, cell = source.occupancy[int(row), int(column)], self.nearest(point, self.drivable)
        if 0 <= level < source.lethal and cell is not None:
            return cell
        problem = "inside a wall" if level >= 0 else "in unknown space"
        if 0 <= level < source.lethal:
            problem = f"in a gap too narrow for a radius of {self.radius:g} m"
        fits = self.points(np.flatnonzero(self.drivable))
        x, y = fits[np.hypot(*(fits - point).T).argmin()]
        raise UsageError(
            f"{where} is {problem}. The nearest place that fits is ({x:.2f}, {y:.2f})."
        )

    def region(self, cell: int | None = None) -> NDArray:
        """The drivable cells connected to `cell`, or the largest such region; a boolean grid."""
        _, labels = cv2.connectedComponents(self.drivable.view(np.uint8), connectivity=4)
        if cell is None:
            return labels == 1 + np.bincount(labels.ravel())[1:].argmax()
        return labels == labels.flat[cell]

    @property
    def size(self) -> tuple[float, float]:
        """Width and height, in metres."""
        return self.shape[1] * self.cell, self.shape[0] * self.cell
