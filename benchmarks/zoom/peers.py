"""Other ways to find objects in a large image, each given the same detector as foveal."""

import logging
from collections.abc import Callable

import numpy as np
import supervision as sv
from sahi.models.base import DetectionModel
from sahi.predict import get_sliced_prediction
from sahi.prediction import ObjectPrediction

from foveal import Detections, Objects
from foveal.core.classes import Classes
from foveal.core.input_spec import InputSpec
from foveal.core.pixels import resize
from foveal.detectors import declared_input
from foveal.geometry import boxes

logging.getLogger("sahi").setLevel(logging.ERROR)

TILES = (1024, 640, 416, 320)
OVERLAP = 0.2
#: Each merge rule's type, metric and least confidence. The first is SAHI's default.
SAHI_MERGES = {
    "default": ("GREEDYNMM", "IOS", 0.3),
    "NMS IoU": ("NMS", "IOU", 0.01),
    "NMS IoS": ("NMS", "IOS", 0.01),
}
SUPERVISION_MERGES = {"NMS IoU": sv.OverlapMetric.IOU, "NMS IoS": sv.OverlapMetric.IOS}


class Meter:
    """A detector as the peers want it, for crops of any size, which counts its calls and pixels."""

    def __init__(self, detector: Callable[[np.ndarray], Detections], classes: dict) -> None:
        self.detector, self.classes = detector, Classes(classes)
        self.input_spec = InputSpec.of(**declared_input(detector))
        self.calls = self.pixels = 0

    def __call__(self, crop: np.ndarray, least: float = 0.01, scale: int = 1) -> sv.Detections:
        size = tuple(scale * side for side in self.input_spec.view_size(*crop.shape[1::-1]))
        self.calls += 1
        self.pixels += size[0] * size[1]
        found = self.detector(resize(crop, size)).usable(size)
        back = np.tile(np.divide(crop.shape[1::-1], size), 2)
        return self.labelled(found, lambda xyxy: xyxy * back, least)

    def labelled(self, found: Detections, place: Callable, least: float = 0.01) -> sv.Detections:
        """Each box under its best wanted label, moved by `place`."""
        scores = self.classes.pool(found)[:, : self.classes.wanted]
        keep = scores.max(axis=1) >= least
        xyxy, scores = place(found.xyxy[keep]), scores[keep]
        return sv.Detections(xyxy, confidence=scores.max(axis=1), class_id=scores.argmax(axis=1))

    def objects(self, found: sv.Detections) -> Objects:
        order = np.argsort(-found.confidence, kind="stable")[:500] if len(found) else []
        labels = [self.classes.labels[found.class_id[i]] for i in order]
        confidence = np.array([found.confidence[i] for i in order])
        no_distribution = np.zeros((len(labels), 0))
        return Objects(
            found.xyxy[order], labels, confidence, no_distribution, (), [()] * len(order)
        )


class _SahiModel(DetectionModel):
    def set_model(self, model: Meter) -> None:
        self.model = model

    def set_device(self, device: str | None = None) -> None:
        self.device = "cpu"

    def perform_inference(self, image: np.ndarray) -> None:
        self._original_predictions = self.model(image, self.confidence_threshold)

    def _create_object_prediction_list_from_original_predictions(
        self, shift_amount_list=None, full_shape_list=None
    ) -> None:
        found = self._original_predictions
        shift, shape = (np.ravel(x).tolist() for x in (shift_amount_list, full_shape_list))
        rows = zip(
            *(x.tolist() for x in (found.xyxy, found.class_id, found.confidence)), strict=True
        )
        self._object_prediction_list_per_image = [
            [
                ObjectPrediction(box, k, str(k), score=score, shift_amount=shift, full_shape=shape)
                for box, k, score in rows
            ]
        ]


def sahi(image: np.ndarray | str, meter: Meter, tile: int, merge: str) -> Objects:
    kind, metric, least = SAHI_MERGES[merge]
    found = get_sliced_prediction(
        image,
        _SahiModel(model=meter, confidence_threshold=least),
        tile,
        tile,
        OVERLAP,
        OVERLAP,
        postprocess_type=kind,
        postprocess_match_metric=metric,
        verbose=0,
    ).object_prediction_list
    return meter.objects(
        sv.Detections(
            np.array([p.bbox.to_xyxy() for p in found], float).reshape(-1, 4),
            confidence=np.array([p.score.value for p in found]),
            class_id=np.array([p.category.id for p in found], int),
        )
    )


def supervision(image: np.ndarray, meter: Meter, tile: int, merge: str) -> Objects:
    slicer = sv.InferenceSlicer(
        meter, tile, int(OVERLAP * tile), overlap_metric=SUPERVISION_MERGES[merge]
    )
    return meter.objects(slicer(image))


def one_pass(image: np.ndarray, meter: Meter, scale: int) -> Objects:
    """The whole image in one call, at `scale` times the detector's usual side."""
    return meter.objects(suppressed([meter(image, scale=scale)], "NMS IoU"))


def glance_and_crop(image: np.ndarray, meter: Meter, tile: int, crops: int) -> Objects:
    """One pass, then a crop centred on each of its best boxes that no crop holds yet."""
    parts = [meter(image, 0.002)]
    waiting = parts[0].xyxy[np.argsort(-parts[0].confidence)]
    limit = np.maximum(np.subtract(image.shape[1::-1], tile), 0)
    while len(waiting) and len(parts) <= crops:
        x, y = (boxes.centres(waiting[0]) - tile / 2).clip(0, limit).astype(int)
        parts.append(meter(image[y : y + tile, x : x + tile]))
        parts[-1].xyxy += (x, y, x, y)
        held = boxes.shared_area(waiting[1:], np.array([x, y, x + tile, y + tile]))
        waiting = waiting[1:][held < 0.9 * boxes.areas(waiting[1:])]
    return meter.objects(suppressed(parts, "NMS IoU"))


def suppressed(parts: list[sv.Detections], merge: str) -> sv.Detections:
    return sv.Detections.merge(parts).with_nms(0.5, overlap_metric=SUPERVISION_MERGES[merge])
