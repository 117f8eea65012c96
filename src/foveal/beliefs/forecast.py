"""What further looks at a block would bring, and how true such forecasts have proved."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foveal.beliefs.blocks import Block, Exposure
from foveal.models.objects import cell_basis, track_basis
from foveal.models.regression import Features

#: The fitted rates count for as much as this much gain in the scene itself: overall, for cells
#: against tracks, and for one size of view against the others.
PRIOR_GAIN, PRIOR_GAIN_BY_KIND, PRIOR_GAIN_BY_SHARE = 1.0, 0.5, 3.0
#: No cell or track is expected to gain more than the exponential of this in one look.
MOST_GAIN = 0.5


@dataclass(frozen=True, eq=False)
class Forecast:
    """The fitted model's view of a block at one time.

    Attributes:
        by_cell, by_track: the coefficients of `cell_basis` and of `track_basis`.
        cells: for each track, the cell in which a look would settle it.
        corners: (4, tracks) the cells that share its gain, so that a view must hold all of it.
        resolution, size: for each track; see `track_basis`.
        finds: a map of the summed confidence of its tracks.
        missed: the objects that looking everywhere would add, in the cells that have been in view.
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
    missed: float
    areas: np.ndarray

    def gain(
        self, resolution: np.ndarray | float, share: float, factors: Sequence[float] = (1, 1)
    ) -> np.ndarray:
        """The expected gain in each cell, from a view that takes a `share` of the input.

        Args:
            resolution: one for all cells, a map, or (looks, cells).
            factors: on the gain from objects with no track yet, and on that from tracks.
        """
        zoom = np.maximum(resolution / self.native, 1e-3, dtype=np.float32)
        gain = factors[0] * _rate(self.by_cell, cell_basis(zoom, self.exposure.clarity, share))
        at_tracks = zoom[..., self.cells] if zoom.ndim else zoom
        of_tracks = _rate(self.by_track, track_basis(at_tracks, self.resolution, share, self.size))
        for cells in self.corners:
            np.add.at(gain.T, cells, of_tracks.T * (factors[1] / 4))
        return gain * self.block.area * self.exposure.improved_by(resolution / self.native, share)

    @cached_property
    def worth(self) -> np.ndarray:
        """The gain in each cell from a sharp look."""
        return np.maximum(self.gain(self.native, 1), self.gain(self.closest, 1))


def _rate(coefficients: dict[str, np.ndarray], basis: Features) -> np.ndarray:
    exponent = sum(values * basis[name] for name, values in coefficients.items() if name in basis)
    return np.exp(np.minimum(exponent, MOST_GAIN, dtype=np.float32))


class RateCorrection:
    """Gamma posteriors on the factor by which this scene's gains differ from the forecasts.

    Cells and tracks have their own, so a search explores where objects turn up unforeseen, and
    follows its cues where they don't. So has each size of view, and a detector that does badly on
    small views is soon given none.
    """

    def __init__(self) -> None:
        #: By share of the input, the gain that was had and the gain that was forecast, each in
        #: cells and on tracks.
        self._sums: dict[float, np.ndarray] = defaultdict(lambda: np.zeros((2, 2)))

    def add(self, share: float, gained: Sequence[float], expected: Sequence[float]) -> None:
        self._sums[share] += gained, expected

    @property
    def overall(self) -> float:
        gained, expected = PRIOR_GAIN + self._totals().sum(axis=1)
        return float(gained / expected)

    def relative(self, share: float) -> list[float]:
        """Those of cells and of tracks in one size of view, over `overall`."""
        overall, (gained, expected) = self.overall, self._totals()
        kinds = (PRIOR_GAIN_BY_KIND + gained) / (PRIOR_GAIN_BY_KIND + overall * expected)
        gained, expected = self._sums[share]
        size = (PRIOR_GAIN_BY_SHARE + gained.sum()) / (
            PRIOR_GAIN_BY_SHARE + overall * kinds @ expected
        )
        return (kinds * size).tolist()

    def _totals(self) -> np.ndarray:
        return sum(self._sums.values(), np.zeros((2, 2)))


def missed_interval(mean: float, surprise: float) -> tuple[float, float]:
    """The 90% interval of a count whose log rate is itself in doubt.

    The count is Poisson about a log-normal rate. Its σ is that of held-out scenes, and grows with
    `surprise`, the log of the factor by which this scene has belied the forecasts.
    """
    spread = 1.645 * math.hypot(0.7, 0.5 * surprise)
    low, high = mean * math.exp(-spread), mean * math.exp(spread)
    return max(math.floor(low - math.sqrt(low)), 0), max(round(high + math.sqrt(high)), mean)
