import html
import os
import re
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
import spots
from PIL import Image
from replays import data_of, images_of

import foveal
from foveal.errors import InputError, UsageError
from foveal.outputs import replay
from foveal.sources import list_images


@pytest.fixture(scope="module")
def result():
    return foveal.explore(spots.picture(), detector=spots.find, looks=3, pack=False)


def noisy(size, squares):
    """Grey noise, which JPEG can hardly compress."""
    grey = np.random.default_rng(0).integers(40, 200, size[::-1], np.uint8)
    pixels = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
    for x0, y0, x1, y1 in squares:
        pixels[y0:y1, x0:x1] = spots.COLOURS[0]
    return pixels


def test_a_page_tells_no_folder_and_no_metadata(tmp_path):
    path = tmp_path / "private-folder" / "street.jpg"
    path.parent.mkdir()
    exif = Image.Exif()
    exif[0x013B] = "private-artist"
    Image.fromarray(spots.picture()).save(path, exif=exif, comment="private-comment")
    found = foveal.explore(path, detector=spots.find, looks=2, name="private-folder/street.jpg")
    page = found.save(tmp_path / "out", "html")[0].read_text()
    assert "<h1>street.jpg</h1>" in page
    assert "private" not in page + str(data_of(page)) and tmp_path.name not in page
    for picture in images_of(page)["pictures"]:
        assert [marker for marker, _ in picture.applist] == ["APP0"]
    assert re.findall(r"https?://[^\"]*", page) == ["http://www.w3.org/2000/svg"]


def colours_of(page):
    data = data_of(page)
    return dict(zip(data["names"], data["colours"], strict=True))


def test_a_class_has_one_colour_in_a_folder(folder):
    pages = [colours_of(path.read_text()) for path in folder.rglob("*.png.html")]
    assert pages == [{"red": "#ffd60a", "blue": "#00e5ff"}] * 3


def test_a_class_has_one_colour_where_the_detector_names_only_what_it_finds():
    def page(*names):
        xyxy = spots.SQUARES[: len(names)] / 1.5
        found = foveal.Detections(xyxy, 0.9 * np.eye(len(names)), names, partial=True)
        result = foveal.explore(spots.picture(), detector=lambda _: found, looks=1)
        return colours_of(replay.page(result.subject))

    both = page("ship", "buoy")
    assert page("buoy") == {"buoy": both["buoy"]} and both["buoy"] != both["ship"]


def test_the_picture_has_the_pages_colours(tmp_path):
    image = spots.picture(squares=spots.SQUARES[2:], labels=["blue"])
    (path,) = foveal.explore(image, detector=spots.find, looks=1).save(tmp_path, "picture")
    pixels = np.asarray(Image.open(path), int)
    near = [(abs(pixels - rgb).max(axis=2) < 30).sum() for rgb in [(255, 214, 10), (0, 229, 255)]]
    assert near[0] == 0 and near[1] > 100


def test_the_detector_is_named_by_its_file(tmp_path):
    model = spots.save_onnx(tmp_path / "ships.onnx")
    result = foveal.explore(spots.picture(), detector=model, looks=1)
    loaded = foveal.Result.load(*result.save(tmp_path, "json"), spots.picture())
    for subject in (result.subject, loaded.subject):
        assert "with <bdi>ships.onnx</bdi>" in replay.page(subject)
    page = replay.page(replace(loaded.subject, detector_title=None))
    assert result.detector not in page and "an unnamed onnx model" in page


def test_only_the_pages_of_a_folder_link_to_an_index(folder, tmp_path):
    assert '<a id="index" href="index.html">' in (folder / "c%20.png.html").read_text()
    assert '<a id="index" href="../index.html">' in (folder / "sub/<i>b.png.html").read_text()
    image = spots.save(tmp_path / "a.png")
    foveal.explore_many(image, tmp_path, detector=spots.find, formats="html", looks=1)
    assert '<a id="index" hidden' in (tmp_path / "a.png.html").read_text()


def test_the_expected_misses_come_with_their_limit_or_not_at_all(folder, tmp_path):
    assert "only what this detector could find" in (folder / "index.html").read_text()
    spots.save(tmp_path / "in/a.png")
    options = {"retina": "laplacian", "belief": "kaplan", "looks": 1, "formats": "html"}
    foveal.explore_many(tmp_path / "in", tmp_path, detector=spots.find, **options)
    for name in ("index.html", "a.png.html"):
        markup = (tmp_path / name).read_text().partition("<script")[0]
        assert "missed" not in markup and "could find" not in markup


def test_a_scene_that_fits_is_stored_once_and_whole(result):
    (picture,) = images_of(replay.page(result.subject))["pictures"]
    assert np.abs(np.asarray(picture, int) - spots.picture()).mean() < 1


def test_4k_noise_with_16_calls_keeps_under_2_mb():
    image = noisy((3840, 2160), [(900, 700, 960, 760)])
    found = foveal.explore(image, detector=spots.find, looks=16)
    assert found.detector_calls == 16
    assert 1e6 < len(replay.page(found.subject).encode()) < 2e6


def test_on_a_tight_budget_views_shrink_and_objects_stay_sharp():
    squares = [(x, 300, x + 50, 350) for x in range(200, 2800, 500)]
    image = noisy((3000, 700), squares)
    found = foveal.explore(image, detector=spots.find, recall=1)
    page = replay.page(found.subject, budget=400_000)
    images = images_of(page)
    assert len(page.encode()) < 400_000
    assert images["pictures"][0].width < 1500
    sharp = [p for p in images["patches"] if p[3] > 0.95 * (p[7] - p[5])]
    assert len(sharp) == len(found.objects) == len(squares)
    for index, x, y, width, height, *window in sharp:
        stored = images["pictures"][index].crop((x, y, x + width, y + height))
        true = Image.fromarray(image).crop(window).resize(stored.size)
        assert np.abs(np.asarray(stored, int) - true).mean() < 20


def test_a_foveated_view_is_stored_as_the_detector_got_it():
    given = []

    def detect(pixels):
        given.append(pixels.copy())
        return spots.find(pixels)

    found = foveal.explore(spots.picture(), detector=detect, retina="laplacian", looks=2)
    images = images_of(replay.page(found.subject))
    for index, view in zip(images["views"], given, strict=True):
        assert np.abs(np.asarray(images["pictures"][index], int) - view).mean() < 1


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (20_000, 9)])
def test_odd_shapes_with_nothing_in_them(size, tmp_path):
    found = foveal.explore(np.zeros((*size[::-1], 3), np.uint8), detector=spots.find, looks=2)
    page, animation = found.save(tmp_path, "html,animation")
    assert data_of(page.read_text())["size"] == list(size)
    assert "Found nothing" in page.read_text() and animation.stat().st_size


def test_a_notebook_gets_the_page_in_a_sandbox(result, tmp_path):
    (inner,) = re.findall(r'sandbox="allow-scripts".* srcdoc="([^"]*)"', result._repr_html_())
    assert html.unescape(inner) == replay.page(result.subject)
    assert foveal.Result.load(*result.save(tmp_path, "json"))._repr_html_() is None


def test_without_the_image_there_is_no_page(result, tmp_path):
    with pytest.raises(UsageError, match="needs the image"):
        foveal.Result.load(*result.save(tmp_path, "json")).save(tmp_path, "html")


def test_the_users_own_index_is_kept(tmp_path):
    spots.save(tmp_path / "a.png")
    (tmp_path / "index.html").write_text("<!doctype html><p>mine")
    outcomes = foveal.explore_many(tmp_path, tmp_path, detector=spots.find, formats="html", looks=1)
    assert "in the way" in outcomes[-1].error
    assert (tmp_path / "index.html").read_text().endswith("mine")


def test_an_image_named_index_keeps_its_page(tmp_path):
    spots.save(tmp_path / "in/index.png").rename(tmp_path / "in/index")
    batch = foveal.explore_many(tmp_path / "in", tmp_path, detector=spots.find, formats="html")
    assert "there is no index" in batch[-1].error
    assert "<h1>index</h1>" in (tmp_path / "index.html").read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="others refuse such a name")
def test_a_name_that_is_not_utf8_is_shown_and_linked(tmp_path):
    spots.save(tmp_path / "in" / os.fsdecode(b"caf\xe9.png"))
    foveal.explore_many(tmp_path / "in", tmp_path, detector=spots.find, formats="html", looks=1)
    index = (tmp_path / "index.html").read_text()
    assert 'href="./caf%E9.png.html"' in index and "caf?.png" in index


@pytest.mark.parametrize("suffix", ["gif", "webp", "png"])
def test_an_animation_moves_from_look_to_look(result, tmp_path, suffix):
    with Image.open(result.save_animation(tmp_path / f"a.{suffix}")) as animation:
        assert (animation.format.lower(), animation.n_frames) == (suffix, 3 + 2 * 4)
        first = np.asarray(animation.convert("RGB"), int)
    red, green, _ = first[40 + 96, 12 + 72]  # the first square's middle, at 3/4 scale
    assert red > green + 80


def test_an_unknown_suffix_is_refused(result, tmp_path):
    with pytest.raises(UsageError, match=r"\.gif, \.webp or \.png"):
        result.save_animation(tmp_path / "a.mp4")
    assert not list(tmp_path.iterdir())


def test_an_animation_is_not_taken_for_an_input(result, tmp_path):
    assert result.save(tmp_path, "animation")[0].is_file()
    assert list_images(tmp_path) == []


def test_a_page_of_the_users_is_not_replaced(result, tmp_path):
    (tmp_path / "image.html").write_text("<html>")
    with pytest.raises(InputError, match="in the way"):
        result.save(tmp_path, "html")
