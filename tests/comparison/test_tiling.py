from dataclasses import replace

import blocks
import numpy as np
import pytest

from foveal import Objects
from foveal.comparison import tiling
from foveal.comparison.merging import MERGES
from foveal.geometry import boxes
from foveal.sources import open_scene


def objects(xyxy, confidence, labels=None):
    count = len(confidence)
    corners, labels = np.array(xyxy, float).reshape(-1, 4), labels or ["a"] * count
    return Objects(corners, labels, np.array(confidence), np.zeros((count, 0)), (), [()] * count)


def test_slices_are_sahis():
    windows = tiling.slices((1920, 1080), 640)
    assert [w[0] for w in windows[:4]] == [0, 512, 1024, 1280]
    assert sorted({w[1] for w in windows}) == [0, 440]
    assert len(windows) == 8
    assert tiling.slices((1000, 300), 640, 0) == [(0, 0, 640, 300), (360, 0, 1000, 300)]
    assert tiling.slices((640, 480), 640) == []


def test_a_piece_is_kept_by_iou_dropped_by_ios_and_joined_by_greedy_merging():
    found = objects([[0, 0, 100, 100], [70, 0, 110, 100]], [0.9, 0.6])
    assert len(MERGES["nms"](found)) == 2
    assert MERGES["nms-ios"](found).xyxy.tolist() == [[0, 0, 100, 100]]
    joined = MERGES["greedy"](found)
    assert (joined.xyxy.tolist(), joined.confidence.tolist()) == ([[0, 0, 110, 100]], [0.9])


def test_greedy_merging_is_not_transitive_and_keeps_classes_apart():
    chain = [[0, 0, 10, 10], [5, 0, 15, 10], [10, 0, 20, 10], [0, 0, 10, 10]]
    merged = MERGES["greedy"](objects(chain, [0.9, 0.8, 0.7, 0.6], list("aaab")))
    assert merged.xyxy.tolist() == [[0, 0, 15, 10], [10, 0, 20, 10], [0, 0, 10, 10]]
    assert merged.labels == list("aab")


@pytest.mark.parametrize("name", MERGES)
def test_nothing_merges_to_nothing(name):
    assert len(MERGES[name](objects([], []))) == 0
    assert len(MERGES[name](objects([[0, 0, 5, 5]], [0.001]))) == 0


def test_nms_equals_the_textbook_loop_on_many_boxes():
    rng = np.random.default_rng(0)
    xyxy = boxes.from_centres(rng.uniform(0, 400, (900, 2)), rng.uniform(10, 60, (900, 2)))
    confidence, overlap, kept = rng.uniform(0.02, 1, 900), boxes.iou(xyxy, xyxy), []
    for row in np.argsort(-confidence):
        if not (overlap[row, kept] >= 0.3).any():
            kept.append(row)
    merged = replace(MERGES["nms"], match_threshold=0.3)(objects(xyxy, confidence))
    assert merged.xyxy.tolist() == xyxy[kept].tolist()


def test_tiling_finds_each_block_once_in_pixels_of_the_scene():
    pixels, xyxy, classes = blocks.picture(1, 9, (960, 720))
    looks = tiling.look_at(open_scene(pixels), tiling.slices((960, 720), 320), blocks.detect)
    found = MERGES["greedy"](tiling.boxes_of(looks, None))
    assert len(looks) == 12
    assert sorted(zip(found.xyxy.tolist(), found.labels, strict=True)) == sorted(
        zip(xyxy.tolist(), [blocks.NAMES[k] for k in classes], strict=True)
    )
