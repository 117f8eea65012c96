"""Flatland as a Gymnasium environment. Importing this module registers `foveal/Flatland-v0`."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from foveal.errors import UsageError, require, unknown_name
from foveal.search.flatland.episode import Episode
from foveal.search.flatland.policies import Move
from foveal.search.flatland.settings import Settings
from foveal.search.flatland.world import World
from foveal.search.pictures import TopView

if TYPE_CHECKING:
    import gymnasium
else:
    gymnasium = require("gymnasium", "gym")

Observation = dict[str, NDArray]
SHOWN = 64  # cells along each side of the picture of the clutter


class FlatlandEnv(gymnasium.Env):
    """Find the target in as few steps as possible.

    An action is a move as a share of the longest step; one longer than that is shortened, and
    one that is blocked leaves the agent where it is. Each step is rewarded with −1. An episode
    terminates when the entropy is under the tolerance, and is truncated at the step limit.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 8}  # noqa: RUF012

    def __init__(
        self,
        settings: Settings | None = None,
        clutter: NDArray | None = None,
        render_mode: str | None = None,
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise unknown_name("render mode", str(render_mode), self.metadata["render_modes"])
        self.settings = settings = settings or Settings()
        self.clutter, self.render_mode = clutter, render_mode
        brightest = max(settings.colours, 0 if clutter is None else clutter[:, 4:].max(initial=0))
        self._levels = (-8 * settings.noise, brightest + 8 * settings.noise)
        box = gymnasium.spaces.Box
        self.action_space = box(-1, 1, (2,))
        self.observation_space = gymnasium.spaces.Dict(
            {
                "position": box(0, 1, (2,)),
                "image": box(*self._levels, (settings.pixels,)),
                "posterior": box(0, 1, (settings.centres, settings.centres)),
                "clutter": box(0, 1, (SHOWN, SHOWN)),
            }
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Draw a world and a target. `options` may give a `start`."""
        super().reset(seed=seed)
        rng = self.np_random
        world = World.draw(rng, self.settings, self.clutter, (options or {}).get("start"))
        self.episode = Episode(world, world.draw_target(rng), rng, self.render_mode is not None)
        points = np.linspace(world.clutter[:, :2], world.clutter[:, 2:4], 4 * SHOWN).reshape(-1, 2)
        counts, _, _ = np.histogram2d(points[:, 1], points[:, 0], SHOWN, [(0, 1), (0, 1)])
        self._walls = counts > 0
        return self._observe()

    def step(self, action: NDArray) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        move = np.asarray(action, dtype=float)
        if move.shape != (2,) or not np.isfinite(move).all():
            raise UsageError(f"An action is two finite numbers, not {action!r}.")
        episode, (dx, dy) = self.episode, move
        length = min(math.hypot(dx, dy), 1) * self.settings.step
        end = episode.world.roadmap.ring(episode.position, length, np.array([math.atan2(dy, dx)]))
        path = np.vstack([episode.position, end])
        episode.advance(Move(path, path[-1]))
        observation, info = self._observe()
        info["blocked"] = not len(end)
        if episode.stopped:
            info |= episode.outcome().as_dict()
        return observation, -1.0, episode.stopped == "finished", episode.stopped == "budget", info

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        run = self.episode.record("agent", "indecisive")
        return TopView(run.world).draw(run.trace, run.trace.steps, run.target)

    def _observe(self) -> tuple[Observation, dict[str, Any]]:
        episode = self.episode
        observation = {
            "position": episode.position,
            "image": np.clip(episode.image, *self._levels),
            "posterior": np.minimum(episode.posterior.by_centre(), 1),
            "clutter": self._walls,
        }
        info = {"entropy": episode.posterior.entropy}
        return {name: value.astype(np.float32) for name, value in observation.items()}, info


gymnasium.register("foveal/Flatland-v0", entry_point=f"{__name__}:FlatlandEnv")
