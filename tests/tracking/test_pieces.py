"""A thin or hollow object gives one box, however the windows cut it."""

import cv2
import numpy as np
import pytest

from foveal import Detections, Explorer
from foveal.geometry import boxes
from foveal.retinas.zoom import tiles

UHD, WIDE = (3840, 2160), (10_000, 1400)
FRAME = [(1500, 700, 800, 8), (1500, 1492, 800, 8), (1500, 700, 8, 800), (2292, 700, 8, 800)]
SQUARE = (1850, 1050, 100, 100)
#: The scene's size; bars as x, y, width and height; rings as x, y and radius; slanting lines.
SCENES = {
    "frame": (UHD, [*FRAME, SQUARE], [], []),
    "lines": (UHD, [(200, 200 + 300 * i, 3400, 8) for i in range(6)], [], []),
    "upright lines": (UHD, [(300 + 550 * i, 100, 8, 1900) for i in range(6)], [], []),
    "L": (UHD, [(500, 300, 30, 1500), (500, 1770, 2000, 30)], [], []),
    "cross": (UHD, [(300, 1000, 3000, 14), (1700, 200, 14, 1700)], [], []),
    "ring": (UHD, [SQUARE], [(1900, 1000, 800)], []),
    "slanting line": (UHD, [], [], [(200, 200, 3500, 1900)]),
    "lines across blocks": (WIDE, [(3000, 200 + 300 * i, 5000, 12) for i in range(3)], [], []),
    "L across blocks": (WIDE, [(3000, 200, 30, 1000), (3000, 1170, 5000, 30)], [], []),
    "ring across blocks": (WIDE, [], [(4600, 700, 600)], []),
}


def draw(name):
    size, bars, rings, lines = SCENES[name]
    pixels = np.zeros(size[::-1], np.uint8)
    for x, y, width, height in bars:
        pixels[y : y + height, x : x + width] = 255
    for x, y, radius in rings:
        cv2.circle(pixels, (x, y), radius, 255, 20)
    for line in lines:
        cv2.line(pixels, line[:2], line[2:], 255, 14)
    return pixels


def blobs(pixels):
    """Connected components, which the grey between packed views is too dark to be."""
    stats = cv2.connectedComponentsWithStats((pixels > 127).view(np.uint8))[2][1:]
    xyxy = np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]])
    return Detections(xyxy, np.full((len(xyxy), 1), 0.9), ["blob"])


def view(pixels, gaze):
    x0, y0, x1, y1 = gaze.window
    return cv2.resize(pixels[y0:y1, x0:x1], gaze.view_size, interpolation=cv2.INTER_AREA)


def assert_one_box_each(explorer, pixels):
    """Of any confidence, so that this holds whatever the model."""
    truth, found = blobs(pixels).xyxy, explorer.belief.objects().xyxy
    assert len(found) == len(truth)
    assert np.abs(truth[:, None] - found).max(axis=2).min(axis=1).max() < 12


@pytest.mark.parametrize("overview", [True, False])
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", SCENES)
def test_tiles_in_any_order(name, seed, overview):
    pixels = draw(name)
    explorer = Explorer(SCENES[name][0])
    windows = np.random.default_rng(seed).permutation(tiles(explorer.size, (640, 640)))
    first = [grid.region for grid in explorer.retina.world.grids] if overview else []
    for window in [*first, *windows]:
        gaze = explorer.retina.gaze(window)
        explorer.tell(gaze, blobs(view(pixels, gaze)))
    assert_one_box_each(explorer, pixels)


@pytest.mark.parametrize("options", [{}, {"recall": 1}])
@pytest.mark.parametrize("pack", [True, False])
@pytest.mark.parametrize("name", ["frame", "lines", "ring"])
def test_a_search(name, pack, options):
    pixels = draw(name)
    explorer = Explorer(UHD, pack=pack, **options)
    while asked := explorer.ask():
        if pack:
            seen = asked.render(lambda gaze: np.dstack(3 * [view(pixels, gaze)]))[..., 0]
        explorer.tell(asked, blobs(seen if pack else view(pixels, asked)))
    assert_one_box_each(explorer, pixels)
    assert not boxes.unmatched(blobs(pixels).xyxy, explorer.objects.xyxy).any()
