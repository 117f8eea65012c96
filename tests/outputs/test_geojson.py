import json

import numpy as np
import pytest
import spots

import foveal
from foveal.batch import explore_many

rasterio = pytest.importorskip("rasterio")
warp = pytest.importorskip("rasterio.warp")
pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

Affine = rasterio.Affine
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
