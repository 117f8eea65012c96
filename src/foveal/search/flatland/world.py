"""One search problem as the agent knows it: clutter, a start, and a prior over the target."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foveal.errors import InputError, UsageError
from foveal.search.flatland.clutter import random_clutter
from foveal.search.flatland.hypotheses import lattice, standard_hypotheses
from foveal.search.flatland.optics import Camera, Views
from foveal.search.flatland.paths import Destinations, Roadmap
from foveal.search.flatland.settings import Settings

DRAWS = 200  # of a world and a start, before giving up


class World:
    """Known clutter and a start. It holds no target: which hypothesis is true is up to a run.

    The candidates are those that can be reached, or all of them with `through_walls`.
    """

    def __init__(
        self,
        clutter: ArrayLike,
        start: ArrayLike,
        settings: Settings | None = None,
        through_walls: bool = False,
    ) -> None:
        self.settings = settings = settings or Settings()
        self.clutter = np.array(clutter, dtype=float).reshape(-1, 6)
        self.start = np.array(start, dtype=float)
        if not np.isfinite(self.clutter).all():
            raise UsageError("Clutter must be finite: rows of x0, y0, x1, y1 and two radiances.")
        if (self.clutter[:, :2] == self.clutter[:, 2:4]).all(axis=1).any():
            raise UsageError("Every segment of clutter must have some length.")
        self.camera = Camera(self.clutter, settings.pixels)
        self.roadmap = Roadmap(self.clutter, settings.clearance)
        if self.start.shape != (2,) or not self.roadmap.free(self.start[None])[0]:
            raise UsageError(
                f"The start {self.start.tolist()} must be x and y from 0 to 1, off the clutter."
            )
        self.hypotheses, self.centre = standard_hypotheses(settings)
        grid = lattice(settings.candidates)
        reachable = np.isfinite(Destinations(self.roadmap, grid).distances(self.start[None])[0])
        self.candidates = Destinations(self.roadmap, grid[reachable | through_walls])
        self.centres = Destinations(self.roadmap, lattice(settings.centres))

    @classmethod
    def draw(
        cls,
        rng: np.random.Generator,
        settings: Settings | None = None,
        clutter: NDArray | None = None,
        start: ArrayLike | None = None,
    ) -> "World":
        """Draw whichever of clutter and start isn't given.

        With `settings.exclude`, draw again until the start reaches half of the candidates. Among
        given clutter that never allows it, the start that reaches most is taken.
        """
        settings = settings or Settings()
        if clutter is not None and start is not None:
            return cls(clutter, start, settings)
        if start is not None:
            cls([], start, settings)  # refuses a start that no clutter could suit
        best = None
        for _ in range(DRAWS):
            segments = random_clutter(settings, rng) if clutter is None else clutter
            point = rng.random(2) if start is None else np.asarray(start, dtype=float)
            try:
                world = cls(segments, point, settings)
            except UsageError:  # the start fell on a segment
                continue
            reached = len(world.candidates.points)
            if not settings.exclude or 2 * reached >= settings.candidates**2:
                return world
            if best is None or reached > len(best.candidates.points):
                best = world
        if best is None:
            raise InputError("The clutter leaves nowhere to stand.")
        return best

    @cached_property
    def views(self) -> Views:
        """Every shape from every candidate."""
        return self.camera.views(self.candidates.points, self.hypotheses.shapes)

    @cached_property
    def prior(self) -> NDArray:
        """p(x), shape (H,), less the excluded targets. The last is "nothing has changed"."""
        settings, prior = self.settings, self.hypotheses.prior.copy()
        if settings.exclude:
            path = self.centres.distances(self.start[None])[0][self.centre]
            plainest = self.hypotheses.contrast(self.views).max(axis=0, initial=0)
            prior *= np.isfinite(path) & (path >= settings.nearest)
            prior *= plainest >= settings.faintest * settings.noise**2
        if not prior.any():
            raise InputError("No target could be both reached and seen from this start.")
        prior *= (1 - settings.unchanged) / prior.sum()
        prior[-1] = settings.unchanged
        return prior

    def view(self, point: NDArray) -> Views:
        """Every shape from one point."""
        return self.camera.views(point, self.hypotheses.shapes)

    def draw_target(self, rng: np.random.Generator) -> int:
        """The index of a hypothesis, drawn from the prior."""
        return int(rng.choice(len(self.prior), p=self.prior))

    def image(self, view: Views, target: int, rng: np.random.Generator) -> NDArray:
        """y = h(g, ξ) + n (Eq. 2), shape (m,), from the one viewpoint of `view`."""
        change = self.hypotheses.changes(view, slice(target, target + 1))[0, 0]
        return rng.normal(view.background[0] + change, self.settings.noise)
