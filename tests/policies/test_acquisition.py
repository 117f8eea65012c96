import numpy as np
import pytest
from blocks import look, score_model
from scipy import integrate, stats

from foveal import Detections, SemanticMap
from foveal.beliefs.fusion import expected, kaplan
from foveal.models.dirichlet import kl_divergence
from foveal.policies import acquisition, gains
from foveal.policies.acquisition import GainSpread, MapGain
from foveal.retinas.named import fixating_retina

MODEL = score_model(4)


def peaks(beta):
    second, first = np.sort(expected(beta))[-2:]
    return first - second


#: Each gain, its definition written plainly, and how cells combine.
PLAIN = [
    (gains.kl_gain, lambda a, b: kl_divergence(b, 0.5) - kl_divergence(a, 0.5), sum),
    (gains.entropy_loss, lambda a, b: stats.entropy(a) - stats.entropy(b), sum),
    (gains.two_peaks_gain, lambda a, b: abs(peaks(a) - peaks(b)), max),
]


def add_boxes(belief, rng):
    corners = rng.uniform(0, 450, (3, 2))
    found = Detections(
        np.hstack([corners, corners + 150]), rng.dirichlet([0.5] * 4, 3), MODEL.names
    )
    belief.update(look(belief.retina, belief.retina.gaze(rng.uniform(0, 480, 2)), found))


def predicted(beta, level):
    """Eq. 3.35 and 3.13, by SciPy's density."""
    densities = [stats.dirichlet.pdf(expected(beta[:-1]), alpha) for alpha in MODEL.alpha[level]]
    return kaplan(beta, np.append(0.8 * expected(np.array(densities)), 0.2))


@pytest.mark.parametrize("retina", ["laplacian:fovea=45x25", "laplacian:field=400x300"])
@pytest.mark.parametrize(("gain", "plain", "combine"), PLAIN)
def test_values_are_those_of_simulating_every_cells_update(retina, gain, plain, combine):
    rng, eye = np.random.default_rng(0), fixating_retina(retina, (640, 480))
    belief = SemanticMap(eye, model=MODEL, grid=(4, 3))
    function, gazes = MapGain(gain, largest=combine is max), eye.lattice[::9]
    for _ in range(3):  # the later calls reuse the cells that didn't change
        add_boxes(belief, rng)
        values = function(belief, gazes)
    centres = belief.grid.centres
    for gaze, value, distance in zip(gazes, values, eye.distance(gazes, centres), strict=True):
        in_view = ((centres >= gaze.window[:2]) & (centres <= gaze.window[2:])).all(axis=1)
        cells = zip(belief.state[in_view], MODEL.level(distance[in_view]), strict=True)
        each = [plain(beta, predicted(beta, level)) for beta, level in cells]
        assert value == pytest.approx(combine(each), abs=1e-4)


def test_the_spread_is_that_of_the_gain_over_draws_from_the_belief():
    rng, eye = np.random.default_rng(0), fixating_retina("laplacian", (640, 480))
    belief = SemanticMap(eye, model=MODEL, grid=2)
    add_boxes(belief, rng)
    function = GainSpread(lambda *moments: moments, rng, draws=600)
    mean, variance, best = function(belief, belief.gazes)
    levels = MODEL.level(eye.distance(belief.gazes, belief.grid.centres)[0])
    total = 0
    for beta, level in zip(belief.state, levels, strict=True):
        draws = rng.dirichlet(beta, 4000)[:, :-1]
        total += gains.kl_gain(beta, gains.predict(beta, MODEL, draws)[:, level])
    assert [mean[0], best] == pytest.approx([total.mean()] * 2, rel=0.05)
    assert variance[0] == pytest.approx(total.var(), rel=0.2)


def test_the_criteria_against_the_normal_distribution():
    mean, variance = np.array([-3.0, 0.5, 1, 4]), np.array([1, 4, 0.25, 2])
    normals = [stats.norm(m, v**0.5) for m, v in zip(mean, variance, strict=True)]
    chance = stats.norm.cdf(acquisition.probability_of_improvement(mean, variance, 1))
    assert chance == pytest.approx([normal.sf(1) for normal in normals])
    improvement = np.exp(acquisition.expected_improvement(mean, variance, 1))
    assert improvement == pytest.approx(
        [n.expect(lambda r: r - 1, lb=1) for n in normals], rel=1e-4
    )
    assert acquisition.upper_confidence(2)(mean, variance, 1)[1] == 4.5
    assert acquisition.upper_confidence(2, printed=True)(mean, variance, 1)[1] == 8.5


def test_hopeless_gazes_still_rank_by_expected_improvement():
    values = acquisition.expected_improvement(np.array([-1e9, -900, -50.0]), np.ones(3), 0)
    assert np.isfinite(values).all() and (np.diff(values) > 0).all()


@pytest.mark.parametrize("z", [-300, -25.01, -24.99, -8, 0, 3])
def test_expected_improvement_keeps_its_precision_in_the_tail(z):
    """E[max(r − r*, 0)] = φ(z) ∫ t exp(z t − t²/2) dt over t > 0."""
    area = integrate.quad(lambda t: t * np.exp(z * t - t * t / 2), 0, 50 / max(-z, 3), epsabs=0)[0]
    value = acquisition.expected_improvement(np.array([z], float), np.ones(1), 0)
    assert value == pytest.approx(stats.norm.logpdf(z) + np.log(area), abs=1e-8)
