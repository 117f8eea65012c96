import json
import math

import numpy as np
import pytest
from PIL import Image

from foveal.errors import InputError, UsageError
from foveal.search.building import OccupancyMap, Region, Robot, Site, read_map
from foveal.search.building.priors import prior_weights, read_regions

GREYS = np.array([[0, 89, 90, 128, 205, 206, 255, 50, 100]], np.uint8)
KEYS = {
    "resolution": 0.1,
    "origin": [0, 0, 0],
    "negate": 0,
    "occupied_thresh": 0.65,
    "free_thresh": 0.196,
}


def write(folder, pixels=GREYS, name="map.png", **changes):
    Image.fromarray(pixels).save(folder / name)
    keys = {"image": name, **KEYS, **changes}
    path = folder / "map.yaml"
    path.write_text(
        "".join(f"{key}: {value}\n" for key, value in keys.items() if value is not None)
    )
    return path


@pytest.mark.parametrize("name", ["map.pgm", "map.png"])
@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, [100, 100, -1, -1, -1, 0, 0, 100, -1]),
        ({"negate": "true"}, [0, -1, -1, -1, 100, 100, 100, -1, -1]),
        ({"mode": "Scale"}, [100, 100, 99, -1, -1, 0, 0, 100, 91]),
        ({"mode": "raw", "negate": 1}, [0, 89, 90, -1, -1, -1, -1, 50, 100]),
        ({"free_thresh": 0, "occupied_thresh": 1}, [100, -1, -1, -1, -1, -1, 0, -1, -1]),
    ],
)
def test_each_mode_gives_nav2s_occupancies(tmp_path, name, changes, expected):
    assert read_map(write(tmp_path, name=name, **changes)).occupancy[0].tolist() == expected


@pytest.mark.parametrize(
    ("name", "unknown", "changes"),
    [
        ("map.pgm", 205, {"mode": "trinary"}),
        ("map.png", 205, {"free_thresh": 0.5}),
        ("map.bmp", 204, {}),
        ("map.jpg", 205, {}),
        ("map.jpg", 207, {"free_thresh": 0.196}),
        ("map.pgm", 205, {"negate": 1}),
        ("map.pgm", 205, {"mode": "scale"}),
        ("map.pgm", 127, {"mode": "scale"}),
        ("map.pgm", 128, {"free_thresh": 0.55}),
    ],
)
def test_unknown_space_is_never_driven_or_seen_through(tmp_path, name, unknown, changes):
    pixels = np.full((32, 80), 254, np.uint8)
    pixels[:, 27:51] = unknown
    pixels = 255 - pixels if "negate" in changes else pixels
    loaded = read_map(write(tmp_path, pixels, name, **{"free_thresh": 0.25} | changes))
    assert (loaded.occupancy[:, 28:50] == -1).all()
    site = Site(loaded, start=(1, 1))
    assert 2.5 < site.floor.points(np.flatnonzero(site.viewpoints.visible))[:, 0].max() < 2.8
    with pytest.raises(UsageError, match="in unknown space"):
        Site(loaded, start=(4, 1))


def test_other_greys_follow_the_thresholds(tmp_path):
    greys = np.array([[180, 199, 206, 230]], np.uint8)
    assert read_map(write(tmp_path, greys, free_thresh=0.3)).free.all()
    walls = write(tmp_path, GREYS, free_thresh=0.05, occupied_thresh=0.1)
    assert (read_map(walls).occupancy[GREYS == 205] == 100).all()
    with_alpha = np.array([[[204, 255], [128, 255], [128, 0]]], np.uint8)
    assert read_map(write(tmp_path, with_alpha, mode="scale")).occupancy.tolist() == [[1, 67, -1]]


def test_depth_and_colour_change_nothing_and_transparency_is_unknown(tmp_path):
    plain = read_map(write(tmp_path)).occupancy
    for pixels in (GREYS.astype(np.uint16) * 257, np.dstack([GREYS] * 3)):
        assert (read_map(write(tmp_path, pixels)).occupancy == plain).all()
    pixels = np.array([[[255, 255], [255, 254], [0, 0]]], np.uint8)
    assert read_map(write(tmp_path, pixels)).occupancy.tolist() == [[0, -1, -1]]


def test_the_bottom_left_pixel_is_at_the_origin_and_yaw_turns_the_map_about_it(tmp_path):
    pixels = np.array([[0, 0], [255, 0]], np.uint8)
    loaded = read_map(write(tmp_path, pixels, origin=[2, 3, math.pi / 2], resolution="1e-1"))
    assert loaded.free.tolist() == [[True, False], [False, False]]
    np.testing.assert_allclose(loaded.to_map([[1, 0], [0, 1]]), [[2, 4], [1, 3]])
    np.testing.assert_allclose(loaded.to_grid(loaded.to_map([0.3, 0.7])), [0.3, 0.7])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"image": "gone.pgm"}, "gone.pgm, which isn't there"),
        ({"image": "map.yaml"}, "can't be read as an image"),
        ({"resolution": None}, "resolution is missing"),
        ({"resolution": "0,05"}, "resolution must be a number"),
        ({"resolution": 0}, "metres to a pixel"),
        ({"origin": [1, 2]}, "list of 3"),
        ({"origin": "[1, 2"}, "line 4, is not YAML"),
        ({"mode": "binary"}, "trinary, scale or raw"),
        ({"free_thresh": 19.6}, "free_thresh <= occupied_thresh"),
    ],
)
def test_a_bad_map_names_the_cause(tmp_path, changes, cause):
    with pytest.raises(InputError, match=cause):
        read_map(write(tmp_path, **changes))


def test_a_map_with_no_room_is_refused(flat):
    with pytest.raises(InputError, match="no free space: every"):
        Site(OccupancyMap(np.full((9, 9), -1, np.int8), 0.1))
    with pytest.raises(InputError, match="wide enough"):
        Site(flat, Robot(radius=3))
    with pytest.raises(InputError, match="limit"):
        Site(OccupancyMap(np.zeros((2001, 2000), np.int8), 0.1))


def test_a_bad_start_says_where_to_stand(flat):
    with pytest.raises(UsageError, match=r"inside a wall.*nearest place that fits is \(3.85, 2.05"):
        Site(flat, start=(4.12, 2.05))
    with pytest.raises(UsageError, match="off the map"):
        Site(flat, start=(-1, 2))


def test_a_picture_and_regions_give_the_same_prior(site, tmp_path):
    picture = np.full((42, 83), 50, np.uint8)
    picture[:22, :20] = 200  # the top left of the image
    Image.fromarray(picture).save(tmp_path / "prior.png")
    (tmp_path / "prior.yaml").write_text("regions:\n- {box: [0, 2, 2, 5], weight: 4}\n")
    priors = [
        tmp_path / "prior.png",
        tmp_path / "prior.yaml",
        picture,
        [Region([(0, 2), (2, 2), (2, 5), (0, 5)], 4)],
    ]
    weights = np.array(
        [prior_weights(prior, site.floor, site.viewpoints.visible) for prior in priors]
    )
    assert (weights == weights[0]).all()
    assert weights[0].reshape(42, 83)[[30, 10, 0], 10].tolist() == [1, 0.25, 0]


@pytest.mark.parametrize(
    ("prior", "cause"),
    [
        (np.ones((5, 7)), "7×5 pixels, but the map's image is 83×42"),
        (np.zeros((42, 83)), "no weight"),
        ([Region([(100, 100), (200, 100), (200, 200)], 2)], "not pixels"),
    ],
)
def test_a_bad_prior_names_the_cause(site, prior, cause):
    with pytest.raises(InputError, match=cause):
        prior_weights(prior, site.floor, site.viewpoints.visible)


def test_regions_as_json_may_be_indented_with_tabs(tmp_path):
    stored = {"format": 1, "elsewhere": 0.5, "regions": [{"box": [0, 1, 2, 3], "weight": 4}]}
    (tmp_path / "prior.json").write_text(json.dumps(stored, indent="\t"))
    corners = [[0, 1], [2, 1], [2, 3], [0, 3]]
    assert read_regions(tmp_path / "prior.json") == ([Region(corners, 4)], 0.5)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.yaml", "Elsewhere: 0\nregions: []", "Did you mean 'elsewhere'"),
        ("a.yaml", "regions: [{polygon: [[0, 0], [1, 1]], weight: 1}]", "three or more"),
        ("a.json", '{"regions": [{"polygon": null, "weight": 1}]}', "three or more"),
    ],
)
def test_a_bad_regions_file_names_the_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        read_regions(tmp_path / name)


def test_a_robots_rates_come_in_pairs():
    with pytest.raises(UsageError, match="a pair"):
        Robot(miss=0.1)


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("nav2_tb3_sandbox", {-1: 138683, 0: 7903, 100: 870}),
        ("nav2_depot", {-1: 8894, 0: 170587, 100: 5947}),  # saved with free_thresh: 0.25
        ("ros1_testmap_negate_yaw", {0: 88, 100: 56}),
    ],
)
def test_real_maps(data, name, counts):
    levels, found = np.unique(
        read_map(data / "maps" / name / "map.yaml").occupancy, return_counts=True
    )
    assert dict(zip(levels.tolist(), found.tolist(), strict=True)) == counts
