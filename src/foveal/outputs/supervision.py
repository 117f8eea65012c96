"""Objects as `supervision.Detections`, for its annotators and trackers."""

from typing import Any

import numpy as np

from foveal.core.record import Objects
from foveal.errors import require
from foveal.geometry import outlines
from foveal.geometry.boxes import Size
from foveal.geometry.outlines import Rings


def to_supervision(objects: Objects, size: Size) -> Any:
    """`class_id` is a label's place in `objects.names`, or the label itself if all are numbers."""
    sv = require("supervision", "supervision")
    numbered = all(name.isdecimal() for name in objects.names)
    ids = {name: int(name) if numbered else place for place, name in enumerate(objects.names)}
    data: dict[str, np.ndarray] = {"class_name": np.array(objects.labels, str)}
    if objects.corners is not None:
        data["xyxyxyxy"] = objects.corners.astype(np.float32)
    masks = [_compact(sv, rings, size) for rings in objects.polygons or ()]
    return sv.Detections(
        xyxy=objects.xyxy.astype(np.float32),
        mask=sv.CompactMask.merge(masks) if masks else None,
        confidence=objects.confidence.astype(np.float32),
        class_id=np.array([ids[label] for label in objects.labels], int),
        data=data,
    )


def _compact(sv: Any, rings: Rings, size: Size) -> Any:
    """One mask as supervision's crop, which reads like an array the size of the image."""
    box = outlines.bounds(rings) if rings else np.zeros(4)
    x0, y0 = np.floor(box[:2]).clip(0, np.subtract(size, 1)).astype(int).tolist()
    x1, y1 = np.ceil(box[2:]).clip((x0 + 1, y0 + 1), size).astype(int).tolist()
    crop = outlines.fill(rings, (x0, y0, x1, y1), (x1 - x0, y1 - y0)) > 127
    whole = np.array([[0, 0, x1 - x0 - 1, y1 - y0 - 1]])
    return sv.CompactMask.from_dense(crop[None], whole, crop.shape).with_offset(x0, y0, size[::-1])
