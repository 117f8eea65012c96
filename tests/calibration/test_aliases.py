"""Labels teach what a detector calls their classes."""

import blocks
import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import bernoulli

import foveal
from foveal import Detections
from foveal.calibration.aliases import LEAK, PENALTY, noisy_or
from foveal.core.classes import Classes
from foveal.geometry import boxes


def test_the_noisy_or_recovers_its_weights_and_maximises_the_posterior():
    rng, weights = np.random.default_rng(0), np.array([1.5, 0, 0.4])
    own, *others = rng.uniform(0, 0.9, (4, 20_000)) * (rng.random((4, 20_000)) < 0.3)

    def chance(w):
        return 1 - np.exp(-LEAK) * (1 - own) * np.prod((1 - np.transpose(others)) ** w, axis=1)

    true = rng.random(20_000) < chance(weights)
    fitted = noisy_or(-np.log1p(-np.transpose(others)), -np.log1p(-own), true)
    assert fitted == pytest.approx(weights, abs=0.08)

    def cost(w):
        return PENALTY * w.sum() - bernoulli.logpmf(true, chance(w)).sum()

    assert fitted == pytest.approx(minimize(cost, weights, bounds=[(0, 3)] * 3).x, abs=2e-3)


def test_scores_are_pooled_by_the_noisy_or():
    classes = Classes("car", {"car": {"phone": 2.0, "mouse": 0.5}})
    found = Detections([[0, 0, 9, 9]], [[0.2, 0.3, 0.4, 0.9]], ["car", "phone", "mouse", "cat"])
    assert classes.pool(found)[0, 0] == pytest.approx(1 - 0.8 * 0.7**2 * 0.6**0.5)


def misnaming(names, columns):
    """`blocks.detect`, with its red, green and blue in these columns of these names."""

    def detect(pixels):
        found = blocks.detect(pixels)
        scores = np.zeros((len(found), len(names)))
        scores[:, columns] = found.scores
        return Detections(found.xyxy, scores, names)

    detect.name, detect.names, detect.input_size = "misnaming", names, 320
    return detect


@pytest.mark.parametrize("retina", ["zoom", "laplacian"])
@pytest.mark.parametrize("unused", [["red"], []], ids=["another name", "no name"])
def test_a_class_that_the_detector_calls_something_else_is_found(tmp_path, unused, retina):
    options = {"detector": misnaming(["brick", "green", "blue", *unused], [0, 1, 2])}
    options["retina"] = retina
    foveal.calibrate(blocks.write_folder(tmp_path / "fit", 6), **options).save(tmp_path / "c.json")
    options["calibration"] = tmp_path / "c.json"
    aliases = foveal.Calibration.load(tmp_path / "c.json").aliases
    assert {label: list(others) for label, others in aliases.items()} == {"red": ["brick"]}

    pixels, xyxy, classes = blocks.picture(98, count=8)
    found = foveal.explore(pixels, classes=blocks.NAMES, recall=1, **options).objects
    overlap = boxes.iou(xyxy, found.xyxy)
    assert 0 in classes and len(found) == 8 and overlap.max(axis=1).min() > 0.7
    assert [found.labels[k] for k in overlap.argmax(axis=1)] == [blocks.NAMES[k] for k in classes]

    test = blocks.write_folder(tmp_path / "test", 3, first_seed=50)
    evaluation = foveal.evaluate(test, looks=4, **options)
    assert list(evaluation.settings["classes"]) == blocks.NAMES
    assert evaluation.curves["ap50"]["value"][-1] > 90


@pytest.mark.parametrize("retina", ["zoom", "laplacian"])
@pytest.mark.parametrize("calibrated", [False, True])
def test_a_search_for_one_class_does_not_take_the_others_for_it(tmp_path, retina, calibrated):
    options = {"detector": blocks.detect, "retina": retina}
    if calibrated:
        options["calibration"] = foveal.calibrate(blocks.write_folder(tmp_path, 6), **options)
    pixels, _, classes = blocks.picture(99, count=8)
    assert 0 not in classes
    assert not foveal.explore(
        pixels, classes="red", recall=1, min_confidence=0.5, **options
    ).objects
