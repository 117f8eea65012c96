"""Choosing the point that a retina with a fovea fixates next.

Scoring the candidates is an acquisition function's job. The policy here only searches them.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

import numpy as np

from foveal.beliefs.grid import Grid
from foveal.core.record import Gaze, Size
from foveal.errors import InputError, UsageError
from foveal.protocols import Belief, Choice
from foveal.retinas.fixating import FixatingRetina, fixations

#: From a belief and G candidates to their (G,) values; the highest is looked at.
Acquisition = Callable[[Any, Sequence[Gaze]], np.ndarray]

#: The points of the lattice that one field of view has.
CANDIDATES = 35
#: A choice weighs every point against every cell, which limits the fields in a scene.
MOST_FIELDS = 16
#: With no rule for stopping, the thesis makes this many looks.
THESIS_LOOKS = 10
#: Gazes asked for together keep about this many fovea radii apart.
APART = 4.0


class Remembering(Belief, Protocol):
    """A belief that lists the gazes it was told of."""

    gazes: list[Gaze]


def lattice_shape(size: Size, count: float) -> Size:
    """The columns and rows of about `count` nearly square cells: 7×5 for 35 on a photo."""
    long = min(max(round(math.sqrt(count * max(size) / min(size))), 1), math.ceil(count))
    short = max(round(count / long), 1)
    return (long, short) if size[0] >= size[1] else (short, long)


def lattice(retina: FixatingRetina) -> list[Gaze]:
    """Gazes spread evenly over the scene. To have made them all is to have looked everywhere."""
    fields = math.prod(retina.size) / math.prod(retina.field)
    if fields > MOST_FIELDS:
        scene, field = ("×".join(map(str, size)) for size in (retina.size, retina.field))
        raise InputError(
            f"A scene may hold {MOST_FIELDS} fields of view at most, and one of {scene} holds "
            f"{math.ceil(fields)} of {field}. Widen the field."
        )
    grid = Grid(retina.size, lattice_shape(retina.size, CANDIDATES * fields))
    return [retina.gaze(point) for point in grid.centres]


class RandomOrder:
    """The acquisition function of random gaze: it draws each candidate's value once."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng, self._values = rng, np.zeros(0)

    def __call__(self, belief: Belief, gazes: Sequence[Gaze]) -> np.ndarray:
        if len(self._values) != len(gazes):
            self._values = self._rng.random(len(gazes))
        return self._values


class FixationPolicy:
    """Looks at `first`, and from then on at the candidate of most value.

    Args:
        repeats: allows a gaze that was made before, as the thesis does. Either way there are at
            most as many looks as candidates.
        worth: the value from which a look is worth its call. With None, the first ten are.
    """

    def __init__(
        self,
        retina: FixatingRetina,
        acquisition: Acquisition,
        candidates: Sequence[Gaze],
        first: Gaze,
        *,
        repeats: bool = False,
        worth: float | None = None,
    ) -> None:
        self.retina, self.acquisition, self.candidates = retina, acquisition, candidates
        self.first, self.repeats, self.worth = first, repeats, worth
        self._index = {gaze: i for i, gaze in enumerate(candidates)}

    def choose(self, belief: Remembering) -> Iterator[Choice]:
        made = len(belief.gazes)
        chosen = [] if made else [self.first]
        yield from map(Choice, chosen)
        if made >= len(self.candidates) and self.repeats:
            return
        # With nothing seen yet, only keeping apart tells the candidates from each other.
        values = self._values(belief) if made else np.ones(len(self.candidates))
        closed = chosen if self.repeats else belief.gazes + chosen
        free = np.ones(len(values), bool)
        free[[self._index[gaze] for gaze in closed if gaze in self._index]] = False
        merit = values - values.min() + 1e-12
        while free.any():
            if chosen:
                (distance,) = self.retina.distance(chosen[-1:], fixations(self.candidates))
                merit = merit * -np.expm1(-0.5 * (distance / APART) ** 2)
            best = int(np.where(free, merit, -1).argmax())
            early = made + len(chosen) < THESIS_LOOKS
            free[best] = False
            chosen.append(self.candidates[best])
            yield Choice(chosen[-1], early if self.worth is None else values[best] >= self.worth)

    def _values(self, belief: Remembering) -> np.ndarray:
        values = np.asarray(self.acquisition(belief, self.candidates), float)
        if values.shape != (len(self.candidates),) or not np.isfinite(values).all():
            raise UsageError("An acquisition function must give one finite value for each gaze.")
        return values
