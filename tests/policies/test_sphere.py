import itertools

import numpy as np
import pytest
from globes import SIZE, Globe, apart, direction, strewn, turn

from foveal import Camera, Explorer
from foveal.errors import UsageError
from foveal.geometry import boxes
from foveal.policies import poses


def poses_of(run):
    return np.array([look.gaze.pose for look in run.looks])


def seconds(run):
    return Camera.of(run.method["camera"]).timeline(look.gaze for look in run.looks)[-1]


@pytest.mark.parametrize("fov", [20, 45, 100])
@pytest.mark.parametrize("bounds", [(-180, 180, -90, 90), (100, 260, -10, 70)])
def test_a_cover_leaves_no_direction_out_and_wastes_little(fov, bounds):
    size = 20 * (bounds[1] - bounds[0]), 20 * (bounds[3] - bounds[2])
    retina = Explorer(size, panorama=bounds, camera="ptz:widest=100").retina
    stops = poses.cover(retina, fov)
    rays = direction(*np.random.default_rng(0).uniform(bounds[::2], bounds[1::2], (2000, 2)).T)
    local = rays @ turn(*stops[:, :2].T).as_matrix()
    reach = np.tan(np.radians(fov / 2)) * np.array([1, 9 / 16])
    assert (np.abs(local[..., :2]) < reach * local[..., 2:]).all(axis=2).any(axis=0).all()
    area = np.radians(bounds[1] - bounds[0]) * np.ptp(np.sin(np.radians(bounds[2:])))
    assert len(stops) * 4 * np.arcsin(np.prod(np.sin(np.arctan(reach)))) < 2.3 * area


def test_a_panorama_takes_six_overviews_and_then_goes_to_the_cues():
    globe = strewn(8, 2)
    run = globe.explore(size=(8000, 4000), looks=6 + 8)
    assert (poses_of(run)[:6, 2] == 100).all() and (poses_of(run)[6:, 2] < 100).all()
    assert globe.matches(run.objects)


@pytest.mark.parametrize("camera", [None, "ptz"])
def test_an_empty_sphere_costs_no_more_than_a_survey_and_a_tour(camera):
    run, tour = (Globe([]).explore(camera=camera, policy=policy) for policy in (None, "raster"))
    # A panorama's tour begins with the survey, and a camera's doesn't.
    survey = poses.overview(Explorer(SIZE, camera=camera).retina) if camera else []
    assert run.stopped == "converged"
    assert len(run.looks) <= 1.1 * (len(survey) + len(tour.looks))


def test_looking_everywhere_finds_what_gives_no_cue():
    run = strewn(10, 2, cues=False).explore(recall=1)
    assert (run.stopped, run.seen_sharply, len(run.objects)) == ("covered", 1, 10)


@pytest.mark.parametrize("size", [(200, 100), (1024, 512), (40000, 20000)])
def test_any_size_of_panorama_is_surveyed_whole(size):
    globe = strewn(6, 12)
    looks = len(poses.overview(Explorer(size, panorama=True).retina))
    assert globe.matches(globe.explore(size=size, looks=looks).objects)


@pytest.mark.parametrize("camera", [None, "ptz"])
def test_looks_asked_for_together_do_not_repeat_each_other(camera):
    globe, explorer = strewn(15, 2), Explorer(SIZE, panorama=True, camera=camera)
    while gazes := explorer.ask(4):
        assert (apart(*[[gaze.pose for gaze in gazes]] * 2) + 99 * np.eye(len(gazes))).min() > 5
        for gaze in gazes:
            explorer.tell(gaze, globe.see(gaze))
    assert globe.matches(explorer.objects)


def test_a_camera_finds_everything_sooner_for_weighing_its_travel():
    globe, scene = strewn(20, 1.5), {"size": (6000, 3000)}
    blind = globe.explore(camera="ptz:slew=inf,zoom=inf", **scene)
    for commit in ("stubborn", "indecisive"):
        run = globe.explore(camera="ptz", commit=commit, **scene)
        assert globe.matches(run.objects)
        assert poses_of(run)[:, 2].max() <= 60
        assert seconds(run) < 0.8 * Camera().timeline(look.gaze for look in blind.looks)[-1]


@pytest.mark.parametrize(("commit", "keeps"), [("stubborn", True), ("indecisive", False)])
def test_only_a_stubborn_camera_keeps_its_goal_when_it_sees_more_on_the_way(commit, keeps):
    explorer = Explorer((8000, 4000), camera="ptz", commit=commit)
    start = explorer.retina.gaze((0, 0, 60))
    explorer.tell(start, Globe([]).see(start))
    goal = explorer.ask()
    midway = goal.at(*np.add(start.pose, goal.pose) / 2)
    crowd = Globe([(midway.yaw + x, midway.pitch + y, 1.5) for x in (-3, 0, 3) for y in (-2, 2)])
    explorer.tell(goal, crowd.see(midway), reached=midway)
    explorer.ask()
    held = explorer.policy.poses[explorer.policy.course.goal]
    assert (explorer.retina.gaze(held) == goal) == keeps


@pytest.mark.parametrize("policy", [None, "raster", "random"])
def test_a_camera_is_never_asked_beyond_its_limits(policy):
    camera = Camera(pan=(100, 250), tilt=(-30, 10), widest=50, narrowest=30)
    inside = Globe([(110, 0, 3), (-115, -25, 3), (180, 15, 3)])
    run = Globe([*inside.discs, (0, 0, 3), (180, 70, 3)]).explore(camera=camera, policy=policy)
    assert (poses_of(run) >= (100, -30, 30)).all() and (poses_of(run) <= (250, 10, 50)).all()
    assert inside.matches(run.objects)


def test_a_fixed_camera_finds_what_is_in_front_of_it():
    run = Globe([(25, 8, 4), (-90, 0, 4)]).explore(camera="ptz:slew=0,start=20x10")
    assert (poses_of(run)[:, :2] == (20, 10)).all()
    assert Globe([(25, 8, 4)]).matches(run.objects)


def test_objects_are_placed_by_the_pose_reached():
    globe, rng = strewn(12, 3), np.random.default_rng(0)
    run = globe.explore(lambda pose: pose + rng.normal(0, (1.5, 1.5, 0.3)), camera="ptz")
    assert globe.matches(run.objects)
    assert len(run.looks) < 1.5 * len(globe.explore(camera="ptz").looks)


def test_a_camera_that_looks_while_on_its_way_gets_there():
    globe, at = strewn(8, 3), np.array([0, 0, 60.0])

    def reach(pose):
        step = (np.subtract(pose, at) + 180) % 360 - 180
        at[:] += step.clip(-20, 20)
        return at

    assert globe.matches(globe.explore(reach, camera="ptz").objects)


@pytest.mark.parametrize("policy", [None, "raster"])
def test_a_jammed_camera_ends_and_claims_no_more_than_it_saw(policy):
    run = strewn(30, 4).explore(lambda _: (0, 0, 60), camera="ptz", recall=1, policy=policy)
    assert run.stopped == "exhausted" and run.seen_sharply < 0.1
    assert run.expected_missed > len(run.objects)


def test_no_move_starts_that_would_end_after_the_deadline():
    globe, gazes = strewn(20, 2), []
    camera = Camera()

    def clock():
        return camera.timeline(gazes).max(initial=0)

    explorer = Explorer(SIZE, camera=camera, seconds=9, clock=clock)
    while gaze := explorer.ask():
        gazes.append(gaze)
        explorer.tell(gaze, globe.see(gaze))
    assert explorer.stopped == "deadline" and 7 < clock() <= 9


def test_a_tour_goes_back_and_forth_by_short_moves():
    for by in ("rows", "columns"):
        explorer = Explorer(
            (3200, 1600), panorama=(-80, 80, -40, 40), camera="ptz", policy=f"raster:fov=30,by={by}"
        )
        stops = [gaze.pose for gaze in explorer.policy.gazes]
        assert max(apart([a], [b]) for a, b in itertools.pairwise(stops)) < 40


def test_a_real_camera_needs_no_size():
    globe = Globe([(10, -20, 1), (-25, -5, 1.2)])
    run = globe.explore(size=None, panorama=None, camera=Camera(pan=(-30, 30), tilt=(-20, 0)))
    assert globe.matches(run.objects)
    centres = boxes.centres(run.objects.xyxy) / run.size * (360, -180) + (-180, 90)
    assert np.allclose(centres, run.objects.angles[:, :2], atol=0.01)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"size": (1920, 1080)}, "2 times as wide"),
        ({"retina": "laplacian"}, "zoom retina"),
        ({"preset": "thesis"}, "zoom retina"),
        ({"policy": "kl"}, "Unknown policy"),
        ({"camera": "ptz", "commit": "never"}, "stubborn"),
        ({"commit": "stubborn"}, "for a camera"),
        ({"panorama": (0, 400, -90, 90)}, "left, right"),
        ({"panorama": (-20, 20, -10, 10), "camera": "ptz:pan=100x120"}, "none of the scene"),
    ],
)
def test_a_wrong_call_is_refused(options, reason):
    with pytest.raises(UsageError, match=reason):
        Explorer(**{"size": SIZE, "panorama": True} | options)


@pytest.mark.parametrize("pose", [(np.nan, 0, 60), (0, 0, 0), (0, 0, 180)])
def test_an_impossible_pose_is_refused_and_loses_nothing(pose):
    explorer = Explorer(SIZE, camera="ptz")
    gaze = explorer.ask()
    with pytest.raises(UsageError, match="No view"):
        explorer.tell(gaze, Globe([]).see(gaze), reached=gaze.at(*pose))
    assert not explorer.looks and explorer.ask() == gaze
