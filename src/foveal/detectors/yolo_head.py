"""YOLO networks, however they are run: what goes in, and the layouts of what comes out."""

import functools
from typing import Literal, NamedTuple

import cv2
import numpy as np

from foveal.core.detections import WEAKEST_CUE, Detections
from foveal.core.pixels import resize
from foveal.detectors import yolo_shapes
from foveal.detectors.model import Model, by_box, from_top_classes
from foveal.detectors.names import LabelMap
from foveal.geometry import boxes, oriented
from foveal.geometry.boxes import Size

#: One image's output, for K classes. Further values are a mask's coefficients, an oriented box's
#: angle, or keypoints, which are ignored.
#:   yolov8: (4 + K, N) of centre, size and scores, from YOLOv8 on.
#:   yolov5: (N, 5 + K), whose fifth column, the objectness, multiplies the scores.
#:   yolox: the same, with each box as its offset from its cell and its log size, in strides.
#:   yolox_decoded: YOLOX exported to give boxes as YOLOv5 does.
#:   end_to_end: (N, 6) of corners, score and class, where NMS is built in or not needed. An
#:     oriented box has its centre and size in place of its corners.
#:   rt_detr: (N, 4 + K), or (N, 6) with a score and a class, in shares of the input.
Layout = Literal["yolov8", "yolov5", "yolox", "yolox_decoded", "end_to_end", "rt_detr"]
#: These take BGR in 0..255, padded on the right and below. The others take RGB in 0..1, centred.
YOLOX = ("yolox", "yolox_decoded")
TASKS = ("detect", "segment", "pose", "obb")

PADDING = 114
#: The logarithm of a box's size in strides stays below this, and a size in pixels doesn't.
LARGEST_LOG_SIZE = 10
#: NMS takes the strongest boxes only, which bounds its time.
MOST_CANDIDATES = 5000
#: Of two boxes of one class with a higher IoU, the weaker is dropped.
NMS_IOU = 0.7


class Placing(NamedTuple):
    """A view in the input: the padding before it, its pixels for each of the input's, its size."""

    margin: np.ndarray
    scale: np.ndarray
    size: Size


class YoloHead(Model):
    """Letterboxes each view for `_run`, or stretches it for RT-DETR, and reads the boxes."""

    input_size: Size
    _classes: LabelMap
    _layout: Layout
    _channels = 3
    _oriented = False

    @property
    def _gain(self) -> float:
        return 1 if self._layout in YOLOX else 1 / 255

    def _run(self, planes: np.ndarray) -> list[np.ndarray]:
        """The network's boxes for (B, channels, H, W) uint8 times `_gain`, then any prototypes."""
        raise NotImplementedError

    def _detect(self, views: list[np.ndarray]) -> list[Detections]:
        planes = np.full((len(views), self._channels, *self.input_size[::-1]), PADDING, np.uint8)
        placings = []
        for view, canvas in zip(views, planes, strict=True):
            size, fitted = np.array(view.shape[1::-1]), np.array(self.input_size)
            if self._layout != "rt_detr":
                fitted = np.maximum(np.rint(size * min(fitted / size)), 1).astype(int)
            margin = np.zeros(2, int) if self._layout in YOLOX else (self.input_size - fitted) // 2
            (width, height), (left, top) = fitted, margin
            pixels = resize(view, (width, height))
            if self._channels == 1:
                pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
            elif self._layout in YOLOX:
                pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
            canvas[:, top : top + height, left : left + width] = cv2.split(pixels)
            placings.append(Placing(margin, size / fitted, view.shape[1::-1]))
        return [self._read(*own) for own in zip(placings, *self._run(planes), strict=True)]

    def _read(
        self, placing: Placing, output: np.ndarray, prototypes: np.ndarray | None = None
    ) -> Detections:
        if self._layout == "rt_detr":
            return self._read_queries(output.astype(np.float32), placing.scale)
        margin, scale, size = placing
        if self._layout == "end_to_end":
            rows = output.astype(np.float32)
            kept, scores = by_box(rows[:, :4], rows[:, 4], rows[:, 5], self._classes)
        else:
            rows, scores = self._candidates(output)
            kept = self._suppress(rows, scores, margin)
            scores = scores[kept]
        rows = rows[kept]
        if self._oriented:
            corners = oriented.from_centres(rows[:, :2] - margin, rows[:, 2:4], rows[:, -1]) * scale
            return Detections(oriented.to_boxes(corners), scores, self.names, corners=corners)
        if self._layout == "end_to_end":
            xyxy = (rows[:, :4] - np.tile(margin, 2)) * np.tile(scale, 2)
        else:
            xyxy = boxes.from_centres((rows[:, :2] - margin) * scale, rows[:, 2:4] * scale)
        masks = None
        if prototypes is not None:
            cells = np.divide(prototypes.shape[:0:-1], self.input_size)
            masks = yolo_shapes.masks_from(
                prototypes.astype(np.float32, copy=False),
                rows[:, -len(prototypes) :],
                xyxy,
                scores.max(axis=1),
                (cells / scale, cells * margin),
                size,
            )
        return Detections(xyxy, scores, self.names, polygons=masks)

    def _read_queries(self, rows: np.ndarray, scale: np.ndarray) -> Detections:
        xyxy = boxes.from_centres(rows[:, :2], rows[:, 2:4])
        xyxy *= np.tile(scale * self.input_size, 2)
        # With two classes both of its layouts have six columns, but a class is a whole number.
        if rows.shape[1] != 6 or (rows[:, 5] % 1).any():
            scores = rows[:, 4:][:, self._classes.columns]
            keep = scores.max(axis=1) >= WEAKEST_CUE
            return Detections(xyxy[keep], scores[keep], self.names)
        return from_top_classes(xyxy, rows[:, 4], rows[:, 5], self._classes)

    def _candidates(self, output: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows that may be worth keeping, from their centre and size on, and their scores."""
        columns = self._classes.columns
        if self._layout == "yolov8":
            strong = output[4 : 5 + columns[-1]].max(axis=0) >= WEAKEST_CUE
            rows = output[:, strong].T.astype(np.float32)
            return rows, rows[:, 4:][:, columns]
        strong = output[:, 4] >= WEAKEST_CUE
        rows = output[strong].astype(np.float32)
        if self._layout == "yolox":
            cells = grid_cells(self.input_size, levels=4)[: len(output)][strong]
            rows[:, :2] = (rows[:, :2] + cells[:, :2]) * cells[:, 2:]
            rows[:, 2:4] = np.exp(rows[:, 2:4].clip(max=LARGEST_LOG_SIZE)) * cells[:, 2:]
        return rows, rows[:, 5:][:, columns] * rows[:, 4:5]

    def _suppress(self, rows: np.ndarray, scores: np.ndarray, margin: np.ndarray) -> np.ndarray:
        """The indices of the rows that are kept, the strongest first."""
        centre, extent = rows[:, :2] - margin, rows[:, 2:4]
        strength, label = scores.max(axis=1), scores.argmax(axis=1)
        if self._oriented:
            order = np.argsort(-strength, kind="stable")[:MOST_CANDIDATES]
            ranked = centre[order], extent[order], rows[order, -1], label[order]
            return order[yolo_shapes.suppress_oriented(*ranked, NMS_IOU)]
        # Each class is moved clear of the others, so that one pass suppresses within classes.
        apart = centre - extent / 2 + label[:, None] * 4 * max(self.input_size)
        kept = cv2.dnn.NMSBoxes(
            np.hstack([apart, extent]).tolist(),
            strength.tolist(),
            WEAKEST_CUE,
            NMS_IOU,
            top_k=MOST_CANDIDATES,
        )
        return np.array(kept, int)


@functools.lru_cache(maxsize=4)
def grid_cells(input_size: Size, levels: int) -> np.ndarray:
    """The column, row and stride of each cell of the grids, (N, 3), from stride 8 up."""
    grids = []
    for stride in (8, 16, 32, 64)[:levels]:
        width, height = (-(-side // stride) for side in input_size)
        row, column = np.indices((height, width)).reshape(2, -1)
        grids.append(np.column_stack([column, row, np.full(len(row), stride)]))
    return np.concatenate(grids)
