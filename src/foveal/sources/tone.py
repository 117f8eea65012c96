"""From stored samples to 8-bit RGB, with one scale for the whole image."""

from dataclasses import dataclass

import cv2
import numpy as np

from foveal.sources.raster import Bands

#: What shows in place of transparent pixels, whose own colour a viewer would hide.
BACKDROP = 114
#: The usual full scales of data that has more than 8 bits, or is floating point.
FULL_SCALES = (1, 255, 1023, 4095, 16383, 65535)
#: What 8-bit data is multiplied by when it is stored with more bits.
WIDENINGS = (257, 256, 16383 / 255, 64, 4095 / 255, 16, 1023 / 255, 4, 1)
#: Values that fill empty areas and dead pixels, whether or not a file says so.
FILLERS = (65535, -32768, -9999)


@dataclass(frozen=True)
class Tone:
    """Maps `black` to 0 and `white` to 255, in a straight line."""

    bands: Bands
    black: float = 0
    white: float = 255

    @classmethod
    def fit(cls, samples: np.ndarray, bands: Bands) -> "Tone":
        """From (height, width, bands) samples that are spread over the whole image."""
        if samples.dtype == np.uint8:
            return cls(bands)
        with np.errstate(over="ignore"):
            colour = _colour(samples, bands).astype(np.float32)
        usable = (np.abs(colour) < 1e30) & ~np.isin(colour, FILLERS)
        if (empty := _empty(samples, bands)) is not None:
            usable &= ~empty[..., None]
        values = colour[usable]
        if not values.any():
            return cls(bands)
        fractional = samples.dtype.kind in "fb"
        if step := _widening(values, fractional):
            return cls(bands, 0, 255 * step)
        colour[~usable] = values[len(values) // 2]
        steady = cv2.medianBlur(colour, 3)  # a lone hot pixel must not set the scale
        steady = steady if np.ptp(steady) else values
        return cls(bands, *_range(values, float(steady.min()), float(steady.max())))

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """uint8 RGB. If the image can have gaps, a fourth band is zero in them, else 255."""
        pixels = _colour(samples, self.bands)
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
        if (empty := _empty(samples, self.bands)) is None:
            return pixels
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)
        if empty.any():
            pixels[..., 3][empty] = 0
            for band in self.bands.alpha:  # a no-data value is left, as dark shadows share it
                hidden = np.array([BACKDROP] * 3 + [0], np.uint8).view(np.uint32)
                np.copyto(pixels.view(np.uint32)[..., 0], hidden, where=samples[..., band] == 0)
        return pixels


def _colour(samples: np.ndarray, bands: Bands) -> np.ndarray:
    assert bands.colour
    if bands.colour == tuple(range(samples.shape[2])):
        return samples
    if samples.dtype == np.uint8 and (bands.colour, samples.shape[2]) == ((0, 1, 2), 4):
        return cv2.cvtColor(samples, cv2.COLOR_RGBA2RGB)
    return np.stack([samples[..., band] for band in bands.colour], axis=2)


def _empty(samples: np.ndarray, bands: Bands) -> np.ndarray | None:
    """Where there is no data; None for an image that has no way of saying so."""
    planes = [samples[..., band] for band in bands.colour or ()]
    masks = [samples[..., band] == 0 for band in bands.alpha]
    if bands.no_data is not None:
        with np.errstate(over="ignore"):
            masks.append(np.logical_and.reduce([plane == bands.no_data for plane in planes]))
    if samples.dtype.kind == "f":
        masks += [np.isnan(plane) for plane in planes]
    return np.logical_or.reduce(masks) if masks else None


def _widening(values: np.ndarray, fractional: bool) -> float | None:
    """The factor, if these are 8-bit levels times one. Scaling by it gives them back exactly."""
    low, high, some = values.min(), values.max(), values[:: len(values) // 20_000 | 1]
    for step in (1 / 255, *WIDENINGS) if fractional else WIDENINGS:
        slack = step / 8 if step <= 1 else 0.01 if step % 1 == 0 else 1
        fits = low >= 0 and high <= 255 * step + slack and high >= 16 * step
        if fits and np.abs(some - np.rint(some / step) * step).max() < slack:
            return step
    return None


def _range(values: np.ndarray, low: float, high: float) -> tuple[float, float]:
    """Black and white: the data's own full scale if it uses enough of it, else its range."""
    narrow = low > 0.75 * high or low < -0.1 * high  # as in thermal images, and signed ones
    if narrow and low < high:
        return low, high
    full = next((scale for scale in FULL_SCALES if scale >= high), high)
    white = full if high >= 0.4 * full or high <= 0 else high
    # A few glints or clouds must not leave all the rest dark.
    lit = values[:: len(values) // 100_000 | 1]
    lit = lit[lit > 0]
    return 0, min(white, 5 * float(np.quantile(lit, 0.75))) if len(lit) else white
