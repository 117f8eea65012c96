"""The rollouts by which the zoom retina is calibrated."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from foveal.calibration.rollouts import Rollout, Thumbnails, search
from foveal.core.classes import Aliases, ClassSpec
from foveal.core.detections import Detections, Detector
from foveal.core.input_spec import InputSpec
from foveal.core.packs import Pack
from foveal.detectors import declared_input
from foveal.geometry import boxes
from foveal.geometry.boxes import Size, Window
from foveal.geometry.worlds import FlatWorld
from foveal.labelled.data import Truth
from foveal.models.calibration import shipped_model
from foveal.policies.windows import MOST_SHRINKING, Windows
from foveal.protocols import Scene
from foveal.retinas.zoom import ZoomRetina, block_size
from foveal.sources import open_scene

#: An image too large for one overview is sampled by this many of its blocks.
MOST_BLOCKS = 2


def roll_out(
    path: Path,
    truth: Truth | None,
    detector: Detector,
    classes: ClassSpec,
    unknown: Aliases,
    rng: np.random.Generator,
) -> Iterator[Rollout]:
    """Search an image and then look everywhere in it: some 170 calls for 4K."""
    scene, spec = open_scene(path), InputSpec.of(**declared_input(detector))
    regions = [(0, 0, *scene.size)]
    if max(np.divide(scene.size, spec.size)) > MOST_SHRINKING:
        regions = [grid.region for grid in FlatWorld(scene.size, block_size(spec), spec.side).grids]
    regions = [r for r in regions if (mask := scene.valid(r, (1, 1))) is None or mask.any()]
    for index in rng.permutation(len(regions))[:MOST_BLOCKS]:
        part = _Part(scene, regions[index])
        retina, labels = ZoomRetina(part.size, spec, packs=True), truth and part.labels(truth)
        blank = Rollout(retina, [], classes, labels, True, Thumbnails(part, retina))

        def see(pack: Pack, retina: ZoomRetina = retina, part: Scene = part) -> Detections:
            return detector(pack.render(lambda gaze: retina.render(part, gaze)))

        belief = blank.belief(shipped_model("zoom"), unknown)
        yield replace(blank, looks=search(belief, see, rng, Windows(retina).tiling))


class _Part:
    """A region of a scene, as a scene."""

    def __init__(self, scene: Scene, region: Window) -> None:
        self._scene, self._region = scene, region
        self.size: Size = region[2] - region[0], region[3] - region[1]

    def read(self, window: Window, size: Size) -> np.ndarray:
        return self._scene.read(self._moved(window), size)

    def valid(self, window: Window, size: Size) -> np.ndarray | None:
        return self._scene.valid(self._moved(window), size)

    def labels(self, truth: Truth) -> Truth:
        rows = boxes.touching(truth.xyxy, self._region)
        xyxy = boxes.clip(truth.xyxy[rows], self._region) - np.tile(self._region[:2], 2)
        return Truth(xyxy, [truth.labels[row] for row in rows], truth.crowd[rows])

    def _moved(self, window: Window) -> Window:
        (x0, y0, x1, y1), (x, y) = window, self._region[:2]
        return x0 + x, y0 + y, x1 + x, y1 + y
