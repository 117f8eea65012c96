from pathlib import Path

import pytest
import spots

from foveal.errors import InputError
from foveal.sources import list_images, open_scene


def test_what_counts_as_an_image(tmp_path):
    content = spots.save(tmp_path / "a.png").read_bytes()
    wanted = ["B.JPG", "a.png", "deep/er/c.Tiff", "frame.0001", "no suffix"]
    others = ["._a.png", ".git/d.png", "__MACOSX/a.png", "a.png.foveal.jpg", "a.tif.ovr", "e.DNG"]
    for name in wanted + others:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    (tmp_path / "notes.md").write_text("BM is no bitmap")
    (tmp_path / "deep/loop").symlink_to(tmp_path)
    assert list_images(tmp_path) == [tmp_path / name for name in wanted]


def test_a_broken_image_is_listed_so_that_it_is_reported(tmp_path):
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "gone.jpg").symlink_to(tmp_path / "nowhere")
    assert [path.name for path in list_images(tmp_path)] == ["empty.jpg", "gone.jpg"]


def test_no_image_is_passed_over_in_silence(tmp_path, caplog):
    spots.save(tmp_path / "a.jpg")
    for name in ("a.CR2", "b.dng", "c.jxl", "d.ecw", "notes.pdf"):
        (tmp_path / name).write_bytes(b"II*\0" if "." + name[2:] in (".dng", ".CR2") else b"?")
    errors = []
    assert list_images(tmp_path, errors.append) == [tmp_path / "a.jpg"]
    assert [Path(error.filename).name for error in errors] == ["b.dng", "c.jxl", "d.ecw"]
    assert "a.CR2" in caplog.text
    list_images(tmp_path)
    assert "c.jxl: foveal doesn't read" in caplog.text
    with pytest.raises(InputError, match=r"b\.dng.*Export it"):
        open_scene(tmp_path / "b.dng")
