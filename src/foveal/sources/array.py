"""A scene held in memory."""

from dataclasses import replace

import cv2
import numpy as np

from foveal.core.pixels import resize
from foveal.errors import InputError
from foveal.geometry.boxes import Size, Window
from foveal.sources.layers import ArrayLayer
from foveal.sources.raster import Bands, Raster

#: An axis up to this long, and far shorter than the others, is that of the bands.
FEW_BANDS = 32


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


def bands_last(array: np.ndarray) -> np.ndarray:
    """(bands, H, W), as rasterio and PyTorch have it, as (H, W, bands). Others stay as they are."""
    if array.ndim != 3 or array.shape[2] <= 4:
        return array
    first, *others = array.shape
    if first > 4 and 2 * first > min(others):
        return array
    if first > FEW_BANDS:
        raise InputError(
            f"An array of {array.shape} could have its bands first or last. "
            "Pass only the bands to show, as (H, W, 3)."
        )
    return array.transpose(1, 2, 0)


def raster_of(array: np.ndarray) -> Raster:
    """(H, W), or (H, W, bands) as grey, RGB or RGBA. A masked array's mask marks no data."""
    if array.ndim not in (2, 3) or not array.size or array.dtype.kind not in "buif":
        raise InputError(
            f"An image is an array of numbers, (H, W) or (H, W, bands), "
            f"not {array.shape} {array.dtype}."
        )
    array = array.reshape(*array.shape[:2], -1)
    bands = Bands.usual(array.shape[2])
    if isinstance(array, np.ma.MaskedArray):
        present = ~np.ma.getmaskarray(array).all(axis=2, keepdims=True)
        array = np.concatenate([array.data, present], axis=2, dtype=array.dtype)
        bands = replace(bands, masked=True)
    return Raster([ArrayLayer(array)], bands)
