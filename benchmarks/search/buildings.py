"""Building maps: distance to the target against `nearest-unseen`, speed and memory.

    python -m benchmarks search buildings routes DATA [--count 3]
    python -m benchmarks search buildings episodes DATA [--count 10]
    python -m benchmarks search buildings speed DATA

`routes` follows each policy while it sees nothing, which gives the mean over every target at
once, with no sampling error. `episodes` hides targets, with false alarms and confirmation.
The defaults and the baseline's settings were tuned on aws_small_house, nav2_depot and
nav2_warehouse.
"""

import argparse
import resource
import time
from functools import partial
from pathlib import Path

import numpy as np

from foveal.search.building import Searcher, Site, plan_route, read_map, simulate
from foveal.search.building.policies import NearestUnseen
from foveal.search.building.simulation import draw_start, steps

MAPS = ["willow", "intel_lab", "mit_building_31", "fetch_office", "ipa_apartment"]
LARGEST = "izs_carpark"
POLICIES = {
    "tour": "tour",
    "nearest-unseen": "nearest-unseen",
    "passing over scraps": partial(NearestUnseen, missed=0.3, least_area=2.0),
}


def load(options, name):
    return Site(read_map(options.data / "maps" / name / "map.yaml"))


def routes(site, policy, options, index):
    start = draw_start(site, options.seed, index, None)
    route = plan_route(Searcher(site, start, absent=0, policy=policy, seed=index), 0.995)
    return route.mean_distance, (1 - route.success).sum(), route.success[-1]


def episodes(site, policy, options, index):
    outcome = simulate(site, options.seed, index, policy=policy).outcome
    return outcome.distance, outcome.steps, outcome.finished and outcome.correct


def compare(measure, options):
    print("| Map | " + " | ".join(f"{name}: m, images, found" for name in POLICIES) + " |")
    ratios = []
    for name in MAPS:
        site = load(options, name)
        means = np.array(
            [
                np.mean([measure(site, policy, options, k) for k in range(options.count)], axis=0)
                for policy in POLICIES.values()
            ]
        )
        cells = ("{:.1f}, {:.0f}, {:.1%}".format(*row) for row in means)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
        ratios.append(means[0, 0] / means[:, 0])
    for name, column in list(zip(POLICIES, np.transpose(ratios), strict=True))[1:]:
        print(f"tour over {name}: {column.mean():.2f}, from {column.round(2)}")


def speed(options):
    for name in ("nav2_tb3_sandbox", "willow", LARGEST):  # the first loads the compiled code
        began = time.process_time()
        site = load(options, name)
        searcher = Searcher(site, draw_start(site, options.seed, 0, None))
        set_up, goal, seconds = time.process_time() - began, None, []
        for step in steps(searcher):
            searcher.tell(step.pose)
            began = time.process_time()
            last, goal = goal, searcher.ask()
            if goal != last:
                seconds.append(time.process_time() - began)
            if len(seconds) == 300:
                break
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # kB on Linux
        times = 1e3 * np.array(seconds)
        print(
            f"{name}: set-up {set_up:.1f} s; a goal {times.mean():.1f} ms on average, "
            f"{times.max():.0f} ms at most; peak memory so far {peak:.2f} GB"
        )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("what", choices=["routes", "episodes", "speed"])
    parser.add_argument("data", type=Path, help="the folder that holds maps/")
    parser.add_argument("--count", type=int, default=3, help="starts or episodes on each map")
    parser.add_argument("--seed", type=int, default=0)


def main(options: argparse.Namespace) -> None:
    if options.what == "speed":
        speed(options)
    else:
        compare({"routes": routes, "episodes": episodes}[options.what], options)
