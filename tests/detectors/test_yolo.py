import numpy as np
import pytest
import spots
from onnx import helper

import foveal
from foveal.detectors.names import COCO, COCO_IDS
from foveal.errors import InputError
from foveal.geometry import boxes
from foveal.sources import open_scene

#: The sofa's two cats, as DETR's model card has them.
CATS = np.array([[13.24, 52.05, 314.02, 470.93], [345.4, 23.85, 640.37, 368.72]])
#: Letterboxed into 640×640, this view is halved and has a margin of 160 px above it.
VIEW = np.zeros((640, 1280, 3), np.uint8)
IDS = [COCO_IDS.get(number, "N/A") for number in range(91)]
BOX = [200, 80, 600, 280]
CENTRED, CORNERS, SHARES = (
    [200, 250, 200, 100],
    [100, 200, 300, 300],
    [10 / 32, 9 / 32, 10 / 32, 10 / 32],
)


def fixed(path, rows, row, classes, across=False, **metadata):
    """A model whose output is all but empty, with one box in its first row."""
    table = np.zeros((1, rows, len(row)), np.float32)
    table[0, 0] = row
    table = table.transpose(0, 2, 1) if across else table
    nodes = [
        helper.make_node("ReduceMin", ["images"], ["zero"], keepdims=0),
        helper.make_node("Add", ["zero", "table"], ["output0"]),
    ]
    if classes:
        metadata["names"] = dict(enumerate("abc"[:classes]))
    shapes = {"images": [1, 3, 640, 640]}, {"output0": list(table.shape)}
    return spots.save_graph(path, nodes, *shapes, {"table": table}, **metadata)


@pytest.mark.parametrize(
    ("rows", "row", "scores", "options"),
    [
        (8400, [*CENTRED, 0.1, 0.8], [0.1, 0.8], {"across": True}),
        (8400, [*CENTRED, 0.8], [0.8], {"across": True}),
        (8400, [*CENTRED, 0.1, 0.8, 5, 5], [0.1, 0.8], {"across": True, "task": "segment"}),
        (25200, [*CENTRED, 0.8, 1], [0.8], {}),
        (25200, [*CENTRED, 0.5, 0.2, 1], [0.1, 0.5], {}),
        (300, [*CORNERS, 0.8, 1], [0, 0.8], {"args": {"nms": True}}),
        (6, [*CORNERS, 0.8, 1], [0, 0.8], {"end2end": True}),
        (300, [*CORNERS, 0.8, 0], [0.8], {}),
        (5, [*CENTRED, 0.5, 0.2, 1, 0], [0.1, 0.5, 0], {}),
        (5, [*SHARES, 0.1, 0.2, 0.8], [0.1, 0.2, 0.8], {}),
        (300, [*CORNERS, 0.8, 2], [0, 0, 0.8], {}),
        (300, [*SHARES, 0.1, 0.8], [0.1, 0.8], {"description": "Ultralytics rt-detr-l model"}),
        (300, [*SHARES, 0.8, 1], [0, 0.8], {"head": "RTDETRDecoder"}),
    ],
)
def test_layouts_are_told_apart(tmp_path, rows, row, scores, options):
    found = foveal.load_detector(fixed(tmp_path / "a.onnx", rows, row, len(scores), **options))(
        VIEW
    )
    np.testing.assert_allclose(found.xyxy, [BOX], atol=0.01)
    np.testing.assert_allclose(found.scores, [scores], atol=1e-6)


def test_names_may_lie_beside_the_file(tmp_path):
    path = fixed(tmp_path / "best.onnx", 8400, [*CENTRED, 0.1, 0.8], 0, across=True)
    with pytest.raises(InputError, match=r"best\.txt"):
        foveal.load_detector(path)
    (tmp_path / "best.txt").write_bytes("\ufeffbouée\r\n\r\nship \r\n".encode())
    assert foveal.load_detector(path).names == ("bouée", "ship")


@pytest.mark.parametrize("options", [{"task": "obb"}, {"task": "classify"}, {"task": "pose"}, {}])
def test_other_models_are_refused(tmp_path, options):
    row = [0] * (6 if options else 9)
    with pytest.raises(InputError, match="not a detector that foveal can read"):
        foveal.load_detector(fixed(tmp_path / "a.onnx", 8400, row, 2, across=True, **options))


@pytest.mark.parametrize("batch", [1, 2, "any"])
def test_a_batch_gives_what_single_calls_do(tmp_path, batch):
    detector = foveal.load_detector(spots.save_onnx(tmp_path / "a.onnx", batch))
    views = [spots.picture()[:, start : start + 480] for start in (0, 200, 480)]
    assert detector.batch_size == (2 if batch == 2 else 1)
    for view, found in zip(views, detector.batch(views), strict=True):
        assert len(found)
        np.testing.assert_array_equal(found.xyxy, detector(view).xyxy)


@pytest.mark.parametrize("name", ["yolov8n_int8_640.onnx", "yolov5n_fp16_640.onnx"])
def test_real_exports_find_the_cats(data, name):
    scene = open_scene(data / "detectors/000000039769.png")
    found = foveal.load_detector(data / "detectors" / name)(
        scene.read((0, 0, 640, 480), (640, 480))
    )
    cats = found[found.scores[:, found.names.index("cat")] > 0.3]
    assert boxes.iou(CATS, cats.xyxy).max(axis=1).min() > 0.7
    assert np.count_nonzero(cats.scores[0]) > 1


LONG_PATH = "Ultralytics YOLO26n model trained on work/RTDETR-main/rt-detr/data.yaml"


@pytest.mark.parametrize(
    ("rows", "row", "scores", "options"),
    [
        (300, [*CORNERS, 0.8, 1], [0, 0.8], {"head": "Detect", "end2end": True}),
        (300, [*CORNERS, 0.8, 1], [0, 0.8], {}),
        (300, [*CORNERS, 0.8, 1], [0, 0.8], {"description": "Ultralytics rtdetr-rival model"}),
        (8400, [*CENTRED, 0.1, 0.8], [0.1, 0.8], {"across": True}),
        (25200, [*CENTRED, 0.5, 0.2, 1], [0.1, 0.5], {}),
        (300, [*SHARES, 0.1, 0.2, 0.8], [0.1, 0.2, 0.8], {"description": "YOLOv8n"}),
        (300, [*SHARES, 0.8, 1], [0, 0.8], {"description": "best", "end2end": True}),
    ],
)
def test_words_in_the_description_choose_nothing(tmp_path, rows, row, scores, options):
    path = fixed(
        tmp_path / "a.onnx", rows, row, len(scores), **{"description": LONG_PATH} | options
    )
    found = foveal.load_detector(path)(VIEW)
    np.testing.assert_allclose(found.xyxy, [BOX], atol=0.01)
    np.testing.assert_allclose(found.scores, [scores], atol=1e-6)


def one_row_a_cell(path, size, rows, index, row, **metadata):
    """A model that scores three classes by its first pixel's channels, each over 255."""
    table = np.zeros((1, rows, 8), np.float32)
    table[0, index, :5] = row
    constants = {
        "table": table,
        "zeros": np.zeros(2, int),
        "ones": np.ones(2, int),
        "axes": np.array([2, 3]),
        "shape": np.array([1, 3]),
        "spread": np.eye(3, 8, 5, np.float32) / 255,
    }
    nodes = [
        helper.make_node("Slice", ["images", "zeros", "ones", "axes"], ["corner"]),
        helper.make_node("Reshape", ["corner", "shape"], ["pixel"]),
        helper.make_node("MatMul", ["pixel", "spread"], ["scores"]),
        helper.make_node("Add", ["table", "scores"], ["output"]),
    ]
    path.with_suffix(".txt").write_text("a\nb\nc")
    shapes = {"images": [1, 3, *size[::-1]]}, {"output": [1, rows, 8]}
    return spots.save_graph(path, nodes, *shapes, constants, **metadata)


RAW = [0.5, 0.25, np.log(4), np.log(2), 0.5]


@pytest.mark.parametrize(
    ("size", "rows", "index", "row", "box"),
    [
        ((640, 640), 8400, 10 * 80 + 20, RAW, [148, 74, 180, 90]),
        ((640, 640), 8400, 6400 + 3 * 40 + 5, RAW, [56, 36, 120, 68]),
        ((416, 416), 3549, 2704 + 676 + 2 * 13 + 4, RAW, [80, 40, 208, 104]),
        ((640, 384), 5040, 3840 + 3 * 40 + 5, RAW, [56, 36, 120, 68]),
        ((640, 640), 8500, 8400 + 10 + 2, RAW, [32, 16, 288, 144]),  # with a stride of 64
        ((128, 128), 336, 2 * 16 + 4, RAW, [20, 10, 52, 26]),
        ((640, 640), 8400, 7, [200, 100, 80, 40, 0.5], [160, 80, 240, 120]),  # decoded
    ],
)
def test_yolox_takes_bgr_to_255_in_the_top_left(tmp_path, size, rows, index, row, box):
    detector = foveal.load_detector(one_row_a_cell(tmp_path / "a.onnx", size, rows, index, row))
    found = detector(np.full((size[0], 2 * size[0], 3), (255, 102, 51), np.uint8))
    np.testing.assert_allclose(found.xyxy / 2, [box], atol=0.01)
    np.testing.assert_allclose(found.scores, [[0.1, 0.2, 0.5]], atol=1e-5)


def test_a_few_wild_cells_do_not_make_yolox_look_decoded(tmp_path):
    table = np.tile(np.float32([0.5, 0.5, 1, 1, 0]), (8400, 1))
    table[0, 4], table[1:99, :4] = 1, 300
    path = one_row_a_cell(tmp_path / "a.onnx", (640, 640), 8400, slice(None), table)
    found = foveal.load_detector(path)(np.full((640, 640, 3), 255, np.uint8))
    np.testing.assert_allclose(found.xyxy, [4 + 4 * np.e * np.array([-1, -1, 1, 1])], atol=0.01)


@pytest.mark.parametrize(("objectness", "metadata"), [(1, {}), (0.9, {"stride": 32})])
def test_yolov6_and_yolov5_with_one_anchor_are_not_taken_for_yolox(tmp_path, objectness, metadata):
    row = [*CENTRED, objectness]
    path = one_row_a_cell(tmp_path / "a.onnx", (640, 640), 8400, 7, row, **metadata)
    found = foveal.load_detector(path)(np.full((640, 640, 3), (255, 0, 0), np.uint8))
    np.testing.assert_allclose(found.xyxy, [CORNERS], atol=0.01)
    np.testing.assert_allclose(found.scores, [[objectness / 255, 0, 0]], atol=1e-6)


@pytest.mark.parametrize(
    ("rows", "row", "options"),
    [
        (8400, [*CENTRED, 0.1, 0.1, 0.1, 0.8], {"across": True}),
        (8400, [*CENTRED, 0.1, 0.8], {"across": True}),
        (25200, [*CENTRED, 0.5, 0.2, 1], {}),
        (300, [*SHARES, 0.1, 0.8], {"head": "RTDETRDecoder"}),
    ],
)
def test_names_that_do_not_fit_the_head_are_refused(tmp_path, rows, row, options):
    with pytest.raises(InputError, match=r"scores [24] classes, but .* names 3"):
        foveal.load_detector(fixed(tmp_path / "a.onnx", rows, row, 3, **options))


def test_a_class_past_the_end_of_the_names_is_refused(tmp_path):
    detector = foveal.load_detector(fixed(tmp_path / "a.onnx", 300, [*CORNERS, 0.8, 2], 2))
    with pytest.raises(InputError, match="found class 2, but its names end at 1"):
        detector(VIEW)


@pytest.mark.parametrize(("count", "column", "listed"), [(80, 77, IDS), (91, 88, COCO)])
def test_cocos_names_follow_the_head(tmp_path, count, column, listed):
    path = fixed(tmp_path / "a.onnx", 8400, [*CENTRED, *np.eye(count)[column]], 0, across=True)
    (tmp_path / "classes.txt").write_text("\n".join(listed))
    found = foveal.load_detector(path)(VIEW)
    assert (found.names, found.names[found.scores.argmax()]) == (tuple(COCO), "teddy bear")


@pytest.mark.parametrize(
    ("folder", "label", "box"),
    [
        ("yolox", "person", [278, 228, 378, 428]),
        ("yolo_named_rtdetr", "ship", [100, 100, 200, 300]),
    ],
)
def test_the_awkward_exports(data, folder, label, box):
    detector = data / "awkward" / folder / "model.onnx"
    objects = foveal.explore(np.zeros((640, 640, 3), np.uint8), detector=detector, looks=1).objects
    assert objects.labels == [label]
    np.testing.assert_allclose(objects.xyxy, [box], atol=0.01)


def test_a_file_keeps_the_name_that_released_calibrations_have(data):
    detector = foveal.load_detector(data / "detectors/yolov8n_int8_640.onnx")
    assert (detector.name, detector.title) == ("onnx-83de8f0d2cd5", "yolov8n_int8_640.onnx")
