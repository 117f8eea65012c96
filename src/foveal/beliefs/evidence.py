"""What the observation model reads: features of each track and of each cell.

A stored calibration is tied to these lists, so a change to one needs a new format version.
"""

from dataclasses import dataclass

import numpy as np

from foveal import boxes
from foveal.beliefs import tracks as column
from foveal.beliefs.chart import Chart
from foveal.beliefs.tracks import Tracks
from foveal.observation.regression import logit

#: The size of objects, in scene pixels, expected before any is found.
USUAL_SIZE = 32.0
#: Sizes are compared in thirds of an octave.
SIZE_BINS = np.arange(45)
SIZE_KERNEL = np.exp(-0.5 * np.minimum(((SIZE_BINS[:, None] - SIZE_BINS) / 1.3) ** 2, 40))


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


def track_features(chart: Chart, tracks: Tracks, here: Residents, softmax: bool) -> np.ndarray:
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

    return np.array(
        [
            logit(here.strength),
            sums[column.LOGIT] / hit,
            logit(tracks.peak[rows]),
            np.log(hit + 0.01),
            missed / (hit + missed),
            np.log(sums[column.COUNT]),
            sums[column.LOG_SIZE] / hit,
            np.log(tracks.resolution[rows] + 0.1),
            here.log_size,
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
            np.full(len(rows), softmax),
        ],
        np.float32,
    )


def tally(chart: Chart, tracks: Tracks, here: Residents, confidence: np.ndarray) -> np.ndarray:
    """Sums that add up over charts into what the whole scene has taught, for `cell_features`."""
    mass = confidence**2
    closer = chart.visits > 1
    checked = mass * closer[here.cells]
    return np.array(
        [
            mass.sum(),
            mass @ here.log_size,
            checked.sum(),
            checked @ np.sqrt(tracks.opening[here.rows]),
            checked @ (tracks.opening[here.rows] < 0.02),
            np.count_nonzero(closer),
            chart.valid.sum(),
        ]
    )


def cell_features(
    chart: Chart,
    tracks: Tracks,
    here: Residents,
    confidence: np.ndarray,
    totals: np.ndarray,
    softmax: bool,
) -> np.ndarray:
    """(features, cells): the tracks and cues about it, how it was seen, and the scene so far."""
    mass, size_sum, checked, foreseen, unforeseen, closer, area = totals
    typical = (size_sum + 0.3 * np.log(USUAL_SIZE)) / (mass + 0.3)
    retina_size = np.exp(here.log_size) * tracks.resolution[here.rows]
    blur = 1 - tracks.sharpness(retina_size) ** 0.5
    doubt = confidence * (1 - confidence)
    hint = np.sqrt(here.strength) * blur
    sources = [doubt, doubt * blur, hint, confidence, confidence * here.log_size]
    own = np.array([*(chart.gather(here.cells, weights) for weights in sources), chart.cues])
    near, around, district = (
        chart.spread(own, 0),
        chart.spread(own[2:], 1),
        chart.spread(own[2:], 2),
    )
    weight = near[3] + 0.3 * around[1] + 0.03 * district[1]
    local_size = (near[4] + 0.3 * around[2] + 0.03 * district[2] + 0.03 * typical) / (weight + 0.03)

    amounts = np.array(
        [own[0], own[2], own[5], near[1], near[2], near[3], near[5], *around[[0, 1, 3]]]
        + [district[0], district[1], district[3]]
    )
    seen = np.log(np.maximum(chart.seen, 0.05))
    scene = [
        np.log((mass + 0.1) / area),
        # How far the overview's cues can be trusted, and the rate of finds that had none.
        (foreseen + 0.2) / (checked + 0.5),
        np.log((unforeseen + 0.15) / (closer + 150)),
        closer / area,
        typical,
        tracks.classes.wanted > 10,
        softmax,
        chart.textured,
    ]
    local = [seen, np.log1p(chart.visits), local_size, local_size + seen, *chart.texture]
    features = np.empty((len(amounts) + len(local) + len(scene), len(seen)), np.float32)
    np.log(amounts + 0.004, out=features[: len(amounts)])
    features[len(amounts) : -len(scene)] = local
    features[-len(scene) :] = np.array(scene, np.float32)[:, None]
    return features
