"""Objects as `supervision.Detections`, for its annotators and trackers."""

from typing import Any

import numpy as np

from foveal.core.record import Objects
from foveal.errors import require


def to_supervision(objects: Objects) -> Any:
    """`class_id` is a label's place in `objects.names`, or the label itself if all are numbers."""
    numbered = all(name.isdecimal() for name in objects.names)
    ids = {name: int(name) if numbered else place for place, name in enumerate(objects.names)}
    return require("supervision", "supervision").Detections(
        xyxy=objects.xyxy.astype(np.float32),
        confidence=objects.confidence.astype(np.float32),
        class_id=np.array([ids[label] for label in objects.labels], int),
        data={"class_name": np.array(objects.labels, str)},
    )
