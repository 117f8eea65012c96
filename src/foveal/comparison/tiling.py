"""Plain tiling: the detector on every tile, and once on the whole image."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from foveal.comparison.merging import LEAST_SCORE
from foveal.core.classes import Classes, ClassSpec
from foveal.core.detections import Detections, Detector
from foveal.core.input_spec import InputSpec
from foveal.core.record import Look, Objects
from foveal.detectors import declared_input, detect_all
from foveal.errors import InputError
from foveal.geometry import oriented
from foveal.geometry.boxes import Size, Window
from foveal.protocols import Scene
from foveal.retinas.zoom import ZoomRetina, tiles

OVERLAP = 0.2
#: The usual sides of tiles, over that of the detector's input: 1024, 640, 416 and 320 px for 640.
TILE_SHARES = (1.6, 1.0, 0.65, 0.5)


def input_spec_of(detector: Detector) -> InputSpec:
    return InputSpec.of(**declared_input(detector))


def usual_tiles(detector: Detector) -> list[int]:
    return [round(share * input_spec_of(detector).side) for share in TILE_SHARES]


def slices(size: Size, tile: int, overlap: float = OVERLAP) -> list[Window]:
    """The tiles that go with a pass over the whole image: none if one tile would hold it all."""
    windows = tiles(size, (tile, tile), overlap)
    return windows if len(windows) > 1 else []


def look_at(scene: Scene, windows: Sequence[Window], detector: Detector) -> list[Look]:
    """One call for each window, in batches of the size that the detector does best with."""
    retina, looks = ZoomRetina(scene.size, input_spec_of(detector)), list[Look]()
    batch_size = getattr(detector, "batch_size", 1)
    for start in range(0, len(windows), batch_size):
        gazes = [retina.gaze(window) for window in windows[start : start + batch_size]]
        views = [retina.render(scene, gaze) for gaze in gazes]
        for gaze, found in zip(gazes, detect_all(detector, views), strict=True):
            if not isinstance(found, Detections):
                raise InputError(
                    f"A detector must return foveal.Detections, not {type(found).__name__}."
                )
            looks.append(Look(gaze, found.usable(gaze.view_size), retina.locate(gaze), len(looks)))
    return looks


def boxes_of(looks: Sequence[Look], spec: ClassSpec, min_score: float = LEAST_SCORE) -> Objects:
    """Every box of these looks in pixels of the scene, under its best wanted class, unmerged."""
    classes, parts = Classes(spec), []
    for look in looks:
        scores = classes.pool(look.detections)[:, : classes.wanted]
        if (kept := scores.max(axis=1, initial=-1) >= min_score).any():
            labels = [classes.labels[column] for column in scores[kept].argmax(axis=1).tolist()]
            found, view = look.detections[kept], look.transform
            part = plain_objects(view.to_world(found.xyxy), labels, scores[kept].max(axis=1))
            if found.corners is not None:
                part = replace(part, corners=view.points_to_plane(found.corners))
            if found.polygons is not None:
                placed = [list(map(view.points_to_plane, rings)) for rings in found.polygons]
                part = replace(part, polygons=placed)
            parts.append(part)
    return joined(parts)


def joined(parts: Sequence[Objects]) -> Objects:
    """The rows of several results of `boxes_of`, in one, with any shape that some of them have."""
    found = plain_objects(
        np.vstack([np.zeros((0, 4)), *(part.xyxy for part in parts)]),
        [label for part in parts for label in part.labels],
        np.hstack([[], *(part.confidence for part in parts)]),
    )
    if any(part.corners is not None for part in parts):
        corners = [oriented.from_boxes(x.xyxy) if x.corners is None else x.corners for x in parts]
        found = replace(found, corners=np.concatenate(corners))
    if any(part.polygons is not None for part in parts):
        outlines = [rings for x in parts for rings in x.polygons or [[] for _ in x.labels]]
        found = replace(found, polygons=outlines)
    return found


def plain_objects(xyxy: np.ndarray, labels: list[str], confidence: np.ndarray) -> Objects:
    """With no distribution over classes, and no record of looks."""
    return Objects(xyxy, labels, confidence, np.zeros((len(labels), 0)), (), [()] * len(labels))
