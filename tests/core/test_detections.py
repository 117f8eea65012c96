import numpy as np
import pytest

from foveal import Detections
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
