"""The shapes by which boxes are told apart, where their upright boxes would mislead."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import shapely

from foveal.core.record import Look
from foveal.geometry import boxes, outlines, polygons
from foveal.geometry.boxes import OUTWARD
from foveal.geometry.polygons import Polygon
from foveal.geometry.transforms import Plane
from foveal.tracking.association import MATCH, Extents, Pairs

#: A box that scores less is matched without its mask, which is then seldom a true one.
WEAKEST_MASK = 0.1
#: For matching, a mask may be off by this share of its thickness.
ROUGHNESS = 0.15
#: Two shapes that both fill this share of their boxes overlap much as the boxes do.
FULL = 0.65
#: Two measurements of one shape have about this share of the IoU that their boxes have.
SHAPE_IOU = 0.7
#: Boxes with less than this share of either in the other are apart, whatever their shapes.
APART = 0.35
#: The likeness of classes below which they are unlike.
UNLIKE = 0.3
#: Pieces from windows that abut are grown to meet, if they stop up to so many pixels short.
SEAM = 3


def of_sightings(look: Look, rows: np.ndarray, seen: Extents, score: np.ndarray) -> np.ndarray:
    """`Extents.shapes` for some rows of a look's boxes, in its plane."""
    found, view = look.detections, look.transform
    shapes = np.full(len(rows), None)
    if found.corners is not None:
        shapes = polygons.of_corners(view.points_to_plane(found.corners[rows]))
    elif found.polygons is not None:
        strong = (score >= WEAKEST_MASK).nonzero()[0]
        masks = [outlines.rough(found.polygons[row], ROUGHNESS) for row in rows[strong].tolist()]
        shapes[strong] = shapely.transform(polygons.of_each(masks), view.points_to_plane)
    shapes[shapely.is_empty(shapes)] = None
    places = np.full(len(rows), None)
    cut = (seen.cut.any(axis=1) & shapely.is_geometry(shapes)).nonzero()[0]
    if len(cut):
        # Not the whole window, in which a ring may have further pieces.
        margin = 2 * _thickness(shapes[cut])[:, None] * OUTWARD * ~seen.cut[cut]
        around = boxes.clip(seen.xyxy[cut] + margin, view.window + OUTWARD / 2)
        places[cut] = shapely.box(*around.T)
    return np.column_stack([shapes, places])


def _thickness(shapes: np.ndarray) -> np.ndarray:
    """The width of a long one."""
    return 2 * shapely.area(shapes) / shapely.length(shapes)


def refine(pairs: Pairs, a: Extents, b: Extents, least: float) -> None:
    """Put the overlap of their shapes in place of that of their boxes, where it may differ.

    Shapes that are no thicker than the error in their places can't show that they are two.
    """
    assert a.shapes is not None and b.shapes is not None
    i, j = pairs.a, pairs.b
    shapes, places = np.array([a.shapes[i].T, b.shapes[j].T]).swapaxes(0, 1)
    areas, cut = shapely.area(shapes), shapely.is_geometry(places)
    full = areas >= FULL * boxes.areas(np.array([a.xyxy[i], b.xyxy[j]]))
    close = (pairs.agreement > least) & (np.maximum(pairs.a_inside, pairs.b_inside) > APART)
    doubtful = np.isfinite(areas).all(axis=0) & ~full.all(axis=0) & (close | cut.any(axis=0))
    # Between unlike classes nothing counts but boxes that nearly coincide.
    doubtful &= (pairs.likeness > UNLIKE) | pairs.agree(MATCH)
    if not len(rows := doubtful.nonzero()[0]):
        return
    shapes, places, cut, areas = shapes[:, rows], places[:, rows], cut[:, rows], areas[:, rows]
    doubt = np.maximum(a.error[i[rows]], b.error[j[rows]]) / (2 * _thickness(shapes).max(axis=0))

    # A piece is compared only where it was seen.
    place, both = np.where(cut[0], places[0], places[1]), cut.all(axis=0).nonzero()[0]
    place[both] = shapely.intersection(*places[:, both])
    seam = both[shapely.area(place[both]) < SEAM * shapely.length(place[both]) / 2]
    short = np.nan_to_num(shapely.distance(shapes[:, seam], place[seam])).clip(max=SEAM)
    shapes[:, seam] = shapely.buffer(shapes[:, seam], short + 1, quad_segs=1)
    pieces = cut.any(axis=0) & shapely.intersects(*shapes)
    shapes[:, pieces] = shapely.intersection(shapes[:, pieces], place[pieces])
    shared = polygons.shared_area(*shapes)
    union = np.maximum(shapely.area(shapes).sum(axis=0) - shared, 1e-9)
    most = np.where(cut.any(axis=0), 1, pairs.agreement[rows])
    pairs.agreement[rows] = np.minimum(most, shared / union / SHAPE_IOU + doubt)
    for inside, area in zip((pairs.a_inside, pairs.b_inside), areas, strict=True):
        inside[rows] = np.minimum(inside[rows], shared / area / SHAPE_IOU + doubt)
    pairs.shaped[rows] = True


@dataclass(frozen=True)
class Known:
    """A track's shape in some plane: its best whole sighting, or else its pieces together."""

    shape: Polygon
    #: Where its pieces were seen; None for a whole.
    place: Polygon | None
    plane: Plane
    weight: float

    @property
    def whole(self) -> bool:
        return self.place is None

    def within(self, plane: Plane) -> tuple[Polygon, Polygon | None]:
        if plane is self.plane:
            return self.shape, self.place
        carry = partial(plane.carry, source=self.plane)
        shape, place = shapely.transform([self.shape, self.place], carry)
        return polygons.mended(shape), place and polygons.mended(place)

    def merged(self, other: "Known") -> "Known":
        if self.whole or other.whole:
            return max(self, other, key=lambda known: (known.whole, known.weight))
        shape, place = shapely.union(self.within(other.plane), (other.shape, other.place))
        return Known(shape, place, other.plane, 0)


class TrackShapes:
    """By track. These serve matching only; `shape_fusion` gives the result's shapes."""

    def __init__(self) -> None:
        self._known: dict[int, Known] = {}

    def of(self, ids: np.ndarray, plane: Plane) -> np.ndarray:
        """`Extents.shapes` for these tracks."""
        known = map(self._known.get, ids.tolist())
        return np.array([x.within(plane) if x else (None, None) for x in known], object).reshape(
            -1, 2
        )

    def add(self, ids: np.ndarray, seen: Extents, plane: Plane, weights: np.ndarray) -> None:
        assert seen.shapes is not None
        for row in shapely.is_geometry(seen.shapes[:, 0]).nonzero()[0].tolist():
            shape, place = seen.shapes[row]
            self._merge(int(ids[row]), Known(shape, place, plane, weights[row]))

    def join(self, kept: int, joined: int) -> None:
        if joined in self._known:
            self._merge(kept, self._known.pop(joined))

    def _merge(self, track: int, known: Known) -> None:
        self._known[track] = self._known[track].merged(known) if track in self._known else known
