"""The route to follow until the target is seen, and its chance of success against distance."""

import csv
import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foveal.policies.travel import StopRule
from foveal.search.building.recording import Recorder
from foveal.search.building.searcher import Searcher
from foveal.search.building.simulation import MAX_STEPS, steps
from foveal.search.checks import within
from foveal.search.run import Trace
from foveal.storage.files import replacing


@dataclass(frozen=True, eq=False)
class Route:
    """What a searcher does for as long as it sees nothing."""

    trace: Trace
    success: NDArray  # for each image, the chance of having seen the target by then, if it's there

    @property
    def mean_distance(self) -> float:
        """The expected metres to the first sighting. A target never seen counts the whole route."""
        return float(np.diff(self.trace.distance) @ (1 - self.success[:-1]))

    def distance_for(self, chance: float) -> float:
        """The metres after which the chance of success reaches `chance`; infinite if never."""
        step = int(np.searchsorted(self.success, chance))
        return self.trace.distance[step] if step < len(self.success) else math.inf

    def waypoints(self) -> list[dict[str, Any]]:
        """The start, each turn, and each stop for an image (`look`). Straight lines join them."""
        trace, rows = self.trace, []
        for step, (pose, goal) in enumerate(zip(trace.poses, trace.goals, strict=True)):
            move, before = trace.moves[step], max(step - 1, 0)
            distance = trace.distance[before]
            for last, turn, following in zip(move, move[1:], move[2:], strict=False):
                distance += math.dist(last, turn)
                yaw = math.atan2(following[1] - turn[1], following[0] - turn[0])
                rows.append((*turn, yaw, False, distance, self.success[before]))
            onward = trace.goals[step + 1] if step < trace.steps else None
            if pose[:2] == goal or onward != goal:
                rows.append((*pose, pose[:2] == goal, trace.distance[step], self.success[step]))
        names = ("x", "y", "yaw", "look", "distance", "success")
        return [
            {
                n: v if isinstance(v, bool) else round(float(v), 4)
                for n, v in zip(names, row, strict=True)
            }
            for row in rows
        ]

    def save(self, path: Path | str) -> None:
        """Write the waypoints as CSV if the name ends in .csv, and otherwise as JSON."""
        path, waypoints = Path(path), self.waypoints()
        with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
            if path.suffix.lower() == ".csv":
                writer = csv.DictWriter(file, list(waypoints[0]))
                writer.writeheader()
                writer.writerows({**row, "look": int(row["look"])} for row in waypoints)
            else:
                json.dump({"format": 1, "frame_id": "map", "waypoints": waypoints}, file, indent=1)


def plan_route(searcher: Searcher, until: float = 0.99, max_steps: int = MAX_STEPS) -> Route:
    """Play a searcher forward with empty images, until the chance of success reaches `until`.

    This uses the searcher up. Make it with `absent=0`, or it may give up sooner.
    """
    within("until", until, 0.01, 0.99999)
    recorder, stop = Recorder(searcher, frames=False), StopRule(1 - until, max_steps)
    unseen = []
    before = searcher.belief.log_present
    for step in steps(searcher):
        recorder.tell(step)
        unseen.append(math.exp(searcher.belief.log_present - before))
        if stop.reason(unseen[-1], recorder.trace.steps):
            break
    recorder.keep_frame()
    return Route(recorder.trace, 1 - np.array(unseen))
