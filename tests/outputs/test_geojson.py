import json
import os

import numpy as np
import pytest
import spots
from PIL import Image

import foveal
from foveal.batch import explore_many
from foveal.errors import InputError

rasterio = pytest.importorskip("rasterio")
warp = pytest.importorskip("rasterio.warp")
shapely = pytest.importorskip("shapely")
read_ground = pytest.importorskip("foveal.sources.georeference").read_ground
pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

Affine, GroundControlPoint = rasterio.Affine, rasterio.control.GroundControlPoint
NORTH_UP = Affine(0.5, 0, 500_000, 0, -0.5, 4_000_000)


def explore(path, **place):
    with rasterio.open(path, "w", "GTiff", 960, 640, 3, dtype="uint8", **place) as file:
        file.write(spots.picture().transpose(2, 0, 1))
    result = foveal.explore(path, detector=spots.find, looks=1)
    return result, json.loads(result.save(path.parent, "geojson")[0].read_text())["features"]


@pytest.mark.parametrize(
    ("crs", "transform", "by_points"),
    [
        ("EPSG:32618", NORTH_UP, False),
        ("EPSG:32618", NORTH_UP, True),
        ("EPSG:3857", Affine(0.4, 0.3, 1e6, 0.3, -0.4, 6e6), False),
        ("EPSG:4326", Affine(1e-5, 0, 2.3, 0, 1e-5, 48.8), False),
    ],
)
def test_corners_are_where_rasterio_puts_them(tmp_path, crs, transform, by_points):
    corners = [(0, 0), (960, 0), (0, 640), (960, 640)]
    points = [
        rasterio.control.GroundControlPoint(
            y, x, *rasterio.transform.xy(transform, y, x, offset="ul")
        )
        for x, y in corners
    ]
    place = {"gcps": points} if by_points else {"transform": transform}
    result, features = explore(tmp_path / "a.tif", crs=crs, **place)
    assert [feature["properties"]["label"] for feature in features] == result.objects.labels
    for feature, (x0, y0, x1, y1) in zip(features, result.objects.xyxy, strict=True):
        ring = np.array(feature["geometry"]["coordinates"][0])
        ground = rasterio.transform.xy(transform, [y0, y0, y1, y1], [x0, x1, x0, x1], offset="ul")
        expected = np.transpose(warp.transform(crs, "EPSG:4326", *ground))
        assert np.abs(ring[:, None] - expected).max(axis=2).min(axis=0).max() < 1e-7
        (ax, ay), (bx, by) = ring[1] - ring[0], ring[2] - ring[1]
        assert ax * by > ay * bx  # anticlockwise
        assert (ring[0] == ring[-1]).all()


def test_a_box_across_the_antimeridian_is_cut_there(tmp_path):
    (x,), (y,) = warp.transform("EPSG:4326", "EPSG:32760", [180], [-17])
    transform = Affine(1, 0, x - 96, 0, -1, y + 128)
    _, features = explore(tmp_path / "a.tif", crs="EPSG:32760", transform=transform)
    assert sorted(x["geometry"]["type"] for x in features) == ["MultiPolygon", "Polygon", "Polygon"]


def test_an_image_with_no_place_keeps_its_other_results(tmp_path):
    options = {"detector": spots.find, "formats": "geojson,picture", "looks": 1}
    (outcome,) = explore_many(spots.save(tmp_path / "a.png"), tmp_path / "out", **options)
    assert "no place on the Earth" in outcome.error
    assert sorted(tmp_path.glob("out/[!.]*")) == sorted(outcome.files)
    assert len(outcome.files) == 2


def corners_of(features):
    """Each feature's west, south, east and north, with the west greater across the antimeridian."""
    extents = []
    for feature in features:
        outline = shapely.geometry.shape(feature["geometry"])
        parts = sorted(shapely.get_parts(outline), key=lambda part: -part.bounds[0])
        assert outline.is_valid
        assert all(part.exterior.is_ccw for part in parts)
        extents.append([*parts[0].bounds[:2], *parts[-1].bounds[2:]])
    return np.array(extents)


@pytest.mark.parametrize("west", [200, 179.9, -180.1, 359.9, -100])
@pytest.mark.parametrize("way", ["transform", "points", "mercator", "mercator points"])
def test_longitudes_wrap(tmp_path, west, way):
    degree = 111_319.490_793 if "mercator" in way else 1
    step, crs = degree / 960, "EPSG:3857" if "mercator" in way else "EPSG:4326"
    place = {"transform": Affine(step, 0, west * degree, 0, -step, 0)}
    if "points" in way:
        points = [
            GroundControlPoint(y, x, ((west + x / 960 + 180) % 360 - 180) * degree, -y * step)
            for x, y in [(0, 0), (960, 0), (0, 640), (960, 640)]
        ]
        place = {"gcps": points}
    result, features = explore(tmp_path / "a.tif", crs=crs, **place)
    expected = result.objects.xyxy[:, [0, 3, 2, 1]] / (960, -960, 960, -960)
    expected[:, ::2] = (expected[:, ::2] + west + 180) % 360 - 180
    np.testing.assert_allclose(corners_of(features), expected, atol=3e-5)
    assert (expected[:, 0] > expected[:, 2]).sum() == (west in (179.9, -180.1))
    ground, pixels = read_ground(tmp_path / "a.tif"), result.objects.xyxy.reshape(-1, 2)
    np.testing.assert_allclose(ground.to_view(ground.to_world(pixels)), pixels, atol=1e-3)


@pytest.mark.parametrize("edge", [170, 180])
def test_control_points_at_the_ends_of_the_world_are_left_apart(tmp_path, edge):
    corners = [(0, 0, -edge, 80), (960, 0, edge, 80), (0, 640, -edge, -80), (960, 640, edge, -80)]
    points = [GroundControlPoint(y, x, *place) for x, y, *place in corners]
    explore(tmp_path / "a.tif", crs="EPSG:4326", gcps=points)
    ground = read_ground(tmp_path / "a.tif")
    np.testing.assert_allclose(ground.to_world(np.array([(720, 160)])), [(edge / 2, 40)])
    (wide,) = ground.outlines(np.array([(120, 0, 840, 320)]))
    np.testing.assert_allclose(wide.bounds, (-0.75 * edge, 0, 0.75 * edge, 80), atol=1e-6)


def test_a_box_around_a_pole(tmp_path):
    explore(tmp_path / "a.tif", crs="EPSG:3031", transform=Affine(100, 0, -9000, 0, -100, 9000))
    (outline,) = read_ground(tmp_path / "a.tif").outlines(np.array([(0, 0, 200, 200)]))
    assert outline.bounds[:3] == (-180, -90, 180)
    assert outline.is_valid
    assert outline.contains(shapely.MultiPoint([(x, -89.95) for x in range(-175, 180, 10)]))


@pytest.mark.parametrize(
    ("name", "world", "orientation"),
    [
        ("a.jpg", "a.jgw", 1),
        ("a.jpg", "a.jpgw", 6),
        ("A.PNG", "A.PGW", 1),
        ("a.tif", "a.tfw", 3),
        ("a.avif", "a.wld", 1),
        (os.fsdecode(b"caf\xe9.png"), os.fsdecode(b"caf\xe9.pgw"), 1),
    ],
)
def test_world_files(tmp_path, monkeypatch, name, world, orientation):
    monkeypatch.setenv("FOVEAL_CACHE", str(tmp_path / "cache"))
    image = Image.new("RGB", (40, 30))
    image.getexif()[274] = orientation
    image.save(path := tmp_path / name, exif=image.getexif())
    lines = "0.5\r\n0\r\n0\r\n-0,5\r\n500000.25\r\n3999999.75\r\n"
    (tmp_path / world).write_text(lines, "utf-8-sig")
    with pytest.raises(InputError, match=r"coordinate system.*\.prj"):
        read_ground(path)
    path.with_suffix(".prj").write_text(rasterio.CRS.from_epsg(32610).to_wkt(version="WKT1_ESRI"))
    ground = read_ground(path)
    pixels = np.array(
        {1: [(0, 0), (40, 0)], 3: [(40, 30), (0, 30)], 6: [(30, 0), (30, 40)]}[orientation]
    )
    places = np.transpose(warp.transform("EPSG:32610", "EPSG:4326", [500_000, 500_020], [4e6, 4e6]))
    np.testing.assert_allclose(ground.to_world(pixels), places, atol=1e-9, rtol=0)
    np.testing.assert_allclose(ground.to_view(places), pixels, atol=1e-4)


def test_a_latin_1_name(tmp_path, monkeypatch):
    monkeypatch.setenv("FOVEAL_CACHE", str(tmp_path / "cache"))
    _, expected = explore(tmp_path / "a.tif", crs="EPSG:32618", transform=NORTH_UP)
    path = (tmp_path / "a.tif").rename(tmp_path / os.fsdecode(b"caf\xe9.tif"))
    (saved,) = foveal.explore(path, detector=spots.find, looks=1).save(tmp_path, "geojson")
    features = json.loads(saved.read_text())["features"]
    assert [x["geometry"] for x in features] == [x["geometry"] for x in expected]


def test_the_awkward_samples(data):
    corner = np.zeros((1, 2))
    expected = np.transpose(warp.transform("EPSG:32610", "EPSG:4326", [500_000], [4_000_000]))
    placed = read_ground(data / "awkward/placed.jpg")
    np.testing.assert_allclose(placed.to_world(corner), expected, atol=1e-9, rtol=0)
    past = read_ground(data / "awkward/past_180_degrees.tif")
    assert past.to_world(corner)[0, 0] == pytest.approx(-160)
