"""What further looks at a block would bring, and how true such forecasts have proved."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foveal.beliefs.blocks import Block, Exposure
from foveal.beliefs.statistics import LEVELS, level_of
from foveal.core.packs import SHARES
from foveal.models.objects import cell_basis, track_basis
from foveal.models.regression import Features

#: The fitted rates count for as much as this much gain in the scene itself: overall, for cells
#: against tracks, for one size of view against the others, and likewise for one resolution.
PRIOR_GAINS = (1.0, 0.5, 3.0, 2.0)
#: The factors are near their most probable values after this many rounds.
ROUNDS = 3
#: No cell or track is expected to gain more than the exponential of this in one look.
MOST_GAIN = 0.5
UNCORRECTED = np.ones((2, LEVELS), np.float32)


@dataclass(frozen=True, eq=False)
class Forecast:
    """The fitted model's view of a block at one time.

    Attributes:
        by_cell, by_track: the coefficients of `cell_basis` and of `track_basis`.
        cells: for each track, the cell in which a look would settle it.
        corners: (4, tracks) the cells that share its gain, so that a view must hold all of it.
        resolution, size: for each track; see `track_basis`.
        finds: a map of the summed confidence of its tracks.
        surprises: a map of the objects that gave no box, at the rate that this scene has shown.
        found, missed: in the cells that have been in view, the objects found, and those that
            looking everywhere would add.
        areas: that of the cells that have been in view, and of those seen sharply.
    """

    block: Block
    native: float
    closest: float
    exposure: Exposure
    by_cell: dict[str, np.ndarray]
    by_track: dict[str, np.ndarray]
    cells: np.ndarray
    corners: np.ndarray
    resolution: np.ndarray
    size: np.ndarray
    finds: np.ndarray
    surprises: np.ndarray
    found: int
    missed: float
    areas: np.ndarray

    def gain(
        self, resolution: np.ndarray | float, share: float, factors: np.ndarray = UNCORRECTED
    ) -> np.ndarray:
        """The expected gain in each cell, from a view that takes a `share` of the input.

        Args:
            resolution: one for all cells, a map, or (looks, cells).
            factors: see `RateCorrection.relative`.
        """
        zoom = np.maximum(resolution / self.native, 1e-3, dtype=np.float32)
        gain = _rate(self.by_cell, cell_basis(zoom, self.exposure.clarity, share))
        gain *= factors[0, level_of(zoom)]
        zoom = zoom[..., self.cells] if zoom.ndim else zoom
        of_tracks = _rate(self.by_track, track_basis(zoom, self.resolution, share, self.size))
        of_tracks *= factors[1, level_of(zoom)] / 4
        for cells in self.corners:
            np.add.at(gain.T, cells, of_tracks.T)
        return gain * self.block.area * self.exposure.improved_by(resolution / self.native, share)

    @cached_property
    def worth(self) -> np.ndarray:
        """The gain in each cell from a sharp look."""
        return np.maximum(self.gain(self.native, 1), self.gain(self.closest, 1))


def _rate(coefficients: dict[str, np.ndarray], basis: Features) -> np.ndarray:
    exponent = sum(values * basis[name] for name, values in coefficients.items() if name in basis)
    return np.exp(np.minimum(exponent, MOST_GAIN, dtype=np.float32))


class RateCorrection:
    """The factors by which this scene's gains differ from the forecasts, each with a gamma prior.

    Cells and tracks have their own, so a search explores where objects turn up unforeseen, and
    follows its cues where they don't. So have each size of view and each resolution, and those at
    which a detector does badly are soon given up.

    Attributes:
        overall: the factor that all gains share.
    """

    def __init__(self) -> None:
        self._gained, self._expected = np.zeros((2, 1, 2, len(SHARES), LEVELS))
        self._relative, self.overall = np.ones_like(self._gained), 1.0

    def add(self, share: float, gained: np.ndarray, expected: np.ndarray) -> None:
        """Both are in the layout of `relative`. A caller's own view may be smaller than a slot."""
        size = SHARES.index(max(share, SHARES[-1]))
        self._gained[0, :, size] += gained
        self._expected[0, :, size] += expected
        factors = [np.ones(1)] * len(PRIOR_GAINS)
        for axis in [*range(len(factors))] * ROUNDS:  # each in turn, given the others
            factors[axis], rest = np.ones(1), tuple({0, 1, 2, 3} - {axis})
            had = self._gained.sum(rest, keepdims=True)
            due = (self._expected * math.prod(factors)).sum(rest, keepdims=True)
            factors[axis] = (PRIOR_GAINS[axis] + had) / (PRIOR_GAINS[axis] + due)
        self._relative[:], self.overall = math.prod(factors[1:]), factors[0].item()

    def relative(self, share: float) -> np.ndarray:
        """(2, `LEVELS`): for objects with no track yet and for tracks, at each resolution."""
        return self._relative[0, :, SHARES.index(share)].astype(np.float32)


def missed_interval(mean: float, surprise: float) -> tuple[float, float]:
    """The 90% interval of a count whose log rate is itself in doubt.

    The count is Poisson about a log-normal rate. Its σ is that of held-out scenes, and grows with
    `surprise`, the log of the factor by which this scene has belied the forecasts.
    """
    spread = 1.645 * math.hypot(0.7, 0.5 * surprise)
    low, high = mean * math.exp(-spread), mean * math.exp(spread)
    return max(math.floor(low - math.sqrt(low)), 0), max(round(high + math.sqrt(high)), mean)
