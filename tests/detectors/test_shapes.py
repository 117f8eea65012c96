"""The layouts of -seg and -obb exports. `test_ultralytics.py` holds them to the library's own."""

import sqlite3
from importlib import metadata

import numpy as np
import pytest
import spots
from onnx import helper
from shaped import find_corners, find_masks, moored, paint

import foveal
from foveal.evaluation.cache import CachedDetector
from foveal.geometry import oriented, outlines, polygons

#: Letterboxed into 320×320, this view is halved and has a margin of 80 px above it.
VIEW = np.zeros((320, 640, 3), np.uint8)
CENTRED, CORNERS = [100, 150, 120, 60], [40, 120, 160, 180]


def model(path, count, rows, across, prototypes=None, **metadata):
    table = np.zeros((1, count, len(rows[0])), np.float32)
    table[0, : len(rows)] = rows
    tables = {"boxes": table.transpose(0, 2, 1) if across else table}
    tables |= {} if prototypes is None else {"prototypes": prototypes}
    nodes = [helper.make_node("ReduceMin", ["images"], ["zero"], keepdims=0)]
    nodes += [helper.make_node("Add", ["zero", name], [f"{name}_out"]) for name in tables]
    shapes = {"images": [1, 3, 320, 320]}, {f"{k}_out": list(x.shape) for k, x in tables.items()}
    spots.save_graph(path, nodes, *shapes, tables, names={0: "a", 1: "b"}, **metadata)
    return foveal.load_detector(path)


@pytest.mark.parametrize(
    ("count", "row", "across", "metadata"),
    [
        (2100, [*CENTRED, 0, 0.8], True, {"task": "segment"}),
        (2100, [*CENTRED, 0, 0.8], True, {}),
        (6300, [*CENTRED, 0.8, 0, 1], False, {"stride": 32}),
        (300, [*CORNERS, 0.8, 1], False, {"task": "segment", "end2end": True}),
    ],
    ids=["YOLOv8", "no task", "YOLOv5", "end to end"],
)
def test_a_mask_is_cut_to_its_box_and_placed_in_the_view(tmp_path, count, row, across, metadata):
    prototypes = np.full((1, 3, 80, 80), -1, np.float32)
    prototypes[0, 1, 35:, :30] = 1  # left of 120 px, and below 140
    found = model(tmp_path / "a.onnx", count, [[*row, 0, 2, 0]], across, prototypes, **metadata)(
        VIEW
    )
    assert found.scores.tolist() == [[0, pytest.approx(0.8)]]
    assert outlines.bounds(found.polygons[0]).tolist() == [80, 120, 240, 200]


@pytest.mark.parametrize("end_to_end", [False, True])
def test_oriented_boxes_are_suppressed_by_their_shapes(tmp_path, end_to_end):
    turned = [(100, 150, 0.9), (109, 141, 0.8), *([] if end_to_end else [(101, 151, 0.7)])]
    rows = [[x, y, 120, 10, score, 0, np.pi / 4] for x, y, score in turned]
    options = {"task": "obb", "end2end": end_to_end}
    found = model(
        tmp_path / "a.onnx", 300 if end_to_end else 2100, rows, not end_to_end, **options
    )(VIEW)
    expected = [moored(1, 45, 240, 20, centre=at)[0] for at in [(200, 140), (218, 122)]]
    assert found.corners == pytest.approx(np.array(expected), abs=1e-3)
    assert found.xyxy == pytest.approx(oriented.to_boxes(found.corners))


@pytest.mark.skipif(
    tuple(map(int, metadata.version("onnxruntime").split(".")[:2])) < (1, 24),
    reason="this export's signed ConvInteger needs ONNX Runtime 1.24",
)
def test_the_real_model_outlines_two_cats(data):
    folder = data / "detectors"
    detector = folder / "yolov8n-seg_int8_320.onnx"
    cats = foveal.explore(folder / "000000039769.png", detector=detector, classes="cat", looks=1)
    left, right = sorted(map(polygons.of_rings, cats.objects.polygons), key=lambda x: x.bounds)
    on_the_sofa = polygons.of_rings([oriented.from_boxes(np.array([240, 310, 300, 370]))])
    assert 45_000 < left.area < 60_000
    assert 50_000 < right.area < 68_000
    assert left.envelope.contains(on_the_sofa)
    assert not left.intersects(on_the_sofa)


@pytest.mark.parametrize("function", [find_corners, find_masks])
def test_the_cache_keeps_shapes_and_mends_a_call_stored_without(tmp_path, function):
    calls = []

    def detect(pixels):
        calls.append(1)
        return function(pixels)

    detect.name, detect.shaped = "ships", True
    pixels = paint(moored(2, gap=9, centre=(200, 200))[:, None], (400, 400))
    first, again = (CachedDetector(detect, tmp_path)(pixels) for _ in range(2))
    shapes = [polygons.of_rows(x.xyxy, x.corners, x.polygons).tolist() for x in (first, again)]
    assert (len(calls), again.shaped, shapes[0]) == (1, True, shapes[1])
    with sqlite3.connect(tmp_path / "ships.sqlite") as store:
        store.execute("DROP TABLE shapes")
    assert CachedDetector(detect, tmp_path)(pixels).shaped
