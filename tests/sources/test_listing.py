import spots

from foveal.sources import list_images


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
