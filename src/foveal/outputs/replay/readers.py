"""Tells a belief a run's looks again, and reads from it what the page shows."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from foveal.beliefs.forecast import Forecast
from foveal.beliefs.objects import ObjectBelief
from foveal.beliefs.tracks import COUNT, Tracks
from foveal.core.record import Look, Objects, Progress
from foveal.geometry import boxes
from foveal.models.objects import LEAST_STEP
from foveal.outputs.replay.frames import levels
from foveal.outputs.replay.track_history import TrackTable, table_of
from foveal.protocols import Scene

#: A map with more cells than this is made coarser.
MOST_CELLS = 40_000
#: The map of worth is blurred by this many cells, since a look takes in many at once.
BLUR = 0.8


@dataclass(frozen=True)
class Reading:
    """A belief after one look.

    Attributes:
        needed: the resolution from which a window counts as sharp.
        maps: grids of bytes over the whole scene, by name.
    """

    table: TrackTable
    progress: Progress | None = None
    needed: float = 1 / LEAST_STEP
    maps: dict[str, np.ndarray] = field(default_factory=dict)


class ResultReader:
    """With no belief to ask, each object appears as it ended, from its first sighting on."""

    def __init__(self, objects: Objects, names: list[str]) -> None:
        self._final, self._looks = table_of(objects, names), objects.looks
        self._sightings, self._step = np.zeros(len(objects)), 0

    def __call__(self, look: Look) -> Reading:
        self._sightings = self._sightings + [self._step in looks for looks in self._looks]
        self._step += 1
        final, known = self._final, self._sightings > 0
        rest = final.label, final.xyxy, final.scores
        return Reading(TrackTable(final.confidence * known, self._sightings, *rest))


class ChartReader:
    """For the object belief. The map of worth is its charts' expected information."""

    def __init__(self, belief: ObjectBelief, scene: Scene) -> None:
        self._belief, self._scene = belief, scene
        self._regions = np.array(belief.regions)
        across, down = (len(np.unique(self._regions[:, axis])) for axis in (0, 1))
        chart = belief.chart(0)
        coarser = max(math.sqrt(across * down * len(chart.seen) / MOST_CELLS), 1)
        self._pane = math.ceil(chart.columns / coarser), math.ceil(chart.rows / coarser)
        self._worth = np.zeros((down, self._pane[1], across, self._pane[0]), np.uint8)
        self._drawn: dict[int, Forecast] = {}

    def __call__(self, look: Look) -> Reading:
        belief = self._belief
        # Only a chart's first overview is read for its texture.
        first = set(boxes.touching(self._regions, look.gaze.window).tolist()) - belief.glanced
        belief.update(look, belief.retina.render(self._scene, look.gaze) if first else None)
        for index, forecast in belief.forecasts().items():
            if self._drawn.get(index) is not forecast:
                self._draw(index, forecast)
        worth = self._worth.reshape(len(self._worth) * self._pane[1], -1)
        table = table_of_tracks(belief.tracks, belief.confidence())
        needed = belief.needed_resolution() / LEAST_STEP
        return Reading(table, belief.progress(), needed, {"gain": worth})

    def _draw(self, index: int, forecast: Forecast) -> None:
        worth = worth_of(forecast, self._belief.closest)
        pane = cv2.resize(worth, self._pane, interpolation=cv2.INTER_AREA)
        row, column = divmod(index, self._worth.shape[2])
        self._worth[row, :, column] = levels(pane)
        self._drawn[index] = forecast


def worth_of(forecast: Forecast, closest: float) -> np.ndarray:
    """A chart's information as a grid, less that in places which no look could show better."""
    cells = forecast.information * (forecast.seen * LEAST_STEP < closest)
    return cv2.GaussianBlur(cells.reshape(forecast.chart.rows, -1), (0, 0), BLUR)


def table_of_tracks(
    tracks: Tracks, confidence: np.ndarray, xyxy: np.ndarray | None = None
) -> TrackTable:
    """`xyxy` is for tracks whose own boxes aren't in pixels of the scene."""
    if xyxy is None:
        xyxy = boxes.clip(tracks.xyxy[: tracks.count], np.array([0, 0, *tracks.retina.size], "f4"))
    rows = slice(tracks.count)
    return TrackTable(
        confidence, tracks.sums[rows, COUNT], tracks.label[rows], xyxy, tracks.scores[rows]
    )
