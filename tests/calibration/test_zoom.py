import numpy as np
import pytest
from worlds import scattered

from foveal import Calibration
from foveal.calibration.objects import fit_corrections
from foveal.calibration.rollouts import Rollout, search
from foveal.labelled.data import Truth
from foveal.models.calibration import shipped_model
from foveal.policies.windows import Windows
from foveal.retinas.zoom import ZoomRetina

SIZE = (1600, 1000)


def fitted(worlds, truths):
    retina, start = ZoomRetina(SIZE, packs=True), shipped_model("zoom")
    rng, rollouts = np.random.default_rng(0), []
    for world, truth in zip(worlds, truths, strict=True):
        looks = search(
            Rollout(retina, []).belief(start, {}), world.see, rng, Windows(retina).tiling
        )
        rollouts.append(Rollout(retina, looks, truth=truth, complete=True))
    return Calibration(None, "zoom", "", fit_corrections(rollouts, start, {}, rng))


def test_without_labels_it_learns_the_size_needed_and_what_is_missed():
    worlds = [scattered(12, 50, seed, SIZE, needs=60, cues=False) for seed in range(10)]
    calibration = fitted(worlds[:6], [None] * 6)
    assert calibration.object_model().detection.half_size == pytest.approx(60, rel=0.25)
    runs = [world.explore(looks=3, calibration=calibration) for world in worlds[6:]]
    missed = sum(12 - len(run.objects) for run in runs)
    assert missed / 2 < sum(run.expected_missed for run in runs) < missed * 2


def test_labels_teach_it_that_a_detector_is_often_wrong():
    worlds = [scattered(24, 60, seed, SIZE) for seed in range(7)]
    truths = [Truth(world.xyxy[:12], ["person"] * 12, np.zeros(12, bool)) for world in worlds[:6]]
    calibration = fitted(worlds[:6], truths)
    assert worlds[6].explore().objects.confidence.mean() > 0.85
    after = worlds[6].explore(calibration=calibration).objects.confidence
    assert after.mean() == pytest.approx(0.5, abs=0.1)
