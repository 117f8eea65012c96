"""Looks, and what a run found, as plain data."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from foveal.core.detections import Detections
from foveal.core.gazes import AnyGaze
from foveal.geometry import oriented
from foveal.geometry.boxes import Size
from foveal.geometry.outlines import Rings
from foveal.geometry.transforms import Transform

#: An object counts as found, for `recall` and `expected_missed`, from this confidence on.
FOUND = 0.5


@dataclass(frozen=True)
class Look:
    """A gaze with the detector's raw output, in pixels of the view. A run is a list of these.

    Attributes:
        transform: from the view to the world, and back.
        call: the index of the detector's call, which several looks may share.
    """

    gaze: AnyGaze
    detections: Detections
    transform: Transform
    call: int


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
        corners: (N, 4, 2) in order around each, if the detector gave oriented boxes.
        polygons: if it gave masks, each one's outline: a list of (M, 2) rings, of which one
            inside another is a hole. The list is empty for an object whose boxes had no mask.
    """

    xyxy: np.ndarray
    labels: list[str]
    confidence: np.ndarray
    distribution: np.ndarray
    names: tuple[str, ...]
    looks: list[tuple[int, ...]]
    angles: np.ndarray | None = None
    corners: np.ndarray | None = None
    polygons: list[Rings] | None = None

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
            corners=None if self.corners is None else self.corners[kept],
            polygons=None if self.polygons is None else [self.polygons[i] for i in kept],
        )

    @property
    def shaped(self) -> bool:
        return self.corners is not None or self.polygons is not None

    def outlines(self) -> list[Rings]:
        """The most exact that each has: its mask, or else its oriented box, or else its box."""
        corners = oriented.from_boxes(self.xyxy) if self.corners is None else self.corners
        masks = self.polygons or [[]] * len(self)
        return [rings or [box] for rings, box in zip(masks, corners, strict=True)]


@dataclass(frozen=True)
class Progress:
    """How far a belief thinks the search has come.

    Attributes:
        found: the number of objects at confidence `FOUND` or more.
        expected_missed: the number more that looking everywhere with this detector is expected
            to find; None if the belief has no model of that.
        best_confidence: that of the surest object.
        seen_sharply: the share of the scene seen at its own resolution, or as near as can be.
        missed_interval: the 90% interval around `expected_missed`.
    """

    found: int
    expected_missed: float | None
    best_confidence: float
    seen_sharply: float
    missed_interval: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False)
class Snapshot:
    """All that a belief holds at one time. A track keeps its row from one snapshot to the next.

    Attributes:
        confidence, sightings, label: (N,); a label is a column of `scores`.
        xyxy: (N, 4) in pixels of the image.
        scores: (N, K) the evidence for each of the belief's classes.
        maps: grids over the whole image, by name: the `gain` that a look would bring; or a
            semantic map's top `label` in each cell, −1 for none, and that label's `share`.
    """

    confidence: np.ndarray
    sightings: np.ndarray
    label: np.ndarray
    xyxy: np.ndarray
    scores: np.ndarray
    maps: dict[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(cls, objects: Objects) -> "Snapshot":
        label = np.array([objects.names.index(name) for name in objects.labels], int)
        sightings = np.array([len(looks) for looks in objects.looks], float)
        return cls(objects.confidence, sightings, label, objects.xyxy, objects.distribution)

    def __getitem__(self, rows: np.ndarray) -> "Snapshot":
        """Some of its tracks, without the maps."""
        return Snapshot(**{k: column[rows] for k, column in vars(self).items() if k != "maps"})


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
    missed_interval: tuple[float, float] | None = field(default=None, kw_only=True)
    method: dict[str, Any] = field(default_factory=dict, kw_only=True)

    @property
    def detector_calls(self) -> int:
        return self.looks[-1].call + 1 if self.looks else 0
