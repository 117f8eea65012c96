"""Baselines on a sphere: views of one size in a fixed order."""

import functools
from collections.abc import Iterator

import numpy as np

from foveal.beliefs.objects import ObjectBelief
from foveal.core.gazes import SphereGaze
from foveal.errors import UsageError, unknown_name
from foveal.geometry import sphere
from foveal.policies import poses
from foveal.protocols import Choice
from foveal.retinas.sphere import SphereRetina

ORDERS = ("rows", "columns")


class TourPolicy:
    """Back and forth by rows or columns, or shuffled by `rng`, after a panorama's overview.

    Args:
        fov: the views' width in degrees. The default shows the scene at its own resolution.
        overlap: the share of a view that it has in common with the next.
    """

    def __init__(
        self,
        retina: SphereRetina,
        rng: np.random.Generator | None = None,
        fov: float | None = None,
        by: str = "rows",
        overlap: float = 0.2,
    ) -> None:
        if by not in ORDERS:
            raise unknown_name("order", by, ORDERS)
        if not (0 <= overlap <= 0.8 and (fov is None or fov > 0)):
            raise UsageError("A tour's fov is above 0, and its overlap is 0 to 0.8.")
        limits = retina.fov(retina.closest), retina.fov(retina.widest)
        self._fov = float(np.clip(fov or retina.fov(1), *limits))
        self.retina, self._rng, self._by, self._overlap = retina, rng, by, overlap

    @functools.cached_property
    def gazes(self) -> list[SphereGaze]:
        retina = self.retina
        stops = poses.cover(retina, self._fov, self._overlap)
        order = self._rng.permutation(len(stops)) if self._rng else self._serpentine(stops)
        overview = stops[:0] if retina.camera else poses.overview(retina)
        return list(dict.fromkeys(map(retina.gaze, [*overview, *stops[order]])))

    def choose(self, belief: ObjectBelief) -> Iterator[Choice]:
        done = set(belief.gazes)
        return (Choice(gaze) for gaze in self.gazes if gaze not in done)

    def _serpentine(self, stops: np.ndarray) -> np.ndarray:
        left, right = self.retina.searched[:2]
        share = (sphere.wrapped(stops[:, 0], (left + right) / 2) - left) / (right - left)
        _, row, counts = np.unique(-stops[:, 1], return_inverse=True, return_counts=True)
        lane, along = (row, share) if self._by == "rows" else (share * counts.max() // 1, row)
        return np.lexsort((np.where(lane % 2, -along, along), lane))
