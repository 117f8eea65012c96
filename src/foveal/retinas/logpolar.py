"""The log-polar retina (Eq. 2.4): ρ = log √(x² + y²), θ = atan2(y, x), about the fixation."""

import math
from typing import Any

import cv2
import numpy as np

from foveal.errors import UsageError
from foveal.geometry.boxes import Size
from foveal.retinas.fixating import FixatingRetina
from foveal.retinas.scale_space import blurs

#: The radius of the first ring, in pixels; the logarithm has no value at the fixation itself.
INNERMOST = 0.5
#: The samples grow as the square of the fovea's radius.
MOST_SAMPLES = 20_000_000
#: So many of the view's pixels are worked out at once, which keeps them in the processor's cache.
PIECE = 100_000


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

    def prepare(self, frame: np.ndarray) -> list[np.ndarray]:
        return list(blurs(frame, self._level[-1], 1.0))

    def cortex(self, prepared: list[np.ndarray], centre: np.ndarray) -> np.ndarray:
        """The samples, (rings, sectors, 3) uint8: ρ grows downwards and θ to the right."""
        angles = self.step * np.arange(self.sectors)
        ring = np.stack([np.cos(angles), np.sin(angles)], axis=1) * self._stretch
        bands = []
        for level in np.unique(self._level):
            places = centre + self.radii[self._level == level, None, None] * ring
            places = (places + 0.5) * np.divide(prepared[level].shape[1::-1], self.frame) - 0.5
            bands.append(_read(prepared[level], *np.moveaxis(places, 2, 0).astype("f4", "C")))
        return np.vstack(bands)

    def transform(self, prepared: list[np.ndarray], centre: np.ndarray) -> np.ndarray:
        cortex = self.cortex(prepared, centre)
        cortex = np.hstack([cortex, cortex[:, :1]])
        x, y = (
            ((np.arange(length) - middle) / stretch).astype(np.float32)
            for length, middle, stretch in zip(self.frame, centre, self._stretch, strict=True)
        )
        view, rows = np.empty((len(y), len(x), 3), np.uint8), PIECE // len(x) + 1
        for top in range(0, len(y), rows):
            radius, angle = cv2.cartToPolar(*np.meshgrid(x, y[top : top + rows]))
            ring = np.log(np.maximum(radius / INNERMOST, 1)) / self.step
            view[top : top + rows] = _read(cortex, angle / self.step, ring)
        return view

    def acuity(self, distance: np.ndarray) -> np.ndarray:
        return 1 / np.maximum(distance, 1)


def _read(pixels: np.ndarray, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    return cv2.remap(pixels, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
