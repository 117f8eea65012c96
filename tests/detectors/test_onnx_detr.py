"""Graphs with the inputs and outputs of real exports. Each adds its input's mean to the logits,
which shows how the pixels were scaled."""

import json

import numpy as np
import pytest
import spots
from onnx import TensorProto, helper

import foveal
from foveal.errors import InputError

VIEW = np.full((100, 200, 3), 255, np.uint8)
BOX = [[80, 10, 120, 50]]
PLAIN, IMAGENET = 1, np.mean((1 - np.array([0.485, 0.456, 0.406])) / [0.229, 0.224, 0.225])
MEAN = helper.make_node("ReduceMean", ["x"], ["mean"], keepdims=0)


def raw(path, logits, outputs=("logits", "pred_boxes"), inputs=None, layer="head", **metadata):
    nodes = [
        MEAN,
        helper.make_node("Add", ["mean", layer], [outputs[0]]),
        helper.make_node("Identity", ["shapes"], [outputs[1]]),
    ]
    constants = {layer: np.float32([[logits]]), "shapes": np.float32([[[0.5, 0.3, 0.2, 0.4]]])}
    shapes = {outputs[1]: [1, 1, 4], outputs[0]: [1, 1, len(logits)]}
    inputs = {"x": [1, 3, "height", "width"]} | (inputs or {})
    return spots.save_graph(path, nodes, inputs, shapes, constants, **metadata)


def sigmoid(logits):
    return 1 / (1 + np.exp(-np.array(logits)))


def check(path, names, scores):
    found = foveal.load_detector(path)(VIEW)
    assert found.names == names
    np.testing.assert_allclose(found.xyxy, BOX, atol=0.01)
    np.testing.assert_allclose(found.scores, [scores], atol=2e-3)


@pytest.mark.parametrize(
    ("kind", "logits", "scores"),
    [
        ("detr", np.log([6, 1, 3]), [0.6, 0.1]),
        ("conditional_detr", [-1, -3], sigmoid([IMAGENET - 1, IMAGENET - 3])),
        ("rt_detr", [-1, -3], sigmoid([PLAIN - 1, PLAIN - 3])),
        ("d_fine", [-1, -3], sigmoid([PLAIN - 1, PLAIN - 3])),
    ],
)
def test_an_export_as_the_hub_lays_it_out(tmp_path, kind, logits, scores):
    (tmp_path / "onnx").mkdir()
    config = {"model_type": kind, "id2label": {"0": "ship", "1": "buoy"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    mask = {"pixel_mask": ([1, 64, 64], TensorProto.INT64)}
    check(raw(tmp_path / "onnx/model.onnx", logits, inputs=mask), ("ship", "buoy"), scores)


def test_the_processors_settings_are_followed(tmp_path):
    settings = {"size": {"height": 96, "width": 128}, "image_mean": [0.5] * 3, "image_std": [1] * 3}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(settings))
    check(path := raw(tmp_path / "a.onnx", [-4, -3]), ("0", "1"), sigmoid([-3.5, -2.5]))
    assert foveal.load_detector(path).input_size == (128, 96)


def test_a_bare_file_tells_its_own_head(tmp_path):
    check(raw(tmp_path / "a.onnx", np.log([3, 1, 6])), ("0", "1"), [0.3, 0.1])
    check(raw(tmp_path / "b.onnx", [1, 2], layer="enc_score_head"), ("0", "1"), sigmoid([2, 3]))
    found = foveal.load_detector(raw(tmp_path / "c.onnx", 20 * np.eye(92)[18]))(VIEW)
    assert (len(found.names), found.names[found.scores.argmax()]) == (80, "dog")


def test_rf_detr(tmp_path):
    named = json.dumps({"class_id_to_name": {"0": "ship", "1": "buoy"}})
    path = raw(tmp_path / "a.onnx", [-1, -3, 4], ("labels", "dets"), rfdetr_inference=named)
    check(path, ("ship", "buoy"), sigmoid([IMAGENET - 1, IMAGENET - 3]))


def test_a_box_that_is_picked_for_two_classes_is_one_box(tmp_path):
    nodes = [
        MEAN,
        helper.make_node("Cast", ["orig_target_sizes"], ["size"], to=TensorProto.FLOAT),
        helper.make_node("Concat", ["size", "size"], ["sizes"], axis=1),
        helper.make_node("Mul", ["corners", "sizes"], ["boxes"]),
        helper.make_node("Mul", ["mean", "chances"], ["scores"]),
        helper.make_node("Identity", ["classes"], ["labels"]),
    ]
    constants = {
        "corners": np.float32([[[0.4, 0.1, 0.6, 0.5]] * 2]),
        "chances": np.float32([[0.7, 0.2]]),
        "classes": np.array([[1, 0]]),
    }
    inputs = {"x": [1, 3, 64, 64], "orig_target_sizes": ([1, 2], TensorProto.INT64)}
    outputs = {"labels": ([1, 2], TensorProto.INT64), "boxes": [1, 2, 4], "scores": [1, 2]}
    path = spots.save_graph(tmp_path / "a.onnx", nodes, inputs, outputs, constants)
    with pytest.raises(InputError, match="no class names"):
        foveal.load_detector(path)
    (tmp_path / "classes.txt").write_text("ship\nbuoy")
    check(path, ("ship", "buoy"), [0.2, 0.7])
