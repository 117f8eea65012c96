"""Running each method on one image, with its calls counted and its time taken."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from foveal.api import Result, explore
from foveal.comparison import tiling
from foveal.comparison.merging import LEAST_SCORE, MERGES, USUAL_MERGES, Merge
from foveal.core.classes import ClassSpec
from foveal.core.detections import Detector
from foveal.core.record import Look, Objects
from foveal.evaluation.curves import AP_CONFIDENCE
from foveal.evaluation.metrics import MOST_BOXES
from foveal.explorer import Explorer
from foveal.labelled.data import Truth
from foveal.sources import BandSpec, Source, open_scene


@dataclass(frozen=True)
class Method:
    """
    Attributes:
        kind: "one-pass", "tiling" or "foveal".
        tile, merge: tiling's.
        looks: foveal's budget.
    """

    kind: str
    setting: str
    tile: int | None = None
    merge: Merge | None = None
    looks: int | None = None

    @property
    def name(self) -> str:
        return self.kind.replace("-", " ")

    @property
    def title(self) -> str:
        return f"{self.name}, {self.setting}"

    @classmethod
    def tiled(cls, tile: int, merge: Merge) -> "Method":
        return cls("tiling", f"{tile} px, {merge.title}", tile, merge)

    @classmethod
    def budget(cls, looks: int) -> "Method":
        return cls("foveal", f"--looks {looks}", looks=looks)


ONE_PASS = Method("one-pass", "whole image")
NO_OPTION = Method("foveal", "no option")
#: The tiles of all sizes, merged together.
THOROUGH = Method("tiling", "thorough")


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a method found in one image, and its cost from the image's file on."""

    objects: Objects
    calls: int
    seconds: float

    def trimmed(self, truth: Truth) -> "Outcome":
        """With no more of the objects than are scored, since every image's are kept."""
        found = self.objects[: most_boxes(truth)]
        slim = replace(found, distribution=np.zeros((len(found), 0)), names=())
        return replace(self, objects=slim)


def most_boxes(truth: Truth) -> int:
    """Those that are scored. The usual limit would hide how methods differ on a crowded image."""
    return max(MOST_BOXES, 2 * len(truth.labels))


@dataclass(frozen=True, eq=False)
class Pass:
    """The looks at some windows, their unmerged boxes, and the time that both took."""

    looks: list[Look]
    boxes: Objects
    seconds: float


@dataclass(frozen=True)
class Tiler:
    """Runs one pass and plain tiling. Methods share their calls, and each is charged for them."""

    detector: Detector
    classes: ClassSpec
    tiles: Sequence[int]
    merges: Sequence[Merge] = tuple(MERGES[name] for name in USUAL_MERGES)
    overlap: float = tiling.OVERLAP
    bands: BandSpec = None

    def look(self, path: Path) -> dict[int | None, Pass]:
        """By the side of the tiles. None is the whole image, whose time includes opening it."""
        started, passes = time.perf_counter(), {}
        scene = open_scene(path, self.bands)
        least = min(LEAST_SCORE, *(merge.min_score for merge in self.merges))
        windows: dict[int | None, Any] = {None: [(0, 0, *scene.size)]}
        windows |= {tile: tiling.slices(scene.size, tile, self.overlap) for tile in self.tiles}
        for tile, own in windows.items():
            looks = tiling.look_at(scene, own, self.detector)
            found = tiling.boxes_of(looks, self.classes, least)
            passes[tile] = Pass(looks, found, time.perf_counter() - started)
            started = time.perf_counter()
        return passes

    def outcomes(self, passes: dict[int | None, Pass]) -> dict[Method, Outcome]:
        outcomes = {ONE_PASS: merged([passes[None]], MERGES["nms"])}
        for tile in self.tiles:
            for merge in self.merges:
                outcomes[Method.tiled(tile, merge)] = merged([passes[tile], passes[None]], merge)
        return outcomes


def merged(passes: Sequence[Pass], merge: Merge) -> Outcome:
    started = time.perf_counter()
    found = merge(tiling.joined([each.boxes for each in passes]))
    seconds = time.perf_counter() - started + sum(each.seconds for each in passes)
    return Outcome(found, sum(len(each.looks) for each in passes), seconds)


@dataclass(frozen=True)
class Searches:
    """Runs foveal, with these options of `explore`."""

    options: dict[str, Any] = field(default_factory=dict)

    def run(self, image: Source, **options: Any) -> tuple[Outcome, Result]:
        started = time.perf_counter()
        result = explore(image, min_confidence=AP_CONFIDENCE, **self.options | options)
        seconds = time.perf_counter() - started
        return Outcome(result.objects, result.detector_calls, seconds), result

    def at_budgets(
        self, path: Path, budgets: Collection[int], **options: Any
    ) -> tuple[dict[int, Outcome], Result]:
        """One search at the largest budget passes through the results of all the smaller."""
        stages, started = {}, time.perf_counter()

        def note(explorer: Explorer) -> None:
            nonlocal started
            if explorer.calls in budgets:
                paused, found = time.perf_counter(), explorer.objects
                seconds = time.perf_counter() - started
                stages[explorer.calls] = Outcome(found, explorer.calls, seconds)
                started += time.perf_counter() - paused

        _, result = self.run(path, looks=max(budgets), on_look=note, **options)
        last = Outcome(result.objects, result.detector_calls, time.perf_counter() - started)
        return {budget: stages.get(budget, last) for budget in budgets}, result
