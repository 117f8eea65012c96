"""From an image's pixels to the Earth, and back. This needs the `geo` extra.

There are three frames. The view is the image as a viewer shows it, in pixels from its top left
corner. The map is the image's own coordinate system. The world is WGS 84 longitude and latitude
in degrees, with longitudes from −180 to 180. Points are (N, 2) in each.
"""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from rasterio import Affine, transform, warp
from rasterio._err import CPLE_BaseError
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS

from foveal.errors import InputError
from foveal.geometry import polygons
from foveal.geometry.boxes import Size
from foveal.geometry.outlines import Rings
from foveal.geometry.sphere import square, wrapped

WGS84 = CRS.from_epsg(4326)
#: A box's side is followed in this many steps, to tell which way round the Earth it goes.
STEPS = 4
#: Of a degree, which is about 0.1 mm on the ground.
DECIMALS = 9
OFF_THE_MAP = "A place lies outside what the image's coordinate system covers."


@dataclass(frozen=True, eq=False)
class Ground:
    """
    Attributes:
        size: that of the view.
        mapping: from pixels as they are stored to the map: a transform, or control points.
        to_stored: (3, 3), from the view to those pixels, which differ by the image's orientation.
    """

    size: Size
    crs: CRS
    mapping: Affine | list[GroundControlPoint]
    to_stored: np.ndarray

    @classmethod
    def from_control_points(
        cls, size: Size, crs: CRS, pixels: np.ndarray, places: np.ndarray, to_stored: np.ndarray
    ) -> "Ground":
        """Stored pixels, and their places on the map, which may lie across the antimeridian."""
        world = _reprojected(crs, WGS84, places)
        joined = np.column_stack([wrapped(world[:, 0], world[0, 0]), world[:, 1]])
        # An image of most of the world has the same longitudes, but fits better as it is.
        gain = _distortion(pixels, places) - _distortion(pixels, _flattened(joined))
        if np.ptp(world[:, 0]) > 180 and gain > 0.5:
            crs, places = WGS84, joined
        pairs = zip(pixels.tolist(), places.tolist(), strict=True)
        return cls(size, crs, [GroundControlPoint(y, x, *to) for (x, y), to in pairs], to_stored)

    def to_world(self, points: np.ndarray) -> np.ndarray:
        world = _reprojected(self.crs, WGS84, self._to_map(points))
        return np.column_stack([wrapped(world[:, 0]), world[:, 1]])

    def to_view(self, points: np.ndarray) -> np.ndarray:
        """The inverse of `to_world`."""
        x, y = _reprojected(WGS84, self.crs, points).T
        if self._period:
            middle = self._to_map(np.divide([self.size], 2))[0, 0]
            x = x - self._period * np.rint((x - middle) / self._period)
        rows, columns = transform.rowcol(self.mapping, x, y, op=float)
        return _applied(np.linalg.inv(self.to_stored), np.column_stack([columns, rows]))

    def outlines(self, xyxy: np.ndarray) -> list[Any]:
        """Boxes of the view as Shapely's anticlockwise polygons, cut at the antimeridian."""
        share = (square(STEPS) + 1) / 2
        points = xyxy[:, None, :2] * (1 - share) + xyxy[:, None, 2:] * share
        rings = self.to_world(points.reshape(-1, 2)).reshape(points.shape)
        return [_polygon(ring, STEPS) for ring in rings]

    def shapes(self, outlines: list[Rings]) -> list[Any]:
        """The same for masks and oriented boxes."""
        stepped = [polygons.in_steps(rings, max(self.size) / STEPS) for rings in outlines]
        closed = [np.vstack([ring, ring[:1]]) for rings in stepped for ring in rings]
        ends = np.cumsum([len(ring) for ring in closed])
        placed = iter(np.split(self.to_world(np.vstack(closed)), ends))
        parts = [[_polygon(next(placed), 1) for _ in rings] for rings in stepped]
        return [
            shapely.orient_polygons(functools.reduce(shapely.symmetric_difference, own))
            for own in parts
        ]

    def _to_map(self, points: np.ndarray) -> np.ndarray:
        columns, rows = _applied(self.to_stored, points).T
        return np.column_stack(transform.xy(self.mapping, rows, columns, offset="ul"))

    @functools.cached_property
    def _period(self) -> float:
        """The map's x for a turn of the Earth, if the image runs past the map's edge; else 0."""
        corners = (square(1) + 1) / 2 * self.size
        there, back = self._to_map(corners), _reprojected(WGS84, self.crs, self.to_world(corners))
        jump = float(np.abs(there - back)[:, 0].max())
        return jump if np.abs(there[:, 0]).max() / 4 < jump else 0.0


def _applied(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    return points @ matrix[:2, :2].T + matrix[:2, 2]


def _reprojected(source: CRS, target: CRS, points: np.ndarray) -> np.ndarray:
    try:
        moved = np.column_stack(warp.transform(source, target, *np.asarray(points, float).T))
    except CPLE_BaseError as error:
        raise InputError(OFF_THE_MAP) from error
    if not np.isfinite(moved).all():
        raise InputError(OFF_THE_MAP)
    return moved


def _flattened(world: np.ndarray) -> np.ndarray:
    """With a degree east as long as a degree north."""
    return world * (np.cos(np.radians(world[:, 1].mean())), 1)


def _distortion(pixels: np.ndarray, places: np.ndarray) -> float:
    """How far places are from being the pixels turned and scaled: by stretch, and by misfit."""
    pixels, places = pixels - pixels.mean(axis=0), places - places.mean(axis=0)
    fitted = np.linalg.lstsq(places, pixels)[0]
    misfit = np.linalg.norm(places @ fitted - pixels) / np.linalg.norm(pixels)
    return float(np.log(min(np.linalg.cond(fitted), 1e9)) + 10 * misfit)


def _polygon(ring: np.ndarray, steps: int) -> Any:
    """From a closed ring with so many points for each of its sides."""
    ring = np.column_stack([np.unwrap(ring[:, 0], period=360), ring[:, 1].clip(-90, 90)])
    if abs(ring[-1, 0] - ring[0, 0]) > 180:  # it goes round a pole
        pole = np.copysign(90, ring[0, 1])
        ring = np.vstack([ring, (ring[-1, 0], pole), (ring[0, 0], pole)])
    else:
        ring = ring[::steps]
    ring[:, 0] -= 360 * np.floor((ring[:, 0].min() + 180) / 360)
    outline = polygons.mended(shapely.Polygon(ring.round(DECIMALS)))
    if outline.bounds[2] > 180:
        west = polygons.mended(shapely.Polygon((ring - (360, 0)).round(DECIMALS)))
        parts = shapely.get_parts(shapely.clip_by_rect([outline, west], -180, -90, 180, 90))
        outline = shapely.union_all(parts)
    return shapely.orient_polygons(outline)
