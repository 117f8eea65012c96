import itertools
import math

import numpy as np
import pytest

from foveal.errors import UsageError
from foveal.policies.travel import Commitment, StopRule, choose, rates


def test_free_travel_takes_the_most_valuable_and_dear_travel_the_near():
    values, costs = [1.0, 3.0], [1.0, 10.0]
    assert choose(values, costs) == 1
    assert choose(values, costs, overhead=1) == 0
    assert choose(values, costs, overhead=100) == 1


def test_choice_matches_enumeration_in_any_unit():
    rng = np.random.default_rng(0)
    for _ in range(50):
        values, costs, overhead = rng.random(9), rng.exponential(size=9), rng.random() + 0.01
        best = max(range(9), key=lambda i: values[i] / (costs[i] + overhead))
        assert choose(values, costs, overhead) == best
        assert choose(values * 7, costs * 60, overhead * 60) == best


def test_a_mask_gives_the_nearest():
    assert choose([True, False, True, True], [4, 0, 2, 3]) == 2


def test_unreachable_and_worthless_candidates_are_never_chosen():
    assert choose([9, 1], [math.inf, 5]) == 1
    assert choose([9, 0], [math.inf, 5], overhead=1) is None
    assert choose([], []) is None


def test_a_look_must_cost_something():
    with pytest.raises(ValueError, match="positive"):
        rates([1], [0], 0)


@pytest.mark.parametrize(("commit", "goals"), [("stubborn", [0, 0, 1]), ("indecisive", [0, 1, 2])])
def test_commitment(commit, goals):
    course, plan = Commitment(commit), itertools.count().__next__
    followed = [course.follow(plan), course.follow(plan)]
    course.drop()
    assert [*followed, course.follow(plan)] == goals


def test_unknown_commitment_names_the_valid_ones():
    with pytest.raises(UsageError, match="stubborn"):
        Commitment("stuborn")


def test_stopping_tells_finished_from_out_of_budget():
    rule = StopRule(tolerance=0.1, max_steps=5)
    assert rule.reason(1.0, 4) is None
    assert rule.reason(1.0, 5) == "budget"
    assert rule.reason(0.05, 5) == "finished"
