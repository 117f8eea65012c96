import numpy as np
import pytest
from scipy import integrate, special, stats

from foveal.search.flatland import Posterior, Trial, policies, values
from foveal.search.flatland.hypotheses import Hypotheses
from foveal.search.flatland.optics import Camera


@pytest.fixture(scope="module")
def world(small):
    return Trial(1, 0, small).world


def whole(hypotheses, weights):
    return values.Mixture(hypotheses.shape, hypotheses.colour, weights)


def test_posterior_and_predictive_match_bayes_rule_written_out(world):
    rng, posterior, joint = np.random.default_rng(0), Posterior(world), world.prior.copy()
    target = world.draw_target(rng)
    for point in rng.random((3, 2)):
        view = world.view(point)
        image, means = (
            world.image(view, target, rng),
            view.background + world.hypotheses.changes(view)[0],
        )
        likelihood = stats.norm.pdf(image, means, 0.5).prod(axis=1)
        predictive = likelihood @ joint / joint.sum()
        assert posterior.log_predictive(view, image) == pytest.approx(np.log(predictive), abs=1e-4)
        posterior.update(view, image)
        joint *= likelihood
        np.testing.assert_allclose(posterior.weights, joint / joint.sum(), atol=1e-5)
        assert posterior.entropy == pytest.approx(stats.entropy(joint), abs=1e-4)


@pytest.mark.parametrize("images", [1, 3])
def test_information_and_risk_of_two_hypotheses_match_quadrature(images):
    shapes = np.array([[0.9, 0.45, 0.9, 0.55], [0, 0, 0, 0]])
    pair = Hypotheses(shapes, np.arange(2), np.ones(2, "f4"), np.array([0.5, 0.5]))
    views = Camera(np.empty((0, 6)), 30).views((0.2, 0.5), shapes)
    gap = np.sqrt(images * pair.contrast(views)[0, 0]) / 0.5
    information, risk = values.monte_carlo(
        views,
        np.zeros((1, images), int),
        whole(pair, pair.prior),
        0.5,
        20_000,
        np.random.default_rng(0),
    )
    y = np.linspace(-10, 15, 5001)
    mixture = (stats.norm.pdf(y) + stats.norm.pdf(y - gap)) / 2
    exact = integrate.trapezoid(special.entr(mixture), y) - values.noise_entropy(1, 1)
    assert information[0] == pytest.approx(exact, abs=0.008)
    assert risk[0] == pytest.approx(stats.norm.cdf(-gap / 2), abs=0.005)


def test_monte_carlo_matches_a_dense_estimate_and_lies_within_every_bound(world):
    rng, weights, routes = np.random.default_rng(0), world.prior, np.arange(0, 32, 8)[:, None]
    mixture = whole(world.hypotheses, weights)
    information, risk = values.monte_carlo(world.views, routes, mixture, 0.5, 4096, rng)
    changes = world.hypotheses.changes(world.views)[routes[:, 0]]
    for means, estimate, error in zip(changes, information, risk, strict=True):
        images = rng.normal(means[rng.choice(len(weights), 4000, p=weights)], 0.5)
        joint = weights * np.exp((images @ means.T - (means**2).sum(axis=1) / 2) / 0.25)
        gain = stats.entropy(weights) - stats.entropy(joint, axis=1).mean()
        assert estimate == pytest.approx(gain, abs=0.1)
        assert error == pytest.approx(1 - (joint.max(axis=1) / joint.sum(axis=1)).mean(), abs=0.02)
    assert (values.lower_bound(changes, weights, 0.5) < information).all()
    assert (values.pair_bound(changes, weights, 0.5, 1 / 8) < information).all()
    assert (values.pair_bound(changes, weights, 0.5, 1 / 2) > information).all()
    assert (values.upper_bound(changes, weights, 0.5) > information).all()
    assert (values.risk_bound(stats.entropy(weights) - information) > risk).all()


def test_variance_is_the_trace_of_the_covariance(world):
    traces = [
        np.cov(means.T, aweights=world.prior, ddof=0).trace()
        for means in world.hypotheses.changes(world.views)
    ]
    np.testing.assert_allclose(
        values.variance(world.views, world.hypotheses, world.prior), traces, rtol=1e-4
    )


def test_the_shortlist_of_max_ent_holds_a_nearly_best_candidate(world):
    rng, routes = np.random.default_rng(0), np.arange(len(world.candidates.points))[:, None]
    mixture = whole(world.hypotheses, world.prior)
    careful, _ = values.monte_carlo(world.views, routes, mixture, 0.5, 1024, rng)
    picks = [policies.image_entropy(Posterior(world), rng).argmax() for _ in range(10)]
    assert careful[picks].mean() > 0.96 * careful.max()
