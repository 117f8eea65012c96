import numpy as np
import pytest
from worlds import UHD, World, scattered

from foveal import Explorer, Gaze, explore
from foveal.errors import UsageError
from foveal.geometry import boxes
from foveal.policies.information import CROWD
from foveal.policies.windows import Windows
from foveal.retinas.zoom import ZoomRetina, tiles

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
    options = {"detector": lambda _: World([]).see(Gaze((0, 0, 9, 9), (9, 9))), "looks": 5}
    whole, packed = (np.array(windows(explore(image, pack=x, **options))) for x in (False, True))
    assert (boxes.centres(whole[1:])[:, 0] > 2560).all()
    assert (packed[:, 2] > 2560).all()  # a small view may be centred on the border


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
        covered[y0:y1, x0:x1] |= look.transform.zoom > 0.99
    assert covered.all()


@pytest.mark.parametrize("size", [(3000, 90), (90, 3000)])
def test_a_thin_strip_gets_the_closest_zoom_from_a_detector_of_any_shape(size):
    run = World([], size=size).explore(recall=1, any_shape=True)
    assert (run.stopped, run.expected_missed) == ("covered", 0)
    assert max(look.transform.zoom for look in run.looks) == pytest.approx(2, rel=0.01)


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

    assert len(Explorer((14 * 640, 5000)).ask(99)) == 1
    assert len(Explorer((20_000, 10_000)).ask(99)) == 5 * 3
    assert len(Explorer((20_000, 10_000), valid=valid).ask(99)) == 3 * 3


def test_a_gaze_that_the_camera_misses_is_not_asked_for_again():
    explorer, asked = Explorer(UHD, looks=6), []
    while gaze := explorer.ask():
        reached = explorer.retina.gaze((0, 0, 640, 640) if asked else gaze.window)
        asked.append(gaze)
        explorer.tell(gaze, World([]).see(reached), reached=reached)
    assert len(set(asked)) == 6
    assert explorer.looks[-1].gaze.window == (0, 0, 640, 640)


@pytest.mark.parametrize("size", [(1500, 900), (4500, 700)])
def test_a_windows_value_is_the_weighted_sum_of_the_cells_that_it_shows(size):
    retina, rng = ZoomRetina(size, packs=True), np.random.default_rng(0)
    for block, grid in enumerate(retina.world.grids):
        worth = rng.random(len(grid), np.float32) ** 8
        for lattice in Windows(retina).candidates(block):
            values = lattice.values(lambda *_, worth=worth: worth)
            for index in [0, values.argmax(), len(values) - 1, *rng.integers(len(values), size=5)]:
                cells, _, weights = grid.under(retina.locate(lattice.gaze(index)))
                assert values[index] == pytest.approx(worth[cells] @ weights, rel=0.01)


def test_an_unknown_policy_lists_the_known_ones():
    with pytest.raises(UsageError, match="Did you mean 'raster'"):
        Explorer(UHD, policy="rastre")


def test_with_no_option_one_more_object_counts_less_in_a_crowd():
    corners = 300 + 100 * np.indices((6, 6)).reshape(2, -1).T
    world = World([*np.hstack([corners, corners + 60]), (3000, 1700, 3060, 1760)], needs=8)
    gains = []
    for explorer in (Explorer(UHD), Explorer(UHD, looks=9)):
        explorer.tell(gaze := explorer.ask(), world.see(gaze))
        gains.append(explorer.policy.gain_map(explorer.belief)(0, 1.0, 1.0))
    cells = explorer.retina.world.grids[0].cell_of(np.array([(580, 580), (3030, 1730)]))
    crowded, alone = (gains[0] / gains[1])[cells]
    assert alone == pytest.approx(1 / (1 + 1 / CROWD), abs=0.05) and crowded < alone / 3


@pytest.mark.parametrize("pack", [False, True])
@pytest.mark.parametrize(("weak", "tilings"), [(0.02, 1), (0, 2)])
def test_with_no_option_its_calls_are_bounded_by_those_of_tiling(pack, weak, tilings):
    run = scattered(150, 16, size=(1920, 1080), needs=28, weak=weak).explore(pack=pack)
    assert run.detector_calls <= tilings * (1 + len(tiles(run.size, (640, 640))))
