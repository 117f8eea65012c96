"""Run a policy in flatland until it knows the target or runs out of steps."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foveal.errors import unknown_name
from foveal.policies.travel import Commitment, StopRule
from foveal.search.flatland import policies, values
from foveal.search.flatland.planner import TourPlanner
from foveal.search.flatland.policies import FlatlandPolicy, Move, NextBestView, bound
from foveal.search.flatland.posterior import Posterior
from foveal.search.flatland.settings import Settings
from foveal.search.flatland.world import World
from foveal.search.run import Outcome, Run, Trace

PolicyFactory = Callable[[World, str, np.random.Generator], FlatlandPolicy]

POLICIES: dict[str, PolicyFactory] = {
    "tour": TourPlanner,
    "info-per-travel": partial(
        NextBestView, value=bound(partial(values.pair_bound, k=1 / 2)), overhead=3
    ),
    "max-ent": partial(NextBestView, value=policies.image_entropy),
    "max-ent-lower": partial(NextBestView, value=bound(values.lower_bound)),
    "max-ent-upper": partial(NextBestView, value=bound(values.upper_bound, 256)),
    "max-var": partial(NextBestView, value=policies.image_variance),
    "max-posterior": policies.MaxPosterior,
    "min-risk": partial(NextBestView, value=policies.chance_right),
    "myopic": policies.Myopic,
    "rollout": policies.Rollout,
    "nearest-unseen": policies.NearestUnseen,
    "random-walk": policies.RandomWalk,
}


class Episode:
    """A world with a target hidden in it. It takes the first image, which is free, at once."""

    def __init__(
        self, world: World, target: int, rng: np.random.Generator, frames: bool = False
    ) -> None:
        self.world, self.target, self.rng, self.frames = world, target, rng, frames
        self.posterior, self.trace = Posterior(world), Trace()
        self._stop = StopRule(world.settings.tolerance, world.settings.max_steps)
        self.advance(Move(world.start[None], world.start))

    def advance(self, move: Move) -> None:
        """Make a move, take an image at its end, and update the posterior."""
        self.position = move.path[-1]
        view = self.world.view(self.position)
        self.image = self.world.image(view, self.target, self.rng)
        posterior = self.posterior
        posterior.update(view, self.image)
        self.trace.add(move.path, self.position, move.goal, posterior.entropy, posterior.risk)
        if self.frames:
            self.trace.add_frame(posterior.by_centre())

    @property
    def stopped(self) -> str | None:
        """Why it has ended, "finished" or "budget"; None while it goes on."""
        return self._stop.reason(self.posterior.entropy, self.trace.steps)

    def outcome(self) -> Outcome:
        world, paths = self.world, []
        if (centre := world.centre[self.target]) >= 0:
            ends = np.array([world.start, self.position])
            paths = world.centres.distances(ends)[:, centre].tolist()
        finished, correct = self.stopped == "finished", self.posterior.mode == self.target
        return Outcome(self.trace.steps, self.trace.distance[-1], finished, correct, *paths)

    def record(self, policy: str, commit: str) -> Run:
        world = {
            "kind": "flatland",
            "origin": [0.0, 0.0, 0.0],
            "size": [1.0, 1.0],
            "segments": self.world.clutter,
        }
        target, estimate = self._describe(self.target), self._describe(self.posterior.mode)
        return Run(world, policy, commit, target, estimate, self.trace, self.outcome())

    def _describe(self, index: int) -> list[float] | None:
        hypotheses = self.world.hypotheses
        if self.world.centre[index] < 0:
            return None
        return [
            *hypotheses.shapes[hypotheses.shape[index]].tolist(),
            float(hypotheses.colour[index]),
        ]


class Trial:
    """The world, start, target and noise that a seed and an episode number fix for every policy."""

    def __init__(
        self,
        seed: int = 0,
        episode: int = 0,
        settings: Settings | None = None,
        clutter: NDArray | None = None,
        start: ArrayLike | None = None,
    ) -> None:
        self._key = (seed, episode)
        rng = self.generator(0)
        self.world = World.draw(rng, settings, clutter, start)
        self.target = self.world.draw_target(rng)

    def generator(self, stream: int) -> np.random.Generator:
        """Stream 0 draws the world, 1 the noise and 2 the policy's choices."""
        return np.random.default_rng([*self._key, stream])

    def run(
        self, policy: str | PolicyFactory = "tour", commit: str = "indecisive", frames: bool = False
    ) -> Run:
        """Search with a built-in policy, or with `policy(world, commit, rng)`."""
        if isinstance(policy, str) and policy not in POLICIES:
            raise unknown_name("policy", policy, POLICIES)
        make = POLICIES[policy] if isinstance(policy, str) else policy
        agent = make(self.world, Commitment(commit).commit, self.generator(2))
        episode = Episode(self.world, self.target, self.generator(1), frames)
        while not episode.stopped:
            episode.advance(agent.move(episode.position, episode.posterior))
        return episode.record(policy if isinstance(policy, str) else type(agent).__name__, commit)
