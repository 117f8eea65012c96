import json

import blocks
import numpy as np
import pytest
from PIL import Image

import foveal
from foveal import Calibration, Detections
from foveal.calibration.fixating import FixatedRollout, matched_boxes, roll_out
from foveal.errors import InputError, UsageError
from foveal.geometry import boxes
from foveal.labelled.data import Truth
from foveal.models.calibration import shipped
from foveal.retinas.named import FIXATING, fixating_retina

OPTIONS = {"detector": blocks.detect, "retina": "laplacian"}


@pytest.mark.parametrize("labels", ["coco", "yolo", None])
def test_a_sigmoid_detector_is_calibrated_saved_and_used(tmp_path, labels):
    folder = blocks.write_folder(tmp_path / "set", 6, labels)
    foveal.calibrate(folder, gazes=6, **OPTIONS).save(tmp_path / "fit.json")
    stored = json.loads((tmp_path / "fit.json").read_text())
    assert (stored["format"], stored["detector"]) == (2, "blocks")
    assert ("model-labelled" in stored["source"]) == (labels is None)
    model = Calibration.load(tmp_path / "fit.json").score_model()
    own = np.einsum("lkk->lk", model.alpha) / model.alpha.sum(axis=2)
    assert own.min() > 0.5 and own[0].mean() > own[3].mean()  # blur flattens the scores

    pixels, _, classes = blocks.picture(99)
    for preset in (None, "thesis"):
        found = foveal.explore(pixels, preset=preset, calibration=tmp_path / "fit.json", **OPTIONS)
        assert set(found.objects.labels) == {blocks.NAMES[k] for k in classes}
    with pytest.raises(UsageError, match="fitted for the detector 'blocks'"):
        other = OPTIONS | {"detector": lambda pixels: blocks.detect(pixels)}
        foveal.explore(pixels, calibration=tmp_path / "fit.json", **other)


def test_labels_that_contradict_a_detector_teach_what_its_classes_mean(tmp_path):
    def liar(pixels):
        found = blocks.detect(pixels)
        return Detections(found.xyxy, np.roll(found.scores, 1, axis=1), found.names)

    liar.input_size = 320
    options = {"detector": liar, "retina": "laplacian"}
    fitted = foveal.calibrate(blocks.write_folder(tmp_path, 8), **options)
    before, after = (
        foveal.explore(blocks.picture(99)[0], looks=4, min_confidence=0, calibration=c, **options)
        for c in (None, fitted)
    )
    _, xyxy, classes = blocks.picture(99)
    truth = Truth(xyxy, [blocks.NAMES[k] for k in classes], np.zeros(4, bool))
    assert before.objects.confidence.min() > 0.2
    assert not truth.judge(before.objects.xyxy, before.objects.labels).any()
    shown = after.objects[after.objects.confidence > 0.2]
    assert truth.judge(shown.xyxy, shown.labels).tolist() == [1] * 4
    # The thesis's model, too, learns which class each wrong score stands for.
    model = fitted.score_model()
    assert model.likelihood(np.array([[0.02, 0.9, 0.02]]), np.zeros(1)).argmax() == 0


def test_boxes_match_labels_above_an_iou_of_three_tenths():
    retina = fixating_retina("laplacian", (640, 480))
    xyxy = np.array([[0, 0, 100, 100], [200, 0, 300, 100.0]])
    truth = Truth(xyxy, ["cool", "red"], np.array([False, True]))
    seen = [[0, 0, 100, 31], [0, 0, 100, 29], [0, 0, 100, 100], xyxy[1]]
    scores = [[0.9, 0.1, 0.2], [0.9, 0, 0], [0.2, 0, 0], [0.9, 0, 0]]
    look = blocks.look(retina, retina.gaze((50, 75.5)), Detections(seen, scores, blocks.NAMES))
    rollout = FixatedRollout(retina, [look], "red,cool=green+blue", truth)
    found = matched_boxes([rollout], tuple(blocks.NAMES))
    assert (found.true.tolist(), found.target.tolist()) == ([2], [0])
    assert found.distance == pytest.approx([2])


def test_a_folder_with_nothing_to_fit_is_refused(tmp_path):
    with pytest.raises(InputError, match="no images"):
        foveal.calibrate(tmp_path, **OPTIONS)
    blind = OPTIONS | {"detector": lambda pixels: Detections([], [], blocks.NAMES)}
    for labels, remedy in (("coco", "labels are named"), (None, "have no labels")):
        with pytest.raises(InputError, match=f"nothing to fit.*{remedy}"):
            foveal.calibrate(blocks.write_folder(tmp_path / str(labels), 1, labels), **blind)


@pytest.mark.parametrize("retina", FIXATING)
def test_the_sharp_view_that_stands_in_for_labels_fits_the_detector(tmp_path, retina):
    pixels, xyxy, _ = blocks.picture(0, size=(640, 480))
    Image.fromarray(pixels).save(tmp_path / "a.png")
    shapes = []

    def detect(view):
        shapes.append(view.shape)
        return blocks.detect(view)

    detect.input_size = 320
    rollout = roll_out(tmp_path / "a.png", None, detect, retina, 1, np.random.default_rng(0))
    assert shapes == [(240, 320, 3)] * 2
    assert boxes.iou(xyxy, rollout.guessed.xyxy).max(axis=1).min() > 0.8


def test_the_shipped_model_is_detrs_and_keeps_a_clear_class():
    model = shipped("laplacian").score_model()
    assert shipped("laplacian").detector == "detr" and model.alpha.shape == (7, 80, 80)
    means = model.alpha[0] / model.alpha[0].sum(axis=1, keepdims=True)
    assert (means.argmax(axis=1) == np.arange(80)).mean() > 0.9
