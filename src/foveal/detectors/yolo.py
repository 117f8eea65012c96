"""YOLO exports to ONNX, with every class's score kept where the export has them."""

import functools
import re

import numpy as np

from foveal.detectors.names import COCO, ClassNames, LabelMap
from foveal.detectors.onnx_file import OnnxFile, normalised
from foveal.detectors.yolo_head import LARGEST_LOG_SIZE, TASKS, Layout, YoloHead, grid_cells
from foveal.errors import InputError

#: An export that picks its boxes keeps fewer than this many, and a raw one has more.
MOST_PICKED = 1000


class Yolo(YoloHead):
    """The layout is chosen from the file's head, operators and shapes, and where those leave it
    open, from its output for a blank image. See `Layout`.

    Args:
        threads: see `open_session`.
    """

    def __init__(self, model: OnnxFile, *, threads: int | None = None) -> None:
        self._input = model.image_input(channels=(1, 3))
        if (task := model.metadata.get("task", "detect")) not in TASKS:
            raise model.refusal(f"it was exported for the task {task!r}, not 'detect'")
        self.name, self.title, self.batch_size = model.name, model.path.name, model.batch_size()
        channels, height, width = self._input.shape[1:]
        default = [int(side) for side in re.findall(r"\d+", model.metadata.get("imgsz", ""))]
        default = default or [640]
        self.input_size = (width or default[-1], height or default[0])
        self._channels = channels or 3
        self._session = model.open(threads)
        self._oriented = task == "obb"
        # A -seg model has prototypes for a second output. YOLOv5's don't name their task.
        ranks = [len(output.shape) for output in model.outputs]
        self._outputs = [ranks.index(3), ranks.index(4)] if sorted(ranks) == [3, 4] else [0]
        self.shaped = self._oriented or len(self._outputs) > 1
        shape = model.outputs[self._outputs[0]].shape
        if None in shape[1:] or not shape:
            shape = self._blank_output.shape
        if len(shape) != 3:
            raise model.refusal(f"an output of shape {shape} isn't a table of boxes")
        self._layout, self._classes = self._read_head(model, shape[1] or 0, shape[2] or 0)
        self.names = self._classes.names

    def _run(self, planes: np.ndarray) -> list[np.ndarray]:
        return self._infer(normalised(planes, self._input.dtype, self._gain))

    def _infer(self, tensor: np.ndarray) -> list[np.ndarray]:
        outputs = self._session({self._input.name: tensor})
        return [outputs[index] for index in self._outputs]

    @functools.cached_property
    def _blank_outputs(self) -> list[np.ndarray]:
        return self._infer(np.zeros((1, self._channels, *self.input_size[::-1]), self._input.dtype))

    @property
    def _blank_output(self) -> np.ndarray:
        return self._blank_outputs[0]

    def _shape_values(self, model: OnnxFile) -> int:
        """How many of a box's values are its mask's coefficients, or its angle."""
        if len(self._outputs) == 1:
            return int(self._oriented)
        return model.outputs[self._outputs[1]].shape[1] or self._blank_outputs[1].shape[1]

    def _read_head(self, model: OnnxFile, rows: int, columns: int) -> tuple[Layout, LabelMap]:
        names = ClassNames.of_export(model.path, model.metadata)
        shaping = self._shape_values(model)
        extras = bool(shaping) or model.metadata.get("task", "detect") != "detect"
        layout = self._layout_of(model, rows, columns, len(names or COCO), extras)
        count = self._class_count(layout, rows, columns) if layout else 0
        if shaping and count:
            count -= shaping
        elif extras and names and count:  # only the names tell where keypoints begin
            count = len(names) if len(names) < count else 0
        if layout is None or (count is not None and count < 1):
            raise model.refusal(f"an output of {rows} by {columns} isn't boxes for its task")
        if not names and ((extras and not shaping) or count != len(COCO)):
            raise model.lacks_names()
        try:
            return layout, names.matched(count) if names else LabelMap.of(COCO)
        except InputError as error:  # with other columns than supposed, the names may be right
            raise InputError(
                f"{model.path} is not a detector that foveal can read with these names. {error}"
            ) from error

    def _layout_of(
        self, model: OnnxFile, rows: int, columns: int, named: int, extras: bool
    ) -> Layout | None:
        """Never by the file's description, which holds whatever its folders were called."""
        said = model.metadata
        if "RTDETR" in said.get("head", ""):
            return "rt_detr"
        if said.get("end2end") == "True" or "'nms': True" in said.get("args", ""):
            return self._picked_layout(columns, extras)
        # The boxes run along the axis that the named classes don't fit, or else the longer one.
        if columns > 6 and (
            rows == 4 + named or (columns > rows and columns - named not in (4, 5))
        ):
            return "yolov8"
        cells = [len(grid_cells(self.input_size, levels)) for levels in (3, 4)]
        if rows in cells:
            return self._anchor_free_layout(model)
        few = rows <= MOST_PICKED or model.operators & {"NonMaxSuppression", "TopK"}
        if few and rows not in [3 * count for count in cells]:
            return self._picked_layout(columns, extras) or "yolov5"
        return "yolov5"

    def _picked_layout(self, columns: int, extras: bool) -> Layout | None:
        """For a few hundred rows. RT-DETR's boxes are in shares of the input, not in pixels."""
        if not extras and 0 < np.abs(self._blank_output[0, :, :4]).max(initial=0) <= 1:
            return "rt_detr"
        return "end_to_end" if (columns > 6 if extras else columns == 6) else None

    def _anchor_free_layout(self, model: OnnxFile) -> Layout:
        """For a row of box, objectness and scores for each cell, where YOLOv5 has three."""
        table = self._blank_output[0].astype(np.float32)
        filled = table[table[:, :4].any(axis=1), :4]
        # Decoded centres spread over the whole input, while offsets stay around zero.
        usual = np.median(filled, axis=0) if len(filled) else np.zeros(4)
        if usual[:2].max() < min(self.input_size) / 4 and usual[2:].max() < LARGEST_LOG_SIZE:
            return "yolox"
        # YOLOv6 fills the objectness with ones, and YOLOv5 trained with one anchor says so.
        objectness = table[:, 4:5]
        if (objectness.any() and not (objectness % 1).any()) or "stride" in model.metadata:
            return "yolov5"
        return "yolox_decoded"

    def _class_count(self, layout: Layout, rows: int, columns: int) -> int | None:
        """None where each row has a class's number, which unlike a score is whole."""
        if layout == "rt_detr" and columns == 6:
            return 2 if (self._blank_output[..., 5] % 1).any() else None
        counts = {"end_to_end": None, "yolov8": rows - 4, "rt_detr": columns - 4}
        return counts.get(layout, columns - 5)
