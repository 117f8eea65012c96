"""Search with a wheeled robot and a camera, on a ROS occupancy map."""

from foveal.search.building.policies import POLICIES
from foveal.search.building.priors import Region
from foveal.search.building.robot import Pose, Robot
from foveal.search.building.rosmap import OccupancyMap, read_map
from foveal.search.building.route import Route, plan_route
from foveal.search.building.searcher import Searcher
from foveal.search.building.simulation import simulate
from foveal.search.building.site import Site

__all__ = [
    "POLICIES",
    "OccupancyMap",
    "Pose",
    "Region",
    "Robot",
    "Route",
    "Searcher",
    "Site",
    "plan_route",
    "read_map",
    "simulate",
]
