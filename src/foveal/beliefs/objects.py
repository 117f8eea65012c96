"""The object belief, a Poisson multi-Bernoulli: tracks, each real with some chance, and a
density of objects not yet found."""

import functools
import operator
from collections.abc import Callable

import numpy as np

from foveal.beliefs import evidence
from foveal.beliefs.chart import Chart, divide
from foveal.beliefs.confidence import confidence_of
from foveal.beliefs.evidence import USUAL_SIZE, Habits, Residents, Tally
from foveal.beliefs.forecast import Forecast, Luck, Verdict
from foveal.beliefs.tracks import DUPLICATE, Tracks
from foveal.core.classes import Classes
from foveal.core.record import FOUND, Look, Objects, Progress, Size, Window
from foveal.geometry import boxes
from foveal.models.objects import LEAST_STEP, REACH_FEATURES, ObjectModel
from foveal.protocols import Retina
from foveal.retinas.aperture import Aperture

#: See `Scene.valid`.
Validity = Callable[[Window, Size], np.ndarray | None]

#: A sharper look leaves this share of the older cues under it.
CUE_MEMORY = 0.2
#: A scene is seen sharply once its small objects would be found with this chance.
SHARP = 0.75
#: After so many looks one more chart is forecast anew, in turn, so that what the scene has
#: taught reaches all of them.
TURN = 4


class ObjectBelief:
    """A look costs the same in a scene of any size: it changes only the charts that it touches,
    and those are worked out again only when they are read.

    Args:
        closest: the highest resolution that the retina gives.
        valid: tells which places hold data. The others count as seen.
    """

    #: The tracks' and cells' features behind the latest forecast, which calibration fits to.
    latest_features: tuple[np.ndarray, np.ndarray]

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
        self.tracks, self.regions = self._lay_out()
        #: The regions of which most has been in view.
        self.glanced: set[int] = set()
        self._bounds = np.array(self.regions)
        self._areas = boxes.areas(self._bounds.astype(float))
        self._habits = Habits()
        self.luck = Luck()
        # By region. A chart is made when first needed; the rest is dropped when it is outdated.
        self._charts: dict[int, Chart] = {}
        self._verdicts: dict[int, Verdict] = {}
        self._forecasts: dict[int, Forecast] = {}
        self._current: set[int] = set()

    def chart(self, index: int) -> Chart:
        if index not in self._charts:
            self._charts[index] = chart = Chart(self.regions[index], self.aperture)
            mask = self._valid and self._valid(chart.region, (chart.columns, chart.rows))
            if mask is not None:
                chart.valid = mask.ravel().astype(np.float32)
                chart.seen[chart.valid == 0] = self.closest
                self._areas[index] *= chart.valid.mean()
        return self._charts[index]

    def holds_data(self, window: Window) -> bool:
        charts = map(self.chart, boxes.touching(self._bounds, window).tolist())
        return any(chart.valid[chart.cells_in(window)].any() for chart in charts)

    def update(self, look: Look, view: np.ndarray | None = None) -> None:
        scores = self.classes.pool(look.detections)
        self._habits.note(look.detections)
        outdated = self._mark_charts(look, scores, view)
        changed = self.tracks.update(look, scores)
        if len(self.regions) > 1:
            outdated += self._holding(changed)
        for index in outdated:
            self.chart(index)
            self._verdicts.pop(index, None)
        self._current.difference_update(outdated)
        turn, pause = divmod(len(self.tracks.gazes), TURN)
        if not pause:
            self._current.discard(turn % len(self.regions))

    def verdict(self, index: int) -> Verdict:
        if index not in self._verdicts:
            chart, tracks = self.chart(index), self.tracks
            here = Residents.of(chart, tracks)
            features = evidence.track_features(chart, tracks, here, self._habits)
            confidence = confidence_of(self.model.existence, features)
            confidence *= 1 - tracks.crowding[here.rows, DUPLICATE]
            tally = Tally.of(chart, tracks, here, confidence)
            self._verdicts[index] = Verdict(here, features, confidence, tally)
        return self._verdicts[index]

    def totals(self) -> Tally:
        return functools.reduce(operator.add, (self.verdict(i).tally for i in self._charts))

    def forecasts(self) -> dict[int, Forecast]:
        """By region, for those that have had a glance."""
        if outdated := sorted(self.glanced - self._current):
            totals = self.totals()
            for index in outdated:
                if index in self._forecasts:
                    self.luck.settle(self._forecasts[index], self.verdict(index), self.tracks.count)
                self._forecasts[index] = self._forecast(
                    self.chart(index), self.verdict(index), totals
                )
            self._current.update(outdated)
        return self._forecasts

    def _forecast(self, chart: Chart, verdict: Verdict, totals: Tally) -> Forecast:
        here, confidence, habits = verdict.here, verdict.confidence, self._habits
        of_tracks = evidence.doubt_features(self.tracks, here, confidence, habits)
        of_cells = evidence.cell_features(chart, self.tracks, here, confidence, totals, habits)
        self.latest_features = of_tracks, of_cells
        doubt = confidence * (1 - confidence) * np.exp(self.model.doubt(of_tracks)[0])
        information = np.exp(self.model.density(of_cells)[0]) + chart.gather(here.cells, doubt)
        reach = self.model.reach(of_cells[:REACH_FEATURES])
        seen = chart.seen.copy()
        information *= chart.valid
        return Forecast(chart, verdict, seen, information, doubt.sum(), reach, habits.gives_cues)

    def confidence(self) -> np.ndarray:
        """By track."""
        confidence = np.zeros(self.tracks.count, np.float32)
        for verdict in map(self.verdict, self._charts):
            confidence[verdict.here.rows] = verdict.confidence
        return confidence

    def objects(self, min_confidence: float = 0.0) -> Objects:
        return self.tracks.objects(self.confidence(), min_confidence)

    def outlook(self) -> tuple[float, np.ndarray]:
        """The information left in the charts that have had a glance, and the search's features."""
        remaining, luck = self._remaining(), np.append(self.luck.factors(), self.luck.yields())
        totals, confidence = self.totals(), self.confidence()
        features = evidence.search_features(remaining, totals, confidence, luck, self._habits)
        return remaining[0], features

    def progress(self) -> Progress:
        confidence = self.confidence()
        found, best = int(np.count_nonzero(confidence >= FOUND)), float(confidence.max(initial=0))
        if not self.glanced:
            return Progress(found, 0.0, best, float(self._is_blank()))
        information, features = self.outlook()
        missed = information * np.exp(self.model.shortfall(features).item())
        # Charts with no overview yet are taken to be like the others.
        glanced = self._glanced_share()
        missed += (found + missed) * max(1 / glanced - 1, 0)
        cells = sum(forecast.chart.valid.sum(dtype=float) for forecast in self._forecasts.values())
        sharp = round(glanced, 9) * (1 - self._remaining()[2] / cells)
        return Progress(found, float(missed), best, float(sharp))

    def _remaining(self) -> np.ndarray:
        """See `evidence.search_features`."""
        needed = self.needed_resolution()
        return np.sum(
            [forecast.remaining(needed) for forecast in self.forecasts().values()], axis=0
        )

    def needed_resolution(self) -> float:
        """The resolution at which to look everywhere, in steps of √2.

        It suits the smaller of the objects found, and is never less than the scene's own, as
        large finds don't rule out small objects.
        """
        verdicts = map(self.verdict, self._charts)
        sizes = np.concatenate([[], *(v.here.log_size[v.confidence >= FOUND] for v in verdicts)])
        quartile = len(sizes) // 4
        small = np.exp(np.partition(sizes, quartile)[quartile]) if len(sizes) else USUAL_SIZE
        steps = max(round(2 * np.log2(self.model.detection.size_for(SHARP) / small)), 0)
        return min(2 ** (steps / 2), self.closest)

    def _lay_out(self) -> tuple[Tracks, list[Window]]:
        """The tracks, and the regions that get a chart each."""
        tracks = Tracks(self.retina, self.classes, self.model.sharpness)
        return tracks, divide(self.retina.size, self.aperture)

    def _is_blank(self) -> bool:
        return not self._areas.any()

    def _glanced_share(self) -> float:
        return self._areas[sorted(self.glanced)].sum() / self._areas.sum()

    def _holding(self, changed: np.ndarray) -> list[int]:
        """The regions that these tracks may lie in."""
        xyxy = self.tracks.xyxy[changed]
        reach = (*xyxy[:, :2].min(axis=0, initial=1e9), *xyxy[:, 2:].max(axis=0, initial=0))
        return boxes.touching(self._bounds, reach).tolist()

    def _mark_charts(self, look: Look, scores: np.ndarray, view: np.ndarray | None) -> list[int]:
        """Show a look to the charts that it touches, and return their regions."""
        gaze = look.gaze
        touched = boxes.touching(self._bounds, gaze.window).tolist()
        centres = boxes.centres(self.retina.to_scene(gaze, look.detections.xyxy))
        for index in touched:
            chart = self.chart(index)
            cells = chart.cells_in(gaze.window)
            (resolution,) = self.retina.resolution([gaze], chart.centres(cells))
            if view is not None and len(cells) == len(chart.seen) and not chart.textured:
                chart.describe(view, gaze.window)
            self._mark(chart, cells, resolution, centres, look, scores)
            if 2 * np.count_nonzero(chart.visits * chart.valid) > chart.valid.sum():
                self.glanced.add(index)
        return touched

    def _mark(
        self,
        chart: Chart,
        cells: np.ndarray,
        resolution: np.ndarray,
        centres: np.ndarray,
        look: Look,
        scores: np.ndarray,
    ) -> None:
        """Record how sharply a look showed some cells, and the cues of its boxes at `centres`."""
        chart.cues[cells[resolution > LEAST_STEP * chart.seen[cells]]] *= CUE_MEMORY
        chart.seen[cells] = np.maximum(chart.seen[cells], resolution)
        chart.visits[cells] += 1
        # Any small box is a cue, since a blurred object is often taken for something else.
        blur = 1 - self.model.detection(boxes.sizes(look.detections.xyxy) / 2)
        weights = np.sqrt(scores[:, self.classes.wanted :].max(axis=1, initial=0)) * blur
        chart.cues += chart.gather(chart.cell_of(centres), weights * chart.holds(centres))
