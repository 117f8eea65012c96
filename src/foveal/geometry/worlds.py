"""The worlds that tracks are kept in, each divided into blocks of cells."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from typing import Protocol

import numpy as np

from foveal.geometry import boxes, sphere
from foveal.geometry.boxes import Size, Window
from foveal.geometry.cube import Atlas, FaceGrid, TangentPlane
from foveal.geometry.grid import Grid
from foveal.geometry.outlines import Rings
from foveal.geometry.sphere import Equirectangular
from foveal.geometry.transforms import Plane, Transform

#: See `Scene.valid`.
Validity = Callable[[Window, Size], np.ndarray | None]
#: See `Raster`.
MOST_CELLS = 40_000
#: An outline on a sphere has a point at least every so many radians.
RING_STEP = 0.02


class World(Protocol):
    """`size` is that of the scene's image."""

    size: Size

    @property
    def grids(self) -> list[Grid]: ...

    def near(self, view: Transform) -> list[int]:
        """The grids that a view may touch."""

    def area(self, index: int, valid: Validity | None) -> np.ndarray:
        """For each cell of a grid, how much scene it holds, 0..1."""

    def to_image(self, xyxy: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """Boxes in pixels of the image, and their `Objects.angles` if they have any."""

    def from_image(self, points: np.ndarray) -> np.ndarray:
        """(N, 2) pixels of the image, as points of the world."""

    def points_to_image(self, plane: Plane, points: np.ndarray, box: np.ndarray) -> np.ndarray:
        """(N, 2) points of a plane in pixels of the image, on the same side of a seam as a box."""

    def rings_to_image(self, plane: Plane, rings: Rings, box: np.ndarray) -> Rings:
        """The same for an outline, whose sides may bend on the way."""


class FlatWorld:
    """An image as it is, in blocks of up to `block` pixels, with cells of about `cell`."""

    def __init__(self, size: Size, block: Size, cell: float) -> None:
        self.size = size
        self.grids = [Grid(*layout) for layout in _divide(size, block, cell)]
        self._regions = np.array([grid.region for grid in self.grids])

    def near(self, view: Transform) -> list[int]:
        return boxes.touching(self._regions, view.window).tolist()

    def area(self, index: int, valid: Validity | None) -> np.ndarray:
        grid = self.grids[index]
        mask = valid(grid.region, grid.shape) if valid else None
        return np.ones(len(grid), np.float32) if mask is None else mask.ravel().astype(np.float32)

    def to_image(self, xyxy: np.ndarray) -> tuple[np.ndarray, None]:
        return boxes.clip(xyxy.astype(float), (0, 0, *self.size)), None

    def from_image(self, points: np.ndarray) -> np.ndarray:
        return points

    def points_to_image(self, plane: Plane, points: np.ndarray, box: np.ndarray) -> np.ndarray:
        return points

    def rings_to_image(self, plane: Plane, rings: Rings, box: np.ndarray) -> Rings:
        return [ring.astype(float).clip(0, self.size) for ring in rings]


class SphereWorld:
    """The directions within `bounds`, on the faces of a cube; see `geometry.cube`."""

    def __init__(
        self, image: Equirectangular, atlas: Atlas, bounds: sphere.Bounds, block: Size, cell: float
    ) -> None:
        self.size, self._image, self._atlas = image.size, image, atlas
        self.faces = [
            FaceGrid(size, shape, (face * atlas.side + x, y), atlas=atlas, bounds=bounds)
            for face in range(6)
            for size, shape, (x, y) in _divide((atlas.side, atlas.side), block, cell)
        ]
        self.grids: list[Grid] = list(self.faces)

    def near(self, view: Transform) -> list[int]:
        assert isinstance(view.plane, TangentPlane)
        return self.within(view.plane.view.frame[2], view.plane.view.radius)

    def within(self, axis: np.ndarray, radius: float) -> list[int]:
        """The grids that a cone may touch."""
        cones = enumerate(face.cone for face in self.faces)
        return [k for k, (own, half) in cones if own @ axis > math.cos(min(half + radius, math.pi))]

    def area(self, index: int, valid: Validity | None) -> np.ndarray:
        face, image = self.faces[index], self._image
        shape = np.maximum(np.divide(image.size, face.cell_angle * image.focal), 1).astype(int)
        mask = valid((0, 0, *image.size), tuple(shape.tolist())) if valid else None
        if mask is None:
            return face.area
        yaw, pitch = image.angles(face.directions)
        place = np.transpose(image.pixels(image.nearest(yaw), pitch)) / image.size * shape
        return face.area * mask[*place.astype(int).clip(0, shape - 1).T[::-1]]

    def to_image(self, xyxy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        middles, halves = self._atlas.patches(xyxy)
        yaw, pitch = sphere.angles(middles)
        angles = np.column_stack([self._image.nearest(yaw), pitch, 2 * halves])
        return self._image.boxes(middles, halves), np.degrees(angles)

    def from_image(self, points: np.ndarray) -> np.ndarray:
        left, right, bottom, top = np.radians(self._image.bounds)
        x, y = (points / self.size).T
        yaw, pitch = left + x * (right - left), top + y * (bottom - top)
        return self._atlas.points(self._image.directions(yaw, pitch))

    def points_to_image(self, plane: Plane, points: np.ndarray, box: np.ndarray) -> np.ndarray:
        assert isinstance(plane, TangentPlane)
        placed = np.transpose(self._image.pixels(*self._image.angles(plane.directions(points))))
        turn = 2 * np.pi * self._image.focal
        placed[:, 0] -= turn * np.rint((placed[:, 0] - boxes.centres(box)[0]) / turn)
        return placed

    def rings_to_image(self, plane: Plane, rings: Rings, box: np.ndarray) -> Rings:
        from foveal.geometry import polygons

        stepped = polygons.in_steps(rings, self._atlas.focal * RING_STEP)
        return [self._closed(self.points_to_image(plane, ring, box)) for ring in stepped]

    def _closed(self, ring: np.ndarray) -> np.ndarray:
        """A ring around a pole crosses the whole image, and is closed along its top or bottom."""
        turn = 2 * np.pi * self._image.focal
        jumps = np.rint((ring[:, 0] - np.roll(ring[:, 0], 1)) / turn)
        if not jumps.sum():
            return ring
        ring = np.roll(ring, -np.abs(jumps).argmax(), axis=0)
        pole = 0 if ring[:, 1].mean() < self.size[1] / 2 else self.size[1]
        first, last = (0, self.size[0]) if jumps.sum() < 0 else (self.size[0], 0)
        edges = [(last, ring[-1, 1]), (last, pole), (first, pole), (first, ring[0, 1])]
        return np.vstack([ring, edges])


class Raster:
    """Brings maps of a world's blocks to one grid over its image, of `MOST_CELLS` at most."""

    def __init__(self, world: World) -> None:
        self._world = world
        cell = max(world.grids[0].cell.mean(), math.sqrt(math.prod(world.size) / MOST_CELLS))
        columns, rows = (max(round(side / cell), 1) for side in world.size)
        self._grid = Grid(world.size, (columns, rows))
        self._sources: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    @functools.cached_property
    def _points(self) -> np.ndarray:
        return self._world.from_image(self._grid.centres)

    def draw(self, maps: dict[int, np.ndarray]) -> np.ndarray:
        """(rows, columns), which is zero in the blocks that have no map."""
        drawn = np.zeros(len(self._grid), np.float32)
        for index, values in maps.items():
            if index not in self._sources:
                grid = self._world.grids[index]
                own = grid.holds(self._points).nonzero()[0]
                self._sources[index] = own, grid.cell_of(self._points[own])
            own, cells = self._sources[index]
            drawn[own] = values[cells]
        return drawn.reshape(self._grid.shape[::-1])


def _divide(size: Size, block: Size, cell: float) -> Iterator[tuple[Size, Size, tuple[int, int]]]:
    """The fields of a `Grid`, for each of the fewest equal blocks, row by row."""
    columns, rows = (
        np.linspace(0, length, math.ceil(length / most) + 1).round().astype(int).tolist()
        for length, most in zip(size, block, strict=True)
    )
    for (y0, y1), (x0, x1) in itertools.product(*map(itertools.pairwise, (rows, columns))):
        shape = max(round((x1 - x0) / cell), 1), max(round((y1 - y0) / cell), 1)
        yield (x1 - x0, y1 - y0), shape, (x0, y0)
