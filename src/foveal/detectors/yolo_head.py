"""Ultralytics networks, however they are run: what goes in, and the layouts of what comes out."""

from typing import Literal

import cv2
import numpy as np

from foveal.core.detections import WEAKEST_CUE, Detections
from foveal.core.pixels import resize
from foveal.core.record import Size
from foveal.detectors.model import Model, from_top_classes
from foveal.detectors.names import Vocabulary
from foveal.geometry import boxes

#: One image's output, for K classes. Masks and keypoints add further values, which are ignored.
#:   anchors: (4 + K, N), from YOLOv8 on.
#:   objectness: (N, 5 + K), YOLOv5's, whose fifth column multiplies the scores.
#:   picked: (N, 6) of corners, score and class, where NMS is built in or not needed.
#:   queries: RT-DETR's (N, 4 + K), or (N, 6) with a score and a class, in shares of the input.
Layout = Literal["anchors", "objectness", "picked", "queries"]
TASKS = ("detect", "segment", "pose")

GAIN = 1 / 255
PADDING = 114
MOST_CANDIDATES = 5000
#: Of two boxes of one class with a higher IoU, the weaker is dropped.
OVERLAP = 0.7


class YoloHead(Model):
    """Letterboxes each view for `_run`, or stretches it for RT-DETR, and reads the boxes."""

    input_size: Size
    _classes: Vocabulary
    _layout: Layout
    _channels = 3

    def _run(self, planes: np.ndarray) -> np.ndarray:
        """The network's first output for (B, channels, H, W) uint8, which it takes times `GAIN`."""
        raise NotImplementedError

    def _detect(self, views: list[np.ndarray]) -> list[Detections]:
        planes = np.full((len(views), self._channels, *self.input_size[::-1]), PADDING, np.uint8)
        placings = []
        for view, canvas in zip(views, planes, strict=True):
            size, fitted = np.array(view.shape[1::-1]), np.array(self.input_size)
            if self._layout != "queries":
                fitted = np.maximum(np.rint(size * min(fitted / size)), 1).astype(int)
            (width, height), (left, top) = fitted, (margin := (self.input_size - fitted) // 2)
            pixels = resize(view, (width, height))
            if self._channels == 1:
                pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
            canvas[:, top : top + height, left : left + width] = cv2.split(pixels)
            placings.append((margin, size / fitted))
        outputs = self._run(planes)
        return [self._read(y, *placing) for y, placing in zip(outputs, placings, strict=True)]

    def _read(self, output: np.ndarray, margin: np.ndarray, scale: np.ndarray) -> Detections:
        count = len(self.names)
        if self._layout == "anchors":
            strong = output[4 : 4 + count].max(axis=0) >= WEAKEST_CUE
            rows = output[:, strong].T.astype(np.float32)
            return self._suppress(rows, rows[:, 4 : 4 + count], margin, scale)
        if self._layout == "objectness":
            rows = output[output[:, 4] >= WEAKEST_CUE].astype(np.float32)
            return self._suppress(rows, rows[:, 5 : 5 + count] * rows[:, 4:5], margin, scale)
        rows = output.astype(np.float32)
        if self._layout == "picked":
            xyxy = (rows[:, :4] - np.tile(margin, 2)) * np.tile(scale, 2)
        else:
            xyxy = boxes.from_centres(rows[:, :2], rows[:, 2:4])
            xyxy *= np.tile(scale * self.input_size, 2)
            # With two classes both of its layouts have six columns, but a class is a whole number.
            if rows.shape[1] != 6 or (rows[:, 5] % 1).any():
                keep = rows[:, 4:].max(axis=1) >= WEAKEST_CUE
                return Detections(xyxy[keep], rows[keep, 4:], self.names)
        return from_top_classes(xyxy, rows[:, 4], rows[:, 5], self._classes)

    def _suppress(
        self, rows: np.ndarray, scores: np.ndarray, margin: np.ndarray, scale: np.ndarray
    ) -> Detections:
        centre, extent = rows[:, :2] - margin, rows[:, 2:4]
        # Each class is moved clear of the others, so that one pass suppresses within classes.
        apart = centre - extent / 2 + scores.argmax(axis=1)[:, None] * 4 * max(self.input_size)
        kept = cv2.dnn.NMSBoxes(
            np.hstack([apart, extent]).tolist(),
            scores.max(axis=1).tolist(),
            WEAKEST_CUE,
            OVERLAP,
            top_k=MOST_CANDIDATES,
        )
        keep = np.array(kept, int)
        xyxy = boxes.from_centres(centre[keep] * scale, extent[keep] * scale)
        return Detections(xyxy, scores[keep], self.names)
