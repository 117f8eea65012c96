import json

import cv2
import numpy as np
import pytest
from PIL import Image

import foveal
from foveal.comparison import tiling
from foveal.comparison.merging import MERGES
from foveal.geometry import oriented, polygons
from foveal.sources import open_scene

#: The second lies across the edge of a tile.
CENTRES = np.array([(100.0, 80), (320, 80), (520, 380)])
BARS = oriented.from_centres(CENTRES, np.tile([90, 24], (3, 1)), np.full(3, np.pi / 4))
PIXELS = cv2.fillPoly(np.zeros((480, 640, 3), np.uint8), BARS.round().astype(int), (255,) * 3)


def detector(shape):
    """It gives an empty view no shapes, as users' functions do."""

    def detect(pixels):
        count, parts, stats, _ = cv2.connectedComponentsWithStats(pixels[..., 0] // 128)
        masks = [parts == k for k in range(1, count)]
        xyxy = np.hstack([stats[1:, :2], stats[1:, :2] + stats[1:, 2:4]])
        corners = [oriented.around(np.argwhere(mask)[:, ::-1] + 0.5) for mask in masks]
        shapes = {shape: masks if shape == "masks" else corners} if masks else {}
        return foveal.Detections(xyxy, np.full((len(masks), 1), 0.9), ["bar"], **shapes)

    detect.names, detect.input_size = ["bar"], 320
    return detect


def tiled(shape, merge):
    looks = tiling.look_at(open_scene(PIXELS), tiling.slices((640, 480), 340, 0), detector(shape))
    found = MERGES[merge](tiling.boxes_of(looks, None))
    found = found[np.argsort(found.xyxy[:, 0])]
    assert len(found) == 3
    shapes = polygons.of_rows(found.xyxy, found.corners, found.polygons)
    return polygons.iou(shapes, polygons.of_corners(BARS))


def test_greedy_merging_unites_the_pieces_of_a_mask_where_nms_keeps_one():
    united, suppressed = tiled("masks", "greedy"), tiled("masks", "nms-ios")
    assert united.min() > 0.88
    assert suppressed[1] < united[1] - 0.1


def test_oriented_boxes_are_placed_in_the_scene_and_never_grow():
    assert tiled("corners", "greedy")[[0, 2]].min() > 0.88
    assert tiled("corners", "greedy").tolist() == tiled("corners", "nms-ios").tolist()


@pytest.mark.parametrize(("shape", "kind"), [("masks", "masks"), ("corners", "oriented boxes")])
@pytest.mark.parametrize(("mirrored", "ap50"), [(False, 100), (True, 0)])
def test_a_comparison_scores_by_shape(tmp_path, shape, kind, mirrored, ap50):
    """A mirrored bar has the same upright box."""
    Image.fromarray(PIXELS).save(tmp_path / "a.png")
    bars = (BARS - CENTRES[:, None]) * (-1 if mirrored else 1, 1) + CENTRES[:, None]
    labels = [
        {"image_id": 0, "category_id": 0, "bbox": [*(centre - 40), 80, 80]}
        | {"segmentation": [bar.ravel().tolist()]}
        for centre, bar in zip(CENTRES, bars, strict=True)
    ]
    listed = {"images": [{"id": 0, "file_name": "a.png"}], "categories": [{"id": 0, "name": "bar"}]}
    (tmp_path / "annotations.json").write_text(json.dumps(listed | {"annotations": labels}))
    comparison = foveal.compare(tmp_path, detector=detector(shape), tile=480, merge="nms", looks=1)
    assert comparison.as_dict()["compared_by"] == kind
    assert [round(each.ap50) for each in comparison.methods] == [ap50] * 4
