"""Baselines for the zoom retina: the overview, then plain tiles in a fixed order."""

from collections.abc import Iterator

import numpy as np

from foveal.beliefs.objects import ObjectBelief
from foveal.core.record import Window
from foveal.policies.zoom import overviews
from foveal.protocols import Choice
from foveal.retinas.zoom import ZoomRetina, tiles


class SweepPolicy:
    """Tiles at the scene's own resolution, then at twice that: in rows, or shuffled by `rng`."""

    def __init__(self, retina: ZoomRetina, rng: np.random.Generator | None = None) -> None:
        self.retina = retina
        width, height = retina.aperture.size
        self._order: list[tuple[Window, bool]] = []
        for closer in (1, 2):
            level = tiles(retina.size, (width // closer, height // closer))
            order = range(len(level)) if rng is None else rng.permutation(len(level))
            self._order += [(level[i], closer == 1) for i in order]

    def choose(self, belief: ObjectBelief) -> Iterator[Choice]:
        glances = list(overviews(belief, self.retina))
        yield from glances
        done = {gaze.window for gaze in belief.tracks.gazes + [c.gaze for c in glances]}
        for window, native in self._order:
            if window not in done and belief.holds_data(window):
                done.add(window)
                yield Choice(self.retina.gaze(window), worthwhile=native)
