"""Wrong options from Python get a message that names the cause, never a raw error."""

import numpy as np
import pytest
import spots

import foveal
from foveal.errors import UsageError

CALLS = {
    "explore": lambda **options: foveal.explore(spots.picture(), detector=spots.find, **options),
    "explore_many": lambda **options: foveal.explore_many("absent", detector=spots.find, **options),
    "evaluate": lambda **options: foveal.evaluate("absent", detector=spots.find, **options),
    "calibrate": lambda **options: foveal.calibrate("absent", detector=spots.find, **options),
    "Explorer": lambda **options: foveal.Explorer((640, 480), **options),
}


@pytest.mark.parametrize(
    ("call", "wrong", "right"),
    [
        *((call, "clases", "classes") for call in CALLS),
        ("explore", "band", "bands"),
        ("explore", "onlook", "on_look"),
        ("explore", "confidence", "min_confidence"),
        ("explore_many", "format", "formats"),
        ("explore_many", "worker", "workers"),
        ("evaluate", "polcy", "policy"),
        ("evaluate", "image", "images"),
        ("calibrate", "gaze", "gazes"),
    ],
)
def test_a_misspelt_option_is_told_its_name(call, wrong, right):
    with pytest.raises(UsageError, match=f"Unknown option '{wrong}'. Did you mean '{right}'"):
        CALLS[call](**{wrong: 1})


@pytest.mark.parametrize("call", ["explore", "explore_many", "Explorer"])
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("recall", "0.9"),
        ("recall", True),
        ("recall", float("nan")),
        ("seconds", "5"),
        ("seconds", [5]),
        ("min_confidence", "0.5"),
        ("min_confidence", None),
        ("first", "false"),
        ("looks", "3"),
        ("looks", True),
        ("seed", 1.5),
        ("classes", 0),
        ("classes", [0]),
        ("classes", {"car": 2}),
        ("classes", {2: "car"}),
        ("retina", 1),
        ("belief", 1),
        ("policy", 1),
        ("preset", True),
        ("calibration", 1),
    ],
)
def test_a_value_of_the_wrong_type_is_refused_by_name(call, name, value):
    with pytest.raises(UsageError, match=f"(?i)^(A )?{name} .*, not "):
        CALLS[call](**{name: value})


def test_numpys_numbers_are_numbers():
    options = {"recall": np.float32(0.5), "looks": np.int64(2), "first": np.False_}
    spots.assert_found(CALLS["explore"](min_confidence=np.float64(0.3), **options).objects)


def test_a_belief_with_no_model_of_its_misses_gives_no_figure(tmp_path):
    result = CALLS["explore"](retina="laplacian", belief="kaplan", looks=2)
    assert result.expected_missed is None
    (path,) = result.save(tmp_path, "json")
    assert '"expected_missed": null' in path.read_text()
    assert foveal.Result.load(path).expected_missed is None
