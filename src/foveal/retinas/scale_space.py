"""An image at a ladder of blurs (Eq. 2.1), each twice as wide as the one before."""

import math

import cv2
import numpy as np


def scale_space(pixels: np.ndarray, levels: int, sigma: float) -> np.ndarray:
    """G₀ to G_K, (K + 1, H, W, 3) uint8, with mirrored edges.

    Each level blurs the one before. A wide blur is made at a coarser step and scaled back up,
    which itself blurs by a variance of step² / 6.
    """
    size = pixels.shape[1::-1]
    stack = np.empty((levels + 1, *pixels.shape), np.uint8)
    stack[0] = pixels
    before = 0.0
    for k in range(1, levels + 1):
        wanted = sigma * 2 ** (k - 1)
        coarse = tuple(math.ceil(side / max(before, 1)) for side in size)
        if before < 2:
            _blur(stack[k - 1], np.full(2, math.sqrt(wanted**2 - before**2)), stack[k])
        else:
            step = np.divide(size, coarse)
            small = cv2.resize(stack[k - 1], coarse, interpolation=cv2.INTER_LINEAR)
            _blur(small, np.sqrt(wanted**2 - before**2 - step**2 / 6) / step, small)
            cv2.resize(small, size, stack[k], interpolation=cv2.INTER_LINEAR)
        before = wanted
    return stack


def _blur(pixels: np.ndarray, sigmas: np.ndarray, out: np.ndarray) -> None:
    x, y = np.minimum(sigmas, 64).tolist()  # a side of one pixel would ask for more
    cv2.GaussianBlur(pixels, (0, 0), sigmaX=x, sigmaY=y, dst=out, borderType=cv2.BORDER_REFLECT)
