"""What the glimpse model reads: features of each track and of each cell.

Lengths are in pixels of the retina's frame, so an image's own size doesn't matter. A stored
calibration is tied to these lists.
"""

from dataclasses import dataclass

import numpy as np

from foveal.beliefs import tracks as column
from foveal.beliefs.chart import Chart
from foveal.beliefs.tracks import Tracks
from foveal.geometry import boxes
from foveal.models.regression import logit

#: The log acuity of a place that has never been in view; no look is below it.
UNSEEN = -2.0
#: A sighting weighs as this power of its resolution.
POWER = 4


def sharpness(size: np.ndarray) -> np.ndarray:
    """The weight of a look that shows an object this many resolved pixels across.

    It has no ceiling, since blur misleads a detector about large objects too.
    """
    return (size / 10) ** POWER


def log_acuity(resolution: np.ndarray, scale: float) -> np.ndarray:
    """The x of `acuity_basis`, for a retina whose frame scales the scene by `scale`."""
    return np.maximum(np.log2(np.maximum(resolution / scale, 1e-9)) / 2 + 1, UNSEEN, dtype="f4")


@dataclass(frozen=True, eq=False)
class Snapshot:
    """All that the model reads of a search so far.

    Attributes:
        features: (F, tracks), for their confidence.
        xyxy, label, duplicate, strength: of each track; see `Tracks`.
        cell, log_size, acuity: each track's cell, size, and the best log acuity that it has had.
        seen: (cells,) the best log acuity.
        glances: (cells,) the sum of the acuities of all looks.
        softmax: whether the detector's scores come from one.
    """

    features: np.ndarray
    xyxy: np.ndarray
    label: np.ndarray
    duplicate: np.ndarray
    strength: np.ndarray
    cell: np.ndarray
    log_size: np.ndarray
    acuity: np.ndarray
    seen: np.ndarray
    glances: np.ndarray
    softmax: bool


def snapshot(tracks: Tracks, chart: Chart, scale: float, softmax: bool) -> Snapshot:
    rows = np.arange(tracks.count)
    xyxy, label, strength = tracks.xyxy[rows], tracks.label[rows], tracks.strength(rows)
    sums, crowding, missed = tracks.sums[rows].T, tracks.crowding[rows].T, tracks.missed[rows]
    hit, duplicate = sums[column.HIT], crowding[column.DUPLICATE] > 0
    width, height = boxes.sides(xyxy).T
    log_size = np.log(scale * boxes.sizes(xyxy))
    acuity = log_acuity(tracks.resolution[rows], scale)
    vote = strength**2 * ~duplicate
    kin = np.maximum(np.bincount(label, vote)[label] - vote, 0)
    features = [
        logit(strength),
        strength,
        sums[column.LOGIT] / hit,
        logit(tracks.peak[rows]),
        np.log(hit) / POWER - log_size,
        np.log(sums[column.COUNT] / max(len(tracks.gazes), 1)),
        missed / (hit + missed),
        np.log(sums[column.COUNT]),
        sums[column.LOG_SIZE] / hit,
        acuity,
        log_size,
        np.abs(np.log(width / height)),
        np.sqrt(sums[column.RIVAL] / hit),
        tracks.purity[rows],
        crowding[column.OVERLAP],
        crowding[column.INSIDE],
        np.log1p(crowding[column.HOLDS]),
        np.log(kin + 0.05),
        np.full(len(rows), softmax),
    ]
    cell = chart.cell_of(boxes.centres(xyxy))
    of_tracks = np.array(features, np.float32), xyxy, label, duplicate, strength, cell, log_size
    return Snapshot(*of_tracks, acuity, chart.seen.copy(), chart.visits.copy(), softmax)


def cell_features(now: Snapshot, confidence: np.ndarray, chart: Chart) -> np.ndarray:
    """(features, cells): the doubtful tracks on it and about it, and how it has been seen."""
    doubt = confidence * (1 - confidence)
    retina_size = np.exp(now.log_size) * 4 ** (now.acuity - 1)
    blur = 1 / (1 + retina_size / 20)
    small = 1 / (1 + np.exp(now.log_size) / 60)
    hint = np.sqrt(now.strength) * blur
    sources = [doubt, doubt * blur, doubt * small, hint, confidence, confidence * small]
    own = np.array([chart.gather(now.cell, weights) for weights in sources])
    amounts = np.vstack(
        [own, chart.spread(own[1:], 0), chart.spread(own[2:], 1), chart.spread(own[3:], 2)]
    )
    x, y = np.meshgrid(np.linspace(-1, 1, chart.columns), np.linspace(-1, 1, chart.rows))
    others = [
        now.seen,
        now.seen <= UNSEEN,
        np.log(now.glances + 0.03),
        (x**2).ravel(),
        y.ravel(),
        (y**2).ravel(),
        np.full(len(now.seen), now.softmax),
    ]
    return np.vstack([np.log(amounts + 0.004), others], dtype=np.float32)
