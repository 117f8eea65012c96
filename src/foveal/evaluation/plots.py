"""Line plots with intervals, described as plain data and drawn by Matplotlib."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from foveal.errors import require
from foveal.evaluation.metrics import Estimate
from foveal.storage.files import replacing


class Line(TypedDict):
    x: list[float]
    value: list[float]
    low: list[float]
    high: list[float]


class Panel(TypedDict):
    title: str
    x: str
    y: str
    lines: dict[str, Line]


def line(values: np.ndarray, x: Sequence[float] | np.ndarray | None = None) -> Line:
    """From (B, points) values under `resamples`. Points count from 1 unless `x` is given."""
    x = np.arange(1, values.shape[1] + 1) if x is None else np.asarray(x)
    known = np.isfinite(values[0])
    points = [Estimate.of(column) for column in values.T[known]]
    value, low, high = ([getattr(p, key) for p in points] for key in ("value", "low", "high"))
    return Line(x=x[known].tolist(), value=value, low=low, high=high)


def new_figure(width: float, height: float) -> Any:
    """A figure of this many inches, which needs no display and touches no global state."""
    return require("matplotlib.figure", "plot").Figure((width, height), layout="constrained")


def save(figure: Any, path: Path) -> None:
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=110)


def draw(title: str, panels: Sequence[Panel], path: Path) -> None:
    """Panels side by side. A band is a line's 95% interval."""
    figure = new_figure(max(4.6 * len(panels), 6.5), 4.2)
    # It may hold a file's name, with a $ or with bytes that are no text.
    figure.suptitle(title.encode(errors="replace").decode(), parse_math=False)
    names = list(dict.fromkeys(name for panel in panels for name in panel["lines"]))
    for axes, panel in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        for name, one in panel["lines"].items():
            colour = f"C{names.index(name)}"
            axes.plot(one["x"], one["value"], "o-", color=colour, markersize=3, label=name)
            axes.fill_between(one["x"], one["low"], one["high"], color=colour, alpha=0.08, lw=0)
        axes.set(title=panel["title"], xlabel=panel["x"], ylabel=panel["y"])
        if all(isinstance(x, int) for one in panel["lines"].values() for x in one["x"]):
            axes.locator_params(axis="x", integer=True)
        axes.grid(alpha=0.25)
        axes.legend(fontsize=8, frameon=False)
    save(figure, path)
