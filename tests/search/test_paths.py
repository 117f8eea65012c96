import math

import numpy as np
import pytest

from foveal.search.flatland import Settings, World, authority
from foveal.search.flatland.clutter import random_clutter
from foveal.search.flatland.paths import Destinations, Roadmap

WALL = np.array([[0.5, 0.0, 0.5, 0.8, 1, 1]])


def test_the_way_round_a_wall_is_the_taut_string():
    roadmap = Roadmap(WALL, 0.002)
    expected = 2 * math.hypot(0.298, 0.602) + 0.004
    assert authority.cost(roadmap, (0.2, 0.2), (0.8, 0.2)) == pytest.approx(expected, abs=1e-5)
    assert authority.cost(roadmap, (0.2, 0.2), (0.8, 0.2), length=1) == math.inf


def test_distances_are_a_metric_and_walks_keep_clear():
    rng = np.random.default_rng(0)
    clutter = random_clutter(Settings(), rng)
    roadmap, points = Roadmap(clutter, 0.002), rng.random((25, 2))
    places = Destinations(roadmap, points[roadmap.free(points)])
    table = places.distances(places.points)
    np.testing.assert_allclose(table, table.T)
    assert (table[:, None] <= table[:, :, None] + table[None] + 1e-9).all()
    for goal in np.flatnonzero(np.isfinite(table[0])):
        path = places.walk(places.points[0], goal)
        assert np.hypot(*np.diff(path, axis=0).T).sum() == pytest.approx(table[0, goal])
        dense = np.linspace(path[:-1], path[1:], 300).reshape(-1, 1, 2)
        gaps = dense - np.clip(dense, clutter[:, :2], clutter[:, 2:4])
        assert np.linalg.norm(gaps, axis=2).min() >= 0.002
        if table[0, goal] > 0.05:
            after = places.distances(places.walk(places.points[0], goal, 0.05)[-1:])[0, goal]
            assert after == pytest.approx(table[0, goal] - 0.05)


def test_reachable_volume_is_a_disc_until_a_wall_cuts_it():
    rng, start = np.random.default_rng(0), np.array([[0.4, 0.5]])
    empty = authority.reachable_volume(
        Roadmap(np.empty((0, 6)), 0.002), start, [0.3, 2], rng, 20_000
    )
    np.testing.assert_allclose(empty[0], [math.pi * 0.09, 1], atol=0.01)
    halved = Roadmap(np.array([[0.5, 0, 0.5, 1, 1, 1]]), 0.002)
    volume = authority.reachable_volume(halved, start, [math.inf], rng, 20_000)
    assert volume[0, 0] == pytest.approx(0.5, abs=0.01)


def test_authority_grows_with_cost_and_falls_with_clutter():
    rng = np.random.default_rng(1)
    sparse, dense = (
        authority.authority(Roadmap(random_clutter(Settings(clutter=n), rng), 0.002), [0.3, 1], rng)
        for n in (10, 80)
    )
    assert (dense.mean < sparse.mean).all()
    assert (dense.least <= dense.mean).all()
    assert sparse.mean[0] < sparse.mean[1]


def test_only_the_omnipotent_observer_finds_a_walled_in_target():
    settings = Settings(centres=4, candidates=6, lengths=(0.1,), exclude=False)
    world = World([[0.5, 0, 0.5, 1, 1, 1]], (0.2, 0.5), settings)
    assert (world.candidates.points[:, 0] < 0.5).all()
    target = len(world.prior) - 2  # in the top right corner
    episode = authority.omnipotent(world, target, np.random.default_rng(0))
    assert (episode.stopped, episode.posterior.mode) == ("finished", target)
