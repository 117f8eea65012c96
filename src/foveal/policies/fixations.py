"""Choosing the point that a retina with a fovea fixates next.

`Fixations` are its candidates, for the default policy. `FixationPolicy` is the thesis's, in which
an acquisition function scores the candidates.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from foveal.beliefs.objects import ObjectBelief
from foveal.core.gazes import AnyGaze, FixatedGaze
from foveal.errors import UsageError
from foveal.policies.candidates import GainMap
from foveal.protocols import Belief, Choice
from foveal.retinas.fixating import FixatingRetina, fixations

#: From a belief and G candidates to their (G,) values; the highest is looked at.
Acquisition = Callable[[Any, Sequence[FixatedGaze]], np.ndarray]

#: With no rule for stopping, the thesis makes this many looks.
THESIS_LOOKS = 10
#: Gazes asked for together keep about this many fovea radii apart.
APART = 4.0


class Fixations:
    """The lattice of a retina with a fovea, as both its `Repertoire` and its one `Candidates`."""

    blocks, share = (0,), 1.0

    def __init__(self, retina: FixatingRetina, first: FixatedGaze) -> None:
        self.retina, self.first, self.tiling = retina, first, len(retina.lattice)

    def overviews(self, belief: ObjectBelief) -> Iterator[FixatedGaze]:
        if not belief.gazes:
            yield from opening(self.retina, self.retina.lattice, self.first)

    def candidates(self, block: int) -> list["Fixations"]:
        return [self]

    def values(self, gain: GainMap) -> np.ndarray:
        return gain(0, self.retina.lattice_resolution, 1).sum(axis=1)

    def leaves(self, index: int) -> list[np.ndarray]:
        (distance,) = self.retina.distance([self.gaze(index)], self.retina.world.grids[0].centres)
        return [-np.expm1(-0.5 * (distance / (1.5 * APART)) ** 2)]

    def gaze(self, index: int) -> FixatedGaze:
        return self.retina.lattice[index]


class RandomOrder:
    """The acquisition function of random gaze: it draws each candidate's value once."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng, self._values = rng, np.zeros(0)

    def __call__(self, belief: Belief, gazes: Sequence[FixatedGaze]) -> np.ndarray:
        if len(self._values) != len(gazes):
            self._values = self._rng.random(len(gazes))
        return self._values


class FixationPolicy:
    """Looks at `first`, and from then on at the candidate of most value.

    Args:
        made: the gazes of the looks so far, which the explorer keeps up to date.
        repeats: allows a gaze that was made before, as the thesis does. Either way there are at
            most as many looks as candidates.
    """

    def __init__(
        self,
        retina: FixatingRetina,
        acquisition: Acquisition,
        candidates: Sequence[FixatedGaze],
        first: FixatedGaze,
        made: Sequence[AnyGaze],
        repeats: bool = False,
    ) -> None:
        self.retina, self.acquisition, self.candidates = retina, acquisition, candidates
        self.first, self.made, self.repeats = first, made, repeats

    def choose(self, belief: Belief) -> Iterator[Choice]:
        if not self.made:
            gazes = opening(self.retina, self.candidates, self.first)
        elif len(self.made) < len(self.candidates) or not self.repeats:
            closed = () if self.repeats else self.made
            gazes = _apart(self.retina, self.candidates, self.values(belief), closed)
        else:
            return
        for count, gaze in enumerate(gazes, len(self.made)):
            yield Choice(gaze, worthwhile=count < THESIS_LOOKS)

    def values(self, belief: Belief) -> np.ndarray:
        values = np.asarray(self.acquisition(belief, self.candidates), float)
        if values.shape != (len(self.candidates),) or not np.isfinite(values).all():
            raise UsageError("An acquisition function must give one finite value for each gaze.")
        return values


def opening(
    retina: FixatingRetina, candidates: Sequence[FixatedGaze], first: FixatedGaze
) -> Iterator[FixatedGaze]:
    """The first gaze. With nothing seen yet, any that go with it can only keep apart."""
    yield first
    yield from _apart(retina, candidates, 1 - _closeness(retina, first, candidates), [first])


def _apart(
    retina: FixatingRetina,
    candidates: Sequence[FixatedGaze],
    values: np.ndarray,
    closed: Sequence[AnyGaze],
) -> Iterator[FixatedGaze]:
    """The candidates by their value, less the part of it that those before them would bring."""
    made = set(closed)
    free, merit = np.array([gaze not in made for gaze in candidates]), values - values.min() + 1e-12
    while free.any():
        best = int(np.where(free, merit, -1).argmax())
        yield candidates[best]
        free[best], merit = False, merit * (1 - _closeness(retina, candidates[best], candidates))


def _closeness(
    retina: FixatingRetina, gaze: FixatedGaze, others: Sequence[FixatedGaze]
) -> np.ndarray:
    return np.exp(-0.5 * (retina.distance([gaze], fixations(others))[0].astype(float) / APART) ** 2)
