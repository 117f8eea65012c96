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
from foveal.search.pictures import Plan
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
    plan = Plan(run.world)
    data = _world(run, plan) | _course(run, plan) | _posterior(run) | {"unit": unit}
    return document.render(
        "search",
        (*document.PLAYER, "search"),
        title=title or run.world["kind"],
        run=run,
        unit=unit,
        data=document.pack(data),
    )


def _placed(plan: Plan, points: ArrayLike) -> np.ndarray:
    return plan.place(np.reshape(points, (-1, 2))).round(1)


def _world(run: Run, plan: Plan) -> dict[str, Any]:
    """`grid` is the box that the floor and the posterior cover."""
    world = run.world
    left, bottom = plan.place(world["origin"][:2])
    width, height = np.multiply(world["size"], plan.scale)
    segments = world.get("segments", np.zeros((0, 6)))
    ends = _placed(plan, segments[:, :4]).reshape(-1, 2, 2)
    return {
        "bounds": [0, 0, pictures.SIDE, plan.height],
        "grid": [left, bottom - height, left + width, bottom],
        "floor": _floor(world["cells"]) if "cells" in world else None,
        "cells": world["cells"].shape if "cells" in world else None,
        "segments": [[*a, *b] for a, b in zip(ends, pictures.greys(segments), strict=True)],
        "target": None if run.target is None else _placed(plan, run.target[:4]),
    }


def _floor(cells: np.ndarray) -> str:
    """A PNG that is clear where the floor is free."""
    image, buffer = Image.fromarray(cells[::-1].astype(np.uint8)), io.BytesIO()
    image.putpalette(pictures.CELLS.tobytes())
    image.save(buffer, "PNG", transparency=0)
    return document.address(buffer.getvalue(), "png")


def _course(run: Run, plan: Plan) -> dict[str, Any]:
    """`ends` counts the vertices of `path` that are behind each step.

    On a map, `views` has the rows, first columns and lengths of the runs of cells in each image.
    """
    trace, poses = run.trace, np.array(run.trace.poses)
    course = {
        "poses": _placed(plan, poses[:, :2]),
        "goals": _placed(plan, trace.goals),
        "path": _placed(plan, trace.path()),
        "ends": 1 + np.cumsum([max(len(move) - 1, 0) for move in trace.moves]),
        **{name: np.round(getattr(trace, name), 4) for name in ("distance", "entropy", "risk")},
    }
    if trace.views:
        course["views"] = [runs.T for runs in trace.views]
    return course


def _posterior(run: Run) -> dict[str, Any]:
    """`frames` lists the step of each of `posterior`'s grids."""
    if not (frames := run.trace.frames):
        return {}
    packed = Frames(next(iter(frames.values())).shape)
    for grid in frames.values():
        level = LEVELS * np.sqrt(grid[::-1].clip(0) / max(grid.max(), 1e-30))
        packed.add(np.rint(level).astype(np.uint8))
    return {"posterior": packed.as_dict(), "frames": list(frames), "levels": LEVELS}
