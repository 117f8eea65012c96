import numpy as np
import pytest
from blocks import NAMES
from scipy.optimize import minimize
from scipy.special import digamma
from scipy.stats import dirichlet

import foveal
from foveal.calibration.dirichlet import fit_score_model, inverse_digamma, precision_slopes
from foveal.errors import UsageError


@pytest.mark.parametrize("alpha", [[2, 5, 1], [0.4, 0.6], [40, 0.5, 0.7, 3], [300, 500, 200]])
def test_the_fit_is_the_numerical_maximum_of_the_likelihood(alpha):
    samples = np.random.default_rng(1).dirichlet(alpha, 200).clip(1e-7)
    samples /= samples.sum(axis=1, keepdims=True)
    best = minimize(lambda x: -dirichlet.logpdf(samples.T, np.exp(x)).sum(), np.log(alpha))
    assert foveal.fit_dirichlet(samples) == pytest.approx(np.exp(best.x), rel=1e-3)


def test_the_precisions_slopes_against_finite_differences():
    mean, step = np.array([0.5, 0.3, 0.2]), 1e-3
    samples = np.random.default_rng(0).dirichlet([3, 1, 2], 50)
    below, at, above = (
        dirichlet.logpdf(samples.T, (4 + k * step) * mean).mean() for k in (-1, 0, 1)
    )
    first, second = precision_slopes(np.array([4.0]), mean, np.log(samples).mean(axis=0))
    assert first == pytest.approx((above - below) / (2 * step), rel=1e-4)
    assert second == pytest.approx((above - 2 * at + below) / step**2, rel=1e-4)


def test_inverse_digamma():
    x = np.geomspace(1e-4, 1e6, 200)
    assert inverse_digamma(digamma(x)) == pytest.approx(x, rel=1e-7)


@pytest.mark.parametrize("samples", [[[0.2, 0.8]], [[1, 0, 0]] * 5, [[0, 0], [1, 0], [0, 1]]])
def test_one_sample_twins_and_zeros_give_a_finite_fit(samples):
    alpha = foveal.fit_dirichlet(samples)
    assert np.isfinite(alpha).all() and (alpha > 0).all()
    assert alpha.argmax() == np.sum(samples, axis=0).argmax()


@pytest.mark.parametrize("samples", [[], [0.5, 0.5], [[0.5, np.nan]], [[-1, 2]]])
def test_bad_samples_are_refused(samples):
    with pytest.raises(UsageError, match="Samples"):
        foveal.fit_dirichlet(samples)


def test_full_bins_keep_their_own_fit_and_an_unseen_class_borrows():
    rng = np.random.default_rng(0)
    near, far = rng.dirichlet([20, 1, 1], 3000), rng.dirichlet([3, 2, 1], 3000)
    distance = np.repeat([0.5, 20], 3000)
    model = fit_score_model(np.vstack([near, far]), np.zeros(6000, int), distance, NAMES)
    assert model.alpha[[0, 6], 0] == pytest.approx(np.array([[20, 1, 1], [3, 2, 1]]), rel=0.08)
    assert np.isfinite(model.alpha).all() and (model.alpha.argmax(axis=2) == range(3)).all()
    assert model.alpha[0, 2, 2] > 3 * model.alpha[6, 2, 2]
