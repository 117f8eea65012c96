"""Masks and oriented boxes reach every output."""

import itertools
import json

import numpy as np
import pytest
import shapely
from PIL import Image
from shaped import assert_shapes, find_corners, find_masks, moored, paint

import foveal
from foveal.errors import InputError
from foveal.geometry import boxes, polygons
from foveal.labelled import read_labelled
from foveal.outputs import picture

SIZE = (1280, 900)
SHIPS = moored(3, gap=14, centre=(400, 400))
RING = shapely.Point(900, 500).buffer(150) - shapely.Point(900, 500).buffer(90)


@pytest.fixture(scope="module", params=[find_corners, find_masks])
def result(request):
    pixels = paint([*SHIPS[:, None], polygons.to_rings(RING)], SIZE)
    found = foveal.explore(pixels, detector=request.param, looks=8, name="a.png")
    assert len(found.objects) == 4
    return found


def shapes_of(found):
    return polygons.of_rows(found.xyxy, found.corners, found.polygons)


def test_the_json_keeps_them_and_rebuilds_them(result, tmp_path):
    (path,) = result.save(tmp_path, "json")
    entry, masked = json.loads(path.read_text())["objects"][0], result.objects.corners is None
    assert ("polygons" in entry, "corners" in entry) == (masked, not masked)
    loaded, explorer = foveal.Result.load(path), foveal.Explorer(SIZE)
    assert_shapes(loaded.objects, shapes_of(result.objects), 0.999)
    explorer.retell(loaded.looks)
    assert_shapes(explorer.objects, shapes_of(result.objects), 0.999)


@pytest.mark.parametrize("shape", [{"corners": [[1, 2]]}, {"polygons": [[[1, 2], [3, 4]]]}])
def test_a_damaged_shape_is_refused(result, tmp_path, shape):
    (path,) = result.save(tmp_path, "json")
    content = json.loads(path.read_text())
    content["objects"][0] |= shape
    path.write_text(json.dumps(content))
    with pytest.raises(InputError, match=r"objects\[0\]"):
        foveal.Result.load(path)


def test_coco_as_pycocotools_reads_it(result, tmp_path):
    codec = pytest.importorskip("pycocotools.mask")
    entries = json.loads(result.save(tmp_path, "coco")[-1].read_text())
    for entry, shape in zip(entries, shapes_of(result.objects), strict=True):
        runs = codec.merge(codec.frPyObjects(entry["segmentation"], *SIZE[::-1]))
        assert codec.area(runs) == pytest.approx(shape.area, rel=0.02)


def test_yolo_rows_read_back_as_labels(result, tmp_path):
    folder = result.save(tmp_path, "yolo")[-1]
    (folder / "images").mkdir()
    Image.new("RGB", SIZE).save(folder / "images" / "a.png")
    truth = read_labelled(folder).images[0].truth
    assert (truth.corners is None) == (result.objects.corners is None)
    assert_shapes(result.objects, shapes_of(truth), 0.999)


def test_supervision_and_back(result):
    sv = pytest.importorskip("supervision")
    from foveal.detectors.supervision import from_supervision

    converted = result.to_supervision()
    annotator = sv.OrientedBoxAnnotator if converted.mask is None else sv.MaskAnnotator
    assert annotator().annotate(np.zeros((*SIZE[::-1], 3), np.uint8), converted).any()
    assert_shapes(result.objects, shapes_of(from_supervision(converted)), 0.93)


@pytest.mark.parametrize("west", [10.0, 179.991])
@pytest.mark.parametrize("detector", [find_corners, find_masks])
def test_geojson_even_across_the_antimeridian(tmp_path, detector, west):
    rasterio = pytest.importorskip("rasterio")
    pixels, path = paint([*SHIPS[:, None], polygons.to_rings(RING)], SIZE), tmp_path / "a.tif"
    place = {"crs": "EPSG:4326", "transform": rasterio.Affine(1e-5, 0, west, 0, -1e-5, 1)}
    with rasterio.open(path, "w", "GTiff", *SIZE, 3, dtype="uint8", **place) as file:
        file.write(pixels.transpose(2, 0, 1))
    result = foveal.explore(path, detector=detector, looks=4)
    features = json.loads(result.save(tmp_path, "geojson")[-1].read_text())["features"]
    placed = [shapely.geometry.shape(feature["geometry"]) for feature in features]
    assert shapely.is_valid(placed).all()
    assert shapely.area(placed) == pytest.approx(
        shapely.area(shapes_of(result.objects)) / 1e10, 1e-3
    )
    assert [x.geom_type for x in placed].count("MultiPolygon") == (west > 179)


def test_the_picture_shows_shapes_and_the_windows_only_if_asked(result):
    before = result.scene.read((0, 0, *SIZE), SIZE)
    plain, with_looks = (
        (np.array(picture.draw(result, result.scene, looks)) != before).any(axis=2)
        for looks in (False, True)
    )
    x, y = SHIPS[1].mean(axis=0).astype(int)
    assert plain[y, x]
    assert plain[500, 900] == (result.objects.polygons is None)  # the ring's hole
    assert not plain[:200].any()
    assert with_looks[:200].any()


def test_labels_never_hide_each_other(monkeypatch):
    pen, written = picture.Pen(Image.new("RGB", (600, 400))), []
    monkeypatch.setattr(pen._draw, "rectangle", lambda box, fill: written.append(box))
    corners = np.random.default_rng(0).uniform(0, 380, (200, 2))
    for box in np.hstack([corners, corners + 30]):
        pen.caption(box, "person 0.90", "red")
    assert len(written) > 30
    for a, b in itertools.combinations(np.add(written, (0, 0, 1, 1)), 2):
        assert not boxes.shared_area(a, b)
