from itertools import pairwise

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import floyd_warshall

from foveal.search import tours
from foveal.search.building import OccupancyMap, Robot, Site, driving, viewpoints
from foveal.search.building.sight import LineOfSight


def touches(blocked, a, b):
    """Whether the segment between two cells' centres meets a blocked square, in whole numbers."""
    cells = np.argwhere(blocked)
    between = ((cells >= np.minimum(a, b)) & (cells <= np.maximum(a, b))).all(axis=1)
    (rise, run), (rows, columns) = np.subtract(b, a), (cells - a).T
    return (between & (2 * abs(rows * run - columns * rise) <= abs(rise) + abs(run))).any()


@pytest.mark.parametrize("seed", range(3))
def test_sight_and_straight_drives_match_geometry(seed):
    rng = np.random.default_rng(seed)
    free = rng.random((19, 23)) > 0.08
    sight, cells = LineOfSight(free, 0.1, 1.2), np.flatnonzero(free)
    for eye in rng.choice(cells, 3):
        seen, at = set(sight.view(eye)[0].tolist()), divmod(eye, 23)
        for cell in cells:
            clear = not touches(~free, at, divmod(cell, 23))
            assert driving.in_line(free, eye, cell) == clear
            assert (cell in seen) == (clear and np.hypot(*np.subtract(at, divmod(cell, 23))) <= 12)


def test_a_field_of_view_wraps_round_the_back():
    cells, _ = LineOfSight(np.ones((21, 21), bool), 1, 10).view(220, np.pi, np.pi / 2)
    rows, columns = np.array(divmod(cells, 21)) - 10
    assert (abs(rows) <= -columns).all()
    assert rows.min() == -rows.max() == -7


def test_all_pairs_matches_floyd_warshall(monkeypatch):
    monkeypatch.setattr(driving, "GOALS_AT_ONCE", 16)
    rng = np.random.default_rng(0)
    edges = np.triu(rng.random((40, 40)) * (rng.random((40, 40)) < 0.1), 1).astype("f4")
    edges += edges.T
    distance, hop = driving.all_pairs(csr_array(edges))
    np.testing.assert_allclose(distance, floyd_warshall(edges), rtol=1e-5)
    assert hop.diagonal().tolist() == list(range(40))
    goal, at = np.nonzero(np.isfinite(distance))
    np.testing.assert_allclose(
        distance[goal, at], edges[at, hop[goal, at]] + distance[goal, hop[goal, at]], rtol=1e-5
    )


def test_the_grid_cuts_no_corner():
    drivable = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1], [1, 1, 0]], bool)
    length, source = map(np.ravel, driving.voronoi(drivable, np.array([9, 1])))
    expected = [1, 0, 1, 2, np.inf, 2, 1, 2**0.5, 1 + 2**0.5, 0, 1, np.inf]
    np.testing.assert_allclose(length, expected, rtol=1e-6)
    assert source[[0, 4, 5, 7, 8]].tolist() == [1, -1, 1, 0, 0]


@pytest.mark.parametrize(("corridor", "most"), [(viewpoints.CORRIDOR, 1), (0.01, 1.05)])
def test_drives_in_a_maze_are_clear_and_short(monkeypatch, corridor, most):
    monkeypatch.setattr(viewpoints, "CORRIDOR", corridor)
    rng = np.random.default_rng(0)
    site = Site(OccupancyMap(100 * (rng.random((40, 50)) < 0.2).astype(np.int8), 0.1), Robot(0))
    ratios = []
    for start, goal in rng.choice(np.flatnonzero(site.region), (40, 2), replace=False):
        turns = site.viewpoints.drive(start, goal)
        assert (turns[0], turns[-1]) == (start, goal)
        assert all(driving.in_line(site.region, *leg) for leg in pairwise(turns))
        length = np.hypot(*np.diff(np.divmod(turns, 50))).sum()
        ratios.append(length / driving.voronoi(site.region, np.array([goal]))[0].flat[start])
    assert np.mean(ratios) < most  # over the shortest path from cell to cell


def test_a_drive_goes_through_the_door_and_keeps_the_radius_clear(site, flat):
    path = site.path(site.floor.start_cell((3.05, 1.55)), site.floor.start_cell((5.25, 1.55)))
    points = np.linspace(path[:-1], path[1:], 50).reshape(-1, 1, 2)
    walls = (np.argwhere(~flat.free)[:, ::-1] + 0.5) * 0.1
    assert np.linalg.norm(np.maximum(abs(points - walls) - 0.05, 0), axis=2).min() > 0.15
    assert 2.6 < np.hypot(*np.diff(path, axis=0).T).sum() < 3.1


def test_a_wide_robot_stays_in_its_room_but_sees_through_the_doors(flat):
    site = Site(flat, Robot(radius=0.5), start=(2, 2))
    assert site.floor.points(np.flatnonzero(site.region))[:, 0].max() < 4.1
    everything = np.unique(
        np.concatenate([site.sight.view(c)[0] for c in np.flatnonzero(site.region)])
    )
    assert np.flatnonzero(site.viewpoints.visible).tolist() == everything.tolist()
    assert 1600 < len(everything) < flat.free.sum()


def test_a_wall_thinner_than_a_cell_still_blocks():
    occupancy = np.zeros((100, 150), np.int8)
    occupancy[:, 52] = 100
    site = Site(OccupancyMap(occupancy, 0.02))
    assert site.floor.points(np.flatnonzero(site.viewpoints.visible))[:, 0].min() > 1.04


def test_sampled_sightings_match_the_views(site):
    rng, places = np.random.default_rng(0), site.viewpoints
    targets = np.sort(rng.choice(np.flatnonzero(places.visible), 512))
    exact = np.array([np.isin(targets, site.sight.view(cell)[0]).mean() for cell in places.cells])
    sure, half = (
        places.detections(targets, np.full(len(site.detection), p), rng) for p in (1, 0.5)
    )
    np.testing.assert_allclose(tours.chances(sure), exact)
    assert tours.chances(half).mean() == pytest.approx(exact.mean() / 2, rel=0.05)
