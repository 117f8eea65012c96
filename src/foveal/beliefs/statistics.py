"""What the search has shown of the scene and of the detector as a whole.

The model reads these only as ratios, so what is found in one part of a scene doesn't depend on how
much else there is.
"""

import operator
from dataclasses import dataclass

import numpy as np

from foveal.beliefs.blocks import Block
from foveal.core.detections import Detections
from foveal.tracking.tracks import Tracks

#: Resolutions are compared in half octaves from this one up, which stands for all below it.
LOWEST, LEVELS = 1 / 16, 11
#: A detector that gives any box under this score hasn't had its weak ones filtered out.
WEAK = 0.04


@dataclass
class DetectorTraits:
    """
    Attributes:
        softmax: its scores come from one, which makes them higher.
        gives_cues: it keeps its weak boxes, without which the lack of a box means less.
    """

    softmax: bool = False
    gives_cues: bool = False

    def note(self, detections: Detections) -> None:
        self.softmax |= detections.exclusive
        if not self.gives_cues:
            self.gives_cues = bool((detections.scores.max(axis=1, initial=0) < WEAK).any())


@dataclass(frozen=True)
class Statistics:
    """Sums, which add up over blocks. A track counts as its confidence to the power 1.5, so that
    a heap of doubtful ones doesn't drown the sure.

    Attributes:
        mass, size_sum: all tracks, and those weighted by their log size.
        checked: the tracks that have had a second look; `foreseen` weights those by the root of
            their first score, and `overlooked` by their share of misses.
        area, covered: the cells that have been in view, and those under large boxes.
        surprises, probed: for each level of resolution, the tracks that gave no box at it, and the
            cells that have been seen more sharply than it.
        examples: (2, 1 + channels) the weight and the summed descriptors of the places where
            objects were found, and of those that a closer look proved empty.
        squares: Σ w², Σ w² |x|² and Σ w |x|² over the former, for weights w and whitened x.
    """

    mass: float
    size_sum: float
    checked: float
    foreseen: float
    overlooked: float
    area: float
    covered: float
    surprises: np.ndarray
    probed: np.ndarray
    examples: np.ndarray
    squares: np.ndarray

    @classmethod
    def of(
        cls,
        block: Block,
        tracks: Tracks,
        ids: np.ndarray,
        cells: np.ndarray,
        log_size: np.ndarray,
        confidence: np.ndarray,
        native: float,
    ) -> "Statistics":
        mass, misses, viewed = confidence.astype(float) ** 1.5, tracks.misses[ids], block.viewed
        checked = mass * (tracks.exposures[ids] > 1.5)
        hidden = np.bincount(level_of(tracks.hidden_at[ids] / native), mass, LEVELS)
        seen = np.bincount(level_of(block.seen / native), viewed, LEVELS)
        found = block.grid.gather(cells, mass) * block.described
        square = np.expm1(block.texture.get("rarity", 0 * found))
        return cls(
            mass=mass.sum(),
            size_sum=mass @ log_size,
            checked=checked.sum(),
            foreseen=checked @ np.sqrt(tracks.first_score[ids]),
            overlooked=checked @ (misses / (misses + tracks.hits[ids])),
            area=seen.sum(),
            covered=float(block.cover @ viewed),
            surprises=hidden[::-1].cumsum()[::-1],
            probed=seen.sum() - seen.cumsum(),
            examples=_examples(block, found, native),
            squares=np.array([found @ found, found**2 @ square, found @ square], float),
        )

    def surprise_rate(self, cell: float) -> np.ndarray:
        """For each level of resolution, the objects that gave no box at it, in each input's worth
        of scene that was then seen more sharply. `cell` is a cell's share of that."""
        return ((self.surprises + 0.3) / (self.probed * cell + 3)).astype(np.float32)

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(*map(operator.add, vars(self).values(), vars(other).values()))

    def __sub__(self, other: "Statistics") -> "Statistics":
        return Statistics(*map(operator.sub, vars(self).values(), vars(other).values()))


def level_of(resolution: np.ndarray) -> np.ndarray:
    steps = 2 * np.log2(np.maximum(resolution, LOWEST) / LOWEST) + 0.5
    return np.minimum(steps.astype(int), LEVELS - 1)


def _examples(block: Block, found: np.ndarray, native: float) -> np.ndarray:
    empty = (block.seen > native / 2) & (found < 0.01)
    weights = np.array([found, empty]) * block.described
    used = weights.any(axis=0).nonzero()[0]
    weights = weights[:, used]
    sums = weights @ block.descriptors[:, used].T.astype(np.float32)
    return np.column_stack([weights.sum(axis=1), sums]).astype(float)
