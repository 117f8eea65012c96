"""What the observation model reads: features of each track and of each cell.

A stored calibration is tied to these lists, so a change to one needs a new format version.
"""

import operator
from dataclasses import dataclass

import numpy as np

from foveal.beliefs import tracks as column
from foveal.beliefs.chart import Chart
from foveal.beliefs.tracks import Tracks
from foveal.core.classes import MANY
from foveal.core.detections import Detections
from foveal.core.record import FOUND
from foveal.geometry import boxes
from foveal.models.regression import logit

#: The size of objects, in scene pixels, expected before any is found.
USUAL_SIZE = 32.0
#: The model has met few scenes whose typical object, and few objects, are larger than these.
LARGEST_TYPICAL, LARGEST = 80.0, 300.0
#: Resolutions are compared in half octaves. The first stands for none.
LEVELS = 2 ** (np.arange(-8, 3) / 2)
#: Sizes are compared in thirds of an octave.
SIZE_BINS = np.arange(45)
SIZE_KERNEL = np.exp(-0.5 * np.minimum(((SIZE_BINS[:, None] - SIZE_BINS) / 1.3) ** 2, 40))


@dataclass
class Habits:
    """What the detector has shown of itself: whether its scores come from a softmax, which
    makes them higher, and whether it keeps weak boxes, without which no box means less."""

    softmax: bool = False
    gives_cues: bool = False

    def note(self, detections: Detections) -> None:
        self.softmax |= detections.exclusive
        self.gives_cues |= bool((detections.scores.max(axis=1, initial=0) < 0.04).any())


@dataclass(frozen=True)
class Residents:
    """The tracks of one chart: their rows, cells, log sizes in scene pixels and strengths."""

    rows: np.ndarray
    cells: np.ndarray
    log_size: np.ndarray
    strength: np.ndarray

    @classmethod
    def of(cls, chart: Chart, tracks: Tracks) -> "Residents":
        rows = tracks.within(chart.region)
        rows = rows[chart.holds(boxes.centres(tracks.xyxy.take(rows, axis=0)))]
        xyxy = tracks.xyxy.take(rows, axis=0)
        cells = chart.cell_of(boxes.centres(xyxy))
        return cls(rows, cells, np.log(boxes.sizes(xyxy)), tracks.strength(rows))


def track_features(chart: Chart, tracks: Tracks, here: Residents, habits: Habits) -> np.ndarray:
    """(features, tracks): its own sightings and misses, then how it fits among the others."""
    rows = here.rows
    sums, crowding = tracks.sums.take(rows, axis=0).T, tracks.crowding.take(rows, axis=0).T
    hit, missed, label = sums[column.HIT], tracks.missed[rows], tracks.label[rows]
    width, height = boxes.sides(tracks.xyxy.take(rows, axis=0)).T

    vote = here.strength**2 * (1 - crowding[column.DUPLICATE])
    size_bin = (here.log_size * (3 / np.log(2))).astype(int).clip(0, SIZE_BINS[-1])
    labels = label.max(initial=0) + 1
    by_size = np.bincount(label * len(SIZE_BINS) + size_bin, vote, labels * len(SIZE_BINS))
    by_size = by_size.reshape(labels, -1)
    peers = np.maximum((by_size @ SIZE_KERNEL)[label, size_bin] - vote, 0)
    kin = np.maximum(by_size.sum(axis=1)[label] - vote, 0)
    neighbours = np.maximum(chart.spread(chart.gather(here.cells, vote), 1)[here.cells] - vote, 0)
    excess = _excess(here.log_size, vote**2)

    return np.array(
        [
            logit(here.strength),
            sums[column.LOGIT] / hit,
            logit(tracks.peak[rows]),
            np.log(hit + 0.01),
            missed / (hit + missed),
            np.log(sums[column.COUNT]),
            sums[column.LOG_SIZE] / hit,
            np.log(tracks.resolution[rows] * np.exp(excess) + 0.1),
            here.log_size - excess,
            np.abs(np.log(width / height)),
            (tracks.side_weight.take(rows, axis=0) == 0).any(axis=1),
            np.sqrt(sums[column.RIVAL] / hit),
            tracks.purity[rows],
            crowding[column.OVERLAP],
            crowding[column.INSIDE],
            np.log1p(crowding[column.HOLDS]),
            np.log(peers + 0.05),
            np.log((peers + 0.02) / (kin + 0.05)),
            np.log(neighbours + 0.02),
            np.full(len(rows), habits.softmax),
        ],
        np.float32,
    )


def _excess(log_size: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The log of the factor by which to shrink each track's scene before it is judged.

    A photo with more pixels shows the detector the same things, so it should mean the same.
    """
    usual = np.log(USUAL_SIZE)
    typical = (weight @ log_size + 0.1 * usual) / (weight.sum() + 0.1)
    of_scene = np.minimum(typical - np.log(LARGEST_TYPICAL), log_size - usual)
    return np.maximum(np.maximum(of_scene, log_size - np.log(LARGEST)), 0)


def doubt_features(
    tracks: Tracks, here: Residents, confidence: np.ndarray, habits: Habits
) -> np.ndarray:
    """(features, tracks) that bear on how much of a track's doubt further looks would settle."""
    resolution = np.log(tracks.resolution[here.rows] + 0.1)
    features = [
        logit(confidence),
        tracks.sharpness(np.exp(here.log_size + resolution)),
        np.maximum(resolution, -0.5),
        np.log(tracks.sums[here.rows, column.HIT] + tracks.missed[here.rows] + 0.1),
        np.maximum(here.log_size, 4.5),
        (tracks.side_weight.take(here.rows, axis=0) == 0).any(axis=1),
        np.full(len(confidence), habits.softmax),
    ]
    return np.array(features, np.float32)


@dataclass(frozen=True)
class Tally:
    """What a chart has taught. Tallies add up over charts. A track counts as its confidence².

    Attributes:
        mass, size_sum: all tracks, and those weighted by their log size.
        checked: the tracks that have had a second look; `foreseen` weights those by the root of
            their first score, and `overlooked` by their share of misses.
        area: the cells that hold data.
        surprises, probed: for each of `LEVELS`, the tracks that gave no box at that resolution,
            and the cells that have been seen more sharply than it.
    """

    mass: float
    size_sum: float
    checked: float
    foreseen: float
    overlooked: float
    area: float
    surprises: np.ndarray
    probed: np.ndarray

    @classmethod
    def of(cls, chart: Chart, tracks: Tracks, here: Residents, confidence: np.ndarray) -> "Tally":
        mass, missed = confidence**2, tracks.missed[here.rows]
        checked = mass * (chart.visits[here.cells] > 1)
        hidden = np.bincount(_level(tracks.hidden_at[here.rows]), mass, len(LEVELS))
        seen = np.bincount(_level(chart.seen), chart.valid, len(LEVELS))
        return cls(
            mass=mass.sum(),
            size_sum=mass @ here.log_size,
            checked=checked.sum(),
            foreseen=checked @ np.sqrt(tracks.opening[here.rows]),
            overlooked=checked @ (missed / (missed + tracks.sums[here.rows, column.HIT])),
            area=seen.sum(),
            surprises=hidden[::-1].cumsum()[::-1],
            probed=seen.sum() - seen.cumsum(),
        )

    @property
    def trust(self) -> float:
        """How well first looks have foretold what closer ones found, 0..1."""
        return (self.foreseen + 0.2) / (self.checked + 0.5)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*map(operator.add, vars(self).values(), vars(other).values()))


def _level(resolution: np.ndarray) -> np.ndarray:
    """The nearest of `LEVELS`."""
    steps = 2 * np.log2(np.maximum(resolution, LEVELS[0]) / LEVELS[0]) + 0.5
    return np.minimum(steps.astype(int), len(LEVELS) - 1)


def cell_features(
    chart: Chart,
    tracks: Tracks,
    here: Residents,
    confidence: np.ndarray,
    totals: Tally,
    habits: Habits,
) -> np.ndarray:
    """(features, cells): how it was seen, the tracks and cues about it, and the scene so far.

    The first `REACH_FEATURES` are those that bear on which zoom is best.
    """
    typical = (totals.size_sum + 0.3 * np.log(USUAL_SIZE)) / (totals.mass + 0.3)
    blur = 1 - np.sqrt(tracks.sharpness(np.exp(here.log_size) * tracks.resolution[here.rows]))
    # Maps of weak wanted boxes, of objects, of the sum of their log sizes, and of other boxes.
    sources = [np.sqrt(here.strength) * blur, confidence, confidence * here.log_size]
    own = np.array([*(chart.gather(here.cells, weights) for weights in sources), chart.cues])
    near, around, district = spread = np.array([chart.spread(own, kernel) for kernel in range(3)])
    blend = near + 0.3 * around + 0.03 * district
    local_size = (blend[2] + 0.03 * typical) / (blend[1] + 0.03)
    amounts = np.log(spread[:, [0, 1, 3]].reshape(9, -1) + 0.004)

    seen = np.log(np.maximum(chart.seen, 0.05))
    lapses = (totals.overlooked + 0.02) / (totals.checked + 0.1)
    # How many objects closer looks have found in a cell that had been seen as this one has.
    surprise = np.log((totals.surprises + 0.3) / (totals.probed + 300))[_level(chart.seen)]
    rows = [
        *(seen, local_size, local_size + seen, amounts[0], totals.trust, lapses, habits.softmax),
        *amounts[1:],
        surprise,
        np.log1p(chart.visits),
        *chart.texture,
        np.minimum(seen, 0) * chart.texture[0],
        chart.textured,
        np.log((totals.mass + 0.1) / totals.area),
        tracks.classes.wanted > MANY,
        habits.gives_cues,
        np.log(len(seen)),  # a photo of more pixels seldom holds as many more objects
    ]
    features = np.empty((len(rows), len(seen)), np.float32)
    for index, row in enumerate(rows):
        features[index] = row
    return features


def search_features(
    remaining: np.ndarray, totals: Tally, confidence: np.ndarray, luck: np.ndarray, habits: Habits
) -> np.ndarray:
    """(features, 1) of the whole search. All are ratios, so they hold for a scene of any size.

    Args:
        remaining: see `Forecast.remaining`.
        luck: the factors and yields of `Luck`.
    """
    information, unswept, blurred, doubt = remaining
    # A track just short of being found needs little information to get there.
    nearly = np.count_nonzero((confidence < FOUND) & (confidence > FOUND / 2))
    features = [
        *np.log(luck),
        np.log(unswept / information + 0.02),
        np.sqrt(blurred / totals.area),
        np.log((totals.mass + 0.05) / information),
        np.log(nearly / information + 1),
        doubt / information,
        habits.softmax,
        habits.gives_cues,
    ]
    return np.array(features, np.float32)[:, None]
