"""TIFFs of several pages, as scanners, microscopes and cameras write them."""

import numpy as np
import pytest
import spots
import tifffile
from PIL import Image

from foveal.errors import InputError
from foveal.sources import decode, open_scene
from foveal.sources.file import image_size

PLAIN = spots.picture()
PLANES = PLAIN.transpose(2, 0, 1)
GREY = np.repeat(PLAIN[..., :1], 3, axis=2)


@pytest.fixture(params=["in memory", "by window"])
def path(request, tmp_path, monkeypatch):
    if request.param == "by window":
        monkeypatch.setattr(decode, "MOST_HELD", 0)
        monkeypatch.setattr(decode, "MOST_HELD_TILED", 0)
        monkeypatch.setenv("FOVEAL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "a.tif"


def shows(path, expected=PLAIN, bands=None):
    return np.array_equal(open_scene(path, bands).read((0, 0, *spots.SIZE), spots.SIZE), expected)


@pytest.mark.parametrize("first", [{}, {"subfiletype": 1}, {"subifds": 1}])
@pytest.mark.parametrize("label", [(100, 30, 3), (64, 96, 3), (700, 200)])
def test_the_image_need_not_be_the_first_page(path, first, label, caplog):
    with tifffile.TiffWriter(path) as file:
        file.write(np.zeros(label, np.uint8), metadata=None, **first)
        file.write(PLAIN, metadata=None)
    assert shows(path)
    assert image_size(path) == spots.SIZE
    assert not caplog.text


@pytest.mark.parametrize(
    "options",
    [
        {"metadata": None},
        {"tile": (256, 256)},
        {"imagej": True, "metadata": {"axes": "CYX", "mode": "composite"}},
        {"ome": True, "metadata": {"axes": "CYX"}},
    ],
)
def test_channels_as_pages(path, options):
    tifffile.imwrite(path, PLANES * np.uint16(16), photometric="minisblack", **options)
    assert shows(path)
    assert shows(path, PLAIN[..., ::-1], "3,2,1")
    assert shows(path, GREY, 1)


def test_named_channels_of_the_first_plane_in_a_stack(path, caplog):
    channels = np.array([0 * PLANES[0], *PLANES[::-1], 0 * PLANES[0]])
    names = {"Name": ["DAPI", "Blue", "Green", "Red", "NIR"]}
    stack = np.stack([channels, 0 * channels], axis=1)
    metadata = {"axes": "CZYX", "Channel": names}
    tifffile.imwrite(path, stack, photometric="minisblack", ome=True, metadata=metadata)
    assert shows(path)
    assert "5 more page" in caplog.text


def test_channels_each_with_a_pyramid(path):
    options = {"photometric": "minisblack", "tile": (256, 256)}
    large = PLANES.repeat(2, axis=1).repeat(2, axis=2)
    with tifffile.TiffWriter(path, ome=True) as file:
        file.write(large, subifds=1, metadata={"axes": "CYX"}, **options)
        file.write(PLANES, subfiletype=1, **options)
    assert np.array_equal(open_scene(path).read((0, 0, 1920, 1280), spots.SIZE), PLAIN)


@pytest.mark.parametrize("count", [2, 6])
def test_other_numbers_of_grey_pages_need_choosing(path, count):
    tifffile.imwrite(path, PLANES[[0, 1, 2, 0, 1, 2][:count]], photometric="minisblack")
    with pytest.raises(InputError, match=f"{count} bands.*--bands"):
        open_scene(path)
    assert shows(path, GREY, 1)


@pytest.mark.parametrize(
    "options", [{"imagej": True, "metadata": {"axes": "TYX"}}, {"subfiletype": 2}]
)
def test_frames_and_a_documents_pages_are_not_channels(path, options, caplog):
    tifffile.imwrite(path, PLANES, photometric="minisblack", **options)
    assert shows(path, GREY)
    assert "2 more page" in caplog.text


def test_white_as_zero_and_fax(path):
    tifffile.imwrite(path, 255 - PLANES[0], photometric="miniswhite", tile=(256, 256))
    assert shows(path, GREY)
    tifffile.imwrite(path, PLANES[0] <= 128, photometric="miniswhite", tile=(256, 256))
    assert shows(path, 255 * (GREY > 128))
    Image.fromarray(PLANES[0] > 128).save(path, compression="group4")
    assert shows(path, 255 * (GREY > 128))


@pytest.mark.parametrize("most", [0, 10**9])
@pytest.mark.parametrize("planar", [False, True])
def test_one_long_strip(path, monkeypatch, most, planar):
    monkeypatch.setattr("foveal.sources.tiff.MOST_STRIP_BYTES", most)
    tifffile.imwrite(path, PLANES if planar else PLAIN, photometric="rgb", rowsperstrip=640)
    assert shows(path)
