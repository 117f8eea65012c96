"""Outlines and oriented boxes as Shapely's polygons. Import it only where there are shapes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike

from foveal.geometry import oriented
from foveal.geometry.outlines import Rings, single_ring

#: A valid polygon or multipolygon of Shapely's, which may be empty.
Polygon = Any


def of_rings(rings: Rings) -> Polygon:
    parts = [shapely.polygons(ring) for ring in rings]
    return mended(parts[0] if len(parts) == 1 else shapely.MultiPolygon(parts))


def of_each(masks: Sequence[Rings]) -> np.ndarray:
    """(N,) polygons."""
    shapes = np.full(len(masks), None)
    shapes[:] = [of_rings(rings) for rings in masks]
    return shapes


def of_corners(corners: np.ndarray) -> np.ndarray:
    """(N,) polygons. Four corners that cross one another stand for the area around them."""
    shapes = shapely.polygons(corners)
    crossed = ~shapely.is_valid(shapes)
    shapes[crossed] = shapely.buffer(shapely.convex_hull(shapes[crossed]), 0)
    return shapes


def of_rows(
    xyxy: np.ndarray, corners: np.ndarray | None, outlines: Sequence[Rings] | None
) -> np.ndarray:
    """(N,) polygons, each from the most exact of the three that its row has."""
    shapes = of_corners(oriented.from_boxes(xyxy) if corners is None else corners)
    for row, rings in enumerate(outlines or ()):
        if rings and not (shape := of_rings(rings)).is_empty:
            shapes[row] = shape
    return shapes


def to_rings(shape: Polygon) -> Rings:
    """The inverse of `of_rings`."""
    if shape.geom_type == "Polygon" and not shapely.get_num_interior_rings(shape):
        return [shapely.get_coordinates(shape)[:-1]] if shape.area else []
    return [ring for part in _parts(shape) for ring in part]


def without_holes(shape: Polygon) -> Rings:
    """A ring for each part, with its holes joined to it by seams."""
    return [single_ring(part) for part in _parts(shape)]


def united(parts: Sequence[Rings]) -> Rings:
    return to_rings(shapely.union_all([of_rings(rings) for rings in parts]))


def in_steps(rings: Rings, longest: float) -> Rings:
    """With points added along their sides, which can then follow a warp."""
    lines = shapely.segmentize([shapely.linearrings(ring) for ring in rings], longest)
    return [shapely.get_coordinates(line)[:-1] for line in lines]


def clip(rings: Rings, window: ArrayLike) -> Rings:
    return to_rings(shapely.clip_by_rect(of_rings(rings), *np.asarray(window).tolist()))


def shared_area(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Row by row."""
    area, meet = np.zeros(len(a)), shapely.intersects(a, b)
    area[meet] = shapely.area(shapely.intersection(a[meet], b[meet]))
    return area


def iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Intersection over union, row by row."""
    shared = shared_area(a, b)
    return shared / np.maximum(shapely.area(a) + shapely.area(b) - shared, 1e-12)


def mended(shape: Polygon) -> Polygon:
    """What an odd number of its rings surround."""
    if shape.is_valid:
        return shape
    valid = shapely.make_valid(shape)
    return valid if valid.geom_type.endswith("Polygon") else valid.buffer(0)


def _parts(shape: Polygon) -> list[Rings]:
    """Each is its outer ring and then its holes, which run the other way round."""
    parts = shapely.get_parts(shapely.get_parts(shapely.orient_polygons(shape)))
    return [
        [shapely.get_coordinates(ring)[:-1] for ring in shapely.get_rings(part)]
        for part in parts[shapely.area(parts) > 0]
    ]
