import numpy as np
import pytest
from foveal.beliefs.chart import Chart
from foveal.policies.zoom import foresight
from worlds import UHD, World, scattered

from foveal import Detections, Explorer, Gaze, explore
from foveal.core.input_spec import InputSpec
from foveal.errors import UsageError
from foveal.geometry import boxes
from foveal.policies.windows import lattices
from foveal.retinas.zoom import ZoomRetina, magnification, tiles

POLICIES = ["information", "random", "raster"]


def windows(run):
    return [look.gaze.window for look in run.looks]


def test_cues_lead_to_the_objects_in_a_fraction_of_the_tiles():
    world = scattered(4, 50)
    assert world.matches(world.explore(looks=6).objects)


def test_with_no_option_it_finds_them_and_stops_by_itself():
    world = scattered(4, 50)
    run = world.explore()
    assert world.matches(run.objects)
    assert run.stopped == "converged"
    assert run.detector_calls < len(tiles(UHD, (640, 640)))


@pytest.mark.parametrize("seed", range(3))
def test_with_no_cues_it_sweeps_about_as_tiling_does(seed):
    world = scattered(25, 30, seed, cues=False, needs=24)
    run = world.explore()
    assert len(run.objects) >= 23
    assert run.detector_calls < len(tiles(UHD, (416, 416)))


def test_classes_steer_the_search():
    world = World([[300, 300, 350, 350], [3300, 1700, 3350, 1750]], [0, 1])
    for row, name in enumerate(["person", "car"]):
        run = world.explore(classes=[name], looks=2)
        assert run.objects.labels == [name]
        assert boxes.iou(run.objects.xyxy, world.xyxy)[0, row] > 0.9


def test_featureless_areas_come_last():
    image = np.full((2160, 3840, 3), 150, np.uint8)
    rough = np.random.default_rng(0).integers(0, 255, (108, 64, 3), np.uint8)
    image[:, 2560:] = rough.repeat(20, 0).repeat(20, 1)
    run = explore(image, detector=lambda _: World([]).see(Gaze((0, 0, 9, 9), (9, 9))), looks=5)
    assert all(boxes.centres(np.array(window))[0] > 2560 for window in windows(run)[1:])


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("shape", [{}, {"any_shape": True}, {"input_size": (512, 288)}])
@pytest.mark.parametrize("size", [(1, 1), (200, 120), (640, 480), (3000, 90), (1300, 1001)])
def test_every_policy_ends_having_covered_everything(policy, shape, size):
    run = World([], size=size).explore(policy=policy, looks=10_000, **shape)
    assert (run.stopped, len(run.objects), run.expected_missed) == ("exhausted", 0, 0)
    assert len(set(windows(run))) == len(run.looks)
    covered = np.zeros(size[::-1], bool)
    for look in run.looks:
        x0, y0, x1, y1 = look.gaze.window
        assert 0 <= x0 < x1 <= size[0] and 0 <= y0 < y1 <= size[1]
        covered[y0:y1, x0:x1] |= magnification(look.gaze) > 0.99
    assert covered.all()


@pytest.mark.parametrize("policy", POLICIES)
def test_the_same_input_gives_the_same_looks(policy):
    world = scattered(10, 40)
    first, second = (world.explore(policy=policy, looks=8, seed=3) for _ in range(2))
    assert windows(first) == windows(second)
    assert first.looks[0].gaze == Gaze((0, 0, *UHD), (640, 360))


def test_a_batch_goes_to_different_objects():
    world = World([[x, y, x + 50, y + 50] for x in (400, 3000) for y in (300, 1700)])
    explorer = Explorer(UHD, looks=5)
    (overview,) = explorer.ask(8)
    explorer.tell(overview, world.see(overview))
    batch = explorer.ask(8)
    assert len(batch) == 4
    for gaze in reversed(batch):
        explorer.tell(gaze, world.see(gaze))
    assert world.matches(explorer.objects)
    assert explorer.ask(8) == []


def test_a_large_scene_gets_several_overviews_and_none_where_it_has_no_data():
    def valid(window, size):
        return np.full(size[::-1], window[0] < 10_000)

    assert len(Explorer((20_000, 10_000)).ask(99)) == 8
    assert len(Explorer((20_000, 10_000), valid=valid).ask(99)) == 4


def test_a_gaze_that_the_camera_misses_is_not_asked_for_again():
    explorer, asked = Explorer(UHD, looks=6), []
    while gaze := explorer.ask():
        reached = explorer.retina.gaze((0, 0, 640, 640) if asked else gaze.window)
        asked.append(gaze)
        explorer.tell(gaze, World([]).see(reached), reached=reached)
    assert len(set(asked)) == 6
    assert explorer.looks[-1].gaze.window == (0, 0, 640, 640)


def test_the_best_window_is_that_of_a_plain_search():
    chart, retina = Chart((0, 0, 1500, 900), InputSpec()), ZoomRetina((1500, 900))
    values = np.random.default_rng(0).random((chart.rows, chart.columns), np.float32) ** 8
    for lattice in lattices(chart, retina):
        sums = {
            (x, y): (np.outer(down, across) * values).sum()
            for x, across in zip(lattice.xs, lattice.across, strict=True)
            for y, down in zip(lattice.ys, lattice.down, strict=True)
        }
        value, window = lattice.best(values.ravel())
        assert sums[window[:2]] == pytest.approx(max(sums.values())) == pytest.approx(value)


def test_an_unknown_policy_lists_the_known_ones():
    with pytest.raises(UsageError, match="Did you mean 'raster'"):
        Explorer(UHD, policy="rastre")


def test_a_crowd_takes_away_the_bonus_of_wide_looks():
    powers = []
    for count in (3, 400):
        explorer = Explorer(UHD)
        cues = scattered(count, 50).see(gaze := explorer.ask())
        explorer.tell(gaze, Detections(cues.xyxy, cues.scores / 2, cues.names))
        powers.append(foresight(explorer.belief.forecasts()[0]))
    assert powers[0] > 0 > powers[1]
