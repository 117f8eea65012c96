import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import gamma, poisson

from foveal import Detections, Explorer, Gaze
from foveal.beliefs import forecast
from foveal.beliefs.forecast import PRIOR_GAINS, RateCorrection, missed_interval
from foveal.beliefs.statistics import LEVELS
from foveal.core.packs import SHARES


def test_the_factors_are_those_of_most_posterior_density(monkeypatch):
    monkeypatch.setattr(forecast, "ROUNDS", 300)
    rng, rates, shape = np.random.default_rng(0), RateCorrection(), (2, len(SHARES), LEVELS)
    expected = rng.exponential(size=shape) * (rng.random(shape) < 0.4) + 1e-9
    gained = rng.poisson(expected * rng.gamma(2, size=shape))
    for index, share in enumerate(SHARES):
        rates.add(share, gained[:, index], expected[:, index])

    def factors(logs):
        parts = np.split(np.exp(logs), np.cumsum([1, *shape[:2]]))
        return parts, np.einsum("h,i,j,k->ijk", *parts)

    def cost(logs):
        parts, product = factors(logs)
        pairs = zip(parts, PRIOR_GAINS, strict=True)
        prior = sum(gamma.logpdf(x, a, scale=1 / a).sum() for x, a in pairs) + logs.sum()
        return -prior - poisson.logpmf(gained, expected * product).sum()

    _, best = factors(minimize(cost, np.zeros(1 + sum(shape))).x)
    ours = rates.overall * np.stack([rates.relative(share) for share in SHARES], axis=1)
    assert ours == pytest.approx(best, rel=0.01)


@pytest.mark.parametrize("mean", [0, 0.05, 0.7, 3, 40, 2000])
def test_the_interval_holds_its_mean_and_widens_with_surprise(mean):
    (low, high), (lower, higher) = missed_interval(mean, 0), missed_interval(mean, -3)
    assert 0 <= lower <= low <= mean <= high <= higher
    assert higher > high or mean < 0.1


def test_a_caller_may_tell_a_view_smaller_than_any_slot():
    explorer, nothing = Explorer((3840, 2160), looks=9), Detections([], [], ["thing"])
    explorer.tell(explorer.ask(), nothing)
    assert explorer.ask()
    explorer.tell(Gaze((500, 500, 700, 700), (64, 64)), nothing)
    assert explorer.ask() and explorer.belief.rates.overall < 1
