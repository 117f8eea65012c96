import itertools

import numpy as np
import pytest

from foveal.search import tours
from foveal.search.sampling import resample, thin


def corridor(count):
    """Viewpoints one unit apart on a line."""
    index = np.arange(count)
    gaps = index[:, None] - index
    return tours.RoutingTable(abs(gaps).astype("f4"), (index + np.sign(gaps)).astype("i2"), 1.0)


def expected_cost(tour, start, routing, detections, tail):
    return tours.improve(tour, start, routing, detections, tail, np.random.default_rng(0), 0, 0.0)[
        1
    ]


def packed(flags):
    return np.packbits(flags, axis=1).view(np.uint64)


@pytest.mark.parametrize("targets, reach", [(128, 128), (1920, 300), (1920, 20)])
def test_cost_is_the_mean_travel_to_the_first_sighting(targets, reach):
    flags = np.random.default_rng(0).random((7, targets)) < 0.2
    flags &= np.abs(np.arange(targets) - np.linspace(0, targets, 7)[:, None]) < reach
    flags[2] = False
    passed = [4, 5, 4, 3, 2, 1]
    travel = [
        next((t for t, v in enumerate(passed, 1) if flags[v, k]), 6 + 50) for k in range(targets)
    ]
    cost = expected_cost(np.array([5, 1]), 3, corridor(7), packed(flags), 50.0)
    assert cost == pytest.approx(np.mean(travel))
    np.testing.assert_allclose(tours.chances(packed(flags)), flags.mean(axis=1))


@pytest.mark.parametrize("seed", range(4))
def test_annealing_finds_the_best_of_all_short_tours(seed):
    rng, routing = np.random.default_rng(seed), corridor(9)
    detections = packed(
        np.arange(9)[:, None] == rng.choice(9, 256, p=rng.dirichlet(np.full(9, 0.4)))
    )
    best = min(
        expected_cost(np.array(tour), 4, routing, detections, 99.0)
        for tour in itertools.permutations(range(9), 3)
    )
    tour, cost = tours.improve(np.empty(0), 4, routing, detections, 99.0, rng, 5000, 0.02)
    assert cost == pytest.approx(expected_cost(tour, 4, routing, detections, 99.0))
    assert cost <= best * 1.01


def test_thinning_keeps_the_heavy_and_is_unbiased():
    rng = np.random.default_rng(0)
    weights = np.append(rng.dirichlet(np.ones(60)) * 1e-3, [0.9, 0, 0.099])
    total = np.zeros(len(weights))
    for _ in range(2000):
        index, kept = thin(weights, 12, rng)
        assert len(index) <= 12
        assert kept[-2:].tolist() == [0.9, 0.099]
        total[index] += kept
    np.testing.assert_allclose(total / 2000, weights, atol=6e-6)


def test_thinning_a_short_list_changes_nothing():
    index, kept = thin(np.array([0.5, 0, 0.2, 0.3]), 8, np.random.default_rng(0))
    assert (index.tolist(), kept.tolist()) == ([0, 2, 3], [0.5, 0.2, 0.3])


def test_resampling_is_proportional():
    drawn = resample(np.array([0, 1, 0, 3, 0]), 64, np.random.default_rng(0))
    assert np.bincount(drawn, minlength=5).tolist() == [0, 16, 0, 48, 0]
