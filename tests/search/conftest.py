import numpy as np
import pytest

from foveal.search.building import OccupancyMap, Site
from foveal.search.flatland import Settings


@pytest.fixture(scope="session")
def small():
    """A flatland that is quick to set up."""
    return Settings(clutter=12, centres=6, candidates=8, lengths=(0.12, 0.24), colours=3)


@pytest.fixture(scope="session")
def flat():
    """Two 4 m rooms side by side, with a door at each end of the wall between them."""
    occupancy = np.full((42, 83), 100, np.int8)
    occupancy[1:-1, 1:-1] = 0
    occupancy[:, 41] = 100
    occupancy[3:11, 41] = occupancy[31:39, 41] = 0
    return OccupancyMap(occupancy, 0.1)


@pytest.fixture(scope="session")
def site(flat):
    return Site(flat)
