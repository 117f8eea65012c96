import numpy as np
import pytest
from foveal.calibration.survey import Survey, survey
from worlds import scattered

from foveal import Calibration, Detections, Look
from foveal.calibration.objects import fit_object_model
from foveal.core.input_spec import InputSpec
from foveal.labelled.data import Truth
from foveal.models.calibration import shipped
from foveal.models.objects import ObjectModel
from foveal.sources import open_scene

SIZE = (1600, 1000)
START = shipped("zoom").model("objects", ObjectModel.from_dict)


@pytest.fixture(scope="module")
def blank():
    """The gazes of a survey."""
    nothing = Detections([], [], ["person"])
    scene = open_scene(np.zeros((*SIZE[::-1], 3), np.uint8))
    return survey(scene, lambda _: nothing, InputSpec())


def fitted(blank, worlds, truths):
    surveys = [
        Survey(
            blank.retina,
            {window: Look(look.gaze, world.see(look.gaze)) for window, look in blank.looks.items()},
            overview=None,
            truth=truth,
        )
        for world, truth in zip(worlds, truths, strict=True)
    ]
    model = fit_object_model(surveys, START, np.random.default_rng(0))
    return model, Calibration(None, "zoom", "", {"objects": model.to_dict()})


def test_without_labels_it_learns_the_size_needed_and_what_is_missed(blank):
    worlds = [scattered(12, 50, seed, SIZE, needs=60, cues=False) for seed in range(10)]
    model, calibration = fitted(blank, worlds[:6], [None] * 6)
    assert model.detection.half_size == pytest.approx(60, rel=0.25)
    runs = [world.explore(looks=3, calibration=calibration) for world in worlds[6:]]
    missed = sum(12 - len(run.objects) for run in runs)
    assert missed / 2 < sum(run.expected_missed for run in runs) < missed * 2


def test_labels_teach_it_that_a_detector_is_often_wrong(blank):
    worlds = [scattered(24, 60, seed, SIZE) for seed in range(7)]
    truths = [Truth(world.xyxy[:12], ["person"] * 12, np.zeros(12, bool)) for world in worlds[:6]]
    _, calibration = fitted(blank, worlds[:6], truths)
    assert worlds[6].explore().objects.confidence.mean() > 0.85
    after = worlds[6].explore(calibration=calibration).objects.confidence
    assert after.mean() == pytest.approx(0.5, abs=0.1)
