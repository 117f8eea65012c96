"""Hold our plain tiling within 1 AP50 of the real SAHI, at the same settings and detector.

It needs the `peers` extra, in an environment of its own, and no torch. Detector outputs are cached.
It fails if a setting differs by more, or in its number of calls.
"""

import argparse
import logging
from pathlib import Path

import numpy as np
from sahi.models.base import DetectionModel
from sahi.predict import get_sliced_prediction
from sahi.prediction import ObjectPrediction

from benchmarks.zoom.recording import SCENES, detector_spec
from foveal import load_detector
from foveal.comparison.merging import MERGES, USUAL_MERGES
from foveal.comparison.scores import Scores
from foveal.comparison.tiling import OVERLAP, input_spec_of, plain_objects, usual_tiles
from foveal.comparison.trials import Method, Outcome, Tiler
from foveal.core.classes import Classes
from foveal.core.pixels import resize
from foveal.evaluation.cache import CachedDetector
from foveal.evaluation.tables import table
from foveal.labelled import read_labelled
from foveal.sources import open_scene

TOLERANCE = 1.0
#: SAHI's `postprocess_type` and `postprocess_match_metric` for each of our merges.
POSTPROCESS = {
    "nms": ("NMS", "IOU"),
    "nms-ios": ("NMS", "IOS"),
    "greedy": ("GREEDYNMM", "IOS"),
    "greedy-iou": ("GREEDYNMM", "IOU"),
}


class SahiModel(DetectionModel):
    """A detector and its `Classes`, as SAHI wants them. It counts its calls."""

    def set_model(self, model) -> None:
        self.model, self.classes = model
        self.calls = 0

    def set_device(self, device: str | None = None) -> None:
        self.device = "cpu"

    def perform_inference(self, image: np.ndarray) -> None:
        size = input_spec_of(self.model).view_size(*image.shape[1::-1])
        found = self.model(resize(image, size)).usable(size)
        scores = self.classes.pool(found)[:, : self.classes.wanted]
        kept = scores.max(axis=1) >= self.confidence_threshold
        xyxy = found.xyxy * np.tile(np.divide(image.shape[1::-1], size), 2)
        self._original_predictions = xyxy[kept].tolist(), scores[kept]
        self.calls += 1

    def _create_object_prediction_list_from_original_predictions(
        self, shift_amount_list=None, full_shape_list=None
    ) -> None:
        shift, shape = (np.ravel(x).tolist() for x in (shift_amount_list, full_shape_list))
        place, found = {"shift_amount": shift, "full_shape": shape}, []
        for box, scores in zip(*self._original_predictions, strict=True):
            k = int(scores.argmax())
            name, score = self.classes.labels[k], float(scores[k])
            found.append(ObjectPrediction(box, k, name, score=score, **place))
        self._object_prediction_list_per_image = [found]


def sahi(pixels: np.ndarray, detector, classes: dict, tile: int, merge: str) -> Outcome:
    least = MERGES[merge].min_score
    model = SahiModel(model=(detector, Classes(classes)), confidence_threshold=least)
    kind, metric = POSTPROCESS[merge]
    options = {"postprocess_type": kind, "postprocess_match_metric": metric, "verbose": 0}
    sliced = get_sliced_prediction(pixels, model, tile, tile, OVERLAP, OVERLAP, **options)
    found = sorted(sliced.object_prediction_list, key=lambda each: -each.score.value)
    objects = plain_objects(
        xyxy=np.array([each.bbox.to_xyxy() for each in found], float).reshape(-1, 4),
        labels=[each.category.name for each in found],
        confidence=np.array([each.score.value for each in found]),
    )
    return Outcome(objects, model.calls, sum(sliced.durations_in_seconds.values()))


def side_by_side(folder: Path, detector, tiles: list[int], merges: list[str]) -> list[list[Scores]]:
    """SAHI's scores and ours, at each setting."""
    labelled = read_labelled(folder)
    tiler = Tiler(detector, labelled.classes, tiles, [MERGES[name] for name in merges])
    settings = {Method.tiled(t, MERGES[name]): (t, name) for t in tiles for name in merges}
    theirs, ours = [], []
    for image in labelled.images:
        scene = open_scene(image.path)
        given = scene.read((0, 0, *scene.size), scene.size), detector, labelled.classes
        theirs.append({method: sahi(*given, *setting) for method, setting in settings.items()})
        ours.append(tiler.outcomes(tiler.look(image.path)))
    truths = [image.truth for image in labelled.images]
    return [
        [Scores.of(method, [image[method] for image in side], truths) for side in (theirs, ours)]
        for method in settings
    ]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="holds scenes/ and detectors/")
    parser.add_argument("--sets", nargs="+", choices=SCENES, default=["sea", "traffic"])
    parser.add_argument("--detector", default="YOLOv8n")
    parser.add_argument("--tiles", nargs="+", type=int)
    parser.add_argument("--merges", nargs="+", choices=MERGES, default=USUAL_MERGES)


def main(args: argparse.Namespace) -> None:
    logging.getLogger("sahi").setLevel(logging.ERROR)
    detector = CachedDetector(load_detector(detector_spec(args.data, args.detector)))
    tiles, rows, gaps, same_calls = args.tiles or usual_tiles(detector), [], [], True
    for name in args.sets:
        for theirs, ours in side_by_side(args.data / "scenes" / name, detector, tiles, args.merges):
            gaps.append(abs(ours.ap50 - theirs.ap50))
            same_calls &= ours.calls == theirs.calls
            figures = (f"{each.ap50:.2f} ({each.calls.value:.1f})" for each in (theirs, ours))
            rows.append([name, ours.method.setting, *figures])
    print(table(["Set", "Setting", "SAHI: AP50 (calls)", "Ours"], rows))
    print(f"The largest difference is {max(gaps):.2f} AP50.")
    if max(gaps) > TOLERANCE or not same_calls:
        raise SystemExit("Our tiling differs from SAHI's.")
