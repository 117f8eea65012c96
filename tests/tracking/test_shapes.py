"""Masks and oriented boxes decide what is one object, and are fused."""

import numpy as np
import pytest
import shapely
from shaped import assert_shapes, find_corners, find_masks, moored, paint, seen

import foveal
from foveal import Detections, Explorer
from foveal.geometry import oriented, polygons
from foveal.retinas.zoom import tiles

SIZE = (1920, 1280)
WHOLE = (0, 0, *SIZE)
KINDS = pytest.mark.parametrize("kind", ["corners", "masks"])
DETECTORS = pytest.mark.parametrize("detector", [find_corners, find_masks])


def watch(shapes, windows, kind):
    """The objects of any confidence, so that the tests hold whatever the model."""
    explorer = Explorer(SIZE)
    for window in windows:
        gaze = explorer.retina.gaze(window)
        explorer.tell(gaze, seen(shapes, gaze, kind))
    return explorer.belief.objects()


def told(*looks):
    """The objects after looks that are each a window, and one box's corners in the scene."""
    explorer = Explorer(SIZE)
    for window, corners, kind in looks:
        gaze = explorer.retina.gaze(window)
        explorer.tell(gaze, seen(polygons.of_corners(corners), gaze, kind))
    return explorer.belief.objects()


@KINDS
@pytest.mark.parametrize("overview", [[], [WHOLE]])
@pytest.mark.parametrize("overlap", [0, 0.2])
@pytest.mark.parametrize("angle", [45, 30, 120])
def test_ships_side_by_side_stay_apart_and_their_pieces_join(kind, overview, overlap, angle):
    ships = polygons.of_corners(moored(10, angle, 200, 16, centre=(630, 650)))
    windows = np.random.default_rng(angle).permutation(tiles(SIZE, (640, 640), overlap))
    assert_shapes(watch(ships, [*overview, *windows], kind), ships, 0.85)


@KINDS
def test_two_that_cross_in_one_box_are_two(kind):
    cross = polygons.of_corners(np.vstack([moored(1, 45), moored(1, -45)]))
    assert_shapes(watch(cross, [WHOLE, (600, 400, 1240, 1040)], kind), cross, 0.9)


@KINDS
@pytest.mark.parametrize("seed", range(3))
def test_two_longer_than_any_window(kind, seed):
    ships = polygons.of_corners(moored(2, 32, 1700, 40, 20, (960, 640)))
    windows = np.random.default_rng(seed).permutation(tiles(SIZE, (640, 640)))
    assert_shapes(watch(ships, windows, kind), ships, 0.9)


@pytest.mark.parametrize("overview", [[], [WHOLE]])
def test_a_ring_keeps_its_hole_and_what_lies_in_it(overview):
    middle = shapely.Point(900, 640)
    shapes = np.array([middle.buffer(500) - middle.buffer(440), middle.buffer(60)])
    objects = watch(shapes, [*overview, *tiles(SIZE, (640, 640))], "masks")
    assert_shapes(objects, shapes, 0.93)
    assert sorted(map(len, objects.polygons)) == [1, 2]


@pytest.mark.parametrize(("first", "second", "mean"), [(86, -86, 90), (176, 4, 0), (40, 50, 45)])
@pytest.mark.parametrize("start", range(4))
def test_an_angle_is_averaged_as_an_angle(first, second, mean, start):
    corners = np.array([moored(1, first)[0], np.roll(moored(1, second)[0], start, axis=0)[::-1]])
    explorer = Explorer(SIZE)
    for box, left in zip(corners, (600, 610), strict=True):
        own = box[None] - (left, 400)
        found = Detections(oriented.to_boxes(own), [[0.9]], ["ship"], corners=own)
        explorer.tell(explorer.retina.gaze((left, 400, left + 640, 1040)), found)
    objects = explorer.belief.objects()
    assert_shapes(objects, polygons.of_corners(moored(1, mean)), 0.999)
    assert objects.xyxy == pytest.approx(oriented.to_boxes(objects.corners))
    assert objects.polygons is None


@KINDS
@pytest.mark.parametrize("order", [1, -1])
def test_the_sharpest_view_has_most_say(kind, order):
    true, rough = moored(1, beam=40), moored(1, 52, 150, 50)
    looks = [(WHOLE, rough, kind), ((740, 540, 1060, 860), true, kind)]
    assert_shapes(told(*looks[::order]), polygons.of_corners(true), 0.96)


def test_masks_of_equal_weight_give_the_line_between_them():
    windows = (600, 400, 1240, 1040), (610, 400, 1250, 1040)
    looks = [(w, moored(1, 0, 160, b), "masks") for w, b in zip(windows, (38, 42), strict=True)]
    assert_shapes(told(*looks), polygons.of_corners(moored(1, 0, 160, 40)), 0.97)


@DETECTORS
@pytest.mark.parametrize("options", [{}, {"pack": False}, {"recall": 1}])
def test_a_search_of_real_pixels(detector, options):
    ships = np.vstack([moored(6, gap=12), moored(4, 130, 90, 20, 12, (1500, 300))])
    result = foveal.explore(paint(ships[:, None], SIZE), detector=detector, **options)
    assert_shapes(result.objects, polygons.of_corners(ships), 0.75)


@DETECTORS
@pytest.mark.parametrize("retina", ["laplacian", "compact"])
def test_under_a_fovea(detector, retina):
    ships = np.vstack([moored(1, 45, 90, 36, centre=at) for at in [(200, 200), (450, 300)]])
    pixels = paint(ships[:, None], (640, 480))
    result = foveal.explore(pixels, detector=detector, retina=retina, looks=6)
    # A squeezed view shears a ship, so a rectangle there fits it loosely.
    least = 0.7 if (retina, detector) == ("compact", find_corners) else 0.85
    assert_shapes(result.objects, polygons.of_corners(ships), least)


@DETECTORS
def test_on_a_sphere_and_across_its_seam(detector):
    width, height = 2048, 1024
    places = [(700, 450), (width - 10, 520)]
    ships = np.vstack([moored(2, 45, 110, 22, 14, place) for place in places])
    pixels = paint(
        [[np.add(ship, (shift, 0))] for ship in ships for shift in (0, -width)], (width, height)
    )
    result = foveal.explore(pixels, detector=detector, panorama=True, recall=1)
    objects = result.objects
    for row, box in enumerate(objects.xyxy):  # each lies on the side of the seam that its box does
        rings = objects.outlines()[row]
        assert np.abs(np.vstack(rings).mean(axis=0) - (box[:2] + box[2:]) / 2).max() < 30
    ships[:, :, 0] -= width * (ships[:, :, 0].mean(axis=1, keepdims=True) > width)
    assert_shapes(objects, polygons.of_corners(ships), 0.75)


def test_a_mask_around_a_pole_spans_the_image():
    pixels = np.zeros((512, 1024, 3), np.uint8)
    pixels[:40] = 255, 0, 0
    objects = foveal.explore(pixels, detector=find_masks, panorama=True, recall=1).objects
    assert_shapes(objects, [shapely.box(0, 0, 1024, 40)], 0.9)


def test_boxes_alone_have_no_shapes():
    explorer = Explorer(SIZE)
    explorer.tell(explorer.ask(), Detections([[10, 10, 90, 90]], [[0.9]], ["ship"]))
    assert explorer.objects.corners is explorer.objects.polygons is None
