"""An image seen everywhere at every zoom, so that any search of it can be rehearsed for free."""

from dataclasses import dataclass

import numpy as np

from foveal.beliefs.chart import Chart
from foveal.beliefs.objects import ObjectBelief
from foveal.core.classes import Classes, ClassSpec
from foveal.core.detections import Detector
from foveal.core.record import Look, Size, Window
from foveal.labelled.data import Truth
from foveal.models.objects import ObjectModel
from foveal.policies.windows import CLOSEST, Lattice
from foveal.protocols import Scene
from foveal.retinas.aperture import Aperture
from foveal.retinas.zoom import ZoomRetina, tiles

#: The sides of the tiles, over the side of the detector's input.
SCALES = (0.5, 0.65, 1.0, 1.6, 2.5)


@dataclass(frozen=True, eq=False)
class Survey:
    """
    Attributes:
        looks: the overview, then every tile.
        overview: its pixels.
        classes: what is searched for.
        truth: the image's labels, if it has any.
        weight: its share in a fit, beside the other surveys.
    """

    retina: ZoomRetina
    looks: dict[Window, Look]
    overview: np.ndarray | None
    classes: ClassSpec = None
    truth: Truth | None = None
    weight: float = 1.0

    def belief(self, model: ObjectModel) -> ObjectBelief:
        """One that has had no look yet."""
        return ObjectBelief(
            self.retina, Classes(self.classes), model, self.retina.aperture, CLOSEST
        )


def survey(
    scene: Scene,
    detector: Detector,
    aperture: Aperture,
    classes: ClassSpec = None,
    truth: Truth | None = None,
) -> Survey:
    retina = ZoomRetina(scene.size, aperture)
    whole = retina.gaze((0, 0, *scene.size))
    gazes = [retina.gaze(w) for size in _tile_sizes(retina) for w in tiles(scene.size, size)]
    looks = {
        gaze.window: Look(gaze, detector(retina.render(scene, gaze)).usable(gaze.view_size))
        for gaze in [whole, *gazes]
    }
    return Survey(retina, looks, retina.render(scene, whole), classes, truth)


def surveyed_lattices(chart: Chart, retina: ZoomRetina) -> list[Lattice]:
    """A survey's tiles, as candidates for the policy."""
    lattices = []
    for size in _tile_sizes(retina):
        windows = np.array(tiles(retina.size, size))
        xs, ys = np.unique(windows[:, 0]), np.unique(windows[:, 1])
        x0, y0, x1, y1 = windows[0].tolist()
        lattices.append(Lattice.at(chart, retina, (x1 - x0, y1 - y0), xs, ys))
    return lattices


def _tile_sizes(retina: ZoomRetina) -> list[Size]:
    width, height = retina.aperture.size
    sizes = [(round(width * scale), round(height * scale)) for scale in SCALES]
    return [size for size in sizes if len(tiles(retina.size, size)) > 1]
