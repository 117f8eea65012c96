"""The object belief, a Poisson multi-Bernoulli: tracks, each real with some chance, and a
density of objects not yet found."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from foveal import boxes
from foveal.beliefs import evidence
from foveal.beliefs.chart import Chart, divide
from foveal.beliefs.evidence import Residents
from foveal.beliefs.tracks import DUPLICATE, Tracks
from foveal.classes import Classes
from foveal.observation.objects import LEAST_STEP, ObjectModel, reach_basis
from foveal.protocols import Retina
from foveal.record import FOUND, Look, Objects, Progress, Size, Window
from foveal.retinas.aperture import Aperture

#: See `Scene.valid`.
Validity = Callable[[Window, Size], np.ndarray | None]

#: A sharper look leaves this share of the older cues under it.
CUE_MEMORY = 0.2
#: A scene is seen sharply once its small objects would be found with this chance.
SHARP = 0.85


@dataclass(frozen=True, eq=False)
class Forecast:
    """What further looks at one chart would bring.

    Attributes:
        information: (cells,) the expected sum of the squared changes in confidence that looking
            everywhere would cause, which is the fall in the Brier score. A new, sure object is 1.
        missed: (cells,) the expected number of objects still to be found.
        reach: (4, cells), see `ObjectModel`.
    """

    chart: Chart
    information: np.ndarray
    missed: np.ndarray
    reach: np.ndarray

    def gain(self, resolution: np.ndarray) -> np.ndarray:
        """The information from each cell, (looks, cells), at resolutions that broadcast to that."""
        resolution = resolution.astype(np.float32)
        basis = reach_basis(resolution, self.chart.seen)
        share = np.exp(np.minimum(sum(map(np.multiply, self.reach, basis)), 0.5))
        return share * self.information * (resolution > LEAST_STEP * self.chart.seen)


class ObjectBelief:
    """A look costs the same in a scene of any size: it changes only the charts that it touches.

    Args:
        closest: the highest resolution that the retina gives.
        valid: tells which places hold data. The others count as seen.
    """

    #: The last refreshed chart's tracks, their features and its cells', which calibration reads.
    latest: tuple[Residents, np.ndarray, np.ndarray]

    def __init__(
        self,
        retina: Retina,
        classes: Classes,
        model: ObjectModel,
        aperture: Aperture,
        closest: float,
        valid: Validity | None = None,
    ) -> None:
        self.retina, self.classes, self.model = retina, classes, model
        self.aperture, self.closest, self._valid = aperture, closest, valid
        self.tracks = Tracks(retina, classes, lambda size: model.detection(size) ** 2)
        self.regions = divide(retina.size, aperture)
        #: By region; a chart is made when first needed.
        self.charts: dict[int, Chart] = {}
        self.forecasts: dict[int, Forecast] = {}
        #: By track.
        self.confidence = np.zeros(0, np.float32)
        self._softmax = False
        self._bounds = np.array(self.regions)
        self._tallies = np.zeros((len(self.regions), 7))
        self._missed = np.zeros(len(self.regions))
        self._areas = boxes.areas(self._bounds.astype(float))
        self._sharp: dict[int, tuple[float, float]] = {}

    def chart(self, index: int) -> Chart:
        if index not in self.charts:
            self.charts[index] = chart = Chart(self.regions[index], self.aperture)
            mask = self._valid and self._valid(chart.region, (chart.columns, chart.rows))
            if mask is not None:
                chart.valid = mask.ravel().astype(np.float32)
                chart.seen[chart.valid == 0] = self.closest
                self._areas[index] *= chart.valid.mean()
        return self.charts[index]

    def holds_data(self, window: Window) -> bool:
        charts = map(self.chart, boxes.touching(self._bounds, window).tolist())
        return any(chart.valid[chart.cells_in(window)].any() for chart in charts)

    def update(self, look: Look, view: np.ndarray | None = None) -> None:
        scores = self.classes.pool(look.detections)
        self._softmax |= look.detections.exclusive
        changed = self.tracks.update(look, scores)
        self.confidence = np.append(
            self.confidence, np.zeros(self.tracks.count - len(self.confidence), np.float32)
        )
        touched = boxes.touching(self._bounds, look.gaze.window).tolist()
        for index in touched:
            self._mark(self.chart(index), look, scores, view)
        if len(self.regions) > 1:
            centres = boxes.centres(self.tracks.xyxy[changed])[:, None]
            homes = ((centres >= self._bounds[:, :2]) & (centres < self._bounds[:, 2:])).all(axis=2)
            # One more chart in turn, so that what the scene has taught reaches all of them.
            turn = len(self.tracks.gazes) % len(self.regions)
            touched += [*homes.any(axis=0).nonzero()[0].tolist(), *{turn} & self.forecasts.keys()]
        for index in dict.fromkeys(touched):
            if self.chart(index).valid.any():
                self._refresh(index)

    def objects(self, min_confidence: float = 0.0) -> Objects:
        return self.tracks.objects(self.confidence, min_confidence)

    def progress(self) -> Progress:
        glanced = list(self.forecasts)
        area = self._areas.sum()
        # Charts with no overview yet are taken to be like the others.
        found = np.count_nonzero(self.confidence >= FOUND)
        unseen = area / self._areas[glanced].sum() - 1 if glanced else 0
        missed = self._missed.sum() + unseen * (found + self._missed.sum())
        needed = self.needed_resolution()
        blurred = self._areas.copy()
        for index in glanced:
            if self._sharp.get(index, (0, 0))[0] != needed:
                chart = self.charts[index]
                share = np.count_nonzero(chart.seen * LEAST_STEP < needed) / chart.valid.sum()
                self._sharp[index] = needed, share
            blurred[index] *= self._sharp[index][1]
        sharp = 1 - blurred.sum() / area if area else 1
        return Progress(int(found), float(missed), float(self.confidence.max(initial=0)), sharp)

    def needed_resolution(self) -> float:
        """The resolution at which to look everywhere, in steps of √2.

        It suits the smaller of the objects found, and is never less than the scene's own, as
        large finds don't rule out small objects.
        """
        sizes = boxes.sizes(self.tracks.xyxy[: self.tracks.count][self.confidence >= FOUND])
        if not len(sizes):
            return min(1.0, self.closest)
        small = np.partition(sizes, len(sizes) // 4)[len(sizes) // 4]
        steps = max(round(2 * np.log2(self.model.detection.size_for(SHARP) / small)), 0)
        return min(2 ** (steps / 2), self.closest)

    def _mark(self, chart: Chart, look: Look, scores: np.ndarray, view: np.ndarray | None) -> None:
        """Record where the look fell, and its cues."""
        gaze = look.gaze
        cells = chart.cells_in(gaze.window)
        (resolution,) = self.retina.resolution([gaze], chart.centres(cells))
        whole = len(cells) == len(chart.seen)
        if view is not None and whole and not chart.textured and gaze.fixation is None:
            chart.describe(view, gaze.window)
        chart.cues[cells[resolution > LEAST_STEP * chart.seen[cells]]] *= CUE_MEMORY
        chart.seen[cells] = np.maximum(chart.seen[cells], resolution)
        chart.visits[cells] += 1
        # Any small box is a cue, since a blurred object is often taken for something else.
        centres = boxes.centres(self.retina.to_scene(gaze, look.detections.xyxy))
        blur = 1 - self.model.detection(boxes.sizes(look.detections.xyxy) / 2)
        weights = np.sqrt(scores[:, self.classes.wanted :].max(axis=1, initial=0)) * blur
        chart.cues += chart.gather(chart.cell_of(centres), weights * chart.holds(centres))

    def _refresh(self, index: int) -> None:
        """Work out a chart's confidences and its forecast anew."""
        chart, tracks = self.charts[index], self.tracks
        here = Residents.of(chart, tracks)
        of_tracks = evidence.track_features(chart, tracks, here, self._softmax)
        confidence = self.model.confidence(of_tracks) * (1 - tracks.crowding[here.rows, DUPLICATE])
        self.confidence[here.rows] = confidence
        self._tallies[index] = evidence.tally(chart, tracks, here, confidence)
        totals = self._tallies.sum(axis=0)
        features = evidence.cell_features(chart, tracks, here, confidence, totals, self._softmax)
        self.latest = here, of_tracks, features
        information, missed = np.exp(self.model.density(features)) * chart.valid
        self._sharp.pop(index, None)
        if 2 * np.count_nonzero(chart.visits * chart.valid) > chart.valid.sum():
            self.forecasts[index] = Forecast(chart, information, missed, self.model.reach(features))
            self._missed[index] = missed.sum()
