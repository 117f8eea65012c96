"""An image at a ladder of blurs (Eq. 2.1), each twice as wide as the one before."""

import math
from collections.abc import Iterator

import cv2
import numpy as np


def blurs(pixels: np.ndarray, levels: int, sigma: float) -> Iterator[np.ndarray]:
    """G₀ to G_K, with mirrored edges. Each blurs the one before.

    A wide blur has fewer pixels, at a coarser step. It is to be read by linear interpolation,
    which itself blurs by a variance of step² / 6.
    """
    size, before = pixels.shape[1::-1], 0.0
    yield pixels
    for k in range(1, levels + 1):
        wanted = sigma * 2 ** (k - 1)
        if before < 2:
            pixels = _blur(pixels, np.full(2, math.sqrt(wanted**2 - before**2)))
        else:
            coarse = tuple(math.ceil(side / before) for side in size)
            step = np.divide(size, coarse)
            small = cv2.resize(pixels, coarse, interpolation=cv2.INTER_LINEAR)
            pixels = _blur(small, np.sqrt(wanted**2 - before**2 - step**2 / 6) / step)
        yield pixels
        before = wanted


def scale_space(pixels: np.ndarray, levels: int, sigma: float) -> np.ndarray:
    """`blurs` at the image's own size, (K + 1, H, W, 3) uint8."""
    stack = np.empty((levels + 1, *pixels.shape), np.uint8)
    for level, blurred in zip(stack, blurs(pixels, levels, sigma), strict=True):
        cv2.resize(blurred, pixels.shape[1::-1], level, interpolation=cv2.INTER_LINEAR)
    return stack


def _blur(pixels: np.ndarray, sigmas: np.ndarray) -> np.ndarray:
    x, y = np.minimum(sigmas, 64).tolist()  # a side of one pixel would ask for more
    return cv2.GaussianBlur(pixels, (0, 0), sigmaX=x, sigmaY=y, borderType=cv2.BORDER_REFLECT)
