"""Where an image has no data: by its tags, and by its pixels where the tags are wrong or absent."""

from dataclasses import replace

import cv2
import numpy as np

from foveal.sources.raster import Bands

#: Values of an alpha band that stand for opaque.
OPAQUE = (1, 255, 1023, 4095, 16383, 32767, 65280, 65535)
#: A real one has that value in this share of what it shows, even with soft edges and shadows.
OPAQUE_SHARE = 0.2
#: A constant is fill, whatever its area, from this far below zero or this far above it.
LOW_FILL, HIGH_FILL = -999, 1e30
#: Any other fill must lie beside ground: this share of the image, with this many levels.
GROUND_SHARE, GROUND_LEVELS = 0.05, 16
#: Unless it is zero, it must also hold this share of the image's edge, which no object does.
EDGE_SHARE = 0.05


def colour_of(samples: np.ndarray, bands: Bands) -> np.ndarray:
    """(height, width, 1 or 3)."""
    assert bands.colour
    if bands.colour == tuple(range(samples.shape[2])):
        return samples
    if samples.dtype == np.uint8 and (bands.colour, samples.shape[2]) == ((0, 1, 2), 4):
        return cv2.cvtColor(samples, cv2.COLOR_RGBA2RGB)
    return np.stack([samples[..., band] for band in bands.colour], axis=2)


def gaps(samples: np.ndarray, bands: Bands) -> np.ndarray | None:
    """Where there is no data; None for an image that has no way of saying so."""
    planes = [samples[..., band] for band in bands.colour or ()]
    masks = [samples[..., band] == 0 for band in bands.masks]
    for value in bands.no_data:
        with np.errstate(over="ignore"):
            masks.append(np.logical_and.reduce([plane == value for plane in planes]))
    if samples.dtype.kind == "f":
        masks += [np.isnan(plane) for plane in planes]
    return np.logical_or.reduce(masks) if masks else None


def without_false_alpha(samples: np.ndarray, bands: Bands) -> Bands:
    """GDAL tags any fourth band as alpha. Infrared, zero over water, would hide what is there."""
    real = tuple(band for band in bands.alpha if _is_alpha(samples, band, bands))
    if real == bands.alpha:
        return bands
    return replace(bands, alpha=real, no_data=bands.no_data or (0,))  # a black border stays one


def _is_alpha(samples: np.ndarray, band: int, bands: Bands) -> bool:
    """It is if much of what it shows is opaque, or if all that it hides is of one colour."""
    alpha = samples[..., band]
    shown = alpha[alpha != 0]
    if len(shown) and shown.max() in OPAQUE and (shown == shown.max()).mean() >= OPAQUE_SHARE:
        return True
    hidden = colour_of(samples, bands)[alpha == 0]
    return bool((hidden == hidden[0]).all()) if len(hidden) else False


def with_untagged_fill(samples: np.ndarray, bands: Bands) -> Bands:
    """Fill is the lowest or highest value, in every colour band, and far from all the rest."""
    planes = [np.ascontiguousarray(samples[..., band]) for band in bands.colour or ()]
    while True:
        present = np.isfinite(planes[0])
        if (empty := gaps(samples, bands)) is not None:
            present &= ~empty
        values = planes[0][present]
        extremes = (values.min(), values.max()) if len(values) else ()
        fill = next((value for value in extremes if _is_fill(value, planes, present)), None)
        if fill is None:
            return bands
        bands = replace(bands, no_data=(*bands.no_data, fill.item()))


def _is_fill(value: np.generic, planes: list[np.ndarray], present: np.ndarray) -> bool:
    filled = np.logical_and.reduce([present, *(plane == value for plane in planes)])
    if not filled.any() or not len(rest := np.flatnonzero(present & ~filled)):
        return False
    spread = rest[:: len(rest) // 10_000 | 1]
    some = np.array([plane.take(spread) for plane in planes], float)
    # Quantiles, since resampling blends fill with the ground along their border.
    low, high = np.quantile(some, [0.02, 0.98], method="nearest")
    level = float(value.item())
    if max(low - level, level - high) <= high - low:
        return False
    if level <= LOW_FILL or level >= HIGH_FILL or level < 0 <= low:
        return True
    ground = len(rest) >= GROUND_SHARE * present.sum() and len(np.unique(some)) >= GROUND_LEVELS
    edge = np.concatenate([filled[0], filled[-1], filled[:, 0], filled[:, -1]])
    return ground and (level == 0 or edge.mean() >= EDGE_SHARE)
