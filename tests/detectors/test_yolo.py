import numpy as np
import pytest
import spots
from onnx import helper

import foveal
from foveal.detectors.onnx_file import OnnxFile
from foveal.detectors.yolo import Yolo
from foveal.errors import InputError
from foveal.geometry import boxes
from foveal.sources import open_scene

#: The sofa's two cats, as DETR's model card has them.
CATS = np.array([[13.24, 52.05, 314.02, 470.93], [345.4, 23.85, 640.37, 368.72]])
#: Letterboxed into 640×640, this view is halved and has a margin of 160 px above it.
VIEW = np.zeros((640, 1280, 3), np.uint8)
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
        (300, [*CORNERS, 0.8, 2], [0, 0, 0.8], {}),
        (300, [*SHARES, 0.1, 0.8], [0.1, 0.8], {"description": "Ultralytics rt-detr-l model"}),
        (300, [*SHARES, 0.8, 1], [0, 0.8], {"head": "RTDETRDecoder"}),
    ],
)
def test_layouts_are_told_apart(tmp_path, rows, row, scores, options):
    model = OnnxFile.read(fixed(tmp_path / "a.onnx", rows, row, len(scores), **options))
    found = Yolo(model, runtime="onnxruntime")(VIEW)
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


def test_number_types_are_those_of_the_onnx_package():
    import onnx

    from foveal.detectors.onnx_file import DTYPES

    for number, name in DTYPES.items():
        assert np.dtype(name) == onnx.helper.tensor_dtype_to_np_dtype(number)
