"""JPEG pictures that together keep to a number of bytes."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from foveal.core.pixels import resize
from foveal.geometry.boxes import Size

#: Qualities, and the size of a photo at each over its size at 50. Below the first, fewer pixels
#: look better than a lower quality does.
QUALITIES, GROWTH = (40, 50, 65, 75, 85, 90), (0.87, 1.0, 1.22, 1.48, 2.0, 2.5)
#: A picture's tables take about this many bytes.
HEADER = 350
#: A picture aims at this share of its bytes, so that it seldom has to be encoded again.
AIM = 0.9


def encode(pixels: np.ndarray, quality: int) -> bytes:
    """From bare pixels, so that no metadata comes along."""
    options = cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, 1
    return cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def rate_of(pixels: np.ndarray) -> float:
    """Bytes a pixel at quality 50."""
    return _rate(encode(pixels, 50), pixels, 50)


def scaled(size: Size | np.ndarray, scale: float) -> Size:
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


class BudgetEncoder:
    """Sets each picture's size and quality by how well the ones before it have compressed.

    Attributes:
        left: the bytes not yet spent.
        rate: the running estimate of `rate_of`.
    """

    def __init__(self, budget: float, rate: float) -> None:
        self.left, self.rate = budget, rate

    def fit(
        self, read: Callable[[Size], np.ndarray], size: Size, share: float
    ) -> tuple[bytes, np.ndarray]:
        """A picture of at most `size`, in about a share of what is left; and its pixels.

        Args:
            read: gives the picture at a size.
        """
        allowed = max(self.left * share - HEADER, HEADER)
        # One picture of many may overspend, as those after it make up for that.
        limit = HEADER + allowed * min(2.0, 1 / math.sqrt(share))
        scale, quality = _plan(size, AIM * allowed, self.rate)
        pixels = read(scaled(size, scale))
        content = encode(pixels, quality)
        rate = _rate(content, pixels, quality)
        self.rate = math.sqrt(self.rate * rate)
        for _ in range(3):
            if len(content) <= limit:
                break
            scale, quality = _plan(pixels.shape[1::-1], AIM * allowed, rate)
            pixels = resize(pixels, scaled(pixels.shape[1::-1], scale))
            content = encode(pixels, quality)
            rate = _rate(content, pixels, quality)
        self.left -= len(content)
        return content, pixels


def _plan(size: Size, allowed: float, rate: float) -> tuple[float, int]:
    """The scale and the quality."""
    room = allowed / (rate * math.prod(size))
    return min(math.sqrt(room / GROWTH[0]), 1), int(np.interp(room, GROWTH, QUALITIES))


def _rate(content: bytes, pixels: np.ndarray, quality: int) -> float:
    growth = float(np.interp(quality, QUALITIES, GROWTH))
    return max((len(content) - HEADER) / math.prod(pixels.shape[:2]) / growth, 0.005)
