"""The log-polar retina (Eq. 2.4): ρ = log √(x² + y²), θ = atan2(y, x), about the fixation."""

import math
from typing import Any

import cv2
import numpy as np

from foveal.errors import UsageError
from foveal.record import Size
from foveal.retinas.fixating import FixatingRetina
from foveal.retinas.scale_space import scale_space

#: The radius of the first ring, in pixels; the logarithm has no value at the fixation itself.
INNERMOST = 0.5
#: The samples grow as the square of the fovea's radius.
MOST_SAMPLES = 20_000_000


class LogPolarRetina(FixatingRetina):
    """Samples on rings, with square cells that are one pixel wide at the fovea's edge.

    Its view is the samples projected back onto the frame, which a stock detector can read.
    """

    kind = "log-polar"

    def __init__(self, size: Size, **options: Any) -> None:
        super().__init__(size, **options)
        # An elliptical fovea is a round one, of its mean radius, after this stretch.
        radius = math.sqrt(self.fovea.prod())
        self._stretch = self.fovea / radius
        reach = math.hypot(*self.frame / self._stretch)
        self.sectors = max(round(2 * math.pi * min(radius, reach)), 8)
        #: The step in both ρ and θ.
        self.step = 2 * math.pi / self.sectors
        rings = math.ceil(math.log(reach / INNERMOST) / self.step) + 1
        if rings * self.sectors > MOST_SAMPLES:
            raise UsageError(f"That retina has over {MOST_SAMPLES:,} samples. Narrow its fovea.")
        self.radii = INNERMOST * np.exp(self.step * np.arange(rings))
        # Each ring reads the copy blurred by about half its cells' width, so nothing aliases.
        self._level = np.log2(self.radii * self.step).round().clip(0).astype(int)

    def prepare(self, frame: np.ndarray) -> np.ndarray:
        return scale_space(frame, self._level[-1], 1.0)

    def cortex(self, prepared: np.ndarray, centre: np.ndarray) -> np.ndarray:
        """The samples, (rings, sectors, 3) uint8: ρ grows downwards and θ to the right."""
        angles = self.step * np.arange(self.sectors)
        xs, ys = (
            (middle + stretch * np.outer(self.radii, wave(angles))).astype(np.float32)
            for middle, stretch, wave in zip(centre, self._stretch, (np.cos, np.sin), strict=True)
        )
        bands = ((prepared[level], self._level == level) for level in np.unique(self._level))
        return np.vstack([_read(pixels, xs[rings], ys[rings]) for pixels, rings in bands])

    def transform(self, prepared: np.ndarray, centre: np.ndarray) -> np.ndarray:
        cortex = self.cortex(prepared, centre)
        x, y = (
            ((np.arange(length) - middle) / stretch).astype(np.float32)
            for length, middle, stretch in zip(self.frame, centre, self._stretch, strict=True)
        )
        radius, angle = cv2.cartToPolar(*np.meshgrid(x, y))
        ring = np.log(np.maximum(radius / INNERMOST, 1)) / self.step
        return _read(np.hstack([cortex, cortex[:, :1]]), angle / self.step, ring)

    def acuity(self, distance: np.ndarray) -> np.ndarray:
        return 1 / np.maximum(distance, 1)


def _read(pixels: np.ndarray, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    return cv2.remap(pixels, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
