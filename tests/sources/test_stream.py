import gc
import io
import logging
import os
import subprocess
import sys
import tempfile

import blocks
import numpy as np
import pytest
from PIL import Image

import foveal
from foveal.errors import InputError, UsageError
from foveal.sources import decode, open_scene

PIXELS = blocks.picture(0)[0]


def encoded(kind="PNG", **options):
    content = io.BytesIO()
    Image.fromarray(PIXELS).save(content, kind, **options)
    return content


def explore(image, **options):
    return foveal.explore(image, detector=blocks.detect, looks=2, **options)


def whole(scene):
    return scene.read((0, 0, *scene.size), scene.size)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "BMP"])
@pytest.mark.parametrize("form", [bytes, bytearray, memoryview, io.BytesIO])
def test_bytes_give_the_pixels_of_the_file(kind, form):
    np.testing.assert_array_equal(whole(open_scene(form(encoded(kind).getvalue()))), PIXELS)


def test_an_open_file_gives_its_paths_result_and_name_and_stays_open(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    (path := tmp_path / "turned.jpg").write_bytes(encoded("JPEG", exif=exif).getvalue())
    with path.open("rb") as file:
        result, same = explore(file), explore(path)
        assert not file.closed
    assert (result.image, result.size) == ("turned.jpg", (240, 320))
    np.testing.assert_array_equal(result.objects.xyxy, same.objects.xyxy)
    assert all(path.exists() for path in result.save(tmp_path / "out", "json,picture,coco"))


def test_a_buffer_just_written_and_a_pipe_are_read_whole():
    assert explore(encoded()).image == "image"
    reading, writing = os.pipe()
    os.write(writing, encoded().getvalue())
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        np.testing.assert_array_equal(whole(open_scene(pipe)), PIXELS)


def test_other_bytes_do_not_replace_a_result(tmp_path):
    explore(encoded()).save(tmp_path, "json")
    with pytest.raises(InputError, match="another image"):
        explore(encoded("JPEG")).save(tmp_path, "json")


def test_the_copy_lasts_as_long_as_a_scene_that_is_read_by_window(scratch, monkeypatch):
    monkeypatch.setattr(decode, "MOST_HELD", 0)
    scene = open_scene(encoded("TIFF"))
    gc.collect()
    np.testing.assert_array_equal(whole(scene), PIXELS)
    del scene
    gc.collect()
    assert not list(scratch.iterdir())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "The data is not an image"),
        (b"street.jpg", "The data is not an image"),
        (encoded().getvalue()[:200], "The data is cut short"),
        (b"<VRTDataset></VRTDataset>", "by its path"),
    ],
    ids=["empty", "a name", "cut", "vrt"],
)
def test_bad_bytes_are_named_and_leave_nothing(scratch, content, message):
    with pytest.raises(InputError, match=message):
        explore(content)
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("mode", ["r", "ab"])
def test_a_file_that_gives_no_bytes_is_a_wrong_call(tmp_path, mode):
    (path := tmp_path / "a.png").write_bytes(encoded().getvalue())
    with path.open(mode) as file, pytest.raises(UsageError, match="'rb'"):
        explore(file)
    with pytest.raises(UsageError, match="closed"):
        explore(file)


def test_a_search_is_logged(caplog):
    with caplog.at_level(logging.DEBUG, "foveal"):
        result = explore(PIXELS, name="a")
    assert caplog.messages[0] == "a: call 1 gave 4 boxes"
    assert f"a: {len(result.objects)} objects in 2 calls" in caplog.messages[-1]


@pytest.mark.parametrize(
    ("setup", "heard"),
    [
        ("", False),
        ("import logging; logging.basicConfig()", True),
        ("from foveal.cli import app; app(['search', '--help'], standalone_mode=False)", True),
    ],
)
def test_warnings_are_silent_unless_asked_for(tmp_path, setup, heard):
    (tmp_path / "a.psd").touch()
    code = f"{setup}\nfrom foveal.sources import list_images\nlist_images({str(tmp_path)!r})"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert run.stderr.count("Left out") == heard and (heard or not run.stderr)
