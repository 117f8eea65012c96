"""Gazes, looks and what a run found, as plain data."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from foveal.core.detections import Detections
from foveal.errors import UsageError

#: Width and height in pixels.
Size = tuple[int, int]
#: x0, y0, x1, y1 in pixels of the scene; the last two are exclusive.
Window = tuple[int, int, int, int]

#: An object counts as found, for `recall` and `expected_missed`, from this confidence on.
FOUND = 0.5


@dataclass(frozen=True)
class Gaze:
    """Where to look.

    Attributes:
        window: the part of the scene in view.
        view_size: the size of the array that the detector is to be given.
        fixation: the point seen most sharply, for retinas whose sharpness varies over the view.
        yaw, pitch, fov: on a sphere, the degrees to the right, upwards, and across the view,
            which is in perspective. `window` is then the whole scene, and says nothing.
    """

    window: Window
    view_size: Size
    fixation: tuple[float, float] | None = None
    yaw: float | None = None
    pitch: float | None = None
    fov: float | None = None

    @property
    def pose(self) -> tuple[float, float, float]:
        """A camera's pan, tilt and field of view, which are `yaw`, `pitch` and `fov`."""
        if self.yaw is None or self.pitch is None or self.fov is None:
            raise UsageError("This gaze has no pan and tilt: it isn't of a panorama or a camera.")
        return self.yaw, self.pitch, self.fov

    def at(self, pan: float, tilt: float, fov: float) -> "Gaze":
        """The same view from another pose, for `tell`'s `reached`."""
        return replace(self, yaw=float(pan), pitch=float(tilt), fov=float(fov))


@dataclass(frozen=True)
class Look:
    """A gaze with the detector's raw output, in pixels of the view. A run is a list of these."""

    gaze: Gaze
    detections: Detections


@dataclass(frozen=True, eq=False)
class Objects:
    """Parallel arrays, one row an object, the most confident first. Index to filter.

    Attributes:
        xyxy: (N, 4) corners in pixels of the scene.
        labels: N class names.
        confidence: (N,) the chance that the box and its label are right.
        distribution: (N, K) over `names`; each row sums to one.
        names: the K classes, with pooled ones under their pool's label.
        looks: for each object, the indices of the looks that saw it.
        angles: on a sphere, (N, 4) degrees: the yaw and pitch of each, its width and its height.
    """

    xyxy: np.ndarray
    labels: list[str]
    confidence: np.ndarray
    distribution: np.ndarray
    names: tuple[str, ...]
    looks: list[tuple[int, ...]]
    angles: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: np.ndarray | slice | list[int]) -> "Objects":
        kept = np.arange(len(self))[rows].reshape(-1)
        return replace(
            self,
            xyxy=self.xyxy[kept],
            labels=[self.labels[i] for i in kept],
            confidence=self.confidence[kept],
            distribution=self.distribution[kept],
            looks=[self.looks[i] for i in kept],
            angles=None if self.angles is None else self.angles[kept],
        )


@dataclass(frozen=True)
class Progress:
    """How far a belief thinks the search has come.

    Attributes:
        found: the number of objects at confidence `FOUND` or more.
        expected_missed: the number more that looking everywhere with this detector is expected
            to find; None if the belief has no model of that.
        best_confidence: that of the surest object.
        seen_sharply: the share of the scene seen at the zoom that its objects need.
    """

    found: int
    expected_missed: float | None
    best_confidence: float
    seen_sharply: float


@dataclass(frozen=True, eq=False)
class Run:
    """What was looked at and what was found. `stopped` is None while the search could go on.

    `method` holds the options of `Explorer` that chose its parts by name, and is empty for the
    default. An explorer made with them and told the looks has the same retina and belief.
    """

    size: Size
    objects: Objects
    looks: tuple[Look, ...]
    stopped: str | None
    expected_missed: float | None
    seen_sharply: float
    method: dict[str, Any] = field(default_factory=dict, kw_only=True)

    @property
    def detector_calls(self) -> int:
        return len(self.looks)
