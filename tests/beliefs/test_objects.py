"""One object gives one box."""

import numpy as np
import pytest
from worlds import NAMES, UHD, World, scattered

from foveal import Detections, Explorer
from foveal.geometry import boxes
from foveal.retinas.zoom import tiles

WHOLE = (0, 0, *UHD)


@pytest.mark.parametrize("classes", [None, "vehicle=car+truck"])
def test_a_car_in_one_look_and_a_truck_in_the_next(classes):
    explorer = Explorer(UHD, classes=classes)
    for label, window in [(1, (800, 800, 1440, 1440)), (2, (700, 700, 1340, 1340))]:
        gaze = explorer.retina.gaze(window)
        explorer.tell(gaze, World([1000, 1000, 1100, 1060], label).see(gaze))
    objects = explorer.objects
    assert objects.looks == [(0, 1)]
    assert objects.confidence[0] > 0.5
    shares = dict(zip(objects.names, objects.distribution[0], strict=True))
    expected = {"vehicle": 1} if classes else {"car": 0.5, "truck": 0.5}
    assert shares == pytest.approx({"person": 0, **expected})


def test_two_labels_for_one_box_in_one_look():
    world = World([[100, 100, 200, 160], [101, 100, 200, 161]], [1, 2])
    assert len(world.watch([(0, 0, 640, 640)])) == 1


def test_a_rider_and_the_vehicle_stay_two():
    world = World([[100, 100, 160, 200], [100, 130, 160, 215]], [0, 1])
    assert world.matches(world.watch([(0, 0, 640, 640), (50, 50, 370, 370)]))


@pytest.mark.parametrize("second", [(640, 0, 1280, 640), (630, 0, 1270, 640), (512, 0, 1152, 640)])
def test_across_the_edge_of_a_window(second):
    world = World([600, 300, 700, 360])
    assert world.matches(world.watch([(0, 0, 640, 640), second]), overlap=0.97)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("overview", [[], [WHOLE]])
@pytest.mark.parametrize("box", [(300, 900, 3500, 1000), (700, 300, 2400, 1700)])
def test_wider_than_any_window_in_any_order(box, overview, seed):
    world = World(box)
    windows = np.random.default_rng(seed).permutation(tiles(UHD, (640, 640)))
    assert world.matches(world.watch([*overview, *windows]), overlap=0.95)


@pytest.mark.parametrize("options", [{}, {"recall": 1}, {"policy": "raster"}])
@pytest.mark.parametrize("outer", [(1000, 700, 1300, 1200), (600, 300, 2400, 1900)])
def test_inside_the_box_of_another_of_its_class(outer, options):
    world = World([outer, (1100, 900, 1170, 1020)])
    assert world.matches(world.explore(**options).objects)


@pytest.mark.parametrize("height", [300, 700, 1600])
def test_one_near_person_before_a_far_crowd(height):
    crowd = scattered(40, 40, size=(3840, 280)).xyxy
    world = World([(1000, 400, 1000 + 0.8 * height, 400 + height), *crowd], score=0.7)
    objects = world.explore(looks=14).objects
    assert objects.confidence[boxes.sizes(objects.xyxy) > 200] == pytest.approx([0.8], abs=0.2)


def test_one_far_person_behind_near_ones():
    near = [(x, 400, x + 750, 1600) for x in (100, 1000, 2000)]
    world = World([*near, (3000, 300, 3025, 335)], score=0.7)
    assert world.matches(world.explore(recall=1, min_confidence=0.5).objects)


@pytest.mark.parametrize("pitch", [28, 32, 40])
@pytest.mark.parametrize("cues", [True, False])
def test_two_hundred_packed_close(pitch, cues):
    corners = 900 + pitch * np.indices((20, 10)).reshape(2, -1).T
    world = World(np.hstack([corners, corners + 30]), needs=14, cues=cues)
    assert world.matches(world.explore(recall=1).objects)


@pytest.mark.parametrize("seed", range(8))
def test_any_scatter_is_found_once_by_looking_everywhere(seed):
    rng = np.random.default_rng(seed)
    size = tuple(rng.integers(900, 3000, 2).tolist())
    world = scattered(12, rng.uniform(24, 90), seed, size, labels=rng.integers(3, size=12))
    run = world.explore(recall=1)
    assert world.matches(run.objects[run.objects.confidence >= 0.5])
    nearest = boxes.iou(run.objects.xyxy, world.xyxy).argmax(axis=1)
    assert run.objects.labels == [NAMES[k] for k in world.labels[nearest]]


def test_a_sharp_look_that_sees_nothing_removes_a_false_box():
    explorer = Explorer(UHD)
    overview, closer = explorer.ask(), explorer.retina.gaze((800, 800, 1440, 1440))
    explorer.tell(overview, World([1000, 1000, 1130, 1130], score=0.6).see(overview))
    assert len(explorer.objects) == 1
    explorer.tell(closer, World([]).see(closer))
    assert len(explorer.objects) == 0


def test_boxes_that_are_no_boxes_stay_out():
    nan, inf = np.nan, np.inf
    xyxy = [[100, 100, 200, 200], [50, 50, 40, 90], [7, 7, 7, 7], [nan, 0, 9, 9], [0, 0, inf, 9]]
    xyxy += [[-90, -90, -10, -10], [700, 10, 800, 90], [300, 300, 400, 400], [-20, 400, 80, 500]]
    scores = np.full((9, 1), 0.9)
    scores[7] = nan
    explorer = Explorer((640, 640), min_confidence=0)
    explorer.tell(explorer.ask(), Detections(xyxy, scores, ["thing"]))
    assert sorted(explorer.objects.xyxy.tolist()) == [[0, 400, 80, 500], [100, 100, 200, 200]]


def test_an_object_on_the_border_of_two_blocks():
    world = World([[3960, 500, 4040, 560], [3700, 1200, 4400, 1500]], size=(8000, 2000))
    assert [grid.origin[0] for grid in Explorer(world.size).retina.world.grids] == [0, 4000]
    assert world.matches(world.explore(recall=1).objects)


def test_a_belief_is_rebuilt_from_the_looks():
    run = scattered(20, 50).explore(looks=8)
    again = Explorer(UHD)
    for look in run.looks:
        again.tell(look.gaze, look.detections)
    np.testing.assert_array_equal(again.objects.xyxy, run.objects.xyxy)
    np.testing.assert_array_equal(again.objects.confidence, run.objects.confidence)
