"""A process that has read images can fork, and its children read them too."""

import multiprocessing
import os
import zlib

import cv2
import numpy as np
import pytest
import pyvips
import spots
from PIL import Image

import foveal
from foveal.sources import decode, open_scene

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]
INHERITED = []


def forked(function, items):
    with multiprocessing.get_context("fork").Pool(2) as pool:
        return pool.map_async(function, items, 1).get(timeout=60)


def labels(path):
    return sorted(foveal.explore(path, detector=spots.find, looks=2).objects.labels)


@pytest.mark.parametrize("most_held", [0, 10**9])
@pytest.mark.parametrize(
    "name", ["a.jpg", "a.png", "a.tif", "a.webp", "a.gif", "a.avif", "inks.jpg", "inks.tif"]
)
def test_exploring_after_a_fork(tmp_path, monkeypatch, name, most_held):
    monkeypatch.setattr(decode, "MOST_HELD", most_held)
    monkeypatch.setenv("FOVEAL_CACHE", str(tmp_path))
    image = Image.fromarray(spots.picture()).convert("CMYK" if "inks" in name else "RGB")
    image.save(path := tmp_path / name, speed=10, method=0)
    pyvips.Image.gaussnoise(500, 500).avg()  # which leaves libvips with idle threads
    expected = labels(path)
    assert len(expected) == 3
    assert forked(labels, [path] * 2) == [expected] * 2


def test_small_tiles_after_a_fork(tmp_path):
    image = pyvips.Image.new_from_array(spots.picture(), interpretation="srgb")
    image.tiffsave(path := tmp_path / "a.tif", tile=True, compression="jpeg")
    assert forked(labels, [path]) == [labels(path)]


def resize_and_change_threads(count):
    before = cv2.getNumThreads()
    cv2.resize(spots.picture(), (700, 700))
    cv2.setNumThreads(count)  # which waits for the threads that it ends
    return before


def test_opencv_has_its_threads_after_a_fork():
    usual = resize_and_change_threads(4)
    try:
        resize_and_change_threads(4)
        assert forked(resize_and_change_threads, [1]) == [4]
        assert cv2.getNumThreads() == 4
    finally:
        cv2.setNumThreads(usual)


def checksum(window):
    return zlib.crc32(INHERITED[0].read(window, (300, 300)))


def test_children_share_a_scene_that_is_cached_on_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(decode, "MOST_HELD", 0)
    monkeypatch.setenv("FOVEAL_CACHE", str(tmp_path))
    noise = np.random.default_rng(0).integers(0, 256, (1500, 2400), np.uint8)
    Image.fromarray(noise).save(path := tmp_path / "a.png", compress_level=0)
    windows = [(x, y, x + 700, y + 700) for x in range(0, 1700, 200) for y in (0, 400, 800)]
    INHERITED[:] = [open_scene(path)]
    expected = list(map(checksum, windows))
    INHERITED[:] = [open_scene(path)]
    checksum(windows[0])
    assert forked(checksum, windows) == expected
    assert list(map(checksum, windows)) == expected
    INHERITED.clear()
