"""Control authority: what a simulated camera finds, against its time and its speed."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from foveal.api import Pipeline, Result
from foveal.core.camera import Camera
from foveal.core.record import FOUND, Objects
from foveal.detectors import DetectorSpec
from foveal.errors import InputError
from foveal.evaluation import plots
from foveal.evaluation.tables import table
from foveal.explorer import Explorer
from foveal.geometry import boxes
from foveal.labelled.data import Truth
from foveal.protocols import Scene

#: Degrees a second, from a fixed camera to one that moves at no cost.
SLEWS = (0.0, 15.0, 30.0, 60.0, 120.0, 240.0, math.inf)


@dataclass(frozen=True)
class Finds:
    """After each look of a run, the camera's seconds and the objects rightly found."""

    seconds: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, search: Pipeline, scene: Scene, path: Path, truth: Truth) -> "Finds":
        counts = []

        def count(explorer: Explorer) -> None:
            found = explorer.belief.objects(FOUND)
            counts.append(np.nansum(truth.judge(beside(truth, found, scene.size[0]), found.labels)))

        run = search.run(scene, path.name, path, count)
        gazes = (look.gaze for look in run.looks)
        return cls(Camera.of(run.method["camera"]).timeline(gazes), np.array(counts))

    def by(self, seconds: np.ndarray) -> np.ndarray:
        return np.append(0, self.counts)[np.searchsorted(self.seconds, seconds + 1e-9)]


def beside(truth: Truth, found: Objects, width: int) -> np.ndarray:
    """The boxes, each on whichever side of a panorama's seam it fits a label best."""
    shifted = found.xyxy + np.multiply.outer([0, -1, 1], [width, 0] * 2)[:, None]
    fit = [boxes.iou(xyxy, truth.xyxy).max(axis=1, initial=0) for xyxy in shifted]
    return shifted[np.argmax(fit, axis=0), np.arange(len(found))]


@dataclass(frozen=True)
class Authority:
    """`found[i, j]` is the share of the objects found at `slews[i]` within `seconds[j]`."""

    slews: Sequence[float]
    seconds: np.ndarray
    found: np.ndarray
    #: What the shares are of.
    reference: str

    @property
    def names(self) -> list[str]:
        special = {0: "fixed", math.inf: "no cost"}
        return [special.get(slew, f"{slew:g}°/s") for slew in self.slews]

    def table(self) -> str:
        shown = self._shown()
        rows = [
            [name, *(f"{share:.0%}" for share in shares[shown])]
            for name, shares in zip(self.names, self.found, strict=True)
        ]
        return table(["Slew", *(f"{second:.3g} s" for second in self.seconds[shown])], rows)

    def plot(self, path: Path) -> None:
        figure = plots.new_figure(10, 4.2)
        figure.suptitle(f"Share found of {self.reference}")
        by_time, by_speed = figure.subplots(1, 2, sharey=True)
        for name, shares in zip(self.names, 100 * self.found, strict=True):
            by_time.plot(self.seconds, shares, label=name)
        by_time.set(xlabel="Seconds allowed", ylabel="Found, %", xlim=(0, self.seconds[-1]))
        for column in self._shown()[::-1]:
            label = f"{self.seconds[column]:.3g} s"
            by_speed.plot(self.names, 100 * self.found[:, column], marker="o", label=label)
        by_speed.set(xlabel="Slew speed", ylim=(0, None))
        for axes in (by_time, by_speed):
            axes.grid(alpha=0.25)
            axes.legend(fontsize=8, frameon=False)
        plots.save(figure, path)

    def _shown(self) -> np.ndarray:
        return (len(self.seconds) - 1) // np.array([8, 4, 2, 1])


def control_authority(
    images: Iterable[tuple[Path, Truth | None]],
    detector: DetectorSpec,
    camera: Camera,
    seconds: float,
    slews: Sequence[float] = SLEWS,
    on_error: Callable[[InputError], None] | None = None,
    **options: Any,
) -> Authority:
    """Run the camera at each slew speed, for `seconds`, on each image.

    Args:
        images: with their labels. One with none is model-labelled, by looking everywhere.
        on_error: is given the fault of an image that is left out; by default it is raised.
        options: those of `explore`.
    """
    cameras = [
        replace(camera, slew=slew, zoom=camera.zoom if slew < math.inf else slew) for slew in slews
    ]
    everywhere = Pipeline(detector, camera=replace(camera, slew=math.inf), recall=1, **options)
    searches = [
        Pipeline(everywhere.detector, camera=c, seconds=seconds, **options) for c in cameras
    ]
    times, found = np.linspace(0, seconds, 161), np.zeros((len(slews), 161))
    total, kind = 0, "labelled objects"
    for path, truth in images:
        try:
            scene = everywhere.open(path)
            if truth is None:
                truth = _as_truth(everywhere.run(scene, path.name, path))
                kind = "objects that looking everywhere finds"
            found += [Finds.of(search, scene, path, truth).by(times) for search in searches]
            total += int(np.count_nonzero(~truth.crowd))
        except InputError as error:
            if on_error is None:
                raise
            on_error(error)
    if not total:
        raise InputError("These images hold no object to find, so no speed is better than another.")
    return Authority(slews, times, found / total, f"{total} {kind}")


def _as_truth(result: Result) -> Truth:
    sure = result.objects[result.objects.confidence >= FOUND]
    return Truth(sure.xyxy, sure.labels, np.zeros(len(sure), bool))
