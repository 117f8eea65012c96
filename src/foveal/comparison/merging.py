"""The rules by which plain tiling joins the boxes of its tiles, as SAHI has them."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from foveal.core.detections import WEAKEST_CUE
from foveal.core.record import Objects
from foveal.geometry import boxes
from foveal.geometry.outlines import Rings

#: Tiling keeps every box that foveal can use. On hard scenes, those under 0.01 add 3 AP50.
LEAST_SCORE = WEAKEST_CUE
#: SAHI's default threshold. In greedy merging, weaker boxes would swell the others.
USUAL_SCORE = 0.3


def iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Intersection over union, row by row."""
    shared = boxes.shared_area(a, b)
    return shared / (boxes.areas(a) + boxes.areas(b) - shared)


def ios(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Intersection over the smaller box, row by row."""
    return boxes.shared_area(a, b) / np.minimum(boxes.areas(a), boxes.areas(b))


@dataclass(frozen=True)
class Merge:
    """Each box, from the strongest down, absorbs the weaker ones of its class that match it.

    As in SAHI, shapes match by their upright boxes. Masks are united where their boxes grow, and
    oriented boxes never grow.

    Attributes:
        match_threshold: two boxes match if their `metric` is at least this.
        grows: whether a box grows to hold those that it absorbs, or just suppresses them.
        min_score: weaker boxes are dropped first.
    """

    title: str
    metric: Callable[[np.ndarray, np.ndarray], np.ndarray]
    grows: bool = False
    min_score: float = LEAST_SCORE
    match_threshold: float = 0.5

    def __call__(self, found: Objects) -> Objects:
        order = np.argsort(-found.confidence, kind="stable")
        found = found[order[found.confidence[order] >= self.min_score]]
        groups = self._groups(found)
        kept = found[np.array(list(groups), int)]
        if not (self.grows and groups) or found.corners is not None:
            return kept
        joined = [self._joined(found.xyxy, row, others) for row, others in groups.items()]
        kept = replace(kept, xyxy=np.array([boxes.hull(found.xyxy[rows]) for rows in joined]))
        if found.polygons is None:
            return kept
        return replace(kept, polygons=[_united(found.polygons, rows) for rows in joined])

    def _groups(self, found: Objects) -> dict[int, list[int]]:
        """For each row that is kept, those that it absorbs. Rows come strongest first."""
        label = np.unique(np.array(found.labels, str), return_inverse=True)[1]
        weaker = defaultdict(list)
        for i, j in boxes.overlaps(found.xyxy, found.xyxy):
            alike = (i < j) & (label[i] == label[j])
            i, j = i[alike], j[alike]
            match = self.metric(found.xyxy[i], found.xyxy[j]) >= self.match_threshold
            for row, other in zip(i[match].tolist(), j[match].tolist(), strict=True):
                weaker[row].append(other)
        groups, absorbed = {}, set[int]()
        for row in range(len(found)):
            if row not in absorbed:
                groups[row] = sorted(set(weaker[row]) - absorbed)
                absorbed.update(groups[row])
        return groups

    def _joined(self, xyxy: np.ndarray, row: int, others: list[int]) -> list[int]:
        """A row, with each of the others that still matches its box as that grows."""
        rows = [row]
        for other in others:
            if self.metric(boxes.hull(xyxy[rows]), xyxy[other]) >= self.match_threshold:
                rows.append(other)
        return rows


def _united(outlines: list[Rings], rows: list[int]) -> Rings:
    from foveal.geometry import polygons

    if len(rows) == 1:
        return outlines[rows[0]]
    return polygons.united([outlines[row] for row in rows if outlines[row]])


MERGES = {
    "nms": Merge("NMS", iou),
    "nms-ios": Merge("NMS by IoS", ios),
    "greedy": Merge("greedy", ios, grows=True, min_score=USUAL_SCORE),
    "greedy-iou": Merge("greedy by IoU", iou, grows=True, min_score=USUAL_SCORE),
}
#: Those that are tried when none is named. "greedy" is SAHI's default.
USUAL_MERGES = ("nms", "nms-ios", "greedy")
