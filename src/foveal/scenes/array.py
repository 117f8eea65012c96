"""A scene held in memory."""

import numpy as np

from foveal.errors import InputError
from foveal.pixels import resize
from foveal.record import Size, Window


class ArrayScene:
    def __init__(self, pixels: np.ndarray) -> None:
        if pixels.ndim != 3 or pixels.shape[2] != 3 or pixels.dtype != np.uint8 or not pixels.size:
            raise InputError(f"An image is (H, W, 3) uint8, not {pixels.shape} {pixels.dtype}.")
        self._pixels = pixels
        self.size: Size = pixels.shape[1], pixels.shape[0]

    def read(self, window: Window, size: Size) -> np.ndarray:
        x0, y0, x1, y1 = window
        view = resize(self._pixels[y0:y1, x0:x1], size)
        # A detector may draw on its input, which must not be the caller's image.
        return view.copy() if np.may_share_memory(view, self._pixels) else view

    def valid(self, window: Window, size: Size) -> np.ndarray | None:
        return None
