import dataclasses
import math

import numpy as np
import pytest
from scipy import stats

from foveal.errors import UsageError
from foveal.search.building import (
    POLICIES,
    Pose,
    Region,
    Robot,
    Searcher,
    Site,
    plan_route,
    simulate,
)
from foveal.search.building.simulation import reports, steps

START = Pose(1.05, 0.75, 0.0)
RIGHT_ROOM = np.tile(np.arange(83) > 60, (42, 1)).astype(float)


def test_an_update_is_bayes_rule_for_a_target_among_poisson_alarms(site):
    searcher = Searcher(site, START, absent=0.2, policy="max-posterior")
    joint = searcher.posterior.ravel().copy()
    points, seen = site.floor.points(np.arange(len(joint))), np.array([[3, 1.2], [2.5, 0.6]])
    searcher.tell(START, seen)

    found = np.zeros(len(joint))
    cells, _ = site.view(START, site.floor.start_cell(START[:2]))
    found[cells] = 0.95 - 0.05 * np.hypot(*(points[cells] - START[:2]).T)
    alarm = 0.0002 + 0.00016 * np.hypot(*(seen - START[:2]).T)
    near = [stats.multivariate_normal(z, 0.15**2 + 0.01 / 12).pdf(points) for z in seen]
    joint *= (1 - found) * alarm.prod() + found * (near[0] * alarm[1] + near[1] * alarm[0])
    joint = np.append(joint, 0.2 * alarm.prod())
    np.testing.assert_allclose(
        np.append(searcher.posterior, searcher.absent), joint / joint.sum(), rtol=1e-6
    )
    assert searcher.belief.entropy == pytest.approx(stats.entropy(joint))


@pytest.mark.parametrize(
    ("policy", "commit"), [*((name, "stubborn") for name in POLICIES), ("tour", "indecisive")]
)
def test_every_policy_locates_the_same_target(site, policy, commit):
    run = simulate(site, 1, policy=policy, commit=commit)
    assert run.outcome.finished
    assert math.dist(run.estimate, run.target) < 0.5
    other = simulate(site, 1, policy="random-walk", max_steps=0)
    assert (run.target, run.trace.poses[0]) == (other.target, other.trace.poses[0])


def test_turning_the_map_turns_the_search(flat):
    turned = Site(dataclasses.replace(flat, origin=(5.0, -2.0, 2.0)))
    run = simulate(turned, 1, policy="nearest-unseen")
    assert run.outcome.correct
    searcher = Searcher(
        turned, turned.pose(turned.floor.start_cell(turned.floor.source.to_map([1, 2])), 2.0)
    )
    before = searcher.posterior
    searcher.tell(searcher.pose)  # along the map's own x axis
    changed = searcher.posterior < before
    assert changed[20, 30]
    assert not changed[:, :9].any()


def test_an_empty_building_ends_with_the_target_absent(site):
    searcher = Searcher(site, START)
    for step in steps(searcher):
        searcher.tell(step.pose)
    assert searcher.status == "exhausted"
    assert searcher.absent > 0.99
    assert searcher.posterior.sum() + searcher.absent == pytest.approx(1)


def test_a_false_alarm_is_checked_and_dismissed(site):
    searcher = Searcher(site, START)
    searcher.tell(START, [(3.05, 1.75)])
    assert searcher.status == "searching"
    assert searcher.ask() == pytest.approx((*START[:2], math.atan2(1, 2)))
    for _ in range(5):
        searcher.tell(searcher.ask())
    assert searcher.sighting is None or searcher.sighting.chance < 0.02


def test_a_sloppy_robot_still_finishes(site):
    rng, searcher = np.random.default_rng(0), Searcher(site, START)
    target = site.floor.start_cell((7.75, 3.75))
    for _ in range(100):
        if (goal := searcher.ask()) is not None:
            pose = Pose(*(goal + rng.uniform(-0.15, 0.15, 3)))
            searcher.tell(pose, reports(site, pose, target, rng))
    assert searcher.status == "found"
    assert math.dist(searcher.sighting.position, (7.75, 3.75)) < 0.5


def test_blocked_doors_are_gone_round_and_then_given_up_on(site):
    searcher = Searcher(site, START, prior=RIGHT_ROOM)
    searcher.blocked((4.15, 0.7), 0.5)
    searcher.ask()
    assert searcher.path()[:, 1].max() > 2.5
    searcher.blocked((4.15, 3.5), 0.5)
    assert searcher.ask() is None
    assert (searcher.status, searcher.out_of_sight) == ("exhausted", pytest.approx(0.9))
    assert site.floor.open[7, 41]  # other searches of the site are untouched


def test_blocked_with_no_place_puts_the_obstacle_on_the_way(site):
    searcher = Searcher(site, (1.05, 2.05, 0), prior=RIGHT_ROOM, policy="max-posterior")
    searcher.ask()
    ahead = searcher.path()[1] - (1.05, 2.05)
    searcher.blocked()
    cells, _ = searcher.site.floor.around((1.05, 2.05) + 0.6 * ahead / np.hypot(*ahead), 0.2)
    assert not searcher.site.floor.open.ravel()[cells].any()
    assert searcher.ask() is not None


def test_a_wrong_tell_is_refused_and_changes_nothing(site):
    searcher = Searcher(site, START, policy="max-posterior")
    before = searcher.posterior
    for pose, seen in (((50, 50, 0), ()), ((1, math.nan, 0), ()), (START, [(1, 2, 3)])):
        with pytest.raises(UsageError):
            searcher.tell(pose, seen)
    assert searcher.pose == START
    assert (searcher.posterior == before).all()


def test_a_routes_chance_of_success_matches_simulated_targets(site):
    rng, route = np.random.default_rng(0), plan_route(Searcher(site, START, absent=0))
    targets = rng.choice(np.flatnonzero(site.viewpoints.visible), 5000)
    seen = np.zeros(len(targets), bool)
    for pose, success in zip(route.trace.poses, route.success, strict=True):
        cells, slots = site.view(Pose(*pose), site.floor.nearest(pose[:2], site.floor.open))
        seen |= (
            rng.random(len(targets)) < np.bincount(cells, site.detection[slots], 42 * 83)[targets]
        )
        assert seen.mean() == pytest.approx(success, abs=0.025)
    assert route.success[-1] >= 0.99 > route.success[-2]
    waypoints = np.array([(row["x"], row["y"]) for row in route.waypoints()])
    assert np.hypot(*np.diff(waypoints, axis=0).T).sum() == pytest.approx(
        route.trace.distance[-1], abs=0.01
    )


def test_the_tour_is_shorter_than_nearest_unseen_and_heeds_a_prior(flat):
    site = Site(flat, Robot(range=1.5))
    ours, theirs = (
        plan_route(Searcher(site, START, absent=0, policy=policy), 0.9).mean_distance
        for policy in ("tour", "nearest-unseen")
    )
    assert ours < 0.8 * theirs
    corner = [Region([(7, 3), (8, 3), (8, 4), (7, 4)], 1000)]
    assert plan_route(Searcher(site, START, absent=0, prior=corner), 0.9).distance_for(0.5) < 8


def test_a_pose_beside_an_island_of_free_cells_stays_in_the_robots_region(flat):
    occupancy = flat.occupancy.copy()
    occupancy[20, 1:7] = occupancy[14, 1:7] = occupancy[[15, 19], 6] = 100  # a niche, one cell wide
    searcher = Searcher(dataclasses.replace(flat, occupancy=occupancy), START, policy="max-var")
    region = searcher.site.region
    assert (searcher.site.floor.drivable & ~region).any()
    searcher.tell((0.5, 1.75, 0))
    assert searcher.site.region is region
