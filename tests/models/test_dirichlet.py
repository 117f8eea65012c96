import numpy as np
import pytest
from blocks import score_model
from scipy.stats import dirichlet

from foveal import Calibration
from foveal.models.dirichlet import kl_divergence


def test_densities_are_scipys():
    model, scores = score_model(5), np.random.default_rng(0).dirichlet(np.ones(5), 4)
    expected = [[dirichlet.logpdf(scores.T, alpha) for alpha in level] for level in model.alpha]
    assert model.log_density(scores) == pytest.approx(np.moveaxis(expected, 2, 0))
    # A sigmoid head's scores don't sum to one.
    assert model.log_density(scores / 3) == pytest.approx(model.log_density(scores))


def test_the_likelihood_is_that_of_the_boxs_level():
    model, scores = score_model(), np.array([[0.6, 0.3, 0.1]] * 3)
    for row, level in zip(model.likelihood(scores, np.array([0, 4, 99])), (0, 2, 6), strict=True):
        densities = np.array([dirichlet.pdf(scores[0], alpha) for alpha in model.alpha[level]])
        assert row == pytest.approx(densities / densities.sum())


def test_scores_of_exactly_zero_give_a_finite_likelihood():
    likelihood = score_model().likelihood(np.array([[1.0, 0, 0], [0, 0, 0]]), np.zeros(2))
    assert likelihood.sum(axis=1) == pytest.approx(1) and likelihood[0].argmax() == 0


def test_kl_divergence_against_monte_carlo():
    beta, prior = np.array([3.0, 0.7, 1.5, 0.5]), np.full(4, 0.5)
    draws = np.random.default_rng(0).dirichlet(beta, 100_000).T
    ratios = dirichlet.logpdf(draws, beta) - dirichlet.logpdf(draws, prior)
    assert kl_divergence(beta, 0.5) == pytest.approx(ratios.mean(), abs=0.015)
    assert kl_divergence(prior, 0.5) == pytest.approx(0, abs=1e-12)


def test_a_stored_model_keeps_its_numbers(tmp_path):
    model = score_model()
    Calibration(None, "laplacian", "", scores=model).save(tmp_path / "fit.json")
    read = Calibration.load(tmp_path / "fit.json").score_model()
    assert (read.names, read.edges) == (model.names, model.edges)
    assert read.alpha == pytest.approx(model.alpha, rel=0.0026)
