"""An object's oriented box or mask, from those of all its sightings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely

from foveal.core.record import Look, Objects
from foveal.geometry import boxes, oriented, polygons
from foveal.geometry.outlines import Rings
from foveal.geometry.transforms import Plane, Transform
from foveal.geometry.worlds import World
from foveal.tracking import mask_voting, pieces
from foveal.tracking.mask_voting import Voter

#: Pieces stand for the whole once together they have this IoU with it.
COMPLETE = 0.7
#: Masks with less than this share of the weight of the best whole one aren't even traced.
NEGLIGIBLE = 0.15
#: The weight of a piece of a mask beside a whole one, as its detector saw less of the object.
PIECE_WEIGHT = 0.5
#: A straight side of a warped view is followed in steps of so many of its pixels.
STEP = 8


@dataclass(frozen=True)
class Sighting:
    """One box of one look. `resolution` is that of the look at the box."""

    look: Look
    row: int
    resolution: float
    whole: bool
    #: Its score over the variance of its outline, whose error is about a pixel of the view.
    weight: float

    def placed(self, points: np.ndarray, plane: Plane) -> np.ndarray:
        """From pixels of its view to any plane."""
        view = self.look.transform
        return plane.carry(view.points_to_plane(points), view.plane)

    def in_view(self, plane: Plane) -> np.ndarray:
        """The part of its oriented box that lies in its view, as one ring."""
        found = self.look.detections
        assert found.corners is not None
        box = found.corners[self.row]
        rings = polygons.clip([box], (0, 0, *self.look.transform.view_size))
        return self.placed(rings[0] if rings else box, plane)

    def rings(self, plane: Plane) -> Rings:
        assert self.look.detections.polygons is not None
        rings = self.look.detections.polygons[self.row]
        if type(self.look.transform) is not Transform:
            rings = polygons.in_steps(rings, STEP)
        return [self.placed(ring, plane) for ring in rings]


class ShapeFusion:
    """Works out shapes only for the objects that are asked for, and again only if they change.

    Args:
        looks: those of the `Fuser`, which goes on adding to them.
    """

    def __init__(self, world: World, looks: Sequence[Look]) -> None:
        self._world, self._looks = world, looks
        self._measures: dict[int, np.ndarray] = {}
        self._fused: dict[int, tuple[int, np.ndarray | None, Rings]] = {}

    def shaped(self, objects: Objects, ids: np.ndarray, sources: list[np.ndarray]) -> Objects:
        """The objects of these tracks, given their `Tracks.sources`, with their shapes."""
        xyxy, corners, masks = objects.xyxy.copy(), oriented.from_boxes(objects.xyxy), []
        for row, (track, own) in enumerate(zip(ids.tolist(), sources, strict=True)):
            if track not in self._fused or self._fused[track][0] != len(own):
                self._fused[track] = len(own), *self._fuse(own, xyxy[row])
            _, turned, rings = self._fused[track]
            masks.append(rings)
            if turned is not None:
                corners[row] = turned
        is_oriented = any(look.detections.corners is not None for look in self._looks)
        is_masked = any(look.detections.polygons is not None for look in self._looks)
        if is_oriented and objects.angles is None:
            xyxy, _ = self._world.to_image(oriented.to_boxes(corners))
        objects = replace(objects, xyxy=xyxy, corners=corners if is_oriented else None)
        return replace(objects, polygons=masks if is_masked else None)

    def _fuse(self, sources: np.ndarray, box: np.ndarray) -> tuple[np.ndarray | None, Rings]:
        seen = [self._sighting(look, row) for look, row in sources.tolist()]
        seen.sort(key=lambda sighting: -sighting.weight)
        plane, corners = seen[0].look.transform.plane, None
        if turned := [x for x in seen if x.look.detections.corners is not None]:
            corners = self._world.points_to_image(plane, _fused_corners(turned, plane), box)
        masked = [x for x in seen if x.look.detections.polygons is not None]
        rings = _fused_mask(masked, plane) if masked else []
        return corners, self._world.rings_to_image(plane, rings, box)

    def _sighting(self, index: int, row: int) -> Sighting:
        look = self._looks[index]
        if index not in self._measures:
            view, found = look.transform, look.detections
            resolution = view.resolution(boxes.centres(view.to_plane(found.xyxy)))
            whole = ~pieces.cut_sides(view, found.xyxy).any(axis=1)
            weight = found.scores.max(axis=1) * resolution**2 * np.where(whole, 1, PIECE_WEIGHT)
            self._measures[index] = np.column_stack([resolution, whole, weight + 1e-12])
        sharpness, uncut, say = self._measures[index][row].tolist()
        return Sighting(look, row, sharpness, bool(uncut), say)


def _fused_corners(seen: list[Sighting], plane: Plane) -> np.ndarray:
    """The mean of the whole boxes, and of the box around the pieces if those leave nothing out."""
    own = [(x, x.look.detections.corners) for x in seen]
    corners = np.array([x.placed(table[x.row], plane) for x, table in own if table is not None])
    weights, whole = np.array([x.weight for x in seen]), np.array([x.whole for x in seen])
    if whole.all():
        return corners[0] if len(seen) == 1 else oriented.mean(corners, weights)
    counted = ~whole & (weights >= NEGLIGIBLE**2 * weights[~whole].max())
    parts = [seen[row].in_view(plane) for row in counted.nonzero()[0]]
    joined = oriented.around_pieces(parts, shapely.area([shapely.polygons(x) for x in parts]))
    if not whole.any():
        return joined
    both = np.array([oriented.mean(corners[whole], weights[whole]), joined])
    complete = polygons.iou(*polygons.of_corners(both)[:, None])[0] > COMPLETE
    if not (complete and counted.sum() > 1):
        return both[0]
    return oriented.mean(both, np.array([weights[whole].sum(), weights[counted].mean()]))


def _fused_mask(seen: list[Sighting], plane: Plane) -> Rings:
    """From sightings in order of weight."""
    voters, least = [], 0.0
    for sighting in seen:
        if sighting.weight >= least and (rings := sighting.rings(plane)):
            voters.append(Voter(rings, sighting.weight, sighting.resolution, sighting.whole))
            least = max(least, NEGLIGIBLE * sighting.weight * sighting.whole)
    return mask_voting.fused(voters) if voters else []
