"""JPEG 2000 and VRT."""

import os
import socket
import sys

import numpy as np
import pytest
import spots
import tifffile
from PIL import Image

import foveal
from foveal.errors import InputError
from foveal.sources import decode, list_images, open_scene
from foveal.sources.gdal import GdalLayer

rasterio = pytest.importorskip("rasterio")

PLAIN = spots.picture()


@pytest.fixture(params=["in memory", "by window"])
def folder(request, tmp_path, monkeypatch):
    monkeypatch.setenv("FOVEAL_CACHE", str(tmp_path / ".cache"))
    if request.param == "by window":
        monkeypatch.setattr(decode, "MOST_HELD_TILED", 0)
    return tmp_path


def pixels(path):
    return open_scene(path).read((0, 0, *spots.SIZE), spots.SIZE)


def vrt(path, sources, size=spots.SIZE, more=""):
    """`sources` gives each file's place, as x, y, width and height."""
    bands = ""
    for band, role in enumerate(("Red", "Green", "Blue"), 1):
        bands += f'<VRTRasterBand dataType="Byte" band="{band}"><ColorInterp>{role}</ColorInterp>'
        for name, (x, y, width, height) in sources.items():
            sides = f'xSize="{width}" ySize="{height}"'
            bands += (
                f'<SimpleSource><SourceFilename relativeToVRT="1">{name}</SourceFilename>'
                f'<SourceBand>{band}</SourceBand><SrcRect xOff="0" yOff="0" {sides}/>'
                f'<DstRect xOff="{x}" yOff="{y}" {sides}/></SimpleSource>'
            )
        bands += "</VRTRasterBand>"
    sides = f'rasterXSize="{size[0]}" rasterYSize="{size[1]}"'
    path.write_text(f"<VRTDataset {sides}>{more}{bands}</VRTDataset>")
    return path


@pytest.mark.parametrize("name", ["a.jp2", "a.j2k", os.fsdecode(b"caf\xe9.jp2")])
def test_jpeg_2000(folder, name):
    Image.fromarray(PLAIN).save(saved := folder / f"saved{name[-4:]}")
    path = saved.rename(folder / name)
    assert list_images(folder) == [path]
    np.testing.assert_array_equal(pixels(path), PLAIN)
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(InputError, match="cut short"):
        pixels(path)


def test_without_gdal_the_extra_is_named(tmp_path, monkeypatch):
    Image.fromarray(PLAIN[:50, :50]).save(tmp_path / "a.jp2")
    monkeypatch.setitem(sys.modules, "rasterio", None)
    for path in (tmp_path / "a.jp2", vrt(tmp_path / "a.vrt", {})):
        with pytest.raises(InputError, match=rf"{path.name}.*\[geo\]"):
            open_scene(path)


@pytest.mark.parametrize("name", ["a.vrt", os.fsdecode(b"caf\xe9.vrt")])
def test_a_mosaic_of_files_and_of_another_mosaic(folder, name):
    (folder / "parts").mkdir()
    Image.fromarray(PLAIN[:, :480]).save(folder / "left.png")
    tifffile.imwrite(folder / "parts/right.tif", PLAIN[:, 480:])
    vrt(folder / "parts/right.vrt", {"right.tif": (0, 0, 480, 640)}, (480, 640))
    halves = {"left.png": (0, 0, 480, 640), "parts/right.vrt": (480, 0, 480, 640)}
    path = vrt(folder / name, halves)
    assert path in list_images(folder)
    np.testing.assert_array_equal(pixels(path), PLAIN)
    (folder / "left.png").unlink()
    with pytest.raises(InputError, match=r"left\.png, which isn't there"):
        open_scene(path)


def test_a_mosaics_gaps_are_not_read(tmp_path, monkeypatch):
    monkeypatch.setenv("FOVEAL_CACHE", str(tmp_path))
    spots.save(tmp_path / "a.png")
    path = vrt(tmp_path / "a.vrt", {"a.png": (20_000, 9000, *spots.SIZE)}, (30_000, 20_000))
    read, windows = GdalLayer.read, []
    monkeypatch.setattr(GdalLayer, "read", lambda self, w: windows.append(w) or read(self, w))
    result = foveal.explore(path, detector=spots.find, recall=1)
    spots.assert_found(result.objects, np.add(spots.SQUARES, (20_000, 9000) * 2))
    assert sum((x1 - x0) * (y1 - y0) for x0, y0, x1, y1 in windows) < 30 * 10**6


def test_a_mosaic_that_holds_itself_is_an_error(tmp_path):
    with pytest.raises(InputError, match="damaged"):
        open_scene(vrt(tmp_path / "a.vrt", {"a.vrt": (0, 0, 960, 640)}))


@pytest.fixture
def url(monkeypatch):
    """Of a listener on this machine, to which nothing may connect."""
    monkeypatch.setenv("GDAL_HTTP_TIMEOUT", "1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/a.tif"
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize("source", ["{}", "/vsicurl/{}", "/vsizip//vsicurl/{}", "WMS:{}", "b.vrt"])
def test_a_vrt_fetches_nothing(tmp_path, url, source):
    vrt(tmp_path / "b.vrt", {f"/vsicurl/{url}": (0, 0, 960, 640)})
    with pytest.raises(InputError, match="foveal fetches nothing"):
        open_scene(vrt(tmp_path / "a.vrt", {source.format(url): (0, 0, 960, 640)}))


def test_nor_does_it_through_a_file_that_describes_a_service(tmp_path, url):
    service = f'<GDAL_WMS><Service name="TMS"><ServerUrl>{url}</ServerUrl></Service></GDAL_WMS>'
    (tmp_path / "tiles.xml").write_text(service)
    with pytest.raises(InputError, match="doesn't read through a VRT"):
        open_scene(vrt(tmp_path / "a.vrt", {"tiles.xml": (0, 0, 960, 640)}))


def test_nor_for_overviews(tmp_path, url):
    whole = {"a.tif": (0, 0, 960, 640)}
    tifffile.imwrite(tmp_path / "a.tif", PLAIN)
    for name in ("a.tif.ovr", "a.vrt.ovr", "a.tif.msk"):
        vrt(tmp_path / name, {url: (0, 0, 480, 320)}, (480, 320))
    np.testing.assert_array_equal(pixels(vrt(tmp_path / "a.vrt", whole)), PLAIN)
    named = f'<Metadata domain="OVERVIEWS"><MDI key="OVERVIEW_FILE">{url}</MDI></Metadata>'
    with pytest.raises(InputError, match="foveal fetches nothing"):
        open_scene(vrt(tmp_path / "b.vrt", whole, more=named))
    tag = f'<GDALMetadata><Item name="OVERVIEW_FILE" domain="OVERVIEWS">{url}</Item></GDALMetadata>'
    tifffile.imwrite(tmp_path / "a.tif", PLAIN, extratags=[(42112, "s", 0, tag, True)])
    with pytest.raises(InputError, match="foveal fetches nothing"):
        open_scene(tmp_path / "a.vrt")
