import dataclasses
import json

import numpy as np
import pytest

from foveal.errors import InputError, UsageError
from foveal.evaluation import flatland
from foveal.search.flatland import POLICIES, Move, Settings, Trial, World, read_clutter


@pytest.fixture(scope="module")
def trial(small):
    return Trial(3, 0, dataclasses.replace(small, max_steps=60))


@pytest.mark.parametrize("commit", ["stubborn", "indecisive"])
@pytest.mark.parametrize("policy", POLICIES)
def test_every_policy_moves_legally_and_all_but_the_walk_find_the_target(trial, policy, commit):
    run = trial.run(policy, commit)
    assert np.diff(run.trace.distance).max() <= 0.05 + 1e-9
    path = run.trace.path()
    assert np.isfinite(trial.world.roadmap.straight(path[:-1], path[1:]).diagonal()).all()
    assert np.hypot(*np.diff(path, axis=0).T).sum() == pytest.approx(run.outcome.distance)
    if policy != "random-walk":
        assert run.outcome.finished
        assert run.estimate == run.target


def test_a_stubborn_agent_changes_its_goal_only_on_arrival(small):
    trace = Trial(0, 1, small).run("max-ent", "stubborn").trace
    changes = [t for t in range(1, trace.steps) if trace.goals[t + 1] != trace.goals[t]]
    assert changes
    assert all(trace.poses[t] == trace.goals[t] for t in changes)


def test_a_seed_fixes_the_run(small):
    first, again, other = (Trial(seed, 0, small).run(frames=True).as_dict() for seed in (5, 5, 6))
    assert json.loads(json.dumps(first)) == again != other
    assert len(first["frames"]) == len(first["entropy"]) == first["outcome"]["steps"] + 1


def test_the_default_uncovers_the_world_sooner_than_max_ent():
    def steps_to_see(trial, policy):
        """The mean over all targets of the steps, up to 70, until one has been plainly in view."""
        trial.target = len(trial.world.prior) - 1  # hide nothing, so that the search goes on
        world, poses = trial.world, trial.run(policy).trace.poses
        views = world.camera.views(np.array(poses), world.hypotheses.shapes)
        return (world.hypotheses.contrast(views).cumsum(axis=0) < 2).sum(axis=0) @ world.prior

    trials = [Trial(7, k, Settings(centres=8, max_steps=70)) for k in range(3)]
    ours, theirs = (sum(steps_to_see(t, name) for t in trials) for name in ("tour", "max-ent"))
    assert ours < 0.9 * theirs


def test_regret_is_zero_straight_to_the_target_and_positive_away_from_it(small):
    trial = Trial(0, 0, dataclasses.replace(small, max_steps=2), np.empty((0, 6)), (0.5, 0.5))
    offset = trial.world.centres.points[trial.world.centre[trial.target]] - 0.5

    class Straight:
        def __init__(self, sign):
            self.step = sign * 0.05 * offset / np.hypot(*offset)

        def move(self, position, posterior):
            return Move(np.array([position, position + self.step]), position)

    assert trial.run(lambda *_: Straight(1)).outcome.regret == pytest.approx(0, abs=1e-9)
    away = trial.run(lambda *_: Straight(-1)).outcome
    assert away.regret == pytest.approx(2 * away.distance / np.hypot(*offset))
    assert away.regret > 0


@pytest.mark.parametrize("policy", ["tour", "max-ent", "max-posterior"])
def test_change_detection_concludes_that_nothing_has_changed(small, policy):
    trial = Trial(2, 0, dataclasses.replace(small, unchanged=0.5))
    trial.target = len(trial.world.prior) - 1
    run = trial.run(policy)
    assert (run.outcome.finished, run.outcome.correct, run.estimate) == (True, True, None)


def test_excluded_targets_have_no_prior():
    world = World([[0.5, 0, 0.5, 1, 1, 1]], (0.1, 0.1), Settings(candidates=4))
    assert len(world.prior) == 9001
    centres = world.centres.points[world.centre[world.prior > 0]]
    assert (centres[:, 0] < 0.5).all()
    assert np.hypot(*(centres - 0.1).T).min() >= 0.25


@pytest.mark.parametrize("policy", POLICIES)
def test_an_agent_walled_in_with_no_candidate_runs_out_of_steps(small, policy):
    corner = np.array([[0.03, 0, 0.03, 0.03, 1, 1], [0, 0.03, 0.03, 0.03, 1, 1]])
    settings = dataclasses.replace(small, exclude=False, max_steps=2)
    assert not Trial(0, 0, settings, corner, (0.01, 0.01)).run(policy).outcome.finished


def test_a_world_file_spreads_radiance_along_a_segment(tmp_path):
    path = tmp_path / "world.yaml"
    path.write_text("segments:\n- {from: [0, 0.5], to: [1, 0.5], radiance: [1, 3, 2]}\n")
    assert read_clutter(path).tolist() == [[0, 0.5, 0.5, 0.5, 1, 3], [0.5, 0.5, 1, 0.5, 3, 2]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("segments: [{from: [0, 0], to: [2, 0], radiance: 1}]", "unit square"),
        ("segments: [{from: [0, 0], to: [0, 0], radiance: 1}]", "no length"),
        ("segments: [{from: [0, 0], to: [1, 0]}]", "radiance is missing"),
        ("format: 2\nsegments: []", "format 2"),
        ("image: map.pgm", "--map"),
    ],
)
def test_a_bad_world_file_names_the_cause(tmp_path, text, cause):
    (tmp_path / "world.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_clutter(tmp_path / "world.yaml")


def test_settings_are_parsed_and_checked():
    parsed = Settings.parse(["clutter=7", "shaded=True", "lengths=0.1,0.2"])
    assert parsed == Settings(clutter=7, shaded=True, lengths=(0.1, 0.2))
    for bad, cause in (("noise=nan", "between"), ("pixel=3", "pixels"), ("clutter=1.5", "like 40")):
        with pytest.raises(UsageError, match=cause):
            Settings.parse([bad])


def test_the_error_of_a_ratio_matches_the_bootstrap():
    rng = np.random.default_rng(0)
    bottom = rng.exponential(size=400)
    top, picks = bottom * rng.random(400), rng.integers(400, size=(1000, 400))
    spread = np.std(top[picks].mean(axis=1) / bottom[picks].mean(axis=1))
    assert flatland.ratio_and_error(top, bottom)[1] == pytest.approx(spread, rel=0.1)


def test_figure_1_has_the_entropy_between_its_bounds():
    for case in flatland.value_maps(0):
        assert (case.lower <= case.entropy).all()
        assert (case.entropy <= case.upper + 0.1).all()
