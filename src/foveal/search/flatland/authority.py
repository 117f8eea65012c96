"""Control authority (§3.1): how much of the world the agent can reach for a given cost.

The cost of Eq. 13 is path length, and a step covers at most `Settings.step` of it. So the set
of Eq. 14 for a horizon of k steps is what lies within min(k · step, 1) of path, and Eq. 16–17,
with no horizon, allow the whole unit of cost.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foveal.search.flatland.episode import Episode
from foveal.search.flatland.paths import Destinations, Roadmap
from foveal.search.flatland.policies import Move, image_entropy
from foveal.search.flatland.world import World


class Authority(NamedTuple):
    """Reachable volume, as a share of the square, over starts."""

    least: NDArray  # the infimum of Eq. 15 and 17, over the starts tried
    mean: NDArray


def cost(roadmap: Roadmap, start: ArrayLike, end: ArrayLike, length: float = math.inf) -> float:
    """J of Eq. 13, for a horizon in which `length` can be travelled; of Eq. 16 with no horizon."""
    ends = Destinations(roadmap, np.array([end], dtype=float))
    shortest = float(ends.distances(np.array([start], dtype=float))[0, 0])
    return shortest if shortest <= length else math.inf


def reachable_volume(
    roadmap: Roadmap,
    starts: NDArray,
    budgets: ArrayLike,
    rng: np.random.Generator,
    samples: int = 1024,
) -> NDArray:
    """Eq. 14 by Monte Carlo: the share of the square within each budget, (starts, budgets)."""
    paths = Destinations(roadmap, rng.random((samples, 2))).distances(starts)[:, :, None]
    return (np.isfinite(paths) & (paths <= np.asarray(budgets))).mean(axis=1)


def authority(
    roadmap: Roadmap, budgets: ArrayLike, rng: np.random.Generator, starts: int = 32
) -> Authority:
    """Eq. 15 for one world, or Eq. 17 with a budget of 1. Average it over worlds."""
    points = rng.random((4 * starts, 2))
    volumes = reachable_volume(roadmap, points[roadmap.free(points)][:starts], budgets, rng)
    return Authority(volumes.min(axis=0), volumes.mean(axis=0))


def omnipotent(world: World, target: int, rng: np.random.Generator) -> Episode:
    """The all-powerful observer of §3: it jumps to the best candidate, through any wall."""
    everywhere = World(world.clutter, world.start, world.settings, through_walls=True)
    episode = Episode(everywhere, target, rng)
    while not episode.stopped:
        point = everywhere.candidates.points[image_entropy(episode.posterior, rng).argmax()]
        episode.advance(Move(point[None], point))
    return episode
