"""The flatland of Karasev, Chiuso and Soatto 2012. Equation numbers are that paper's."""

from foveal.search.flatland.clutter import read_clutter
from foveal.search.flatland.episode import POLICIES, Episode, Trial
from foveal.search.flatland.policies import Move
from foveal.search.flatland.posterior import Posterior
from foveal.search.flatland.settings import Settings
from foveal.search.flatland.world import World

__all__ = ["POLICIES", "Episode", "Move", "Posterior", "Settings", "Trial", "World", "read_clutter"]
