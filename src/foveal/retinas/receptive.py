"""Gaussian receptive fields: reading an image through them, and painting one with them.

`centres` and `sigmas` are (N, 2) in pixels, x before y. A field ends at `REACH` sigmas.
The loops work on single numbers: Numba takes seconds to compile whole-array expressions.
"""

import math

import numba
import numpy as np

REACH = 3.0
#: So many rows are painted at once, which keeps their sums small.
BAND = 128


@numba.njit(cache=True, fastmath=True, nogil=True)
def sample(pixels: np.ndarray, centres: np.ndarray, sigmas: np.ndarray) -> np.ndarray:
    """Each field's weighted mean of an (H, W, 3) image, (N, 3); zero for one that misses it."""
    values = np.zeros((len(centres), 3), np.float32)
    for i in range(len(centres)):
        x0, across = _profile(centres[i, 0], sigmas[i, 0], pixels.shape[1])
        y0, down = _profile(centres[i, 1], sigmas[i, 1], pixels.shape[0])
        red = green = blue = 0.0
        for y in range(len(down)):
            row = pixels[y0 + y, x0:]
            for x in range(len(across)):
                weight = down[y] * across[x]
                red += weight * row[x, 0]
                green += weight * row[x, 1]
                blue += weight * row[x, 2]
        total = max(across.sum() * down.sum(), 1e-12)
        values[i, 0], values[i, 1], values[i, 2] = red / total, green / total, blue / total
    return values


@numba.njit(cache=True, fastmath=True, nogil=True)
def paint(
    values: np.ndarray, centres: np.ndarray, sigmas: np.ndarray, size: tuple[int, int]
) -> np.ndarray:
    """At each pixel, the weighted mean of the (N, 3) values of the fields over it; else black."""
    width, height = size
    pixels = np.empty((height, width, 3), np.uint8)
    # Four numbers a pixel: the weighted red, green and blue, and the weight.
    sums = np.empty((min(BAND, height), 4 * width), np.float32)
    for top in range(0, height, BAND):
        rows = min(BAND, height - top)
        sums.fill(0)
        for i in range(len(centres)):
            if abs(centres[i, 1] - top - rows / 2) > rows / 2 + REACH * sigmas[i, 1]:
                continue
            x0, across = _profile(centres[i, 0], sigmas[i, 0], width)
            y0, down = _profile(centres[i, 1] - top, sigmas[i, 1], rows)
            line = np.empty(4 * len(across), np.float32)
            for x in range(len(across)):
                for channel in range(3):
                    line[4 * x + channel] = across[x] * values[i, channel]
                line[4 * x + 3] = across[x]
            for y in range(len(down)):
                row = sums[y0 + y, 4 * x0 :]
                for x in range(len(line)):
                    row[x] += down[y] * line[x]
        for y in range(rows):
            for x in range(width):
                total = max(sums[y, 4 * x + 3], 1e-12)
                for channel in range(3):
                    pixels[top + y, x, channel] = sums[y, 4 * x + channel] / total + 0.5
    return pixels


@numba.njit(cache=True, fastmath=True)
def _profile(centre: float, sigma: float, length: int) -> tuple[int, np.ndarray]:
    """A field along one axis: its first pixel inside the image, and its weights from there."""
    start = max(math.ceil(centre - REACH * sigma), 0)
    end = min(math.floor(centre + REACH * sigma) + 1, length)
    weights = np.empty(max(end - start, 0), np.float32)
    for i in range(len(weights)):
        weights[i] = math.exp(-0.5 * ((start + i - centre) / sigma) ** 2)
    return start, weights
