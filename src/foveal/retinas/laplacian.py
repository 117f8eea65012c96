"""Laplacian foveation (Eq. 2.1–2.3): each band of detail fades at its own distance.

    F = G_K + Σ_{k<K} H_k · (G_k − G_{k+1})

G₀ is the image, and G_k that blurred by a Gaussian of σ_k = 2^(k−1) σ₁ pixels.
H_k = exp(−d² / (2 · 4^k)) at a distance of d fovea radii from the fixation.
"""

import math
from typing import Any

import numba
import numpy as np

from foveal.errors import UsageError, whole_number
from foveal.geometry.boxes import Size
from foveal.retinas.fixating import FixatingRetina
from foveal.retinas.scale_space import scale_space


class LaplacianRetina(FixatingRetina):
    """The thesis's retina. Its view has as many pixels as the frame.

    Args:
        levels: K, the number of blurred copies.
        sigma: σ₁, the least blur, in pixels.
        options: those of `FixatingRetina`.
    """

    kind = "laplacian"

    def __init__(self, size: Size, *, levels: int = 5, sigma: float = 1.0, **options: Any) -> None:
        super().__init__(size, **options)
        if not 0.5 <= sigma <= 64:
            raise UsageError(f"sigma must lie in 0.5..64, not {sigma!r}.")
        self.levels, self.sigma = whole_number("levels", levels, 1, 12), sigma
        self._falloff = np.float32(-0.5 / 4.0 ** np.arange(levels))

    def settings(self) -> dict[str, str]:
        return {"levels": f"{self.levels}", "sigma": f"{self.sigma:g}"}

    def prepare(self, frame: np.ndarray) -> np.ndarray:
        return scale_space(frame, self.levels, self.sigma)

    def transform(self, prepared: np.ndarray, centre: np.ndarray) -> np.ndarray:
        # H_k is a product of one factor for the column and one for the row.
        across, down = (
            self._kernels(((np.arange(length) - middle) / radius).astype(np.float32))
            for length, middle, radius in zip(self.frame, centre, self.fovea, strict=True)
        )
        view = np.empty(prepared.shape[1:], np.uint8)
        rows = view.reshape(len(view), -1)
        _blend(prepared.reshape(-1, *rows.shape), across.repeat(3, axis=1), down, rows)
        return view

    def acuity(self, distance: np.ndarray) -> np.ndarray:
        """F mixes the G_k. This is a pixel's own blur, ½, over the mixture's geometric mean σ."""
        kept = self._kernels(distance)
        octaves = kept.sum(axis=0) - self.levels + (kept[0] - 1) * math.log2(self.sigma)
        return np.exp2(octaves)

    def _kernels(self, distance: np.ndarray) -> np.ndarray:
        """H_k, (K, ...). The floor keeps clear of subnormal numbers, which are slow."""
        return np.exp(np.maximum(np.multiply.outer(self._falloff, distance**2), -30))


@numba.njit(cache=True, fastmath=True, nogil=True)
def _blend(stack: np.ndarray, across: np.ndarray, down: np.ndarray, out: np.ndarray) -> None:
    """F row by row, from (K + 1, H, 3W) levels and the (K, 3W) and (K, H) factors of H_k."""
    levels, length = across.shape
    total = np.empty(length, np.float32)
    for y in range(len(out)):
        base, row = stack[levels, y], out[y]
        for x in range(length):
            total[x] = np.float32(base[x]) + np.float32(0.5)
        for k in range(levels):
            weight, sharp, soft, factor = down[k, y], stack[k, y], stack[k + 1, y], across[k]
            if weight > 1e-3:
                for x in range(length):
                    total[x] += weight * factor[x] * (np.float32(sharp[x]) - np.float32(soft[x]))
        for x in range(length):
            row[x] = np.int32(total[x])
