"""What is found in one part of a scene doesn't depend on what the rest holds."""

import cv2
import numpy as np
import pytest
from worlds import UHD, World, scattered

import foveal
from foveal.geometry import boxes


def blob_detector(needs):
    """It finds bright patches this many pixels across, and gives no weak boxes."""

    def detect(pixels):
        patches = cv2.connectedComponentsWithStats((pixels[..., 0] > 160).view(np.uint8))[2][1:]
        x, y, width, height = patches[patches[:, 2:4].min(axis=1) >= needs, :4].T
        xyxy = np.column_stack([x, y, x + width, y + height])
        return foveal.Detections(xyxy, np.full((len(x), 1), 0.9), ["blob"])

    return detect


def mixed(count, small, large, seed):
    """Small blobs, and four large ones that touch none."""
    corners = np.array([(300, 200), (2900, 300), (700, 1400), (2400, 1300)])
    big, little = np.hstack([corners, corners + large]), scattered(3 * count, small, seed).xyxy
    clear = ~boxes.shared_area(little[:, None], big + 30 * boxes.OUTWARD).any(axis=1)
    xyxy = np.vstack([big, np.floor(little[clear][:count])]).astype(int)
    pixels = np.full((*UHD[::-1], 3), 60, np.uint8)
    for x0, y0, x1, y1 in xyxy:
        pixels[y0:y1, x0:x1] = 250
    return pixels, World(xyxy)


@pytest.mark.parametrize(("count", "small", "large"), [(100, 17, 300), (20, 24, 600), (5, 17, 300)])
@pytest.mark.parametrize("pack", [True, False])
def test_large_finds_do_not_hide_small_objects(count, small, large, pack):
    pixels, world = mixed(count, small, large, seed=count)
    result = foveal.explore(pixels, detector=blob_detector(12), pack=pack)
    assert world.matches(result.objects, overlap=0.6)


def test_full_recall_finds_the_smallest_beside_the_largest():
    pixels, world = mixed(40, 8, 600, seed=0)
    result = foveal.explore(pixels, detector=blob_detector(12), recall=1)
    assert result.stopped == "covered" and world.matches(result.objects, overlap=0.6)


@pytest.mark.parametrize("weak", [0.02, 0])
def test_copies_of_a_scene_are_each_searched_as_the_one_is(weak):
    one = scattered(10, 50, weak=weak)
    shifts = np.tile(np.indices((3, 3)).reshape(2, -1).T * UHD, 2)
    many = World(one.xyxy + shifts[:, None], size=(3 * UHD[0], 3 * UHD[1]), weak=weak)
    alone, together = one.explore(pack=True), many.explore(pack=True)
    assert len(alone.objects) == 10 and len(together.objects) >= 0.9 * 90
    assert together.detector_calls <= 1.2 * 9 * alone.detector_calls
