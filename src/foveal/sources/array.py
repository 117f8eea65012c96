"""A scene held in memory."""

import cv2
import numpy as np

from foveal.core.pixels import resize
from foveal.core.record import Size, Window
from foveal.errors import InputError
from foveal.sources.raster import ArrayLayer, Bands, Raster


class ArrayScene:
    """
    Args:
        pixels: (H, W, 3) uint8 RGB.
        mask: (H, W) uint8, zero where there is no data and otherwise 255.
    """

    def __init__(self, pixels: np.ndarray, mask: np.ndarray | None = None) -> None:
        if pixels.ndim != 3 or pixels.shape[2] != 3 or pixels.dtype != np.uint8 or not pixels.size:
            raise InputError(f"An image is (H, W, 3) uint8, not {pixels.shape} {pixels.dtype}.")
        self.pixels, self._mask = pixels, mask
        self.size: Size = pixels.shape[1], pixels.shape[0]

    def read(self, window: Window, size: Size) -> np.ndarray:
        x0, y0, x1, y1 = window
        view = resize(self.pixels[y0:y1, x0:x1], size)
        # A detector may draw on its input, which must not be the caller's image.
        return view.copy() if np.may_share_memory(view, self.pixels) else view

    def valid(self, window: Window, size: Size) -> np.ndarray | None:
        x0, y0, x1, y1 = window
        return None if self._mask is None else occupied(self._mask[y0:y1, x0:x1], size)


def occupied(mask: np.ndarray, size: Size) -> np.ndarray | None:
    """`Scene.valid`, from a window's mask."""
    cells = cv2.resize(mask, size, interpolation=cv2.INTER_AREA) > 0
    return None if cells.all() else cells


def raster_of(array: np.ndarray, bands_chosen: bool = False) -> Raster:
    """(H, W), or (H, W, bands) as grey, RGB or RGBA. A masked array's mask marks no data."""
    if array.ndim not in (2, 3) or not array.size or array.dtype.kind not in "buif":
        raise InputError(
            f"An image is an array of numbers, (H, W) or (H, W, bands), "
            f"not {array.shape} {array.dtype}."
        )
    array = array.reshape(*array.shape[:2], -1)
    if array.shape[0] <= 4 < array.shape[2] and not bands_chosen:
        raise InputError(
            f"An image is (H, W, bands), but {array.shape} has its bands first. "
            "Pass array.transpose(1, 2, 0)."
        )
    bands = Bands.usual(array.shape[2])
    if isinstance(array, np.ma.MaskedArray):
        present = ~np.ma.getmaskarray(array).all(axis=2, keepdims=True)
        array = np.concatenate([array.data, present], axis=2, dtype=array.dtype)
        bands = Bands(bands.count, bands.colour, (*bands.alpha, bands.count))
    return Raster([ArrayLayer(array)], bands)
