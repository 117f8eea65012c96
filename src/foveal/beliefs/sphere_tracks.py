"""Tracks on a sphere: each look is fused in its own plane, where its boxes are true boxes."""

from collections.abc import Callable
from dataclasses import replace
from typing import cast

import numpy as np

from foveal.beliefs.cube import Atlas
from foveal.beliefs.tracks import Tracks
from foveal.core.classes import Classes
from foveal.core.record import Gaze, Look, Objects, Window
from foveal.geometry import boxes, sphere
from foveal.geometry.sphere import Equirectangular, Pinhole
from foveal.retinas.zoom import ZoomRetina

#: The cosine of the furthest that a track can lie from a view's axis and be put in its plane.
IN_FRONT = 0.1
#: Where the other tracks are kept meanwhile.
NOWHERE = 1e9


class SphereTracks(Tracks):
    """Between looks, a track's `xyxy` has its centre in the atlas and its true angular size in
    scene pixels, upright. So there is no seam or edge at which an object could be seen as two.
    """

    def __init__(
        self,
        atlas: Atlas,
        image: Equirectangular,
        classes: Classes,
        sharpness: Callable[[np.ndarray], np.ndarray],
    ) -> None:
        # In a look's plane its window lies about the origin, and no edge is the scene's own.
        super().__init__(ZoomRetina((0, 0)), classes, sharpness)
        self._atlas, self._image = atlas, image
        self._views: list[Pinhole] = []
        self._axes, self._radii = np.empty((0, 3)), np.empty(0)

    def patches(self, rows: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]:
        xyxy = self.xyxy[rows].astype(float)
        halves = np.maximum(boxes.sides(xyxy), 0.01) / (2 * self._atlas.focal)
        return self._atlas.directions(boxes.centres(xyxy)), halves

    def update(self, look: Look, scores: np.ndarray) -> np.ndarray:
        view, focal, before = Pinhole.of(look.gaze), self._atlas.focal, self.count
        self._views.append(view)
        self._axes = np.vstack([self._axes, view.frame[2]])
        self._radii = np.append(self._radii, view.radius)
        at_rest = self.xyxy[:before].copy()
        middles, halves = self.patches(slice(before))
        nearness = middles @ view.frame[2]
        limit = np.minimum(1.5 * view.radius + np.hypot(*halves.T), np.pi)
        near = (nearness > np.maximum(np.cos(limit), IN_FRONT)).nonzero()[0]
        quarters = view.quarter_turns(middles[near])
        self.xyxy[:before] = NOWHERE
        self.xyxy[near] = focal * view.boxes(middles[near], sphere.turned(halves[near], quarters))
        self.side_weight[near] = sphere.turned(self.side_weight[near], quarters)
        placed = self.xyxy[near]

        window = cast(Window, tuple(focal * np.append(-view.reach, view.reach)))
        changed = super().update(Look(Gaze(window, look.gaze.view_size), look.detections), scores)

        moved = (self.xyxy[near] != placed).any(axis=1)
        still, rows = near[~moved], np.append(near[moved], np.arange(before, self.count))
        self.side_weight[still] = sphere.turned(self.side_weight[still], -quarters[~moved])
        middles, halves = view.patches(self.xyxy[rows].astype(float) / focal)
        quarters = -view.quarter_turns(middles)
        self.side_weight[rows] = sphere.turned(self.side_weight[rows], quarters)
        sides = np.maximum(2 * focal * sphere.turned(halves, quarters), 0.05)
        self.xyxy[:before] = at_rest
        self.xyxy[rows] = boxes.from_centres(self._atlas.points(middles), sides)
        #: Where the changed tracks were and are, in the atlas.
        self.places = boxes.centres(np.vstack([at_rest[near[moved]], self.xyxy[changed]]))
        return changed

    def objects(self, confidence: np.ndarray, min_confidence: float) -> Objects:
        """Those that lie wholly outside the image are left out."""
        rows = ((confidence >= min_confidence) & (confidence > 0)).nonzero()[0]
        middles, halves = self.patches(rows[np.argsort(-confidence[rows], kind="stable")])
        yaw, pitch = sphere.angles(middles)
        objects = replace(
            super().objects(confidence, min_confidence),
            xyxy=self._image.boxes(middles, halves),
            angles=np.degrees(np.column_stack([self._image.nearest(yaw), pitch, 2 * halves])),
        )
        return objects[boxes.areas(objects.xyxy) > 0]

    def _count_misses(self, rows: np.ndarray, looks: list[int]) -> None:
        """An earlier look is judged in its own plane."""
        if looks == [len(self._views) - 1] or not (looks and len(rows)):
            return super()._count_misses(rows, looks)
        focal, placed = self._atlas.focal, self.xyxy[rows]
        middles, halves = self._views[-1].patches(placed.astype(float) / focal)
        within = middles @ self._axes[:-1].T > np.cos(self._radii[:-1])
        for index in within.any(axis=0).nonzero()[0].tolist():
            held = within[:, index]
            self.xyxy[rows[held]] = focal * self._views[index].boxes(middles[held], halves[held])
            super()._count_misses(rows[held], [index])
        self.xyxy[rows] = placed
        return None
