"""All that the fitted model reads, by name. To add a feature, add its line here and refit.

Lengths are in pixels of a view at the retina's native resolution, and resolutions are relative to
that. Amounts are logarithms, each with a small floor that stands for none. A stored calibration
knows features by these names, so a name must keep its meaning.
"""

from dataclasses import dataclass

import numpy as np

from foveal.beliefs import appearance
from foveal.beliefs.appearance import Moments
from foveal.beliefs.blocks import Block
from foveal.beliefs.statistics import Statistics, level_of
from foveal.geometry import boxes
from foveal.geometry.grid import Grid
from foveal.models.objects import DetectionCurve
from foveal.models.regression import Features, logit
from foveal.tracking.tracks import Tracks

#: The size of objects that is expected before any is found.
USUAL_SIZE = 32.0
#: The σ of three blurs, as shares of the input's side: an object, its neighbours, its district.
SPREADS = {"here": 0.04, "near": 0.15, "far": 0.5}
#: Sizes are compared in thirds of an octave.
SIZE_BINS = np.arange(45)
SIZE_KERNEL = np.exp(-0.5 * np.minimum(((SIZE_BINS[:, None] - SIZE_BINS) / 1.3) ** 2, 40))
SIZE_STEPS = np.arange(2.0, 8, 0.5)
#: A box inside one of this many times its size may be a part of that.
PART = 2.5
#: The features of a cell that the tracks in it have too.
SHARED_WITH_TRACKS = ("cover", "like_finds", "like_alike_finds", "rarity", "cues_here")
CORNERS = np.array([(-1, -1), (1, -1), (-1, 1), (1, 1)])


@dataclass(frozen=True, eq=False)
class BlockTracks:
    """The tracks whose centres lie in a block, with all that their features are made from.

    Attributes:
        native: the retina's native resolution.
        side: that of the detector's input, in pixels of the scene at that resolution.
    """

    block: Block
    tracks: Tracks
    native: float
    side: float
    ids: np.ndarray
    xyxy: np.ndarray
    cells: np.ndarray
    log_size: np.ndarray
    strength: np.ndarray

    @classmethod
    def of(cls, block: Block, tracks: Tracks, native: float, side: float) -> "BlockTracks":
        ids = boxes.touching(tracks.xyxy, block.grid.region)
        ids = ids[block.grid.holds(boxes.centres(tracks.xyxy.take(ids, axis=0)))]
        xyxy = tracks.xyxy.take(ids, axis=0)
        cells, log_size = (
            block.grid.cell_of(boxes.centres(xyxy)),
            np.log(native * boxes.sizes(xyxy)),
        )
        return cls(block, tracks, native, side, ids, xyxy, cells, log_size, tracks.strength(ids))

    def placing(self) -> dict[str, np.ndarray]:
        """Each track's `cells`, `corners`, `resolution` and `size`, as a `Forecast` has them.

        A cut track is settled by a look at what lies past the cut.
        """
        cut = self.tracks.side_weight.take(self.ids, axis=0) == 0
        past = np.subtract(cut[:, 2:] & ~cut[:, :2], cut[:, :2], dtype=np.float32)
        shift = past * (boxes.sides(self.xyxy) + self.block.grid.cell) / 2
        centres, sides, grid = (
            boxes.centres(self.xyxy) + shift,
            boxes.sides(self.xyxy),
            self.block.grid,
        )
        corners = centres + 0.3 * np.minimum(sides, self.side / 4) * CORNERS[:, None]
        return {
            "cells": grid.cell_of(centres),
            "corners": grid.cell_of(corners.reshape(-1, 2)).reshape(4, -1),
            "resolution": self.tracks.resolution[self.ids] / self.native,
            "size": sides.max(axis=1) / np.float32(self.side),
        }


def of_tracks(here: BlockTracks) -> Features:
    """A track's own sightings and misses, then how it fits among the others.

    These give its confidence, so they rest on the looks alone, and not on pixels or cells.
    """
    tracks, ids = here.tracks, here.ids
    hits, misses, label = tracks.hits[ids], tracks.misses[ids], tracks.label[ids]
    width, height = boxes.sides(here.xyxy).T
    resolution = np.log(tracks.resolution[ids] / here.native + 0.1)

    cut = ~tracks.side_weight.take(ids, axis=0).all(axis=1)
    view_side = tracks.view_sum[ids] / hits - np.log(here.side * here.native)

    vote = here.strength**2 * (1 - tracks.duplicate[ids])
    size_bin = (here.log_size * (3 / np.log(2))).astype(int).clip(0, SIZE_BINS[-1])
    labels = label.max(initial=0) + 1
    by_size = np.bincount(label * len(SIZE_BINS) + size_bin, vote, labels * len(SIZE_BINS))
    by_size = by_size.reshape(labels, -1)
    peers = np.maximum((by_size @ SIZE_KERNEL)[label, size_bin] - vote, 0)
    kin = np.maximum(by_size.sum(axis=1)[label] - vote, 0)
    return {
        "strength": logit(here.strength),
        "score": here.strength,
        "mean_logit": tracks.logit_sum[ids] / hits,
        "peak": logit(tracks.peak[ids]),
        "sharpest": logit(tracks.sharpest_score[ids]),
        "hits": np.log(hits + 0.01),
        "miss_share": misses / (hits + misses),
        "sightings": np.log(tracks.sightings[ids]),
        "sighting_rate": tracks.sightings[ids] / tracks.exposures[ids],
        "size_in_view": tracks.size_sum[ids] / hits,
        "view_side": view_side,
        "resolution": resolution,
        "size": here.log_size,
        "aspect": np.abs(np.log(width / height)),
        "cut": cut,
        "cut_score": cut * np.sqrt(here.strength) / (1 + np.exp(here.log_size) / 200),
        "small_view_score": -view_side * np.sqrt(here.strength),
        "rival": np.sqrt(tracks.rival_sum[ids] / hits),
        "purity": tracks.purity[ids],
        "overlap": tracks.overlap[ids],
        "inside": tracks.inside[ids],
        "holds": np.log1p(tracks.holds[ids]),
        **_context(here),
        "peers": np.log(peers + 0.05),
        "peer_share": np.log((peers + 0.02) / (kin + 0.05)),
        "neighbours": np.log(_neighbours(here, vote) + 0.02),
    }


def of_doubts(here: BlockTracks, confidence: np.ndarray, of_cells: Features) -> Features:
    """What further bears on how much another look would change a track's confidence."""
    place = {name: of_cells[name] for name in SHARED_WITH_TRACKS if name in of_cells}
    return {
        **{k: v[here.cells] if isinstance(v, np.ndarray) else v for k, v in place.items()},
        "confidence": logit(confidence),
        "variance": np.log(confidence * (1 - confidence) + 1e-4),
    }


def of_scene(totals: Statistics) -> Features:
    """What the search so far says of every place."""
    return {
        "trust": (totals.foreseen + 0.2) / (totals.checked + 0.5),
        "lapses": (totals.overlooked + 0.02) / (totals.checked + 0.1),
        "typical_size": _typical_size(totals),
        "covered": np.sqrt(max(totals.covered, 0) / (totals.area + 1)),
    }


def of_cells(
    here: BlockTracks,
    confidence: np.ndarray,
    totals: Statistics,
    moments: Moments | None,
    detection: DetectionCurve,
) -> Features:
    """How a cell has been seen, the tracks and cues about it, and what it looks like."""
    block, grid = here.block, here.block.grid
    shown = np.exp(here.log_size) * here.tracks.resolution[here.ids] / here.native
    small = 1 / (1 + (np.exp(here.log_size) / (4 * USUAL_SIZE)) ** 2)
    weak = np.sqrt(here.strength) * (1 - detection(shown / 1.3))
    sources = [weak, confidence * small, confidence * small * here.log_size]
    maps = np.array([*(grid.gather(here.cells, weights) for weights in sources), block.cues])
    spread = {name: grid.spread(maps, share * here.side) for name, share in SPREADS.items()}
    _, finds, sizes, _ = spread["here"] + 0.3 * spread["near"] + 0.03 * spread["far"]
    local_size = (sizes + 0.03 * float(_typical_size(totals))) / (finds + 0.03)
    seen = np.log(np.maximum(block.seen / here.native, 0.05))
    # Counts are for each input's worth of scene, so that the size of a cell doesn't matter.
    cell = float(grid.cell.prod() / here.side**2)
    features = {
        "seen": seen,
        "clarity": np.log(np.maximum(block.clarity / here.native, 0.05)),
        "visits": np.log(block.visits / here.native + 0.1),
        "local_size": local_size,
        "size_seen": local_size + seen,
        "surprise": np.log(totals.surprise_rate(cell))[level_of(block.seen / here.native)],
        "crowding": np.log((totals.mass + 0.1) / (totals.area * cell + 0.1)),
        "cover": block.cover,
        "doubt_here": np.log(grid.gather(here.cells, confidence * (confidence < 0.5)) + 0.01),
        "cell": np.log(cell),
        "described": moments is not None,
    }
    for name, (weak, finds, _, cues) in spread.items():
        amounts = {"weak": weak, "finds": finds, "cues": cues}
        features |= {f"{kind}_{name}": np.log(x + 0.004) for kind, x in amounts.items()}
    return {**features, **block.texture, **_likeness(block, totals, moments)}


def _typical_size(totals: Statistics) -> float:
    return (totals.size_sum + 0.3 * np.log(USUAL_SIZE)) / (totals.mass + 0.3)


def _likeness(block: Block, totals: Statistics, moments: Moments | None) -> Features:
    if moments is None:
        return {"like_finds": 0, "like_sure_finds": 0, "like_alike_finds": 0, "like_empty": 0}
    weights, sums = totals.examples[:, :1], totals.examples[:, 1:]
    examples = (sums + 1e-3 * moments.first / moments.weight) / (weights + 1e-3)
    scores = appearance.likeness(block.descriptors, moments, examples) * block.described
    # An odd cell can lie dozens of standard deviations out, and is no likelier for that.
    finds, empty = np.arcsinh(scores)
    found = float(weights[0, 0])
    return {
        "like_finds": finds,
        "like_sure_finds": finds * found / (found + 1),
        "like_alike_finds": finds * _coherence(totals, moments),
        "like_empty": empty,
    }


def _coherence(totals: Statistics, moments: Moments) -> float:
    """How alike the finds look, 0..1: the mean product of two whitened descriptors of finds, over
    the mean square of one. Only finds that look like each other say what the next will look like.
    """
    (mean, whitening), (weight, *total) = moments.whitening(), totals.examples[0]
    summed, (pairs, own, square) = whitening @ (total - weight * mean), totals.squares
    product = (summed @ summed - own) / (weight**2 - pairs + 1)
    return float(np.clip(product * (weight + 0.1) / (square + 1), 0, 1))


def _context(here: BlockTracks) -> Features:
    """The score of the surest box, of any class, that each track is a small part of; and of the
    surest of another class that it lies in, and that it coincides with."""
    context, (part, inside, same) = here.block.context, np.zeros((3, len(here.ids)), np.float32)
    areas, labels = boxes.areas(here.xyxy), here.tracks.label[here.ids]
    for i, j in boxes.overlaps(here.xyxy, context[:, :4]):
        xyxy, score, label = context[j, :4], context[j, 4], context[j, 5]
        shared, area = boxes.shared_area(here.xyxy[i], xyxy), boxes.areas(xyxy)
        held, other = score * shared / areas[i], label != labels[i]
        np.maximum.at(part, i, held * (area > PART**2 * areas[i]))
        np.maximum.at(inside, i, held * other)
        np.maximum.at(same, i, score * other * shared / (areas[i] + area - shared))
    # Sure, large boxes tell a close-up from a wide scene of small things.
    sizes, weights = np.log(here.native * boxes.sizes(context[:, :4])), context[:, 4] ** 4
    largest = (weights * (sizes - np.log(USUAL_SIZE))).max(initial=0)
    dwarfed = (np.maximum(sizes[:, None] - SIZE_STEPS, 0).T * weights).max(axis=1, initial=0)
    return {
        "part": part,
        "inside_other": inside,
        "same_as_other": same,
        "largest": float(largest),
        "dwarfed": np.interp(here.log_size, SIZE_STEPS, dwarfed),
    }


def _neighbours(here: BlockTracks, vote: np.ndarray) -> np.ndarray:
    """The votes about each track, counted on cells of a fixed size."""
    own, cell = here.block.grid, 0.1 * here.side
    shape = max(round(own.size[0] / cell), 1), max(round(own.size[1] / cell), 1)
    grid = Grid(own.size, shape, own.origin)
    cells = grid.cell_of(boxes.centres(here.xyxy))
    return np.maximum(grid.spread(grid.gather(cells, vote), 1.8 * cell)[cells] - vote, 0)
