"""The result's masks and oriented boxes, made small enough for the page."""

import cv2
import numpy as np

from foveal.core.record import Objects
from foveal.geometry import boxes

#: A point is given in this many steps across its object's box, so that it moves with that box.
STEPS = 200
#: An outline may be off by so many of those steps, or by this many pixels if that is more.
TOLERANCE, PIXELS = 1, 0.4


def shapes_of(objects: Objects) -> list[list[np.ndarray]]:
    """Each object's rings; none at all for a detector that gives only boxes."""
    if not objects.shaped:
        return []
    shapes = []
    for box, rings in zip(objects.xyxy, objects.outlines(), strict=True):
        scale = STEPS / np.maximum(boxes.sides(box), 1e-3)
        placed = [np.rint((ring - box[:2]) * scale).astype(np.int32) for ring in rings]
        tolerance = max(TOLERANCE, PIXELS * scale.min())
        shapes.append([_simpler(ring, tolerance) for ring in placed])
    return shapes


def _simpler(ring: np.ndarray, tolerance: float) -> np.ndarray:
    fewer = cv2.approxPolyDP(ring, tolerance, True)[:, 0]
    return fewer if len(fewer) >= 4 else ring
