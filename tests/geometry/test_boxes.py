import numpy as np
import pytest

from foveal.core.input_spec import InputSpec
from foveal.geometry import boxes
from foveal.retinas.zoom import ZoomRetina, tiles


def test_iou_agrees_with_counting_pixels():
    corners = np.sort(np.random.default_rng(0).integers(0, 20, (25, 2, 2)), axis=1)
    xyxy = corners.reshape(25, 4) + np.array([0, 0, 1, 1])
    masks = np.zeros((25, 21, 21), bool)
    for mask, (x0, y0, x1, y1) in zip(masks, xyxy, strict=True):
        mask[y0:y1, x0:x1] = True
    counted = (masks[:, None] & masks).sum(axis=(2, 3)) / (masks[:, None] | masks).sum(axis=(2, 3))
    np.testing.assert_allclose(boxes.iou(xyxy, xyxy), counted)
    assert boxes.touching(xyxy, xyxy[0]).tolist() == counted[0].nonzero()[0].tolist()


@pytest.mark.parametrize("at_once", [1, 50, 10**6])
@pytest.mark.parametrize("counts", [(0, 9), (9, 0), (1, 60), (70, 45)])
def test_overlaps_are_those_of_trying_every_pair(counts, at_once, monkeypatch):
    monkeypatch.setattr(boxes, "PAIRS_AT_ONCE", at_once)
    rng = np.random.default_rng(0)
    # On whole numbers, so that many boxes are equal or only touch.
    corners = [rng.integers(0, 30, (count, 2)) for count in counts]
    a, b = (np.hstack([xy, xy + rng.choice([1, 2, 5, 25], xy.shape)]) for xy in corners)
    expected = [
        (i, j)
        for i, p in enumerate(a)
        for j, q in enumerate(b)
        if max(p[0], q[0]) < min(p[2], q[2]) and max(p[1], q[1]) < min(p[3], q[3])
    ]
    batches = boxes.overlaps(a.astype(float), b.astype(float))
    assert sorted(pair for i, j in batches for pair in zip(i, j, strict=True)) == expected


@pytest.mark.parametrize(
    "input_spec", [InputSpec(), InputSpec((640, 384)), InputSpec(any_shape=True)]
)
def test_a_view_maps_back_onto_its_window_and_keeps_to_the_budget(input_spec):
    retina = ZoomRetina((4000, 3000), input_spec)
    for window in [(0, 0, 4000, 3000), (17, 900, 318, 2001)]:
        gaze = retina.gaze(window)
        (whole,) = retina.locate(gaze).to_world(np.array([[0, 0, *gaze.view_size]]))
        assert whole == pytest.approx(window)
        assert np.prod(gaze.view_size) <= 1.005 * np.prod(input_spec.size)


@pytest.mark.parametrize("size, tile, count", [((3840, 2160), 640, 32), ((3840, 2160), 416, 84)])
def test_tiles_are_as_many_as_sahi_makes(size, tile, count):
    assert len(tiles(size, (tile, tile))) == count
