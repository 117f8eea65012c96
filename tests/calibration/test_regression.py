from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit

from foveal.calibration.objects import fit_detection_curve
from foveal.calibration.regression import Samples, blank, fit, loss
from foveal.models.objects import DetectionCurve
from foveal.models.regression import Regression


@pytest.mark.parametrize("link", ["logit", "log"])
@pytest.mark.parametrize("with_basis", [False, True])
def test_the_gradient_agrees_with_finite_differences(link, with_basis):
    rng = np.random.default_rng(0)
    basis, offset = (rng.normal(size=(2, 30)), rng.normal(size=30)) if with_basis else (None, None)
    targets = rng.random((2 - with_basis, 30))
    samples = Samples(rng.normal(size=(3, 30)), targets, rng.random(30), basis, offset)
    model = blank(samples, 4, rng)
    x = model.scaled(samples.features)

    def at(flat):
        first, second = flat[:24].reshape(6, 4), flat[24:].reshape(2, 4)
        return loss(replace(model, first=first, second=second), x, samples, link)

    point = rng.normal(0, 0.4, 32)
    numeric = approx_fprime(point, lambda flat: at(flat)[0], 1e-7)
    np.testing.assert_allclose(at(point)[1], numeric, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("link, inverse", [("logit", expit), ("log", np.exp)])
def test_a_known_model_is_recovered_and_survives_storing(link, inverse):
    rng = np.random.default_rng(1)
    features = rng.uniform(-1, 1, (2, 20_000)).astype(np.float32)
    truth = 1.5 * features[0] - features[1] - 0.5
    drawn = rng.binomial(1, inverse(truth)) if link == "logit" else rng.poisson(inverse(truth))
    samples = Samples(features, drawn[None], np.ones(20_000))
    model = fit(blank(samples, 0, rng), samples, link, 1e-3, anchored=False)
    np.testing.assert_allclose(Regression.from_dict(model.to_dict())(features)[0], truth, atol=0.1)


def test_the_detection_curve_is_recovered_under_a_ceiling():
    rng = np.random.default_rng(2)
    sizes = np.exp(rng.uniform(1, 6, 20_000))
    detected = rng.random(20_000) < 0.8 / (1 + (40 / sizes) ** 4)
    curve = fit_detection_curve(DetectionCurve(20, 2.5), sizes, detected, np.ones(20_000))
    assert (curve.half_size, curve.slope) == pytest.approx((40, 4), rel=0.07)
    assert curve(np.array(curve.size_for(0.9))) == pytest.approx(0.9)
