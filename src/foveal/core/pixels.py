"""Resampling of (H, W, 3) uint8 arrays, with OpenCV, whose threads are made safe to fork."""

import os

import cv2
import numpy as np

#: OpenCV's number of threads, while they are stopped for a fork.
_paused: list[int] = []


def _stop_threads() -> None:
    """A child lacks its parent's threads, and would hang on any lock that one of them held."""
    _paused.append(cv2.getNumThreads())
    cv2.setNumThreads(1)


def _restart_threads() -> None:
    cv2.setNumThreads(_paused.pop())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_stop_threads, after_in_parent=_restart_threads, after_in_child=_restart_threads
    )


def halve(pixels: np.ndarray) -> np.ndarray:
    """The mean of each 2×2 block. An odd last row or column is dropped."""
    height, width = pixels.shape[0] // 2, pixels.shape[1] // 2
    even = pixels[: 2 * height, : 2 * width]
    return cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)


def resize(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Scale to a width and height, with every source pixel counting towards the result.

    Halving and then interpolating is several times faster than area averaging by an odd factor.
    """
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1]:
        pixels = halve(pixels)
    if pixels.shape[1::-1] == tuple(size):
        return pixels
    return cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR)
