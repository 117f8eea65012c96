import numpy as np
import pytest

from foveal import Detections
from foveal.core.classes import Classes
from foveal.errors import UsageError

NAMES = ["person", "car", "Truck", "dog"]


@pytest.mark.parametrize(("exclusive", "vehicle"), [(True, 0.5), (False, 0.3)])
@pytest.mark.parametrize(
    "spec",
    [
        "vehicle=car+truck, person,",
        ["vehicle = car + TRUCK", "person"],
        {"vehicle": ["car", "truck"], "person": "person"},
    ],
)
def test_a_softmax_adds_within_a_pool_and_a_sigmoid_takes_the_largest(spec, exclusive, vehicle):
    classes = Classes(spec)
    pooled = classes.pool(Detections([[0, 0, 9, 9]], [[0.1, 0.2, 0.3, 0.4]], NAMES, exclusive))
    assert (classes.labels, classes.wanted) == (["vehicle", "person", "dog"], 2)
    np.testing.assert_allclose(pooled, [[vehicle, 0.1, 0.4]])


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("a=car,b=car", "in both"),
        ("a=", "empty name"),
        (",", "No class"),
        ([0], "by name"),
        ("dgo", "Did you mean 'dog'"),
    ],
)
def test_wrong_classes(spec, message):
    with pytest.raises(UsageError, match=message):
        Classes(spec).check(NAMES)
