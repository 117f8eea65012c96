"""EXIF orientations: from pixels as stored to pixels as shown, and points the other way."""

import cv2
import numpy as np

from foveal.geometry.boxes import Size

#: For each, whether to swap the axes, and then whether to mirror x and y.
_STEPS = {
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}
_UPRIGHT = (False, False, False)


def turned_size(size: Size, orientation: int) -> Size:
    """It is its own inverse."""
    return size[::-1] if _STEPS.get(orientation, _UPRIGHT)[0] else size


def as_shown(pixels: np.ndarray, orientation: int) -> np.ndarray:
    swap, mirror_x, mirror_y = _STEPS.get(orientation, _UPRIGHT)
    if swap:
        pixels = cv2.transpose(pixels)
    if mirror_x or mirror_y:
        axes = -1 if mirror_x and mirror_y else int(mirror_x)
        pixels = cv2.flip(pixels, axes, dst=pixels if swap else None)
    return pixels


def points_as_stored(points: np.ndarray, shown: Size, orientation: int) -> np.ndarray:
    """(N, 2) points of an image that is shown at this size."""
    swap, *mirrors = _STEPS.get(orientation, _UPRIGHT)
    points = np.where(mirrors, np.subtract(shown, points), points)
    return points[:, ::-1] if swap else points
