"""The shapes in COCO's annotations: polygons, run lengths, and CVAT's rotated boxes."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from foveal.core.masks import Masks
from foveal.errors import InputError, require
from foveal.geometry import boxes, oriented, outlines
from foveal.geometry.outlines import Rings


def masks_of(labels: list[dict[str, Any]], path: Path) -> Masks | None:
    """They are decoded only if a detector's shapes are scored against them."""
    stored = [label.get("segmentation") for label in labels]
    if not any(stored):
        return None
    return Masks(partial(_decoded, entry, path) if entry else [] for entry in stored)


def rotation(label: dict[str, Any]) -> float:
    """The degrees by which a box of CVAT's is to be turned clockwise about its centre."""
    attributes = label.get("attributes")
    return float(attributes.get("rotation") or 0) if isinstance(attributes, dict) else 0


def corners_of(labels: list[dict[str, Any]], xyxy: np.ndarray) -> np.ndarray:
    angles = np.radians(list(map(rotation, labels)))
    return oriented.from_centres(boxes.centres(xyxy), boxes.sides(xyxy), angles)


def _decoded(entry: Any, path: Path) -> Rings:
    try:
        return _from_runs(entry) if isinstance(entry, dict) else _from_polygons(entry)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"In {path}, a segmentation is neither lists of x and y nor run lengths with a size."
        ) from error


def _from_polygons(entry: list[Any]) -> Rings:
    """COCO's polygons add up where they overlap."""
    from foveal.geometry import polygons

    parts = entry if isinstance(entry[0], list) else [entry]
    rings = [np.array(part, float).reshape(-1, 2) for part in parts]
    rings = [ring for ring in rings if len(ring) >= 3]
    if not all(np.isfinite(ring).all() for ring in rings):
        raise ValueError
    return polygons.united([[ring] for ring in rings]) if len(rings) > 1 else rings


def _from_runs(entry: dict[str, Any]) -> Rings:
    codec = require("pycocotools.mask", "evaluate")
    height, width = entry["size"]
    if isinstance(entry["counts"], list):
        if sum(entry["counts"]) != height * width:
            raise ValueError
        entry = codec.frPyObjects(entry, height, width)
    x, y, across, down = codec.toBbox(entry).astype(int)
    return outlines.trace(codec.decode(entry)[y : y + down, x : x + across].copy() > 0, (x, y))
