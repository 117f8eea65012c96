"""The reader for the object belief on a sphere; see `readers`."""

import cv2
import numpy as np

from foveal.beliefs.sphere import SphereBelief
from foveal.core.record import Look
from foveal.geometry import boxes
from foveal.models.objects import LEAST_STEP
from foveal.outputs.replay.frames import levels
from foveal.outputs.replay.readers import BLUR, Reading, table_of_tracks, worth_of
from foveal.protocols import Scene

#: The map of worth has this many cells across the image.
COLUMNS = 192


class SphereReader:
    """Brings the belief's maps and tracks from the faces of its cube to the image."""

    def __init__(self, belief: SphereBelief, scene: Scene) -> None:
        self._belief, self._scene, image = belief, scene, belief.retina.image
        left, right, bottom, top = np.radians(image.bounds)
        rows = max(round(COLUMNS * image.size[1] / image.size[0]), 1)
        yaw = left + (np.arange(COLUMNS) + 0.5) / COLUMNS * (right - left)
        pitch = top + (np.arange(rows)[:, None] + 0.5) / rows * (bottom - top)
        points = belief.atlas.points(image.directions(yaw, pitch).reshape(-1, 3))
        self._shape = rows, COLUMNS
        #: By region, the map's cells that lie on it, and its own cell under each.
        self._cells = [
            (own := facet.holds(points).nonzero()[0], facet.cell_of(points[own]))
            for facet in belief.facets
        ]

    def __call__(self, look: Look) -> Reading:
        belief, tracks = self._belief, self._belief.tracks
        # A view is read only for the texture of places that have never been in one.
        new = any(0 in belief.facets[i].visits[c] for i, c in belief.under(look.gaze).items())
        belief.update(look, belief.retina.render(self._scene, look.gaze) if new else None)
        worth = np.zeros(self._shape, np.float32)
        for index, forecast in belief.forecasts().items():
            own, cells = self._cells[index]
            worth.flat[own] = worth_of(forecast, belief.closest).flat[cells]
        smooth = cv2.GaussianBlur(worth, (0, 0), BLUR)
        xyxy = belief.retina.image.boxes(*tracks.patches(slice(tracks.count)))
        table = table_of_tracks(tracks, belief.confidence() * (boxes.areas(xyxy) > 0), xyxy)
        needed = belief.needed_resolution() / LEAST_STEP
        return Reading(table, belief.progress(), needed, {"gain": levels(smooth)})
