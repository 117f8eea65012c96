"""Images that are read by window, with the limit for that lowered so that small ones are."""

import os
import tracemalloc

import numpy as np
import pytest
import pyvips
import spots
import tifffile
from PIL import Image, ImageOps

import foveal
from foveal.errors import InputError
from foveal.sources import decode, disk_cache, open_scene
from foveal.sources.tiff_chunks import ChunkLayer
from foveal.sources.vips import VipsLayer

SIZE = (2601, 1803)
SQUARES = spots.SQUARES * 2
PLAIN = spots.picture(SIZE, SQUARES)
PLAIN[:, ::2, 1] += 1


@pytest.fixture(autouse=True)
def by_window(monkeypatch, tmp_path):
    monkeypatch.setattr(decode, "MOST_HELD", 0)
    monkeypatch.setattr(decode, "MOST_HELD_TILED", 0)
    monkeypatch.setenv("FOVEAL_CACHE", str(tmp_path / "cache"))


def save(path, saver="tiffsave", pixels=PLAIN, **options):
    getattr(pyvips.Image.new_from_array(pixels, interpretation="srgb"), saver)(path, **options)
    return path


@pytest.mark.parametrize(
    "options",
    [
        {"tile": True, "pyramid": True},
        {"tile": True, "pyramid": True, "subifd": True, "bigtiff": True},
        {"tile": True},
        {},
        {"saver": "pngsave", "compression": 0},
    ],
)
def test_windows_match_those_of_the_whole_image(tmp_path, options):
    scene, whole = open_scene(save(tmp_path / "a", **options)), open_scene(PLAIN)
    assert scene.size == SIZE
    for window in [(0, 0, *SIZE), (1300, 500, *SIZE), (100, 130, 420, 450), (2600, 1802, *SIZE)]:
        ours, theirs = (s.read(window, (320, 320)).astype(int) for s in (scene, whole))
        assert np.abs(ours - theirs).mean() < 0.6
    np.testing.assert_array_equal(scene.read((255, 9, 800, 300), (545, 291)), PLAIN[9:300, 255:800])
    spots.assert_found(foveal.explore(scene, detector=spots.find, looks=4).objects, SQUARES)
    assert not list(tmp_path.glob("cache/*"))


@pytest.mark.parametrize(("layer", "side"), [(VipsLayer, 128), (ChunkLayer, 256)])
@pytest.mark.parametrize("subifd", [False, True])
def test_an_overview_is_read_from_the_files_own_pyramid(tmp_path, monkeypatch, subifd, layer, side):
    tiles = {"tile": True, "tile_width": side, "tile_height": side}
    scene = open_scene(save(tmp_path / "a.tif", pyramid=True, subifd=subifd, **tiles))
    read, windows = layer.read, []
    monkeypatch.setattr(layer, "read", lambda self, w: windows.append(w) or read(self, w))
    scene.read((0, 0, *SIZE), (640, 444))
    assert windows == [(0, 0, 650, 450)]


def test_a_second_picture_in_the_file_is_not_taken_for_a_level(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(PLAIN, tile=(256, 256))
        file.write(np.zeros((600, 600, 3), np.uint8), tile=(256, 256), subfiletype=1)
        file.write(0 * PLAIN[::2, ::2], tile=(256, 256))
    assert open_scene(tmp_path / "a.tif").read((0, 0, *SIZE), (300, 200)).mean() > 100


def test_the_image_is_never_held_whole(tmp_path):
    path = save(tmp_path / "a.tif")
    open_scene(path)
    tracemalloc.start()
    open_scene(path).read((0, 0, *SIZE), (320, 222))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < PLAIN.nbytes / 3


@pytest.mark.parametrize("orientation", range(2, 9))
def test_orientations(tmp_path, orientation):
    image = Image.fromarray(spots.picture())
    image.getexif()[274] = orientation
    image.save(tmp_path / "a.tif", exif=image.getexif())
    shown = np.asarray(ImageOps.exif_transpose(image))
    view = open_scene(tmp_path / "a.tif").read((30, 50, 630, 500), (600, 450))
    np.testing.assert_array_equal(view, shown[50:500, 30:630])


@pytest.mark.parametrize("options", [{"tile": True, "pyramid": True}, {}])
def test_twelve_bits_have_one_scale(tmp_path, options):
    scene = open_scene(save(tmp_path / "a.tif", pixels=PLAIN * np.uint16(16) + 5, **options))
    view = scene.read((0, 400, 200, 600), (200, 200))
    assert np.abs(view.astype(int) - PLAIN[400:600, :200]).max() <= 1


@pytest.mark.parametrize("saver", ["jpegsave", "pngsave"])
def test_a_file_cut_short_is_an_error(tmp_path, saver):
    path = save(tmp_path / "a", saver, PLAIN[:800, :800])
    os.truncate(path, path.stat().st_size * 9 // 10)
    with pytest.raises(InputError, match="cut short"):
        open_scene(path)


def test_a_damaged_tile_is_an_error(tmp_path):
    tifffile.imwrite(
        path := tmp_path / "a.tif", PLAIN[:900, :900], tile=(256, 256), compression="zlib"
    )
    with tifffile.TiffFile(path) as file:
        offset = file.pages[0].dataoffsets[5]
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(bytes(64))
    with pytest.raises(InputError, match="damaged"):
        foveal.explore(path, detector=spots.find)


def test_too_little_disk_is_refused_at_once(tmp_path, monkeypatch):
    usage = disk_cache.shutil.disk_usage(tmp_path)._replace(free=1000)
    monkeypatch.setattr(disk_cache.shutil, "disk_usage", lambda _: usage)
    with pytest.raises(InputError, match="FOVEAL_CACHE"):
        open_scene(save(tmp_path / "a.tif"))


@pytest.mark.parametrize("factor", [np.uint8(1), np.uint16(16)])
@pytest.mark.parametrize("tiled", [True, False])
def test_a_sparse_file_costs_by_its_data(tmp_path, monkeypatch, factor, tiled):
    rasterio = pytest.importorskip("rasterio")
    picture, size = spots.picture(), (60_000, 40_000) if tiled else (3000, 400_000)
    corner = np.array([size[0] // 2, size[1] // 2 + 300])
    options = {"dtype": factor.dtype, "tiled": tiled, "sparse_ok": True, "bigtiff": "yes"}
    options |= {"transform": rasterio.Affine.scale(2), "compress": "deflate"}
    with rasterio.open(path := tmp_path / "a.tif", "w", "GTiff", *size, 3, **options) as file:
        window = rasterio.windows.Window(*corner, *spots.SIZE)
        file.write(picture.transpose(2, 0, 1) * factor, window=window)
    read, windows = ChunkLayer.read, []
    monkeypatch.setattr(ChunkLayer, "read", lambda self, w: windows.append(w) or read(self, w))
    result = foveal.explore(path, detector=spots.find, recall=1)
    spots.assert_found(result.objects, spots.SQUARES + np.tile(corner, 2))
    result.save(tmp_path, "picture")
    assert sum((x1 - x0) * (y1 - y0) for x0, y0, x1, y1 in windows) < 0.02 * size[0] * size[1]
