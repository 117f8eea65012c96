"""TIFFs as GDAL writes them."""

import sys

import numpy as np
import pytest
import spots

from foveal.errors import InputError, UsageError
from foveal.sources import decode, open_scene

rasterio = pytest.importorskip("rasterio")
pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

PLAIN = spots.picture()
RED, GREEN, BLUE = PLANES = PLAIN.transpose(2, 0, 1)
WHOLE = (0, 0, *spots.SIZE)


@pytest.fixture(params=["in memory", "by window"])
def write(request, tmp_path, monkeypatch):
    if request.param == "by window":
        monkeypatch.setattr(decode, "MOST_HELD", 0)
        monkeypatch.setattr(decode, "MOST_HELD_TILED", 0)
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


def test_no_tiff_needs_gdal(write, monkeypatch):
    path = write(PLANES, compress="zstd")
    monkeypatch.setitem(sys.modules, "rasterio", None)
    np.testing.assert_array_equal(open_scene(path).read(WHOLE, spots.SIZE), PLAIN)


@pytest.mark.parametrize("tile", [0, 128, 256])
@pytest.mark.parametrize(
    ("count", "options"),
    [
        *((count, {"photometric": "minisblack"}) for count in (1, 2, 3, 4)),
        (3, {"photometric": "rgb"}),
        (3, {"photometric": "ycbcr"}),
        (3, {"interleave": "band"}),
        (4, {"photometric": "rgb", "alpha": "yes"}),
        (6, {"interleave": "band"}),
    ],
)
def test_jpeg_with_any_number_of_bands(write, count, options, tile):
    planes = [*PLANES, *[np.full_like(RED, 255)] * 3][:count]
    tiles = {"tiled": True, "blockxsize": tile, "blockysize": tile} if tile else {}
    path = write(planes, compress="jpeg", jpeg_quality=95, **tiles, **options)
    shown = open_scene(path, "1,2,3" if count > 4 else None).read(WHOLE, spots.SIZE)
    errors = np.abs(shown.astype(int) - (PLAIN if count > 2 else PLAIN[..., :1]))
    assert errors.mean() < 1


@pytest.mark.parametrize("options", [{}, {"tiled": True, "compress": "zstd"}])
def test_a_palette_with_no_data(write, options):
    path = write([np.uint8(RED > 200) + np.uint8(np.arange(960) < 480)], nodata=0, **options)
    with rasterio.open(path, "r+") as file:
        file.write_colormap(1, {0: (9, 9, 9), 1: (0, 80, 0), 2: (250, 0, 0)})
    scene = open_scene(path)
    assert scene.read((0, 0, 1, 1), (1, 1)).tolist() == [[[0, 80, 0]]]
    assert scene.valid((0, 0, 960, 10), (2, 1)).tolist() == [[True, False]]


@pytest.mark.parametrize("kind", ["u1", "u2"])
@pytest.mark.parametrize("land", ["varied", "even", "zero"])
def test_infrared_that_is_tagged_as_alpha_hides_nothing(write, land, kind):
    infrared = {"varied": GREEN, "even": 0 * RED + 120, "zero": 0 * RED}[land].copy()
    infrared[:, :480] = 0  # water
    planes = np.array([*PLANES, infrared], kind) * (16 if kind == "u2" else 1)
    for source in (write(planes, photometric="rgb", alpha="yes"), planes):
        scene = open_scene(source)
        np.testing.assert_array_equal(scene.read(WHOLE, spots.SIZE), PLAIN)
        assert scene.valid(WHOLE, (3, 2)) is None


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
