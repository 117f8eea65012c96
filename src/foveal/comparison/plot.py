"""AP50 against calls and against seconds."""

import importlib.util
import io
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from foveal.comparison.scores import Scores
from foveal.comparison.trials import NO_OPTION, ONE_PASS
from foveal.comparison.verdict import best
from foveal.evaluation.plots import new_figure

if TYPE_CHECKING:
    from foveal.comparison.result import Comparison

OURS, TILING, PLAIN = "#d1410c", "#1f5fa8", "#555555"


def can_draw() -> bool:
    return importlib.util.find_spec("matplotlib") is not None


def svg(comparison: "Comparison") -> str:
    figure = new_figure(10, 4.2)
    panels = figure.subplots(1, 2, sharey=True)
    for axes, cost in zip(panels, ("calls", "seconds"), strict=True):
        draw(axes, comparison.methods, cost)
    measure = "AP50" if comparison.labelled else "Agreement with tiling (AP50), not accuracy"
    panels[0].set_ylabel(measure)
    handles = panels[0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside upper center", ncols=4, frameon=False)
    text = io.StringIO()
    figure.savefig(text, format="svg")
    return text.getvalue()


def draw(axes: Any, methods: Sequence[Scores], cost: str) -> None:
    """One panel, against "calls" or "seconds". Bands and bars are 95% intervals."""
    from matplotlib.ticker import LogLocator

    def points(chosen: Sequence[Scores]) -> np.ndarray:
        ap50 = [each.ap50_estimate for each in chosen]
        costs = [getattr(each, cost).value for each in chosen]
        return np.array([costs, *zip(*((x.value, x.low, x.high) for x in ap50), strict=True)])

    def mark(chosen: Sequence[Scores], style: str, colour: str, label: str) -> None:
        x, y, low, high = points(chosen)
        axes.vlines(x, low, high, color=colour, alpha=0.35)
        axes.plot(x, y, style, color=colour, label=label, markersize=11 if style == "*" else 5)

    x, y, low, high = points([each for each in methods if each.method.looks])
    axes.plot(x, y, ".-", color=OURS, label="foveal, by budget")
    axes.fill_between(x, low, high, color=OURS, alpha=0.12, linewidth=0)
    mark([each for each in methods if each.method == NO_OPTION], "*", OURS, "foveal, no option")
    sides = dict.fromkeys(each.method.tile for each in methods if each.method.tile)
    tilings = [best(each for each in methods if each.method.tile == side) for side in sides]
    mark(tilings, "o", TILING, "tiling, best merge at each size")
    for side, place in zip(sides, points(tilings)[:2].T, strict=True):
        offset = {"xytext": (5, -11), "textcoords": "offset points"}
        axes.annotate(side, place, color=TILING, fontsize=8, **offset)
    mark([each for each in methods if each.method == ONE_PASS], "s", PLAIN, "one pass")
    axes.set(xscale="log", xlabel=f"{cost.capitalize()} for one image")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
