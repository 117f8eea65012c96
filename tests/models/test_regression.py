import numpy as np
import pytest

from foveal.models.regression import Regression

RNG = np.random.default_rng(0)
LOW, HIGH = np.float32([[-1, 0, 10], [3, 0.5, 30]])
FIRST, SECOND = (RNG.normal(size=shape).astype(np.float32) for shape in [(6, 4), (2, 4)])
MODEL = Regression(("a", "b", "c"), ("level", "slope"), LOW, HIGH, FIRST, SECOND)
#: Some lie outside the spans.
A, B, C = RNG.uniform(2 * LOW - HIGH, 2 * HIGH - LOW, (50, 3)).T


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ({"c": C, "a": A, "b": B}, (A, B, C)),
        ({"a": A, "b": B, "c": C, "new": A * np.nan}, (A, B, C)),
        ({"a": A, "b": B}, (A, B, 20)),
        ({"a": A, "b": True, "c": 12.5}, (A, 1, 12.5)),
        ({}, (1, 0.25, 20)),
    ],
    ids=["reordered", "one more", "one less", "constants", "none"],
)
def test_features_are_read_by_name_and_a_missing_one_is_at_its_middle(given, meant):
    columns = zip(np.broadcast_arrays(*meant, A)[:3], LOW, HIGH, strict=True)
    x = [np.interp(values, (low, high), (-1, 1)) for values, low, high in columns]
    inner = FIRST @ np.vstack([*x, np.ones(50)])
    outputs = MODEL(given, 50)
    expected = inner[:2] + SECOND @ np.tanh(inner[2:])
    np.testing.assert_allclose([outputs["level"], outputs["slope"]], expected, atol=1e-4)
