"""`foveal search` and `foveal reproduce flatland`."""

import json
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click import IntRange, option

from foveal.cli.console import say, track
from foveal.cli.options import PATH, numbers
from foveal.core.threads import usable_cores
from foveal.errors import UsageError

if TYPE_CHECKING:
    from foveal.search.building import Searcher
    from foveal.search.run import Run

#: The episodes run at once. A quarter of each is in Python, which runs one thread at a time.
THREADS = 4


@click.command()
@option("--map", type=PATH, metavar="FILE.yaml", help="A ROS map. Without one: flatland.")
@option(
    "--start", metavar="X,Y,YAW", help="Metres and radians in the map's frame. Default: random."
)
@option(
    "--policy",
    default="tour",
    metavar="NAME",
    help="tour, info-per-travel, max-ent, max-var, max-posterior, nearest-unseen or "
    "random-walk. Flatland adds myopic, rollout, min-risk and max-ent-lower or -upper.",
)
@option(
    "--commit",
    metavar="stubborn|indecisive",
    help="Keep a goal until it is reached (a map's default), or replan at each step.",
)
@option("--episodes", type=IntRange(1, 10**6), default=1, metavar="N", help="Searches to run.")
@option(
    "--seed", type=IntRange(0), default=0, metavar="N", help="Fixes worlds, starts and targets."
)
@option("--json", "as_json", is_flag=True, help="Print every episode as JSON.")
@option(
    "--out",
    type=PATH,
    metavar="DIR",
    help="Where pictures and routes go. Default: out; none with --json.",
)
@option("--absent", default=0.0, metavar="P", help="The chance that there is no target.")
@option("--max-steps", type=IntRange(0), metavar="N", help="Default: 200, or 20,000 on a map.")
@option(
    "--prior", type=PATH, metavar="FILE", help="Map: a picture, bright where likely, or regions."
)
@option(
    "--until", type=float, metavar="P", help="Map: the route's chance of success. Default: 0.99."
)
@option("--radius", type=float, metavar="M", help="Map: the robot's. Default: 0.2.")
@option(
    "--fov", type=float, metavar="DEGREES", help="Map: the camera's field of view. Default: 90."
)
@option("--range", type=float, metavar="M", help="Map: the camera's range. Default: 5.")
@option("--miss", metavar="NEAR,FAR", help="Map: the chance of a miss. Default: 0.05,0.3.")
@option(
    "--false-alarms",
    metavar="NEAR,FAR",
    help="Map: for each m² in an image. Default: 0.0002,0.001.",
)
@option(
    "--look-cost",
    type=float,
    metavar="M",
    help="Map: the driving that one stop is worth. Default: 0.05.",
)
@option("--cell", type=float, metavar="M", help="Map: the grid's size. Default: 0.1.")
@option("--world", type=PATH, metavar="FILE", help="Flatland: your own segments, as YAML or JSON.")
@option(
    "--set",
    "settings",
    multiple=True,
    metavar="NAME=VALUE",
    help="Flatland: a setting, such as clutter=80.",
)
def search(
    map: Path | None,
    start: str | None,
    policy: str,
    commit: str | None,
    episodes: int,
    seed: int,
    as_json: bool,
    out: Path | None,
    absent: float,
    max_steps: int | None,
    prior: Path | None,
    until: float | None,
    fov: float | None,
    miss: str | None,
    false_alarms: str | None,
    cell: float | None,
    world: Path | None,
    settings: tuple[str, ...],
    **robot: Any,
) -> None:
    """Search for a hidden target, in flatland or on the map of a building."""
    from foveal.search.checks import within

    within("--absent", absent, 0, 0.999)
    pose = numbers("--start", start, (2, 3), "X,Y,YAW, such as 1.5,-2,0")
    robot |= {
        "field_of_view": None if fov is None else math.radians(fov),
        "miss": numbers("--miss", miss, (2,), "NEAR,FAR, such as 0.05,0.3"),
        "false_alarms": numbers("--false-alarms", false_alarms, (2,), "NEAR,FAR, such as 0,0.001"),
    }
    folder = out if out or as_json else Path("out")
    if map is None:
        if any(value is not None for value in (prior, until, cell, *robot.values())):
            raise UsageError("The options for a robot, its prior and its route need --map.")
        overrides = _given(unchanged=absent or None, max_steps=max_steps)
        run = _flatland(world, [*settings], overrides, pose, policy, commit or "indecisive", seed)
        _report(run, episodes, as_json, folder, "flatland")
        return
    if world or settings:
        raise UsageError("--world and --set are for flatland, so they can't go with --map.")

    from foveal.search.building import Robot, Searcher, Site, read_map, simulate
    from foveal.search.building.simulation import draw_start

    within("--until", until := 0.99 if until is None else until, 0.01, 0.99999)
    site = Site(read_map(map), Robot(**_given(**robot)), pose, **_given(cell=cell))
    choices = _given(prior=prior, policy=policy, commit=commit)
    limit = _given(max_steps=max_steps)
    run = partial(simulate, site, seed, start=pose, absent=absent, **choices, **limit)
    _report(run, episodes, as_json, folder, map.stem)
    if folder:
        searcher = Searcher(site, draw_start(site, seed, 0, pose), absent=0, seed=seed, **choices)
        _export_route(searcher, until, limit, folder, map.stem)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _flatland(
    world: Path | None,
    assignments: list[str],
    overrides: dict[str, Any],
    pose: tuple[float, ...] | None,
    policy: str,
    commit: str,
    seed: int,
) -> Callable[..., "Run"]:
    from foveal.search.flatland import Settings, Trial, read_clutter

    settings = Settings.parse(assignments, **overrides)
    clutter = None if world is None else read_clutter(world)

    def run(episode: int, frames: bool) -> "Run":
        trial = Trial(seed, episode, settings, clutter, pose and pose[:2])
        return trial.run(policy, commit, frames)

    return run


def _report(
    run: Callable[..., "Run"], episodes: int, as_json: bool, folder: Path | None, name: str
) -> None:
    """Run the episodes and print how they went. Draw the first, if there is a folder."""
    from multiprocessing.pool import ThreadPool

    first = run(0, frames=folder is not None)
    with ThreadPool(min(usable_cores(), THREADS)) as pool:
        rest = pool.imap(lambda episode: run(episode, frames=False).outcome, range(1, episodes))
        outcomes = [first.outcome, *track(rest, "Searching", episodes - 1)]
    if as_json:
        print(json.dumps({"episodes": [outcome.as_dict() for outcome in outcomes]}))
    else:
        steps, distance, regret = (
            sum(getattr(outcome, measure) for outcome in outcomes) / episodes
            for measure in ("steps", "distance", "regret")
        )
        unit = " m" if first.world["kind"] == "building" else ""
        finished = [outcome.correct for outcome in outcomes if outcome.finished]
        print(
            f"{first.policy}, {first.commit}: {len(finished)} of {episodes} finished, "
            f"{sum(finished)} right; {'mean ' if episodes > 1 else ''}{round(steps, 1):g} steps, "
            f"distance {distance:.2f}{unit}, regret {regret:.2f}"
        )
    if folder:
        from foveal.outputs.replay import search as replay
        from foveal.search import pictures

        pictures.save_picture(pictures.picture(first), folder / f"{name}-search.png")
        pictures.save_animation(first, folder / f"{name}-search.gif")
        first.save(folder / f"{name}-search.json")
        replay.save(first, folder / f"{name}-search.html", name)
        say(f"Wrote the first episode to {folder / name}-search.html, .png, .gif and .json")


def _export_route(
    searcher: "Searcher", until: float, limit: dict[str, int], folder: Path, name: str
) -> None:
    from foveal.search import pictures
    from foveal.search.building import plan_route
    from foveal.search.building.recording import describe

    route = plan_route(searcher, until, **limit)
    route.save(folder / f"{name}-route.json")
    route.save(folder / f"{name}-route.csv")
    drawing = pictures.route_picture(describe(searcher.site), route.trace, route.success)
    pictures.save_picture(drawing, folder / f"{name}-route.png")
    last = route.success[-1]
    marks = [
        f"{p:.0%} after {route.distance_for(p):.1f} m" for p in (0.5, 0.9) if p < min(last, until)
    ]
    marks.append(f"{last:.1%} after {route.trace.distance[-1]:.1f} m")
    say(f"Wrote the route to {folder / name}-route.png, .csv and .json: {', '.join(marks)}")
