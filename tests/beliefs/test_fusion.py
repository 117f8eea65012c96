import numpy as np
import pytest

import foveal
from foveal.beliefs.fusion import RULES, expected, kaplan, sum_rule, with_background
from foveal.errors import UsageError

BETA = np.array([2.0, 0.5, 1.2])


def test_kaplans_two_limits():
    assert kaplan(BETA, np.array([0, 0.3, 0])) == pytest.approx(BETA + np.array([0, 1, 0]))
    assert kaplan(BETA, np.full(3, 0.2)) == pytest.approx(BETA)


def test_kaplan_has_the_true_posteriors_mean():
    likelihood = np.array([0.1, 0.7, 0.2])
    draws = np.random.default_rng(0).dirichlet(BETA, 200_000)
    posterior = np.average(draws, axis=0, weights=draws @ likelihood)
    assert expected(kaplan(BETA, likelihood)) == pytest.approx(posterior, abs=2e-3)


def test_kaplan_never_takes_evidence_away_and_the_sum_rule_adds_one():
    beta, likelihood = np.random.default_rng(0).random((2, 50, 6))
    assert (kaplan(beta, likelihood) >= beta).all()
    assert (sum_rule(beta, likelihood) - beta).sum(axis=1) == pytest.approx(1)


def test_naive_bayes_is_the_product():
    series = np.random.default_rng(0).random((5, 4))
    assert foveal.fuse(series, "naive-bayes") == pytest.approx(expected(series.prod(axis=0)))


def test_the_background_gets_a_uniform_share():
    assert with_background(np.array([0.8, 0.2, 0])) == pytest.approx([0.6, 0.15, 0, 0.25])


@pytest.mark.parametrize("rule", RULES)
def test_a_thousand_updates_with_zeros_stay_finite(rule):
    series = [[0, 1, 0]] * 400 + [[0, 0, 0]] + [[1, 0, 0]] * 600
    p = foveal.fuse(series, rule)
    assert p.sum() == pytest.approx(1) and p.argmax() == 0


def test_bad_input_is_refused():
    with pytest.raises(UsageError, match="kaplan"):
        foveal.fuse([[1, 0]], "caplan")
    with pytest.raises(UsageError, match="not negative"):
        foveal.fuse([[1, -1]])
