"""A robot that owns the search loop. Replace `drive` and `look` with calls to your own.

python examples/search_robot.py
"""

import math

import numpy as np

from foveal.search.building import OccupancyMap, Pose, Region, Searcher

# Two rooms with a door between them. For a real map, pass Searcher the path of its YAML file.
occupancy = np.full((60, 120), 100, np.int8)
occupancy[1:-1, 1:60] = occupancy[1:-1, 61:-1] = occupancy[25:35, 60] = 0
rooms = OccupancyMap(occupancy, resolution=0.1)
KEYS = (10.5, 5.0)


def drive(goal: Pose) -> Pose | None:
    """Where the robot ended up, or None if the way was blocked."""
    return Pose(goal.x + 0.03, goal.y - 0.02, goal.yaw + 0.05)


def look(pose: Pose) -> list[tuple[float, float]]:
    """The position, in the map's frame, of each target that the detector reports."""
    bearing = math.atan2(KEYS[1] - pose.y, KEYS[0] - pose.x)
    ahead = math.cos(bearing - pose.yaw) > math.cos(math.pi / 4)
    return [KEYS] if ahead and pose.x > 6.1 and math.dist(pose[:2], KEYS) < 5 else []


study = Region([(6, 0), (12, 0), (12, 6), (6, 6)], weight=3)
searcher = Searcher(rooms, start=(1.0, 1.0, 0.0), prior=[study], absent=0.2)
while (goal := searcher.ask()) is not None:
    if (pose := drive(goal)) is None:
        searcher.blocked()
    else:
        searcher.tell(pose, look(pose))

print(f"{searcher.status}; the chance that it isn't here is {searcher.absent:.1%}")
if searcher.status == "found":
    print("at", searcher.sighting.position.round(2))
