"""From stored samples to 8-bit RGB, with one scale for the whole image."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from foveal.sources import no_data
from foveal.sources.layers import Layer
from foveal.sources.raster import Bands

#: What shows in place of transparent pixels, whose own colour a viewer would hide.
BACKDROP = 114
#: The usual full scales of data that has more than 8 bits, or is floating point.
FULL_SCALES = (1, 255, 1023, 4095, 16383, 65535)
#: What 8-bit data is multiplied by when it is stored with more bits.
WIDENINGS = (257, 256, 16383 / 255, 64, 4095 / 255, 16, 1023 / 255, 4, 1)
#: Values of dead and saturated pixels, which say nothing of the scale.
SATURATED = 65535
MARKERS = (SATURATED, -32768, -9999)
#: An image is searched for its brightest spot in squares of this side.
BLOCK = 1024
NEIGHBOURS = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)


@dataclass(frozen=True)
class Scaling:
    """Maps `black` to 0 and `white` to 255, in a straight line."""

    bands: Bands
    black: float = 0
    white: float = 255

    @classmethod
    def fit(cls, samples: np.ndarray, bands: Bands, whole: Layer | None = None) -> "Scaling":
        """From (height, width, bands) samples that are spread over the image.

        Args:
            whole: the image, which is searched for the small bright objects that samples miss.
        """
        bands = no_data.without_false_alpha(samples, bands)
        if samples.dtype == np.uint8:
            return cls(bands)
        tagged, bands = bands, no_data.with_untagged_fill(samples, bands)
        colour = _measurements(samples, bands)
        values = colour[~np.isnan(colour)]
        if not values.any():
            return cls(tagged)
        low, high = _extremes(colour)
        if not low < high:
            low, high = float(values.min()), float(values.max())
        blocks = map(whole.read, whole.blocks(BLOCK)) if whole else [samples]
        high, saturated = _brightest(blocks, bands, low, high)
        for fill in bands.no_data:
            low, high = _clear_of(fill, values, low, high)
        values = values.clip(low, high) if bands.no_data else values
        if step := _widening(values, high, fractional=samples.dtype.kind in "fb"):
            return cls(bands, 0, 255 * step)
        return cls(bands, *_range(values, low, high, saturated, grey=colour.shape[2] == 1))

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """uint8 RGB. If the image can have gaps, a fourth band is zero in them, else 255."""
        pixels = no_data.colour_of(samples, self.bands)
        if pixels.dtype != np.uint8:
            kind = np.uint16 if pixels.dtype == np.uint16 else np.float32
            with np.errstate(over="ignore"):
                pixels = np.ascontiguousarray(pixels, kind)
            gain = 255 / (self.white - self.black)
            if kind is np.float32:
                pixels = np.nan_to_num(pixels.clip(self.black, self.white), nan=self.black)
            scaled = cv2.addWeighted(pixels, gain, pixels, 0, -gain * self.black, dtype=cv2.CV_8U)
            pixels = scaled.reshape(pixels.shape)
        if pixels.shape[2] == 1:
            pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
        if (empty := no_data.gaps(samples, self.bands)) is None:
            return pixels
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)
        if empty.any():
            pixels[..., 3][empty] = 0
            for band in self.bands.masks:  # a no-data value is left, as dark shadows share it
                hidden = np.array([BACKDROP] * 3 + [0], np.uint8).view(np.uint32)
                np.copyto(pixels.view(np.uint32)[..., 0], hidden, where=samples[..., band] == 0)
        return pixels


def _measurements(samples: np.ndarray, bands: Bands) -> np.ndarray:
    """The colour bands as float32, with NaN for all that must not set the scale."""
    with np.errstate(over="ignore"):
        colour = no_data.colour_of(samples, bands).astype(np.float32)
    colour[(np.abs(colour) >= no_data.HIGH_FILL) | np.isin(colour, MARKERS)] = np.nan
    if (empty := no_data.gaps(samples, bands)) is not None:
        colour[empty] = np.nan
    return colour


def _extremes(colour: np.ndarray) -> tuple[float, float]:
    """The lowest and highest that two neighbours reach: a lone pixel is the sensor's fault."""
    gaps = np.isnan(colour)
    above, below = colour, colour
    if gaps.any():
        above, below = np.where(gaps, np.inf, colour), np.where(gaps, -np.inf, colour)
    low = cv2.max(above, cv2.erode(above, NEIGHBOURS)).min()
    high = cv2.min(below, cv2.dilate(below, NEIGHBOURS)).max()
    return float(low), float(high)


def _brightest(
    blocks: Iterable[np.ndarray], bands: Bands, low: float, high: float
) -> tuple[float, bool]:
    """`high`, raised to any spot that is well above it, and whether any spot is saturated."""
    saturated = False
    for block in blocks:
        colour = no_data.colour_of(block, bands)
        if float(np.fmax.reduce(colour, axis=None)) <= high + 0.05 * (high - low):
            continue
        high = max(high, _extremes(_measurements(block, bands))[1])
        if colour.dtype == np.uint16 and SATURATED not in bands.no_data:
            saturated |= _extremes((colour == SATURATED).astype(np.float32))[1] > 0
    return high, saturated


def _clear_of(fill: float, values: np.ndarray, low: float, high: float) -> tuple[float, float]:
    """The range, less the blends of ground and fill that resampling leaves in a gap between."""
    first, last = np.quantile(_some(values), [0.02, 0.98]).tolist()
    spread = last - first
    if fill <= low < (fill + first) / 2 < first - spread:
        return float(values[values >= first - spread].min()), high
    if fill >= high > (fill + last) / 2 > last + spread:
        return low, float(values[values <= last + spread].max())
    return low, high


def _widening(values: np.ndarray, peak: float, fractional: bool) -> float | None:
    """The factor, if these are 8-bit levels times one. Scaling by it gives them back exactly."""
    low, high, some = values.min(), max(values.max(), peak), _some(values)
    for step in (1 / 255, *WIDENINGS) if fractional else WIDENINGS:
        slack = step / 8 if step <= 1 else 0.01 if step % 1 == 0 else 1
        fits = low >= 0 and high <= 255 * step + slack and high >= 16 * step
        if fits and np.abs(some - np.rint(some / step) * step).max() < slack:
            return step
    return None


def _range(
    values: np.ndarray, low: float, high: float, saturated: bool, grey: bool
) -> tuple[float, float]:
    """Black and white: the data's own full scale if it uses enough of it, else its range."""
    some = _some(values)
    # As in thermal images, whose ground is narrow however hot their objects are.
    narrow = low > 0.75 * high or (grey and low > 0.9 * np.quantile(some, 0.9))
    signed = low < -0.1 * high
    if (narrow or signed) and low < high:
        return low, high + 1.5 * (high - low) if saturated else high
    full = next((scale for scale in FULL_SCALES if scale >= high), high)
    white = full if high >= 0.4 * full or high <= 0 else high
    # A few glints or clouds must not leave all the rest dark.
    lit = some[some > 0]
    return 0, min(white, 5 * float(np.quantile(lit, 0.75))) if len(lit) else white


def _some(values: np.ndarray) -> np.ndarray:
    return values[:: len(values) // 50_000 | 1]
