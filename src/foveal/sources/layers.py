"""Pixels at one resolution, read by window, and the layers that are made of others."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from foveal.geometry.boxes import Size, Window


class Layer(ABC):
    """Unless it is `tiled`, it can be read only once, from the top down."""

    size: Size
    pixel_bytes: int
    tiled: bool = True

    @abstractmethod
    def read(self, window: Window) -> np.ndarray:
        """(height, width, bands), which the caller must not change."""

    def is_blank(self, window: Window) -> bool:
        """Whether a sparse file stores nothing there, so that all its pixels are alike."""
        return False

    def blocks(self, side: int, within: Window | None = None) -> Iterator[Window]:
        """The squares of a grid that aren't blank, found by halving so that gaps cost little."""
        x0, y0, x1, y1 = window = within or (0, 0, *self.size)
        if self.is_blank(window):
            return
        if x1 - x0 <= side and y1 - y0 <= side:
            yield window
            return
        rows, columns = _halves(y0, y1, side), _halves(x0, x1, side)
        for (top, bottom), (left, right) in itertools.product(rows, columns):
            yield from self.blocks(side, (left, top, right, bottom))


def _halves(start: int, end: int, step: int) -> list[tuple[int, int]]:
    middle = start + ((end - start - 1) // step + 1) // 2 * step
    return [(start, middle), (middle, end)] if middle > start else [(start, end)]


class ArrayLayer(Layer):
    def __init__(self, samples: np.ndarray) -> None:
        self._samples = samples
        self.size = samples.shape[1], samples.shape[0]
        self.pixel_bytes = samples[0, 0].nbytes

    def read(self, window: Window) -> np.ndarray:
        x0, y0, x1, y1 = window
        return self._samples[y0:y1, x0:x1]


class StackedLayer(Layer):
    """The bands of several layers of one size: an image and its mask, or a page for each band."""

    def __init__(self, parts: Sequence[Layer]) -> None:
        self.parts, self.size = parts, parts[0].size
        self.tiled = parts[0].tiled
        self.pixel_bytes = sum(part.pixel_bytes for part in parts)

    def read(self, window: Window) -> np.ndarray:
        samples = {part: part.read(window) for part in dict.fromkeys(self.parts)}
        return np.dstack([samples[part] for part in self.parts])

    def is_blank(self, window: Window) -> bool:
        return all(part.is_blank(window) for part in self.parts)


class MappedLayer(Layer):
    """A layer whose pixels each pass through a function, which gives up to four uint8 bands."""

    pixel_bytes = 4

    def __init__(self, layer: Layer, function: Callable[[np.ndarray], np.ndarray]) -> None:
        self._layer, self._function = layer, function
        self.size, self.tiled = layer.size, layer.tiled

    def read(self, window: Window) -> np.ndarray:
        return self._function(self._layer.read(window))

    def is_blank(self, window: Window) -> bool:
        return self._layer.is_blank(window)


def through_palette(layer: Layer, palette: np.ndarray) -> Layer:
    """Its first band indexes (N, bands) uint8 colours. Any further bands follow them."""

    def coloured(samples: np.ndarray) -> np.ndarray:
        colours = palette.take(samples[..., 0], axis=0, mode="clip")
        return np.dstack([colours, samples[..., 1:]]) if samples.shape[2] > 1 else colours

    return MappedLayer(layer, coloured)
