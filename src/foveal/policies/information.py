"""The default policy of every retina: overviews, then the call that is expected to teach most."""

import functools
from collections.abc import Iterator, Sequence

import numpy as np

from foveal.beliefs.forecast import Forecast
from foveal.beliefs.objects import ObjectBelief
from foveal.core.classes import MANY
from foveal.core.packs import pack
from foveal.models.objects import LEAST_STEP
from foveal.policies.candidates import Candidates, GainMap, Repertoire
from foveal.policies.plan import Pick, Plan, total
from foveal.policies.stopping import Stopping
from foveal.protocols import Choice

#: With no rule for stopping, a call is worth making while it is expected to gain this much.
WORTH = 0.03
#: Then, too, one more object counts half where this many have been found about it, or where sure,
#: large objects cover this share of the block, as in a close-up.
CROWD, CLOSE_UP = 3.0, 0.1
#: A view's gain counts as its share of the input to this power. A small one leaves slivers, and a
#: later call that shows those shows its ground again.
BREADTH = 0.1
#: The same where context counts for more: in telling many classes apart, and to a detector with a
#: softmax, which like DETR attends to its whole input.
BREADTH_FOR_CONTEXT = 0.4


class InformationPolicy:
    """Greedy in the belief's expected gain.

    A search that has no rule for stopping is for a good result at little cost. It makes no more
    calls than tiling, or twice as many if the detector gives no weak boxes. One that has a goal
    must be able to look everywhere, so there each cell that hasn't had the closest view has a
    little worth besides.

    Args:
        few: a gain counts more until a block has about this many finds.
    """

    #: Whether, within a budget for many classes, the first of one counts more than another.
    seeks_variety = True

    def __init__(self, repertoire: Repertoire, stopping: Stopping, few: int = 1) -> None:
        self.repertoire, self._few = repertoire, few
        self._thrifty, self.thorough = stopping == Stopping(), stopping.needs_progress
        #: By block, its best call, and the forecasts that this rests on.
        self._offers: dict[int, tuple[list[Forecast], list[Pick]]] = {}

    def choose(self, belief: ObjectBelief) -> Iterator[Choice]:
        overviews = self.repertoire.overviews(belief)
        if first := next(overviews, None):
            yield Choice(first)
            yield from map(Choice, overviews)
            return
        offers = {index: self._offer(belief, index) for index in belief.forecasts()}
        plan, calls = Plan(self.gain_map(belief)), belief.calls
        most = self.repertoire.tiling * (1 if belief.traits.gives_cues else 2)
        while picks := max(offers.values(), key=total, default=[]):
            gazes = [pick.gaze for pick in picks]
            worthwhile = total(picks) >= self.least_value(belief) and calls < most
            shares = [pick.candidates.share for pick in picks]
            yield Choice(
                pack(gazes, shares, belief.retina.input_spec) if shares != [1] else gazes[0],
                worthwhile or self.thorough,
            )
            calls += 1
            for pick in picks:
                plan = plan.after(pick.candidates, pick.index)
            touched = {index for pick in picks for index in pick.candidates.blocks}
            for index in offers:
                if touched.intersection(self._blocks(index)):
                    offers[index] = plan.fill(self.offered(index))

    def offered(self, block: int) -> Sequence[Candidates]:
        return self.repertoire.candidates(block)

    def least_value(self, belief: ObjectBelief) -> float:
        """That of a call which is worth making."""
        return WORTH / belief.rates.overall

    def gain_map(self, belief: ObjectBelief) -> GainMap:
        """It keeps what it has worked out, and so holds only until the next look."""
        retina = belief.retina
        many = retina.even and belief.classes.wanted > MANY
        breadth = BREADTH_FOR_CONTEXT if many or belief.traits.softmax else BREADTH

        @functools.cache
        def weights(block: int) -> np.ndarray | float:
            if not self._thrifty:
                return _variety(belief, block) if many and self.seeks_variety else 1.0
            forecast, district = belief.forecast(block), retina.input_spec.side / retina.native / 2
            crowd = forecast.block.grid.spread(forecast.finds, district)
            plenty = min((1 + forecast.found) / self._few, 1)
            return 1 / (
                plenty * (1 + crowd / CROWD) + float(forecast.block.cover.mean()) / CLOSE_UP
            )

        def floor(block: int) -> np.ndarray:
            """So much that a whole view at the closest zoom is just worth its call."""
            cells, side = belief.block(block), retina.input_spec.side / retina.closest
            return cells.area * float(WORTH * cells.grid.cell.prod() / side**2)

        def gain(block: int, resolution: np.ndarray | float, share: float) -> np.ndarray:
            forecast = belief.forecast(block)
            values = forecast.gain(resolution, share, belief.rates.relative(share))
            if retina.even and not belief.traits.gives_cues:
                values = _without_cues(values, forecast, resolution, belief.rates.overall)
            values *= weights(block) * share**breadth
            if self.thorough:
                values += floor(block) * _brings(forecast, resolution, retina.closest)
            return values

        cached = functools.cache(gain)
        return lambda block, resolution, share: (
            gain(block, resolution, share)
            if isinstance(resolution, np.ndarray)
            else cached(block, resolution, share)
        )

    def _blocks(self, block: int) -> list[int]:
        """Those that a block's candidates show."""
        return sorted(
            {index for each in self.repertoire.candidates(block) for index in each.blocks}
        )

    def _offer(self, belief: ObjectBelief, block: int) -> list[Pick]:
        """A block's offer stands until a forecast changes."""
        forecasts = [belief.forecast(index) for index in self._blocks(block)]
        if block not in self._offers or self._offers[block][0] != forecasts:
            picks = Plan(self.gain_map(belief)).fill(self.offered(block))
            self._offers[block] = forecasts, picks
        return self._offers[block][1]


def _variety(belief: ObjectBelief, block: int) -> np.ndarray:
    """For each cell, about 1 / (1 + n), if n have been found of the classes of the tracks about it.

    One with no track about it is taken to hold a class that has been found once.
    """
    scores, grid = belief.scores(block), belief.block(block).grid
    here, labels = scores.here, scores.here.tracks.label
    rarity = 1 / (1 + np.bincount(labels, belief.confidence())[labels[here.ids]])
    maps = np.array([grid.gather(here.cells, scores.confidence * x) for x in (rarity, 1)])
    rare, every = grid.spread(maps, 0.1 * here.side)
    return (rare + 0.05) / (every + 0.1)


def _brings(forecast: Forecast, resolution: np.ndarray | float, wanted: float) -> np.ndarray:
    """The cells that a look would bring up to a wanted resolution."""
    seen = forecast.block.seen * LEAST_STEP
    return (resolution * LEAST_STEP >= wanted) & (resolution > seen) & (seen < wanted)


def _without_cues(
    values: np.ndarray, forecast: Forecast, resolution: np.ndarray | float, overall: float
) -> np.ndarray:
    """With no weak boxes, a wide view can't show what it lacks, and its ground has to be seen
    again. Only sharp views test whether objects hide there, so they count at the rate shown so far.
    """
    sharp = min(forecast.native, forecast.closest)
    discount = np.minimum(resolution / sharp, 1) ** 2
    return values * discount + forecast.surprises / overall * _brings(forecast, resolution, sharp)
