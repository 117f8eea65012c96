"""The default belief for a retina with a fovea: objects, and what a look at each place would bring.

It repairs the semantic map's weak points. A look that covers an object and gives no box counts
against it. Each sighting weighs as much as it was sharp. A gaze made before adds nothing. It
holds objects, not cells, and it knows when looks stop paying.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from foveal.beliefs import glimpse_evidence as evidence
from foveal.beliefs.chart import Chart
from foveal.beliefs.glimpse_evidence import UNSEEN, Snapshot
from foveal.beliefs.tracks import Tracks
from foveal.core.classes import Classes
from foveal.core.record import FOUND, Gaze, Look, Objects, Progress
from foveal.geometry import boxes
from foveal.models.glimpses import GlimpseModel
from foveal.retinas.aperture import Aperture
from foveal.retinas.fixating import FixatingRetina

#: Cells are those that the zoom retina would have for an input this share of the field's side.
CHART = 0.58


class Glimpses:
    """The looks so far, gathered into tracks and a chart of how sharply each place was seen.

    It holds no fitted model, so a calibration can replay a search once and fit many.
    """

    def __init__(self, retina: FixatingRetina, classes: Classes) -> None:
        self.retina = retina
        self.tracks = Tracks(retina, classes, evidence.sharpness)
        side = CHART * max(retina.field) * math.sqrt(0.75)
        self.chart = Chart((0, 0, *retina.size), Aperture((math.ceil(side),) * 2))
        self.chart.seen[:] = UNSEEN
        self.centres = self.chart.centres(np.arange(len(self.chart.seen)))
        self._scale = math.sqrt(retina.scale.prod())
        self._softmax = False

    def add(self, look: Look) -> None:
        self.tracks.update(look, self.tracks.classes.pool(look.detections))
        self._softmax |= look.detections.exclusive
        (acuity,) = self.acuity([look.gaze])
        np.maximum(self.chart.seen, acuity, out=self.chart.seen)
        self.chart.visits += 4 ** (acuity - 1) * (acuity > UNSEEN)

    def acuity(self, gazes: Sequence[Gaze]) -> np.ndarray:
        """How sharply each gaze sees each cell, as log acuity, (gazes, cells)."""
        windows = np.array([gaze.window for gaze in gazes])[:, None]
        in_view = (boxes.clip(np.tile(self.centres, 2), windows)[..., :2] == self.centres).all(-1)
        resolution = self.retina.resolution(gazes, self.centres) * in_view
        return evidence.log_acuity(resolution, self._scale)

    def snapshot(self) -> Snapshot:
        return evidence.snapshot(self.tracks, self.chart, self._scale, self._softmax)


class GlimpseBelief:
    """`Glimpses`, read through a fitted model.

    Args:
        everywhere: the gazes after which the whole scene counts as seen sharply.

    Attributes:
        confidence: by track.
    """

    def __init__(
        self,
        retina: FixatingRetina,
        classes: Classes,
        model: GlimpseModel,
        everywhere: Sequence[Gaze],
    ) -> None:
        self.retina, self.model, self._everywhere = retina, model, everywhere
        self.glimpses = Glimpses(retina, classes)
        self.gazes: list[Gaze] = []
        self._acuities: dict[int, tuple[Sequence[Gaze], np.ndarray]] = {}
        self._refresh()

    def update(self, look: Look, view: np.ndarray | None = None) -> None:
        if look.gaze not in self.gazes:
            self.glimpses.add(look)
            self._refresh()
        self.gazes.append(look.gaze)

    def objects(self, min_confidence: float = 0.0) -> Objects:
        found = self.glimpses.tracks.objects(self.confidence, min_confidence)
        index = [self.gazes.index(gaze) for gaze in self.glimpses.tracks.gazes]
        return replace(found, looks=[tuple(index[i] for i in looks) for looks in found.looks])

    def progress(self) -> Progress:
        needed = self._acuity(self._everywhere).max(axis=0) - 0.25
        missed = np.exp(self.model.missed(self._features)[0]).sum()
        found, best = np.count_nonzero(self.confidence >= FOUND), self.confidence.max(initial=0)
        sharp = (self._now.seen >= needed).mean()
        return Progress(int(found), float(missed), float(best), float(sharp))

    def information(self, gazes: Sequence[Gaze]) -> np.ndarray:
        """The acquisition function: for each gaze, the expected sum of the squared changes in
        confidence, which is the fall in the Brier score. A new, sure object is worth 1."""
        acuity = self._acuity(gazes)
        by_cell = self.model.information(self._features, acuity, self._now.seen)
        return (by_cell * (acuity > UNSEEN)).sum(axis=1)

    def _acuity(self, gazes: Sequence[Gaze]) -> np.ndarray:
        """Policies ask about the same candidates after every look."""
        slot = gazes is self._everywhere
        if slot not in self._acuities or self._acuities[slot][0] != gazes:
            self._acuities[slot] = list(gazes), self.glimpses.acuity(gazes)
        return self._acuities[slot][1]

    def _refresh(self) -> None:
        self._now = now = self.glimpses.snapshot()
        self.confidence = self.model.confidence(now.features) * ~now.duplicate
        self._features = evidence.cell_features(now, self.confidence, self.glimpses.chart)
