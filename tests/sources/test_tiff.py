"""TIFFs as GDAL writes them."""

import sys

import numpy as np
import pytest
import spots

from foveal.errors import InputError, UsageError
from foveal.sources import develop, open_scene

rasterio = pytest.importorskip("rasterio")
pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

PLAIN = spots.picture()
RED, GREEN, BLUE = PLANES = PLAIN.transpose(2, 0, 1)
WHOLE = (0, 0, *spots.SIZE)


@pytest.fixture(params=["in memory", "by window"])
def write(request, tmp_path, monkeypatch):
    if request.param == "by window":
        monkeypatch.setattr(develop, "MOST_HELD", 0)
        monkeypatch.setattr(develop, "MOST_HELD_TILED", 0)
        monkeypatch.setenv("FOVEAL_CACHE", str(tmp_path / "cache"))

    def write(planes, mask=None, attributes=None, **options):
        planes = np.array(planes)
        shape = dict(zip(("count", "height", "width"), planes.shape, strict=True))
        path = tmp_path / "a.tif"
        with rasterio.open(path, "w", dtype=planes.dtype, **shape, **options) as file:
            for name, value in (attributes or {}).items():
                setattr(file, name, value)
            file.write(planes)
            if mask is not None:
                file.write_mask(mask)
        return path

    return write


@pytest.mark.parametrize(
    "options",
    [
        {"tiled": True, "compress": "deflate", "predictor": 2, "bigtiff": "yes"},
        {"interleave": "band", "compress": "lzw"},
        {"interleave": "band", "tiled": True},
        {"interleave": "band", "tiled": True, "compress": "lzw"},
        {"compress": "zstd"},
        {"compress": "lerc", "tiled": True},
        {"compress": "webp", "webp_lossless": True, "tiled": True},
        {"compress": "deflate", "blockysize": 640},
        {"tiled": True, "blockxsize": 2048, "blockysize": 2048, "compress": "packbits"},
    ],
)
def test_layouts(write, options):
    np.testing.assert_array_equal(
        open_scene(write(PLANES, **options)).read(WHOLE, spots.SIZE), PLAIN
    )


def test_twelve_packed_bits(write):
    scene = open_scene(write(PLANES * np.uint16(16), nbits=12))
    np.testing.assert_array_equal(scene.read(WHOLE, spots.SIZE), PLAIN)


def test_a_layout_for_gdal_names_the_extra(write, monkeypatch):
    path = write(PLANES, compress="zstd")
    monkeypatch.setitem(sys.modules, "rasterio", None)
    with pytest.raises(InputError, match=r"a\.tif.*\[geo\]"):
        open_scene(path)


def test_bands_are_chosen_by_tags_descriptions_or_the_user(write):
    planes = np.uint16(16) * np.array([0 * RED, BLUE, GREEN, RED, 0 * RED, RED])
    roles = ["gray", "blue", "green", "red", "undefined", "undefined"]
    tagged = {"colorinterp": [rasterio.enums.ColorInterp[role] for role in roles]}
    described = {"descriptions": ["Coastal", "Blue", "Green", "Red", "Red edge", "NIR"]}
    for attributes, bands in ((tagged, None), (described, None), ({}, "4,3,2"), ({}, [6, 3, 2])):
        scene = open_scene(write(planes, attributes=attributes), bands)
        np.testing.assert_array_equal(scene.read(WHOLE, spots.SIZE), PLAIN)
    np.testing.assert_array_equal(
        open_scene(write(planes), 3).read(WHOLE, spots.SIZE)[..., 0], GREEN
    )
    with pytest.raises(InputError, match=r"6 bands.*--bands"):
        open_scene(write(planes))
    with pytest.raises(InputError, match="no band 7"):
        open_scene(write(planes), "7,2,1")
    for wrong in ("0,1,2", "1,2", "r,g,b", [1.5]):
        with pytest.raises(UsageError, match="numbered from 1"):
            open_scene(write(planes), wrong)


@pytest.mark.parametrize("options", [{}, {"photometric": "rgb"}])
def test_an_infrared_band_is_not_transparency(write, options):
    scene = open_scene(write(np.uint16(16) * np.array([*PLANES, 0 * RED]), **options))
    np.testing.assert_array_equal(scene.read(WHOLE, spots.SIZE), PLAIN)
    assert scene.valid(WHOLE, (3, 2)) is None


@pytest.mark.parametrize("tiled", [False, True])
@pytest.mark.parametrize("way", ["value", "float", "mask", "gdal mask", "alpha", "sparse"])
def test_no_data(write, way, tiled):
    held = np.broadcast_to(np.arange(960) < 320, (640, 960))
    planes, options = {
        "value": (PLANES * held, {"nodata": 0}),
        "float": (np.where(held, PLANES / 255, -3.4e38).astype("f4"), {"nodata": -3.4e38}),
        "mask": (PLANES, {"mask": held}),
        "gdal mask": (PLANES, {"mask": held, "compress": "zstd"}),
        "alpha": ([*PLANES, held * np.uint8(255)], {"alpha": "yes"}),
        "sparse": (PLANES * held, {"nodata": 0, "sparse_ok": True}),
    }[way]
    scene = open_scene(write(planes, tiled=tiled, **options))
    assert scene.valid(WHOLE, (3, 2)).tolist() == [[True, False, False]] * 2
    assert scene.valid((270, 300, 370, 400), (2, 1)).tolist() == [[True, False]]
    np.testing.assert_array_equal(scene.read((10, 20, 310, 600), (300, 580)), PLAIN[20:600, 10:310])
