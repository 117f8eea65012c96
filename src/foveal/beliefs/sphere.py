"""The object belief on a sphere, whose charts are the faces of a cube."""

import functools
import math

import numpy as np

from foveal.beliefs.chart import Chart
from foveal.beliefs.cube import Atlas, Facet
from foveal.beliefs.objects import ObjectBelief
from foveal.beliefs.sphere_tracks import SphereTracks
from foveal.core.record import Gaze, Look, Window
from foveal.geometry import boxes
from foveal.geometry.sphere import Pinhole
from foveal.retinas.sphere import SphereRetina


class SphereBelief(ObjectBelief):
    """A place that has not been in view has no forecast, and is taken to be like the rest.

    Attributes:
        gazes: those of the looks so far.
    """

    retina: SphereRetina
    tracks: SphereTracks

    def _lay_out(self) -> tuple[SphereTracks, list[Window]]:
        self.atlas = Atlas(self.retina.focal)
        self.gazes: list[Gaze] = []
        tracks = SphereTracks(self.atlas, self.retina.image, self.classes, self.model.sharpness)
        return tracks, self.atlas.regions(self.aperture)

    @functools.cached_property
    def facets(self) -> list[Facet]:
        """By region."""
        facets = [Facet(region, self.aperture, self.atlas) for region in self.regions]
        image, cell = self.retina.image, facets[0].cell_angle
        grid = np.maximum(np.divide(image.size, cell * image.focal), 1).astype(int)
        mask = self._valid and self._valid((0, 0, *image.size), tuple(grid.tolist()))
        for facet in facets:
            facet.confine(self.retina.searched)
            if mask is not None:
                yaw, pitch = image.angles(facet.directions)
                place = np.transpose(image.pixels(image.nearest(yaw), pitch)) / image.size * grid
                facet.area *= mask[*place.astype(int).clip(0, grid - 1).T[::-1]]
        return facets

    def chart(self, index: int) -> Chart:
        return self._charts.setdefault(index, self.facets[index])

    def under(self, gaze: Gaze) -> dict[int, np.ndarray]:
        """The cells in a view, by region."""
        view = Pinhole.of(gaze)
        near = (
            (index, facet.cells_under(view))
            for index, facet in enumerate(self.facets)
            if facet.middle @ view.frame[2] > math.cos(min(facet.radius + view.radius, math.pi))
        )
        return {index: cells for index, cells in near if len(cells)}

    def _glanced_share(self) -> float:
        seen = sum(facet.valid.sum(dtype=float) for facet in self.facets)
        return float(seen / sum(facet.area.sum(dtype=float) for facet in self.facets))

    def _is_blank(self) -> bool:
        return not any(facet.area.any() for facet in self.facets)

    def _mark_charts(self, look: Look, scores: np.ndarray, view: np.ndarray | None) -> list[int]:
        pinhole, under = Pinhole.of(look.gaze), self.under(look.gaze)
        self.gazes.append(look.gaze)
        middles, _ = pinhole.patches(pinhole.tangents(look.detections.xyxy.astype(float)))
        centres = self.atlas.points(middles)
        for index, cells in under.items():
            facet = self.facets[index]
            facet.valid[cells] = facet.area[cells]
            if view is not None:
                facet.describe_cells(cells, view, pinhole)
            resolution = np.full(len(cells), self.retina.magnification(look.gaze))
            self._mark(facet, cells, resolution, centres, look, scores)
            if facet.valid.any():
                self.glanced.add(index)
        return list(under)

    def _holding(self, changed: np.ndarray) -> list[int]:
        points = np.tile(self.tracks.places, 2)[:, None] + (0, 0, 1e-3, 1e-3)
        return np.flatnonzero(boxes.shared_area(points, self._bounds).any(axis=0)).tolist()
