"""A finished search as plain data: enough to draw it, replay it or save it."""

import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foveal.search.posteriors import PosteriorHistory
from foveal.storage.files import replacing

MAX_FRAMES = 128  # posteriors in a JSON file


@dataclass(frozen=True)
class Outcome:
    """How one episode went. `steps` counts the images after the first."""

    steps: int
    distance: float
    finished: bool
    correct: bool
    shortest: float = 0.0  # J, the shortest path from the start to the target; 0 if there is none
    left: float = 0.0  # the shortest path to it from where the search ended

    @property
    def regret(self) -> float:
        """(distance + path left − J) / J; 0 where no path leads to a target."""
        if not 0 < self.shortest < math.inf:
            return 0.0
        return max((self.distance + self.left) / self.shortest - 1, 0.0)

    def as_dict(self) -> dict[str, Any]:
        names = ("steps", "distance", "regret", "finished", "correct")
        return {name: getattr(self, name) for name in names}


@dataclass
class Trace:
    """One entry for each image, the first included."""

    poses: list[list[float]] = field(default_factory=list)  # x, y, and yaw on a map
    moves: list[list[list[float]]] = field(default_factory=list)  # the vertices that led there
    goals: list[list[float]] = field(default_factory=list)  # x, y of where it was heading
    distance: list[float] = field(default_factory=list)  # so far
    entropy: list[float] = field(default_factory=list)  # nats
    risk: list[float] = field(default_factory=list)  # the chance that the best guess is wrong
    # On a map, the cells in the image, as (n, 3) runs: a row, its first column, and how many.
    views: list[NDArray] = field(default_factory=list)
    # The posterior as a grid whose first row is lowest, by step.
    frames: PosteriorHistory = field(default_factory=PosteriorHistory)

    def add(self, move: NDArray, pose: Any, goal: Any, entropy: float, risk: float) -> None:
        """Record a move, as (n, 2) vertices from the last pose, and the image that ended it."""
        vertices = move.tolist()
        before = self.distance[-1] if self.distance else 0.0
        self.distance.append(before + sum(map(math.dist, vertices, vertices[1:])))
        self.moves.append(vertices)
        self.poses.append([float(value) for value in pose])
        self.goals.append([float(value) for value in goal[:2]])
        self.entropy.append(entropy)
        self.risk.append(risk)

    @property
    def steps(self) -> int:
        return len(self.poses) - 1

    def add_view(self, cells: NDArray, width: int) -> None:
        """Keep the flat cells in the latest image, of a grid that is `width` cells wide."""
        cells = np.sort(cells.astype(np.int32))
        starts = np.flatnonzero((np.diff(cells, prepend=cells[:1]) != 1) | (cells % width == 0))
        runs = [*np.divmod(cells[starts], width), np.diff(starts, append=len(cells))]
        self.views.append(np.array(runs, np.int32).T)

    def add_frame(self, weights: NDArray, total: float = 1.0) -> None:
        """Keep the posterior of the latest step, which is `weights / total`."""
        self.frames.add(self.steps, weights, total)

    def path(self, step: int | None = None) -> NDArray:
        """The vertices travelled up to a step, or to the end, shape (n, 2)."""
        moves = self.moves if step is None else self.moves[: step + 1]
        return np.array([self.poses[0][:2], *(point for move in moves for point in move[1:])])


@dataclass(frozen=True, eq=False)
class Run:
    """One episode.

    `world` has `kind`, and the `origin` (x, y, yaw) and `size` (width, height) of the rectangle
    that its frames cover. Flatland adds `segments`. A building adds `cells`, a grid laid out
    like the frames with 0 for free, 1 for occupied and 2 for unknown, and the camera's
    `field_of_view` and `range`. `target` and `estimate` are x₀, y₀, x₁, y₁, radiance in
    flatland and x, y on a map, or None for "not there".
    """

    world: dict[str, Any]
    policy: str
    commit: str
    target: list[float] | None
    estimate: list[float] | None
    trace: Trace
    outcome: Outcome

    def as_dict(self) -> dict[str, Any]:
        """Lists and numbers only. A frame is stored as levels of 0..255 of its `peak`.

        Of a long run's frames, it has every second, fourth or so, and the last.
        """
        steps, stride = list(self.trace.frames), 1
        while len(steps) > stride * MAX_FRAMES:
            stride *= 2
        grids = {step: self.trace.frames[step] for step in steps[::stride] + steps[-1:]}
        frames = [
            {"step": step, "peak": float(grid.max()), "levels": _levels(grid)}
            for step, grid in grids.items()
        ]
        lists = ("poses", "moves", "goals", "distance", "entropy", "risk")
        return {
            "format": 1,
            "world": {key: np.asarray(value).tolist() for key, value in self.world.items()},
            **{key: getattr(self, key) for key in ("policy", "commit", "target", "estimate")},
            **{key: getattr(self.trace, key) for key in lists},
            "views": [runs.tolist() for runs in self.trace.views],
            "frames": frames,
            "outcome": self.outcome.as_dict(),
        }

    def save(self, path: Path | str) -> None:
        """Write `as_dict` as JSON."""
        with replacing(Path(path)) as scratch:
            scratch.write_text(json.dumps(self.as_dict(), separators=(",", ":")), encoding="utf-8")


def _levels(grid: NDArray) -> list[list[int]]:
    return np.rint(grid / max(float(grid.max()), 1e-30) * 255).astype(int).tolist()
