"""Baselines for the zoom retina: the overview, then plain tiles in a fixed order."""

from collections.abc import Iterator

import numpy as np

from foveal.beliefs.objects import ObjectBelief
from foveal.core.gazes import Gaze
from foveal.policies.windows import Windows
from foveal.protocols import Choice
from foveal.retinas.zoom import CLOSEST, ZoomRetina, tiles


class SweepPolicy:
    """Tiles at the scene's own resolution, then at the closest: in rows, or shuffled by `rng`.

    Args:
        thorough: whether the closest are worth their calls too.
    """

    def __init__(
        self, retina: ZoomRetina, rng: np.random.Generator | None, thorough: bool = False
    ) -> None:
        self._retina, self._windows = retina, Windows(retina)
        width, height = retina.input_spec.size
        self._order: list[Choice] = []
        for zoom in (1, CLOSEST):
            level = tiles(retina.size, (int(width / zoom), int(height / zoom)))
            order = range(len(level)) if rng is None else rng.permutation(len(level))
            self._order += [Choice(retina.gaze(level[i]), thorough or zoom == 1) for i in order]

    def choose(self, belief: ObjectBelief) -> Iterator[Choice]:
        done: set[object] = set(belief.gazes)
        for choice in [*map(Choice, self._windows.overviews(belief)), *self._order]:
            assert isinstance(choice.gaze, Gaze)
            if choice.gaze not in done and self._holds_data(belief, choice.gaze):
                done.add(choice.gaze)
                yield choice

    def _holds_data(self, belief: ObjectBelief, gaze: Gaze) -> bool:
        view = self._retina.locate(gaze)
        blocks = map(belief.block, belief.world.near(view))
        return any(block.area[block.grid.under(view)[0]].any() for block in blocks)
