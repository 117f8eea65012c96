"""The zoom retina's policy: an overview, then the window that is expected to teach most."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from foveal.beliefs.chart import Chart
from foveal.beliefs.forecast import Forecast
from foveal.beliefs.objects import ObjectBelief
from foveal.core.record import Window
from foveal.models.objects import LEAST_STEP
from foveal.policies import windows
from foveal.policies.windows import Lattice
from foveal.protocols import Choice
from foveal.retinas.zoom import ZoomRetina

#: A look is worth its call while it adds about this share to the information gathered so far.
WORTH = 0.004
#: The bar rises as this power of the number of objects, since each then matters less.
WORTH_POWER = 1.1
#: With less information than this once most of it is seen sharply, a scene is taken to be empty.
HOPELESS = 0.1
#: Under this trust, first looks have foretold none of some eight finds. A sweep at the scene's own
#: resolution is then worth its calls, until this share is done.
BLIND, SWEPT = 0.025, 0.9
#: See `foresight`.
FORESIGHT = 0.4
#: The objects for each cell, found or expected, between which a scene turns from sparse to crowded.
SPARSE, CROWDED = 0.02, 0.06


def overviews(belief: ObjectBelief, retina: ZoomRetina) -> Iterator[Choice]:
    """A look at the whole of each chart that holds data and has had none."""
    for index, region in enumerate(belief.regions):
        if index not in belief.glanced and belief.chart(index).valid.any():
            yield Choice(retina.gaze(windows.surroundings(region, retina)))


def foresight(forecast: Forecast) -> float:
    """A look's gain counts 1 / resolution to this power.

    In a sparse scene a wide look also brings cues for later ones. Among crowds, or from a detector
    that gives no cues, it only has to be repeated more closely.
    """
    tally = forecast.verdict.tally
    density = (forecast.information.sum() + tally.mass) / max(tally.area, 1e-9)
    crowding = np.interp(np.log(density + 1e-9), np.log([SPARSE, CROWDED]), [0, 1])
    return FORESIGHT * float(1 - 2 * crowding if forecast.cued else -1)


def cell_values(
    forecast: Forecast, resolution: np.ndarray, needed: float | None, power: float
) -> np.ndarray:
    """What each cell adds to a look's value, (resolutions, cells): its information, over its
    resolution to a `power`; or, given a resolution that is `needed`, what it brings up to that."""
    gains = forecast.gain(resolution[:, None])
    if needed is None:
        return gains * resolution[:, None] ** -power
    sharp_enough = resolution * LEAST_STEP >= min(needed, resolution.max())
    widest = sharp_enough & (resolution < LEAST_STEP * resolution[sharp_enough].min())
    # The root favours windows that cover much over those that leave slivers.
    return np.sqrt(gains) * (forecast.seen * LEAST_STEP < needed) * widest[:, None]


def stages(belief: ObjectBelief) -> Iterator[tuple[float | None, float]]:
    """For each of `InformationPolicy`'s stages, the resolution `needed` and the least value."""
    totals = belief.totals()
    overall, recent = belief.luck.factors()
    # A run of finds is heeded at once. A lull isn't, as the recent factor then returns to 1.
    luck = max(overall, recent) if recent > 1 else overall
    hopeless = totals.mass < HOPELESS and belief.progress().seen_sharply > 0.8
    yield None, np.inf if hopeless else WORTH * (0.1 + totals.mass) ** WORTH_POWER / luck
    if totals.trust < BLIND and belief.progress().seen_sharply < SWEPT:
        yield min(belief.needed_resolution(), 1), 1e-9
    yield belief.needed_resolution(), 0
    yield None, 0


@dataclass(eq=False)
class _Offer:
    """One chart's best window. `claimed` marks the cells of windows already chosen."""

    forecast: Forecast
    lattices: list[Lattice]
    claimed: np.ndarray | None = None
    value: float = 0.0
    window: Window = (0, 0, 0, 0)

    def bid(self, needed: float | None) -> "_Offer":
        resolution = np.array([lattice.resolution for lattice in self.lattices], np.float32)
        gains = cell_values(self.forecast, resolution, needed, foresight(self.forecast))
        if self.claimed is not None:
            gains *= ~self.claimed
        self.value, self.window = max(
            lattice.best(gain) for lattice, gain in zip(self.lattices, gains, strict=True)
        )
        return self

    def after(self, window: Window) -> "_Offer":
        """The same chart, with no value left in a window that is already chosen."""
        chart = self.forecast.chart
        claimed = np.zeros(len(chart.seen), bool) if self.claimed is None else self.claimed.copy()
        claimed[chart.cells_in(window)] = True
        return _Offer(self.forecast, self.lattices, claimed)


class InformationPolicy:
    """Greedy in the belief's expected information, in three stages.

    While the best window is worth its call, it takes it. It then sweeps whatever hasn't been
    seen at the zoom that the objects need, the likeliest places first, so that enough looks
    cover everything. Last come any windows that would still show something more sharply.

    Args:
        candidates: the windows to choose from on a chart.
    """

    def __init__(
        self,
        retina: ZoomRetina,
        candidates: Callable[[Chart, ZoomRetina], list[Lattice]] = windows.lattices,
    ) -> None:
        self.retina, self._candidates = retina, candidates
        self._lattices: dict[int, list[Lattice]] = {}
        self._offers: dict[tuple[int, float | None], _Offer] = {}

    def choose(self, belief: ObjectBelief) -> Iterator[Choice]:
        glances = overviews(belief, self.retina)
        if first := next(glances, None):
            yield first
            yield from glances
            return
        if not belief.forecasts():
            return
        chosen: list[Window] = []
        for needed, worth in stages(belief):
            yield from self._best(belief, chosen, needed, worth)

    def _best(
        self, belief: ObjectBelief, chosen: list[Window], needed: float | None, worth: float
    ) -> Iterator[Choice]:
        """The windows of more value than `worth`, each given those chosen before it."""
        offers = [self._offer(index, f, needed) for index, f in sorted(belief.forecasts().items())]
        offers = [offer for offer in offers if offer.lattices]
        settled = 0
        while offers:
            for window in chosen[settled:]:
                offers = [
                    offer.after(window).bid(needed)
                    if len(offer.forecast.chart.cells_in(window))
                    else offer
                    for offer in offers
                ]
            settled = len(chosen)
            best = max(offers, key=lambda offer: offer.value)
            if best.value <= worth:
                return
            chosen.append(best.window)
            yield Choice(self.retina.gaze(best.window), worthwhile=worth > 0)

    def _offer(self, index: int, forecast: Forecast, needed: float | None) -> _Offer:
        """A chart's offer stands until its forecast changes."""
        offer = self._offers.get((index, needed))
        if offer is None or offer.forecast is not forecast:
            if index not in self._lattices:
                self._lattices[index] = self._candidates(forecast.chart, self.retina)
            offer = self._offers[index, needed] = _Offer(forecast, self._lattices[index])
            if offer.lattices:
                offer.bid(needed)
        return offer
