"""Figures 1 to 4 of Karasev, Chiuso and Soatto 2012. Needs the `plot` extra."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from foveal.errors import require
from foveal.evaluation import flatland
from foveal.evaluation.flatland import BUDGETS, PUBLISHED, Entry, TradeOff
from foveal.evaluation.plots import new_figure
from foveal.search.flatland import Trial
from foveal.search.run import Outcome, Run

radiance_colour = require("matplotlib", "plot").colormaps["viridis"]


def value_of_measurement(seed: int) -> Any:
    """Figure 1."""
    figure = new_figure(11, 9.6)
    figure.suptitle("Figure 1. Entropy of the next image (nats); the cross marks each maximum")
    for row, case in zip(figure.subplots(3, 3), flatland.value_maps(seed), strict=True):
        points = case.episode.world.candidates.points
        maps = {"Monte Carlo": case.entropy, "lower bound": case.lower, "upper bound": case.upper}
        for axes, (name, levels) in zip(row, maps.items(), strict=True):
            side = case.episode.world.settings.candidates
            shown = axes.imshow(
                levels.reshape(side, side), "Oranges", origin="lower", extent=(0, 1, 0, 1)
            )
            figure.colorbar(shown, ax=axes, shrink=0.8)
            _world(axes, case.episode.record("", ""), f"{case.name}: {name}")
            axes.plot(*points[levels.argmax()], "x", color="cyan", ms=9, mew=2)
    return figure


def typical_run(seed: int, world: int) -> Any:
    """Figure 2."""
    figure = new_figure(14, 4.8)
    figure.suptitle(f"Figure 2. Max-ent in world {world}; thin lines are plans that were dropped")
    panels = figure.subplot_mosaic([[0, 1, 2], [0, 1, 3]])
    trial = Trial(seed, world)
    candidates = trial.world.candidates
    for k, commit in enumerate(("indecisive", "stubborn")):
        run = trial.run("max-ent", commit)
        trace = run.trace
        _world(panels[k], run, f"{commit}: {trace.steps} steps")
        panels[k].plot(*trace.path().T, "k", lw=1.8)
        for pose, goal, onward in zip(
            trace.poses[1:], trace.goals[1:], trace.goals[2:], strict=False
        ):
            if onward != goal:
                index = int(np.hypot(*(candidates.points - goal).T).argmin())
                panels[k].plot(*candidates.walk(np.array(pose), index).T, "k", lw=0.4, alpha=0.6)
        chart, bounds = panels[2 + k], flatland.entropy_forecasts(trial, trace.poses)
        label = "bounds on its expectation"
        chart.fill_between(np.arange(trace.steps) + 1, *bounds.T, alpha=0.25, label=label)
        chart.plot(trace.entropy, "k", label="residual entropy")
        chart.set(title=commit, xlabel="step", ylabel="nats")
    panels[2].legend()
    return figure


def search_statistics(worlds: Sequence[dict[Entry, Outcome]]) -> Any:
    """Figure 3, with Table 1's means beside the paper's."""
    figure = new_figure(15, 4.8)
    figure.suptitle(f"Figure 3. Searches finished in {len(worlds)} worlds, ± one standard error")
    left, middle, right = figure.subplots(1, 3)
    names = list(dict.fromkeys(policy for policy, _ in worlds[0]))
    for entry in worlds[0]:
        outcomes, colour = [world[entry] for world in worlds], f"C{names.index(entry[0])}"
        style = "--" if entry[1] == "stubborn" else "-"
        for axes, measure in ((left, "distance"), (middle, "regret")):
            ends = sorted(getattr(outcome, measure) for outcome in outcomes if outcome.finished)
            _cumulative(axes, ends, len(worlds), color=colour, ls=style, label=", ".join(entry))
        if entry in PUBLISHED:
            mean, error = flatland.mean_and_error([outcome.steps for outcome in outcomes])
            face = "white" if style == "--" else colour
            right.errorbar(PUBLISHED[entry][0], mean, error, fmt="o", color=colour, mfc=face)
    shortest = sorted(world[flatland.OURS].shortest for world in worlds)
    _cumulative(left, shortest, len(worlds), color="k", ls=":", label="shortest path to the target")
    left.set(xlabel="distance travelled", ylabel="share of worlds", xlim=(0, 6), ylim=(0, 1.02))
    middle.set(xlabel="regret", xlim=(0, 8), ylim=(0, 1.02))
    figure.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=5)
    right.axline((35, 35), slope=1, color="grey", lw=0.8)
    right.set(xlabel="mean steps, published (hollow: stubborn)", ylabel="mean steps, here")
    return figure


def control_authority(worlds: Sequence[TradeOff]) -> Any:
    """Figure 4, and the chance of error beside the entropy."""
    figure = new_figure(15, 4.8)
    figure.suptitle("Figure 4. From the passive observer (left) to the omnipotent one (stars)")
    left, middle, right = figure.subplots(1, 3)
    for k, clutter in enumerate(sorted({world.clutter for world in worlds})):
        rows = [world for world in worlds if world.clutter == clutter]
        columns: Any = map(np.array, zip(*rows, strict=True))
        group = TradeOff(*columns)  # each field now has a first axis over worlds
        colour, volume = f"C{k}", group.volume.mean(axis=0)
        _band(left, BUDGETS, group.mean_volume, color=colour, label=f"{clutter} segments")
        left.plot(BUDGETS, group.least_volume.mean(axis=0), ":", color=colour)
        left.plot([1.9, 2.1], [np.mean(group.whole_volume)] * 2, "k--", lw=0.8)
        middle.plot(group.volume[:, ::5], group.entropy[:, ::5], ".", color=colour, ms=2, alpha=0.4)
        for axes, curves, limit in (
            (middle, group.entropy, group.omnipotent_entropy),
            (right, group.error, group.omnipotent_error),
        ):
            _band(axes, volume, curves, color=colour)
            axes.plot(1.08, np.mean(limit), "*", color=colour, ms=10)
    middle.axhline(worlds[0].prior_entropy, color="k", ls="--", lw=0.8)
    left.set(xlabel="cost allowed (path length)", ylabel="reachable volume")
    left.set_title("mean over starts; dotted: least; dashed: no limit", fontsize="medium")
    middle.set(xlabel="control authority", ylabel="residual entropy (nats); dashed: prior")
    right.set(xlabel="control authority", ylabel="chance of error")
    figure.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return figure


def _world(axes: Any, run: Run, title: str) -> None:
    for x0, y0, x1, y1, radiance, _ in run.world["segments"]:
        axes.plot([x0, x1], [y0, y1], color=radiance_colour(radiance / 5), lw=2)
    if run.target is not None:
        axes.plot(run.target[0:4:2], run.target[1:4:2], color="crimson", lw=5)
    axes.plot(*run.trace.poses[0], "o", color="tab:green")
    axes.set(xlim=(0, 1), ylim=(0, 1), xticks=[], yticks=[], aspect=1, title=title)


def _cumulative(axes: Any, ends: Sequence[float], count: int, **style: Any) -> None:
    x, share = [0, *ends, 100], np.minimum(np.arange(len(ends) + 2), len(ends)) / count
    error = np.sqrt(share * (1 - share) / count)
    axes.step(x, share, where="post", **style)
    axes.fill_between(
        x, share - error, share + error, step="post", color=style["color"], alpha=0.1, lw=0
    )


def _band(axes: Any, x: Any, curves: Any, **style: Any) -> None:
    mean, error = np.transpose([flatland.mean_and_error(column) for column in curves.T])
    axes.plot(x, mean, **style)
    axes.fill_between(x, mean - error, mean + error, color=style["color"], alpha=0.2, lw=0)
