"""Ultralytics ONNX exports, with every class's score kept where the export has them."""

import re

import numpy as np

from foveal.detectors.names import Vocabulary, vocabulary_of
from foveal.detectors.onnx_file import OnnxFile, scaled
from foveal.detectors.runtime import Runtime
from foveal.detectors.yolo_head import GAIN, TASKS, Layout, YoloHead

#: An export that picks its boxes keeps fewer than this many, and a raw one has more.
MOST_PICKED = 1000


class Yolo(YoloHead):
    """The layout is chosen from the file's metadata, operators and shapes; see `Layout`.

    Args:
        runtime, threads: see `open_session`.
    """

    def __init__(
        self, model: OnnxFile, *, runtime: Runtime | None = None, threads: int | None = None
    ) -> None:
        self._input = model.image_input(channels=(1, 3))
        if (task := model.metadata.get("task", "detect")) not in TASKS:
            raise model.refusal(f"it was exported for the task {task!r}, not 'detect'")
        self.name, self.title, self.batch_size = model.name, model.path.name, model.batch_size()
        channels, height, width = self._input.shape[1:]
        default = [int(side) for side in re.findall(r"\d+", model.metadata.get("imgsz", ""))]
        default = default or [640]
        self.input_size = (width or default[-1], height or default[0])
        self._channels = channels or 3
        self._session = model.open(runtime, threads)
        shape = model.outputs[0].shape
        if None in shape[1:] or not shape:
            blank = np.zeros((1, self._channels, *self.input_size[::-1]), np.uint8)
            shape = self._run(blank).shape
        if len(shape) != 3:
            raise model.refusal(f"an output of shape {shape} isn't a table of boxes")
        rows, columns = shape[1] or 0, shape[2] or 0
        classes = vocabulary_of(model.path, model.metadata)
        if not classes and (rows == 84 or columns == 85):
            classes = Vocabulary.unnamed(80)
        if not classes:
            raise model.lacks_names()
        self._classes, self.names = classes, classes.names
        layout = _layout(model, rows, columns, len(self.names), extras=task != "detect")
        if layout is None:
            raise model.refusal(
                f"an output of shape {shape} isn't boxes for {len(self.names)} classes "
                f"and the task {task!r}"
            )
        self._layout = layout

    def _run(self, planes: np.ndarray) -> np.ndarray:
        return self._session({self._input.name: scaled(planes, self._input.dtype, GAIN)})[0]


def _layout(model: OnnxFile, rows: int, columns: int, classes: int, extras: bool) -> Layout | None:
    """`extras` says that masks or keypoints follow the boxes' values."""

    def holds(length: int, values: int) -> bool:
        return length > values if extras else length == values

    said = model.metadata
    about = f"{said.get('head')} {said.get('description')}".lower().replace("-", "")
    if "rtdetr" in about or ("GridSample" in model.operators and rows <= MOST_PICKED < 4 * rows):
        return "queries" if columns in (6, 4 + classes) else None
    if said.get("end2end") == "True" or "'nms': True" in said.get("args", ""):
        return "picked" if holds(columns, 6) else None
    if holds(rows, 4 + classes) and columns > (rows if extras else 6):
        return "anchors"
    if extras and columns > rows:
        return None
    few = rows <= MOST_PICKED or model.operators & {"NonMaxSuppression", "TopK"}
    if holds(columns, 6) and few and not _is_anchor_count(rows, model):
        return "picked"
    return "objectness" if holds(columns, 5 + classes) else None


def _is_anchor_count(rows: int, model: OnnxFile) -> bool:
    """YOLOv5 with one class has six columns too, and three anchors for each cell of its grids."""
    height, width = (side or 640 for side in model.inputs[0].shape[2:])
    return rows == 3 * sum((height // stride) * (width // stride) for stride in (8, 16, 32))
