"""The replay of a search for a hidden target, in flatland or on a building's map."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from foveal.outputs import FORMATS
from foveal.outputs.replay import document
from foveal.outputs.replay.frames import Frames
from foveal.search import pictures
from foveal.search.pictures import TopView
from foveal.search.run import Run
from foveal.storage import receipts

#: The posterior is kept as the root of its share of its peak, in this many levels.
LEVELS = 24


def save(run: Run, path: Path | str, title: str | None = None) -> None:
    """Write the page. It shows the posterior if the run kept its frames."""
    with receipts.writing(Path(path), [], opening=FORMATS["html"].opening) as scratch:
        document.save(page(run, title), scratch)


def page(run: Run, title: str | None = None) -> str:
    unit = " m" if run.world["kind"] == "building" else ""
    top_view = TopView(run.world)
    data = _world(run, top_view) | _trajectory(run, top_view) | _posterior(run) | {"unit": unit}
    return document.render(
        "search",
        (*document.PLAYER, "search"),
        title=title or run.world["kind"],
        run=run,
        unit=unit,
        data=document.pack(data),
    )


def _placed(top_view: TopView, points: ArrayLike) -> np.ndarray:
    return top_view.place(np.reshape(points, (-1, 2))).round(1)


def _world(run: Run, top_view: TopView) -> dict[str, Any]:
    """`grid` is the box that the floor and the posterior cover."""
    world = run.world
    left, bottom = top_view.place(world["origin"][:2])
    width, height = np.multiply(world["size"], top_view.scale)
    segments = world.get("segments", np.zeros((0, 6)))
    ends = _placed(top_view, segments[:, :4]).reshape(-1, 2, 2)
    return {
        "bounds": [0, 0, pictures.SIDE, top_view.height],
        "grid": [left, bottom - height, left + width, bottom],
        "floor": _floor(world["cells"]) if "cells" in world else None,
        "cells": world["cells"].shape if "cells" in world else None,
        "segments": [[*a, *b] for a, b in zip(ends, pictures.greys(segments), strict=True)],
        "target": None if run.target is None else _placed(top_view, run.target[:4]),
    }


def _floor(cells: np.ndarray) -> str:
    """A PNG that is clear where the floor is free."""
    image, buffer = Image.fromarray(cells[::-1].astype(np.uint8)), io.BytesIO()
    image.putpalette(pictures.CELLS.tobytes())
    image.save(buffer, "PNG", transparency=0)
    return document.address(buffer.getvalue(), "png")


def _trajectory(run: Run, top_view: TopView) -> dict[str, Any]:
    """`ends` counts the vertices of `path` that are behind each step.

    On a map, `views` has the rows, first columns and lengths of the runs of cells in each image.
    """
    trace, poses = run.trace, np.array(run.trace.poses)
    trajectory = {
        "poses": _placed(top_view, poses[:, :2]),
        "goals": _placed(top_view, trace.goals),
        "path": _placed(top_view, trace.path()),
        "ends": 1 + np.cumsum([max(len(move) - 1, 0) for move in trace.moves]),
        **{name: np.round(getattr(trace, name), 4) for name in ("distance", "entropy", "risk")},
    }
    if trace.views:
        trajectory["views"] = [runs.T for runs in trace.views]
    return trajectory


def _posterior(run: Run) -> dict[str, Any]:
    """`frames` lists the step of each of `posterior`'s grids."""
    if not (frames := run.trace.frames):
        return {}
    packed = Frames(next(iter(frames.values())).shape)
    for grid in frames.values():
        level = LEVELS * np.sqrt(grid[::-1].clip(0) / max(grid.max(), 1e-30))
        packed.add(np.rint(level).astype(np.uint8))
    return {"posterior": packed.as_dict(), "frames": list(frames), "levels": LEVELS}
