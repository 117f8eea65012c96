"""Greedy choice among candidates, each valued for what those chosen before it leave."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from foveal.core.gazes import AnyGaze
from foveal.policies.candidates import Candidates, GainMap


@dataclass(frozen=True)
class Pick:
    value: float
    candidates: Candidates
    index: int

    @property
    def gaze(self) -> AnyGaze:
        return self.candidates.gaze(self.index)


@dataclass(frozen=True, eq=False)
class Plan:
    """
    Attributes:
        gain: what cells are worth while nothing is chosen.
        left: by block, the share of that which the chosen gazes leave; absent if they leave all.
    """

    gain: GainMap
    left: dict[int, np.ndarray] = field(default_factory=dict)
    #: The best of each set of candidates. Choosing never raises a value, so one from an earlier
    #: plan is a bound, and is worked out again only if it might be the best.
    _bounds: dict[Candidates, Pick] = field(default_factory=dict)
    _exact: set[Candidates] = field(default_factory=set)

    def remaining(self, block: int, resolution: np.ndarray | float, share: float) -> np.ndarray:
        """A `GainMap`."""
        gain = self.gain(block, resolution, share)
        return gain * self.left[block] if block in self.left else gain

    def after(self, candidates: Candidates, index: int) -> "Plan":
        """With one more gaze."""
        left = dict(self.left)
        for block, share in zip(candidates.blocks, candidates.leaves(index), strict=True):
            left[block] = left[block] * share if block in left else share
        return Plan(self.gain, left, dict(self._bounds))

    def best(self, offered: Sequence[Candidates]) -> Pick | None:
        """None if no candidate has any value."""
        while offered:
            top = max(offered, key=lambda c: self._bounds[c].value if c in self._bounds else np.inf)
            if top in self._exact:
                return self._bounds[top] if self._bounds[top].value > 0 else None
            values = top.values(self.remaining)
            index = int(values.argmax())
            self._bounds[top] = Pick(float(values[index]), top, index)
            self._exact.add(top)
        return None

    def fill(self, offered: Sequence[Candidates], share: float = 1.0) -> list[Pick]:
        """The best use of a share of the input: one view, or each of its quarters filled so."""
        whole = self.best([each for each in offered if each.share == share])
        smaller = [each for each in offered if each.share < share]
        picks: list[Pick] = []
        plan = self
        for quarter in range(4 if smaller else 0):
            more = plan.fill(smaller, share / 4)
            picks += more
            # No later quarter is worth more than this one, so the rest may be in vain.
            if not more or (whole and whole.value >= total(picks) + (3 - quarter) * total(more)):
                break
            for pick in more if quarter < 3 else ():
                plan = plan.after(pick.candidates, pick.index)
        return [whole] if whole and whole.value >= total(picks) else picks


def total(picks: list[Pick]) -> float:
    return sum(pick.value for pick in picks)
