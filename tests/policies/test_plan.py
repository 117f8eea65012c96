import itertools
from dataclasses import dataclass

import numpy as np
import pytest

from foveal import Explorer
from foveal.policies.plan import Plan, total
from foveal.policies.windows import Windows

SIZE = (1280, 1280)


@dataclass(frozen=True)
class Squares:
    """Candidates that each show one of the 4×4 squares of the scene."""

    share: float
    squares: tuple[int, ...]
    blocks = (0,)

    def values(self, gain):
        cells = gain(0, 1.0, self.share).reshape(4, 5, 4, 5)
        return cells.sum(axis=(1, 3)).ravel()[list(self.squares)]

    def leaves(self, index):
        others = np.arange(16).reshape(4, 4) != self.squares[index]
        return [np.kron(others, np.ones((5, 5))).ravel()]


@pytest.mark.parametrize("seed", range(25))
def test_of_views_that_never_overlap_it_takes_the_best_set_that_fits(seed):
    shares = np.repeat([1, 1 / 4, 1 / 16], [2, 5, 9])
    rng = np.random.default_rng(seed)
    worth = rng.exponential(size=16) * shares ** rng.uniform(0.5, 1.2)
    cells = np.kron(worth.reshape(4, 4), np.ones((5, 5)) / 25).ravel()
    offered = [Squares(s, tuple((shares == s).nonzero()[0].tolist())) for s in np.unique(shares)]
    picks = Plan(lambda *_: cells).fill(offered)
    subsets = np.array(list(itertools.product([0, 1], repeat=16)))
    best = subsets[(subsets @ worth * (subsets @ shares <= 1)).argmax()]
    assert sorted(pick.candidates.squares[pick.index] for pick in picks) == [*best.nonzero()[0]]
    assert total(picks) == pytest.approx(best @ worth)


@pytest.mark.parametrize("seed", range(4))
def test_its_short_cuts_give_what_valuing_every_window_at_every_step_would(seed):
    explorer = Explorer(SIZE, pack=True)
    retina, (grid,) = explorer.retina, explorer.retina.world.grids
    offered = Windows(retina).candidates(0)
    worth = np.random.default_rng(seed).random(len(grid)) ** (300 * seed + 1)

    def fill(left, share):
        """The value, and what is left of each cell."""
        options = [(0, left)]
        for lattice in (each for each in offered if each.share == share):
            values, after = lattice.values(lambda _, zoom, __: left * zoom**3), left.copy()
            after[grid.under(retina.locate(lattice.gaze(values.argmax())))[0]] = 0
            options.append((values.max(), after))
        if share > 1 / 16:
            value = 0
            for _ in range(4):
                more, left = fill(left, share / 4)
                value += more
            options.append((value, left))
        return max(options, key=lambda option: option[0])

    picks = Plan(lambda _, zoom, __: worth * zoom**3).fill(offered)
    assert total(picks) == pytest.approx(fill(worth, 1)[0])
    assert sum(pick.candidates.share for pick in picks) <= 1
