"""Graphs with the inputs and outputs of real exports. Each adds its input's mean to the logits,
which shows how the pixels were scaled."""

import json

import numpy as np
import pytest
import spots
from onnx import TensorProto, helper

import foveal
from foveal.detectors.names import COCO, COCO_IDS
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


def test_rf_detr_may_name_few_of_its_columns(tmp_path):
    named = json.dumps({"class_id_to_name": {"1": "ship"}})
    path = raw(tmp_path / "a.onnx", [-9, -3, -9, -9], ("labels", "dets"), rfdetr_inference=named)
    check(path, ("ship",), sigmoid([IMAGENET - 3]))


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


IDS = [COCO_IDS.get(number, "N/A") for number in range(91)]
RF_DETR, BARE = {"outputs": ("labels", "dets")}, {}
RT_DETR = {"layer": "enc_score_head"}


def top_class(path, columns, column, names, options):
    """The name of the one column with a high logit."""
    path.with_name("classes.txt").write_text("\n".join(names))
    found = foveal.load_detector(raw(path, 30 * np.eye(columns)[column] - 20, **options))(VIEW)
    return found.names[found.scores.argmax()]


@pytest.mark.parametrize(
    ("columns", "column", "names", "options", "name"),
    [
        (91, 88, COCO, RF_DETR, "teddy bear"),
        (91, 18, COCO, BARE, "dog"),
        (92, 18, COCO, BARE, "dog"),
        (91, 18, [name.upper() for name in COCO], RF_DETR, "DOG"),
        (91, 18, ["__background__", *COCO], RF_DETR, "dog"),
        (91, 18, IDS, RF_DETR, "dog"),
        (91, 18, IDS[1:], RF_DETR, "dog"),
        (91, 18, IDS[1:], BARE, "dog"),
        (91, 18, [*IDS[1:], "hair brush"], RF_DETR, "dog"),
        (92, 18, [*IDS, "no object"], BARE, "dog"),
        (80, 16, IDS, RT_DETR, "dog"),
        (80, 16, ["background", *COCO], RT_DETR, "dog"),
        (81, 17, COCO, RT_DETR, "dog"),
        (3, 1, ["ship", "buoy"], RT_DETR, "ship"),
        (3, 2, ["ship", "buoy"], RT_DETR, "buoy"),
        (3, 1, ["ship", "buoy"], BARE, "buoy"),
        (3, 1, ["ship", "buoy", "no_object"], BARE, "buoy"),
        (4, 1, ["ship", "buoy"], BARE, "ship"),
        (3, 1, ["background", "ship", "buoy"], RF_DETR, "ship"),
        (3, 1, ["ship", "buoy", "background"], RF_DETR, "buoy"),
    ],
)
def test_a_list_of_names_is_matched_to_the_head(tmp_path, columns, column, names, options, name):
    assert top_class(tmp_path / "a.onnx", columns, column, names, options) == name


@pytest.mark.parametrize(
    ("columns", "names", "options"),
    [
        (91, COCO[:70], RF_DETR),
        (91, sorted(COCO), RF_DETR),
        (92, ["ship", "buoy"], BARE),
        (80, COCO[:3], RT_DETR),
        (2, ["ship", "buoy", "raft"], RT_DETR),
        (3, ["ship", "buoy"], RF_DETR),  # its spare column may be the first or the last
    ],
)
def test_a_list_that_fits_no_way_or_two_is_refused(tmp_path, columns, names, options):
    with pytest.raises(InputError, match=rf"scores \d+ classes, but .*txt names {len(names)}\."):
        top_class(tmp_path / "a.onnx", columns, 1, names, options)


@pytest.mark.parametrize(
    ("kind", "columns", "labels", "name"),
    [
        ("detr", 3, {1: "ship", 2: "buoy"}, "buoy"),
        ("detr", 4, {1: "ship", 2: "buoy"}, "ship"),
        ("rt_detr", 2, {1: "ship", 2: "buoy"}, "buoy"),
        ("rt_detr", 9, {1: "ship", 7: "buoy"}, "ship"),
        ("detr", 92, dict(enumerate(COCO)), "person"),
        ("rt_detr", 80, COCO_IDS, "bicycle"),
    ],
)
def test_numbered_names_are_matched_to_the_head(tmp_path, kind, columns, labels, name):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": kind, "id2label": labels}))
    assert top_class(tmp_path / "a.onnx", columns, 1, [], {}) == name


def test_the_awkward_export_with_eighty_names(data):
    found = foveal.load_detector(data / "awkward/eighty_names/model.onnx")(VIEW)
    assert [found.names[k] for k in found.scores.argmax(axis=1)] == ["person", "dog", "teddy bear"]


@pytest.mark.parametrize(
    ("config", "layer", "mean"),
    [
        ({"model_type": "deimv2", "backbone_config": {"model_type": "dinov3_vit"}}, "x1", IMAGENET),
        ({"model_type": "deimv2", "backbone_config": {"model_type": "hgnet_v2"}}, "x1", PLAIN),
        ({"DINOv3STAs": {"name": "vit_tiny"}}, "enc_score_head", IMAGENET),
        ({}, "model.backbone.dinov3.norm.bias model.decoder.enc_score_head.bias", IMAGENET),
        ({}, "model.backbone.stem.bias model.decoder.enc_score_head.bias", PLAIN),
    ],
)
def test_deimv2_is_normalised_by_its_backbone(tmp_path, config, layer, mean):
    (tmp_path / "config.json").write_text(json.dumps(config))
    check(
        raw(tmp_path / "a.onnx", [-1, -3], layer=layer), ("0", "1"), sigmoid([mean - 1, mean - 3])
    )


LIMIT, PAD = {"max_height": 64, "max_width": 64}, {"height": 64, "width": 64}


@pytest.mark.parametrize(
    ("settings", "fixed", "filled", "stretch"),
    [
        ({"size": LIMIT, "do_pad": True, "pad_size": PAD}, False, 1 / 2, [1, 2]),
        ({"size": LIMIT, "do_pad": True, "pad_size": PAD}, True, 1 / 2, [1, 2]),
        ({"size": LIMIT}, True, 1 / 2, [1, 2]),
        ({"size": LIMIT}, False, 1, [1, 1]),
        ({"size": LIMIT, "do_pad": False, "pad_size": PAD}, False, 1, [1, 1]),
        (
            {"size": {"shortest_edge": 16, "longest_edge": 64}, "pad_size": PAD},
            False,
            1 / 8,
            [2, 4],
        ),
        ({"size": {"height": 32, "width": 64}, "pad_size": PAD}, True, 1 / 2, [1, 2]),
    ],
)
def test_a_processor_may_keep_the_aspect_and_pad(tmp_path, settings, fixed, filled, stretch):
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(settings))
    path = raw(tmp_path / "a.onnx", [-4, -3], inputs={"x": [1, 3, 64, 64]} if fixed else None)
    detector = foveal.load_detector(path)
    found, _ = detector.batch([VIEW, VIEW.swapaxes(0, 1)])
    assert not detector.any_shape and np.max(detector.input_size) <= 64
    np.testing.assert_allclose(found.xyxy, BOX * np.tile(stretch, 2), atol=0.01)
    mean = IMAGENET * filled  # padding is zero after the normalising
    np.testing.assert_allclose(found.scores, [sigmoid([mean - 4, mean - 3])], atol=1e-4)


def test_a_padded_view_has_its_mask_and_its_whole_size_passed_on(tmp_path):
    settings = {"size": LIMIT, "do_pad": True, "pad_size": PAD}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(settings))
    (tmp_path / "classes.txt").write_text("ship")
    nodes = [
        helper.make_node("Cast", ["orig_target_sizes"], ["size"], to=TensorProto.FLOAT),
        helper.make_node("Concat", ["size", "size"], ["sizes"], axis=1),
        helper.make_node("Mul", ["corners", "sizes"], ["boxes"]),
        helper.make_node("ReduceMean", ["pixel_mask"], ["shown"], keepdims=0),
        helper.make_node("Mul", ["shown", "one"], ["scores"]),
        helper.make_node("Sub", ["one", "one"], ["labels"]),
    ]
    constants = {"corners": np.float32([[[0.4, 0.05, 0.6, 0.25]]]), "one": np.float32([[1]])}
    sizes = ([1, 2], TensorProto.INT64)
    inputs = {"x": [1, 3, 64, 64], "orig_target_sizes": sizes, "pixel_mask": [1, 16, 16]}
    outputs = {"labels": [1, 1], "boxes": [1, 1, 4], "scores": [1, 1]}
    check(
        spots.save_graph(tmp_path / "a.onnx", nodes, inputs, outputs, constants), ("ship",), [0.5]
    )
