import msgspec
import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit

from foveal.calibration.objects import fit_detection_curve
from foveal.calibration.regression import PLAIN, Objective, Samples, blank, fit
from foveal.models import schema
from foveal.models.objects import DetectionCurve


@pytest.mark.parametrize("link", ["logit", "log", "contrasts"])
@pytest.mark.parametrize("with_basis", [False, True])
def test_the_gradient_agrees_with_finite_differences(link, with_basis):
    rng = np.random.default_rng(0)
    features = dict(zip("abc", rng.normal(size=(3, 30)), strict=True))
    basis = PLAIN | ({"slope": rng.normal(size=30)} if with_basis else {})
    offset = rng.normal(size=30) * with_basis
    samples = Samples(features, rng.random(30), rng.random(30), basis, offset)
    parts = [samples[np.arange(12)], samples[np.arange(12, 30)]]
    start = blank(parts, 4, rng)
    objective = Objective(start, parts, link, stiffness=2)
    point, step = rng.normal(0, 0.3, start.first.size + start.second.size), 4e-3
    # It works in float32, which only central differences over a wide step can stand.
    ahead, behind = (approx_fprime(point, lambda x: objective(x)[0], h) for h in (step, -step))
    np.testing.assert_allclose(objective(point)[1], (ahead + behind) / 2, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("link, inverse", [("logit", expit), ("log", np.exp)])
def test_a_known_model_is_recovered_and_survives_storing(link, inverse):
    rng, count = np.random.default_rng(1), 20_000
    features = dict(zip("ab", rng.uniform(-1, 1, (2, count)).astype(np.float32), strict=True))
    truth = 1.5 * features["a"] - features["b"] - 0.5
    drawn = rng.binomial(1, inverse(truth)) if link == "logit" else rng.poisson(inverse(truth))
    whole = Samples(features, drawn, np.ones(count), PLAIN, np.zeros(count))
    samples = [whole[rows] for rows in np.split(np.arange(count), 200)]
    stored = schema.from_regression(fit(blank(samples, 0, rng), samples, link, 1e-3))
    model = msgspec.convert(stored, schema.StoredRegression).model()
    np.testing.assert_allclose(model(features, count)["level"], truth, atol=0.1)


def test_contrasts_are_not_confounded_by_the_level_of_each_scene():
    rng, parts = np.random.default_rng(3), []
    for level in rng.normal(size=300):
        x = (rng.uniform(-1, 1, 100) - level).astype(np.float32)  # low where the scene is rich
        drawn = rng.poisson(np.exp(1 + 1.5 * level + x))
        parts.append(Samples({"x": x}, drawn, np.ones(100), PLAIN, np.zeros(100)))
    model = fit(blank(parts, 0, rng), parts, "contrasts", 1e-3)
    assert np.diff(model({"x": np.array([0.0, 1])}, 2)["level"]) == pytest.approx([1], abs=0.05)


def test_the_detection_curve_is_recovered_under_a_ceiling():
    rng = np.random.default_rng(2)
    sizes = np.exp(rng.uniform(1, 6, 20_000))
    detected = rng.random(20_000) < 0.8 / (1 + (40 / sizes) ** 4)
    curve = fit_detection_curve(DetectionCurve(20, 2.5), sizes, detected, np.ones(20_000))
    assert (curve.half_size, curve.slope) == pytest.approx((40, 4), rel=0.07)
    assert curve(np.array(curve.half_size * 9 ** (1 / curve.slope))) == pytest.approx(0.9)
