import pickle

import numpy as np
import pytest
from shaped import moored

from foveal import Detections, Explorer
from foveal.core.gazes import Gaze
from foveal.core.packs import Pack
from foveal.errors import InputError
from foveal.geometry import oriented, outlines, polygons

BOX, SCORE, NAMES = [[10, 20, 50, 60]], [[0.9]], ["a"]


def frame(value=True, size=(100, 80)):
    mask = np.zeros((1, *size[::-1]), np.asarray(value).dtype)
    mask[0, 20:60, 10:50] = value
    mask[0, 30:50, 20:40] = 0
    return mask


@pytest.mark.parametrize("value", [True, 1, np.uint8(255), 0.8])
def test_a_mask_becomes_its_outline_with_its_hole(value):
    (rings,) = Detections(BOX, SCORE, NAMES, masks=frame(value)).polygons
    assert sorted(outlines.bounds([ring]).tolist() for ring in rings) == [*BOX, [20, 30, 40, 50]]
    assert np.array_equal(outlines.fill(rings, (0, 0, 100, 80), (100, 80)) > 127, frame()[0])


@pytest.mark.parametrize("part", [np.s_[5:6, 7:8], np.s_[5:6, 7:90], np.s_[0:80, 99:100]])
def test_a_mask_one_pixel_thick_keeps_its_area(part):
    mask = np.zeros((80, 100), bool)
    mask[part] = True
    assert polygons.of_rings(outlines.trace(mask)).area == mask.sum()


def test_no_array_of_the_views_size_is_kept():
    found = Detections(BOX, SCORE, NAMES, masks=frame(size=(2000, 2000)))
    assert len(pickle.dumps(found)) < 5000


def test_a_pack_gives_each_view_its_shapes_in_its_own_pixels():
    gaze = Gaze((0, 0, 40, 40), (40, 40))
    pack = Pack((gaze, gaze), ((60, 0, 100, 40), (12, 20, 52, 60)), (100, 80))
    corners = oriented.from_boxes(np.array(BOX))
    empty, own = pack.split(Detections(BOX, SCORE, NAMES, masks=frame(), corners=corners))
    assert len(empty.polygons) == len(empty.corners) == 0
    assert outlines.bounds(own.polygons[0]).tolist() == [0, 0, 38, 40]
    assert oriented.to_boxes(own.corners).tolist() == [[-2, 0, 38, 40]]


def test_corners_in_any_order_and_empty_results():
    (ship,) = moored(1)
    for order in ([0, 1, 2, 3], [3, 2, 1, 0], [0, 1, 3, 2], [0, 2, 1, 3]):
        found = Detections(BOX, SCORE, NAMES, corners=[ship[order]])
        assert polygons.of_rings(found.corners).area == pytest.approx(160 * 24, rel=1e-4)
    assert len(Detections([], [], NAMES, corners=[], masks=[]).usable((9, 9))) == 0
    assert len(Detections(BOX, SCORE, NAMES, corners=[ship * np.nan]).usable((99, 99))) == 0


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ({"corners": [[30, 40, 20, 10, 0.5]]}, r"`corners` of shape \(1, 4, 2\)"),
        ({"corners": moored(1) / 1000}, "corners all lie in 0..1"),
        ({"polygons": moored(1) / 1000}, "polygons all lie in 0..1"),
        ({"polygons": [[1, 2, 3, 4, 5, 6]]}, "list of rings"),
        ({"masks": frame()[0]}, "1 arrays"),
        ({"masks": frame()[None]}, r"shape \(N, H, W\)"),
        ({"masks": frame()}, "masks are 100×80, but its view was 640×480"),
    ],
)
def test_wrong_shapes_are_refused(shapes, message):
    explorer = Explorer((640, 480))
    with pytest.raises(InputError, match=message):
        explorer.tell(explorer.ask(), Detections(BOX, SCORE, NAMES, **shapes))
