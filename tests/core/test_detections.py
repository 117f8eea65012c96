import numpy as np
import pytest

from foveal import Detections, Explorer, explore
from foveal.errors import InputError


def test_bad_boxes_are_dropped_and_the_rest_clipped():
    xyxy = [
        [-5, 0, 9, 200],
        [5, 5, 5, 9],
        [9, 9, 1, 1],
        [np.nan, 0, 9, 9],
        [-9, -9, -1, -1],
        [0, 0, 9, 9],
    ]
    found = Detections(xyxy, [[0.5]] * 5 + [[np.nan]], ["a"]).usable((100, 100))
    assert found.xyxy.tolist() == [[0, 0, 9, 100]]


def test_empty_is_an_ordinary_value():
    assert Detections([], [], ["a", "b"]).scores.shape == (0, 2)


@pytest.mark.parametrize(
    ("xyxy", "scores", "names", "message"),
    [
        ([0, 0, 9, 9], [[1]], ["a"], "shape .N, 4."),
        ([[0, 0, 9, 9]], [0.5], ["a"], "a column for each name"),
        ([[0, 0, 9, 9]], [[87]], ["a"], "in 0..1, not 87"),
        ([[0, 0, 9, 9]], [[1]], "a", "as a list"),
    ],
)
def test_wrong_arrays_say_what_is_needed(xyxy, scores, names, message):
    with pytest.raises(InputError, match=message):
        Detections(xyxy, scores, names)


def scored(xyxy, scores=0.9):
    return Detections(xyxy, np.broadcast_to(scores, len(xyxy))[:, None], ["a"])


@pytest.mark.parametrize(
    ("found", "message"),
    [
        (scored([[0.2, 0.3, 0.25, 0.35]]), "all lie in 0..1"),
        (scored([[-0.01, 0.1, 1.02, 0.9], [0, 0, 0, 0]]), "all lie in 0..1"),
        (scored([[0.5, 0.5, 0.1, 0.2]]), "all lie in 0..1"),
        (scored([[0, 0, 0.5, 0.5], [0, 0, 1, 1]]), "all lie in 0..1"),
        (scored([[0.2, 0.3, 0.4, 0.5]] * 30, 0.05), "all lie in 0..1"),
        (scored([[300, 200, 50, 60]]), "look like xywh"),
        (scored([[10, 10, 50, 50], [300, 20, 50, 60], [30, 400, 50, 60]]), "look like xywh"),
        (scored([[300, 200, 50, 60]] * 30, 0.05), "look like xywh"),
        (scored(np.tile([0, 0, 9, 9], (100_001, 1))), "100,001 boxes .* at most 100,000"),
    ],
)
def test_boxes_that_cannot_be_meant_are_refused(found, message):
    with pytest.raises(InputError, match=message):
        explore(np.zeros((640, 640, 3), np.uint8), detector=lambda _: found)
    explorer = Explorer((640, 640))
    with pytest.raises(InputError, match=message):
        explorer.tell(explorer.ask(), found)
    assert not explorer.looks


@pytest.mark.parametrize(
    ("found", "kept"),
    [
        (scored([[0, 0, 1, 1]]), 1),
        (scored([[0, 0, 0.8, 0.6]]), 1),
        (scored([[0.2, 0.2, 0.9, 0.9]], 0.1), 1),
        (scored([[0.2, 0.2, 0.9, 0.9], [50, 50, 90, 90]]), 2),
        (scored([[0, 0, 0, 0]] * 300, 0), 0),
        (scored([[0, 0, 0, 0], [1, 1, 1, 1], [640, 5, 640, 9]]), 0),
        (scored([[90, 90, 80, 95], [50, 50, 40, 40], [7, 7, 7, 7]], 0.1), 0),
        (scored([[90, 90, 80, 95]] * 20 + [[9, 9, 50, 50]], [0.1] * 20 + [0.9]), 1),
        (scored([[90, 90, 80, 95], [9, 9, 50, 50]]), 1),
        (scored(np.tile([0, 0, 9, 9], (100_000, 1))), 100_000),
    ],
)
def test_an_honest_detectors_odd_boxes_raise_no_alarm(found, kept):
    assert len(found.usable((640, 640))) == kept
