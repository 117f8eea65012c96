"""Every way of saving one picture gives the pixels of the plain file."""

import os
import struct
import sys
import zlib

import cv2
import numpy as np
import pytest
import pyvips
import spots
import tifffile
from PIL import Image, ImageOps

import foveal
from foveal.errors import InputError
from foveal.sources import list_images, open_scene
from foveal.sources.file import image_size

PLAIN = spots.picture()


def pixels(source, **options):
    scene = open_scene(source, **options)
    return scene.read((0, 0, *scene.size), scene.size)


def difference(source, expected=PLAIN):
    return np.abs(pixels(source).astype(int) - expected).mean()


@pytest.mark.parametrize(
    ("kind", "mode", "options", "loss"),
    [
        ("PNG", "RGB", {}, 0),
        ("PNG", "RGBA", {}, 0),
        ("PNG", "P", {}, 0),
        ("GIF", "P", {}, 0),
        ("BMP", "RGB", {}, 0),
        ("PPM", "RGB", {}, 0),
        ("TIFF", "RGB", {"compression": "tiff_lzw"}, 0),
        ("TIFF", "RGB", {"big_tiff": True}, 0),
        ("TIFF", "RGB", {"compression": "jpeg"}, 1),
        ("TIFF", "P", {}, 0),
        ("TIFF", "CMYK", {}, 0),
        ("JPEG", "RGB", {"progressive": True}, 1),
        ("JPEG", "CMYK", {}, 1),
        ("WEBP", "RGB", {"method": 0}, 1.5),
        ("AVIF", "RGB", {"speed": 10}, 1.5),
    ],
)
def test_formats_and_modes(tmp_path, kind, mode, options, loss):
    image = Image.fromarray(PLAIN).convert(mode, palette=Image.Palette.ADAPTIVE)
    image.save(path := tmp_path / "no suffix", kind, **options)
    assert difference(path) <= loss
    assert difference(image) == 0
    assert image_size(path) == spots.SIZE
    assert list_images(tmp_path) == [path]


@pytest.mark.parametrize("mode", ["L", "LA", "1"])
@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_grey(tmp_path, mode, kind):
    image = Image.fromarray(PLAIN).convert(mode)
    image.save(tmp_path / "a", kind)
    expected = np.asarray(image.convert("RGB"))
    assert difference(tmp_path / "a", expected) == difference(image, expected) == 0
    assert difference(np.asarray(image), expected) == 0


def test_inks_with_a_profile_are_the_same_from_a_file_and_from_pil(tmp_path):
    inks = pyvips.Image.new_from_array(PLAIN, interpretation="srgb").icc_transform("cmyk")
    inks.tiffsave(tmp_path / "a.tif")
    spots.assert_found(
        foveal.explore(tmp_path / "a.tif", detector=spots.find, classes="red").objects,
        spots.SQUARES[:2],
        ["red"] * 2,
    )
    with Image.open(tmp_path / "a.tif") as image:
        assert difference(image, pixels(tmp_path / "a.tif")) == 0


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
def test_orientations(tmp_path, orientation, kind):
    image = Image.fromarray(PLAIN[::8, ::8])
    image.getexif()[274] = orientation
    image.save(
        path := tmp_path / "a",
        kind,
        exif=image.getexif().tobytes(),
        quality=95 if kind != "TIFF" else None,
    )
    shown = np.asarray(ImageOps.exif_transpose(image))
    assert difference(path, shown) < 2
    assert image_size(path) == shown.shape[1::-1]
    with Image.open(path) as opened:
        assert difference(opened, shown) < 2


def test_heic_is_turned_once_and_names_its_extra(tmp_path, monkeypatch):
    heif = pytest.importorskip("pillow_heif")
    image = Image.fromarray(PLAIN[::8, ::8])
    image.getexif()[274] = 6
    heif.register_heif_opener()
    image.save(path := tmp_path / "a.HEIC", exif=image.getexif().tobytes())
    assert difference(path, np.rot90(PLAIN[::8, ::8], -1)) < 4
    assert image_size(path) == (80, 120)
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(InputError, match=r"a\.HEIC.*\[heic\]"):
        open_scene(path)


@pytest.mark.parametrize(
    "name", ["a[1].png", "b.png[shrink=2]", "été 東京.PNG", "-x.jpg", os.fsdecode(b"caf\xe9.tif")]
)
@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_any_name(tmp_path, name, kind):
    Image.fromarray(PLAIN[:200, :200]).save(tmp_path / name, kind)
    assert difference(tmp_path / name, PLAIN[:200, :200]) == 0


@pytest.mark.parametrize("kept", [0.02, 0.5, 0.95])
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "BMP", "GIF"])
def test_a_file_cut_short_is_an_error(tmp_path, kind, kept):
    noise = np.random.default_rng(0).integers(0, 256, (96, 96, 3), np.uint8)
    Image.fromarray(noise).save(path := tmp_path / "a", kind)
    os.truncate(path, int(path.stat().st_size * kept))
    with pytest.raises(InputError, match="cut short"):
        open_scene(path)


@pytest.mark.parametrize("untidy", [False, True])
@pytest.mark.parametrize(
    ("mode", "options"),
    [("RGB", {}), ("L", {}), ("CMYK", {}), ("RGB", {"restart_marker_rows": 1})],
)
def test_a_jpeg_with_a_gap_before_its_end_is_an_error(tmp_path, mode, options, untidy):
    Image.fromarray(PLAIN).convert(mode).save(path := tmp_path / "a.jpg", **options)
    expected, content = pixels(path), path.read_bytes()
    content = content.replace(b"\xff\xdb", bytes(2 * untidy) + b"\xff\xdb", 1)
    path.write_bytes(content)
    assert difference(path, expected) == 0
    path.write_bytes(content[: len(content) // 2] + b"\xff\xd9")
    with pytest.raises(InputError, match="cut short"):
        open_scene(path)


def test_a_progressive_jpeg_with_a_gap_before_its_end_is_an_error(tmp_path):
    Image.fromarray(PLAIN).save(path := tmp_path / "a.jpg", progressive=True)
    path.write_bytes(path.read_bytes()[:1000] + b"\xff\xd9")
    with pytest.raises(InputError, match="cut short"):
        open_scene(path)


def test_a_jpeg_may_end_in_grey(tmp_path):
    Image.new("RGB", (64, 64), (128, 128, 128)).save(tmp_path / "a.jpg")
    assert difference(tmp_path / "a.jpg", 128) == 0


def test_untidy_tags_in_a_tiled_tiff_are_ignored(tmp_path):
    path, private = tmp_path / "a.tif", [(65000, "s", 0, "camera", True)]
    tifffile.imwrite(path, PLAIN, tile=(256, 256), extratags=private, software="some program")
    with tifffile.TiffFile(path) as file:
        first, second = (file.pages[0].tags[tag].offset for tag in ("XResolution", "YResolution"))
    content = bytearray(path.read_bytes().replace(b"program\0", b"programs"))
    content[first : second + 12] = content[second : second + 12] + content[first:second]
    path.write_bytes(content)
    assert difference(path) == 0


def test_harmless_bytes_in_and_after_a_jpeg_are_ignored(tmp_path):
    Image.fromarray(PLAIN).save(path := tmp_path / "a.jpg")
    expected, content = pixels(path), path.read_bytes()
    path.write_bytes(content[:20] + b"\0\0" + content[20:-2] + bytes(40) + b"\xff\xd9 a video")
    assert difference(path, expected) == 0


@pytest.mark.parametrize("content", [b"", b"1,2\n3,4\n", b"<svg/>", b"II*\0 and no more"])
def test_other_files_are_refused(tmp_path, content):
    (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(InputError, match=r"a\.png is (not an image|cut short)"):
        open_scene(tmp_path / "a.png")


def test_an_image_past_the_limit_is_refused_from_its_header(tmp_path):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", 100_000, 100_000, 8, 2, 0, 0, 0))
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + bytes(99)))
    with pytest.raises(InputError, match=r"100,000×100,000.*5 gigapixels"):
        open_scene(tmp_path / "a.png")
    tifffile.imwrite(tmp_path / "a.tif", PLAIN, tile=(256, 256))
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as file:
        for tag in ("ImageWidth", "ImageLength"):
            file.pages[0].tags[tag].overwrite(400_000)
    with pytest.raises(InputError, match="100 gigapixels"):
        open_scene(tmp_path / "a.tif")


def test_transparent_areas_cost_no_looks_and_hide_their_pixels(tmp_path):
    colours = spots.picture(
        (2560, 1280), [[100, 100, 160, 160], [2000, 600, 2060, 660]], ["red"] * 2
    )
    rgba = np.dstack(
        [colours, np.broadcast_to(np.uint8(255) * (np.arange(2560) < 640), (1280, 2560))]
    )
    Image.fromarray(rgba).save(tmp_path / "a.tif")
    for source in (rgba, Image.fromarray(rgba), tmp_path / "a.tif"):
        result = foveal.explore(source, detector=spots.find, recall=1)
        spots.assert_found(result.objects, [[100, 100, 160, 160]], ["red"])
        assert all(look.gaze.window[0] < 640 for look in result.looks)
    nothing = foveal.explore(np.zeros((700, 700, 4), np.uint8), detector=spots.find)
    assert (nothing.detector_calls, len(nothing.objects)) == (0, 0)
    nothing.save(tmp_path, "json,picture,csv,yolo,coco")


@pytest.mark.parametrize("shape", [(1, 1), (1, 3000, 3), (3000, 1, 1), (5, 5, 2), (3, 3, 4)])
def test_the_smallest_arrays(shape, tmp_path):
    result = foveal.explore(np.full(shape, 900, np.uint16), detector=spots.find, looks=2)
    assert result.size == (shape[1], shape[0])
    assert len(result.save(tmp_path)) == 2


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros((40, 90, 100), np.uint8), "bands first or last"),
        (np.zeros((6, 50, 60), np.uint8), "6 bands"),
        (np.zeros((0, 5, 3), np.uint8), "not .0, 5, 3"),
        (np.zeros((1, 5, 5, 3)), "array of numbers"),
        (np.zeros((9, 9, 6)), "--bands"),
    ],
)
def test_other_arrays_are_refused(array, message):
    with pytest.raises(InputError, match=message):
        open_scene(array)


def test_soft_transparency_is_still_transparency():
    alpha = np.broadcast_to(np.arange(-320, 640).clip(0, 255).astype(np.uint8), (640, 960)).copy()
    alpha[:, 800:] = 200  # a third of what shows is opaque
    scene = open_scene(np.dstack([PLAIN, alpha]))
    assert scene.valid((0, 0, 960, 640), (3, 1)).tolist() == [[False, True, True]]


def test_arrays_with_their_bands_first():
    planes = PLAIN.transpose(2, 0, 1)
    assert difference(planes) == difference(planes / 255) == 0
    assert difference(np.ma.masked_equal(planes, 1)) == 0
    assert difference(planes[:1], PLAIN[..., :1]) == 0
    np.testing.assert_array_equal(pixels(planes, bands=[3, 2, 1]), PLAIN[..., ::-1])
    eight = planes[[0, 2, 1, 0, 0, 0, 0, 0]]
    for array in (eight, eight.transpose(1, 2, 0)):
        np.testing.assert_array_equal(pixels(array, bands="4,3,2"), PLAIN)


@pytest.mark.parametrize(
    "name",
    ["plain.jpg", "rgba_jpeg_tiles.tif", "slide_label_first.tif", "untagged_fill.tif", "ortho.jp2"],
)
def test_the_awkward_samples_show_their_three_squares(data, name):
    path = data / "awkward" / name
    assert path in list_images(path.parent)
    red, green, _ = pixels(path).transpose(2, 0, 1).astype(int)
    squares = cv2.connectedComponentsWithStats(np.uint8(red - green > 60))[2][1:, :4]
    expected = [(200, 150, 60, 60), (1300, 300, 60, 60), (900, 600, 60, 60)]
    np.testing.assert_allclose(squares, expected, atol=2)


def test_the_samples(data):
    upright = pixels(data / "formats/Landscape_1.jpg")
    for path in list_images(data / "formats"):
        shown = pixels(path)
        assert 10 < shown.mean() < 245, path
        assert "Landscape" not in path.name or difference(path, upright) < 5


def test_a_whole_greyscale_jpeg_with_a_harmless_fault_may_end_in_one_mid_grey_pixel(tmp_path):
    pixels = np.full((8, 9), 30, np.uint8)
    pixels[:, 8] = 128  # in a block of its own, so that it is stored exactly
    Image.fromarray(pixels).save(path := tmp_path / "a.jpg", quality=100)
    path.write_bytes(path.read_bytes().replace(b"\xff\xda", b"\0\0\xff\xda", 1))
    assert (open_scene(path).read((0, 0, 9, 8), (9, 8))[..., 0] == pixels).all()
