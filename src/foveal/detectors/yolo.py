"""Ultralytics ONNX exports, with every class's score kept."""

import ast

import cv2
import numpy as np

from foveal import boxes
from foveal.detections import WEAKEST_CUE, Detections
from foveal.detectors.onnx_file import OnnxFile
from foveal.detectors.runtime import Runtime
from foveal.pixels import resize

PADDING = 114
MOST_CANDIDATES = 5000


class Yolo:
    """Call it on an RGB array, which it letterboxes to the model's input.

    It reads both raw layouts: (1, 4 + K, anchors) from YOLOv8 on, and YOLOv5's
    (1, anchors, 5 + K), whose fifth column is an objectness that multiplies the scores.

    Args:
        overlap: of two boxes of one class with a higher IoU, the weaker is dropped.
        runtime, threads: see `open_session`.
    """

    def __init__(
        self,
        model: OnnxFile,
        *,
        overlap: float = 0.7,
        runtime: Runtime | None = None,
        threads: int | None = None,
    ) -> None:
        if [len(x.shape) for x in model.inputs] != [4] or model.inputs[0].shape[1] not in (3, None):
            raise model.refusal("it doesn't take one RGB image")
        if (task := model.metadata.get("task", "detect")) != "detect":
            raise model.refusal(f"it was exported for the task {task!r}, not 'detect'")
        if "names" not in model.metadata:
            raise model.refusal("it lacks the class names that an Ultralytics export carries")
        try:
            names = ast.literal_eval(model.metadata["names"])
            default = ast.literal_eval(model.metadata.get("imgsz", "[640, 640]"))
        except (ValueError, SyntaxError) as error:
            raise model.refusal("its metadata is damaged") from error
        self.names = tuple(map(str, names.values() if isinstance(names, dict) else names))
        self.name = f"onnx-{model.digest}"
        self._input = model.inputs[0]
        height, width = self._input.shape[2:]
        self.input_size = (width or default[1], height or default[0])
        self._overlap = overlap
        self._session = model.open(runtime, threads)
        shape = model.outputs[0].shape
        if None in shape[1:]:
            shape = self._infer(np.zeros((1, 1, 3), np.uint8)).shape
        classes = len(self.names)
        built_in_nms = "'nms': True" in model.metadata.get("args", "")
        if built_in_nms or model.metadata.get("end2end") == "True":
            raise model.refusal("it has NMS built in; export it with nms=False")
        if len(shape) != 3 or (shape[1] != 4 + classes and shape[2] != 5 + classes):
            raise model.refusal(f"an output of shape {shape} isn't boxes for {classes} classes")
        self._objectness = shape[1] != 4 + classes

    def __call__(self, pixels: np.ndarray) -> Detections:
        size = np.array(pixels.shape[1::-1])
        fitted = np.maximum(np.rint(size * min(self.input_size / size)), 1).astype(int)
        (output,) = self._infer(resize(pixels, (fitted[0], fitted[1])))
        if self._objectness:
            rows = output[output[:, 4] >= WEAKEST_CUE].astype(np.float32)
            scores = rows[:, 5:] * rows[:, 4:5]
        else:
            rows = output[:, output[4:].max(axis=0) >= WEAKEST_CUE].T.astype(np.float32)
            scores = rows[:, 4:]
        centre, extent = rows[:, :2] - self._margin(fitted), rows[:, 2:4]
        # Each class is moved clear of the others, so that one pass suppresses within classes.
        apart = centre - extent / 2 + scores.argmax(axis=1)[:, None] * 4 * max(self.input_size)
        kept = cv2.dnn.NMSBoxes(
            np.hstack([apart, extent]).tolist(),
            scores.max(axis=1).tolist(),
            WEAKEST_CUE,
            self._overlap,
            top_k=MOST_CANDIDATES,
        )
        keep, scale = np.array(kept, int), size / fitted
        xyxy = boxes.from_centres(centre[keep] * scale, extent[keep] * scale)
        return Detections(xyxy, scores[keep], self.names)

    def _margin(self, size: np.ndarray) -> np.ndarray:
        return (self.input_size - size) // 2

    def _infer(self, pixels: np.ndarray) -> np.ndarray:
        height, width = pixels.shape[:2]
        left, top = self._margin(np.array([width, height]))
        planes = np.full((3, *self.input_size[::-1]), PADDING, np.uint8)
        planes[:, top : top + height, left : left + width] = cv2.split(pixels)
        tensor = np.multiply(planes[None], 1 / 255, dtype=np.float32)
        return self._session({self._input.name: tensor.astype(self._input.dtype, copy=False)})[0]
