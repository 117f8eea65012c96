"""Labelled images, as plain data."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from foveal.core.masks import Masks
from foveal.core.record import Objects
from foveal.geometry import boxes


@dataclass(frozen=True, eq=False)
class Truth:
    """One image's labels. Index to filter.

    Attributes:
        xyxy, labels: (N, 4) boxes and N class names.
        crowd: (N,) which mark a crowd, or a difficult object, to be ignored.
        corners, polygons: as `Objects` has them, if the labels are oriented boxes or masks.
    """

    xyxy: np.ndarray
    labels: list[str]
    crowd: np.ndarray
    corners: np.ndarray | None = None
    polygons: Masks | None = None

    @classmethod
    def of(cls, found: Objects) -> "Truth":
        """Objects that are taken to be right, with their shapes."""
        masks = None if found.polygons is None else Masks(found.polygons)
        return cls(found.xyxy, found.labels, np.zeros(len(found), bool), found.corners, masks)

    def __getitem__(self, rows: np.ndarray) -> "Truth":
        kept = np.arange(len(self.labels))[rows]
        return Truth(
            self.xyxy[kept],
            [self.labels[row] for row in kept],
            self.crowd[kept],
            None if self.corners is None else self.corners[kept],
            None if self.polygons is None else self.polygons[kept],
        )

    def compared_by(self, found: Objects) -> str:
        """What overlap is measured on: "masks", "oriented boxes" or "boxes"."""
        if self.polygons is not None and found.polygons is not None:
            return "masks"
        shaped = self.corners is not None or self.polygons is not None
        return "oriented boxes" if shaped and found.shaped else "boxes"

    def judge(self, xyxy: np.ndarray, labels: list[str], overlap: ArrayLike = 0.5) -> np.ndarray:
        """COCO's verdict on N boxes given best first: 1 right, 0 wrong, NaN inside a crowd.

        It is (N,) for one least overlap, and (overlaps, N) for several.
        """
        shared = boxes.shared_area(xyxy[:, None], self.xyxy) * self._alike(labels)
        return self._verdicts(shared, boxes.areas(xyxy)[:, None], boxes.areas(self.xyxy), overlap)

    def judge_objects(self, found: Objects, overlap: ArrayLike = 0.5) -> np.ndarray:
        """As `judge`, by what `compared_by` names. A label with no mask is judged by its box."""
        if (kind := self.compared_by(found)) == "boxes":
            return self.judge(found.xyxy, found.labels, overlap)
        import shapely

        from foveal.geometry import polygons

        own, theirs = (polygons.of_rows(x.xyxy, x.corners, x.polygons) for x in (found, self))
        if kind == "oriented boxes":
            own = own if found.polygons is None else shapely.oriented_envelope(own)
            theirs = theirs if self.polygons is None else shapely.oriented_envelope(theirs)
        alike = self._alike(found.labels)
        shared = boxes.shared_area(found.xyxy[:, None], self.xyxy) * alike
        bare = np.zeros(len(theirs), bool) if self.polygons is None else ~self.polygons.given()
        bare &= self.corners is None
        i, j = (alike & ~bare).nonzero()
        near = boxes.shared_area(shapely.bounds(own)[i], shapely.bounds(theirs)[j]) > 0
        shared[i, j] = 0
        shared[i[near], j[near]] = polygons.shared_area(own[i[near]], theirs[j[near]])
        areas = np.where(bare, boxes.areas(found.xyxy)[:, None], shapely.area(own)[:, None])
        return self._verdicts(shared, areas, shapely.area(theirs), overlap)

    def _alike(self, labels: list[str]) -> np.ndarray:
        return np.array(labels, str)[:, None] == np.array(self.labels, str)

    def _verdicts(
        self, shared: np.ndarray, areas: np.ndarray, own_areas: np.ndarray, overlap: ArrayLike
    ) -> np.ndarray:
        """From the (N, labels) area that each find shares with each label of its class."""
        least = np.atleast_1d(overlap)
        inside = (shared / np.maximum(areas, 1e-12) * self.crowd).max(axis=1, initial=0)
        verdicts = np.where(inside >= least[:, None], np.nan, 0)
        fit = shared / np.maximum(areas + own_areas - shared, 1e-12) * ~self.crowd
        free = np.ones((len(least), len(self.labels)), bool)
        for row in (fit >= least.min()).any(axis=1).nonzero()[0].tolist():
            offers = fit[row] * free
            right = (offers.max(axis=1) >= least).nonzero()[0]
            verdicts[right, row], free[right, offers.argmax(axis=1)[right]] = 1, False
        return verdicts if np.ndim(overlap) else verdicts[0]


@dataclass(frozen=True, eq=False)
class LabelledImage:
    path: Path
    truth: Truth


@dataclass(frozen=True, eq=False)
class LabelledSet:
    """
    Attributes:
        classes: each label's classes of the detector, in the form that `explore` takes.
        missing: the images that the labels name and the folder lacks.
    """

    images: list[LabelledImage]
    classes: dict[str, list[str]]
    missing: tuple[str, ...] = ()
