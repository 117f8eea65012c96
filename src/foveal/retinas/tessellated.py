"""The software retina (§2.1.1): nodes that thin out from the fovea, each a Gaussian field."""

import math
from typing import Any

import numpy as np

from foveal.errors import UsageError
from foveal.geometry.boxes import Size
from foveal.retinas import receptive
from foveal.retinas.fixating import FixatingRetina

GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
#: A receptive field's σ over the spacing of the nodes about it.
FIELD = 0.45
CORTEX_SIZE = (640, 320)
MOST_NODES = 5_000_000


class TessellatedRetina(FixatingRetina):
    """Nodes lie s = s₀ √(1 + d²) pixels apart at d fovea radii, on a sunflower spiral.

    Then π fₓ f_y / s₀² · ln(1 + d²) of them lie within d, which is inverted to place each.
    Its view is their responses projected back onto the frame.

    Args:
        spacing: s₀, in pixels.
        alpha: α of Eq. 2.5–2.6, in pixels. The default is twice the fovea's radius.
        options: those of `FixatingRetina`.
    """

    kind = "tessellated"

    def __init__(
        self, size: Size, *, spacing: float = 1.0, alpha: float | None = None, **options: Any
    ) -> None:
        super().__init__(size, **options)
        if not 1 <= spacing <= self.fovea.min():
            raise UsageError(f"spacing must lie between 1 and the fovea's radius, not {spacing!r}.")
        if alpha is not None and not 0 < alpha < math.inf:
            raise UsageError(f"alpha must be above 0, not {alpha!r}.")
        self.spacing, self.alpha = spacing, alpha or 2 * self.fovea[0]
        density = math.pi * self.fovea.prod() / spacing**2
        reach = 1.1 * math.hypot(*(self.frame + 2 * np.array(spacing)) / self.fovea)
        if (count := math.ceil(density * math.log1p(reach**2))) > MOST_NODES:
            raise UsageError(f"That retina has over {MOST_NODES:,} nodes. Widen their spacing.")
        index = np.arange(count)
        distance = np.sqrt(np.expm1((index + 0.5) / density))[:, None]
        angle = GOLDEN_ANGLE * index
        #: (N, 2) offsets from the fixation, and each field's σ along x and y, in pixels.
        self.nodes = distance * np.stack([np.cos(angle), np.sin(angle)], axis=1) * self.fovea
        stretch = self.fovea / math.sqrt(self.fovea.prod())
        self.sigmas = FIELD * np.maximum(spacing * np.sqrt(1 + distance**2) * stretch, 1)

    def settings(self) -> dict[str, str]:
        return {"spacing": f"{self.spacing:g}"}

    def responses(self, frame: np.ndarray, centre: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The indices of the nodes that lie on the frame or at its edge, and their (N, 3) RGB."""
        places, margin = self.nodes + centre, 2 * self.sigmas
        rows = ((places > -margin) & (places < self.frame + margin - 1)).all(axis=1).nonzero()[0]
        return rows, receptive.sample(np.ascontiguousarray(frame), places[rows], self.sigmas[rows])

    def transform(self, prepared: np.ndarray, centre: np.ndarray) -> np.ndarray:
        rows, values = self.responses(prepared, centre)
        return receptive.paint(values, self.nodes[rows] + centre, self.sigmas[rows], self.frame)

    def cortex(self, prepared: np.ndarray, centre: np.ndarray) -> np.ndarray:
        """The split cortical image: the two halves of the field meet at the fovea.

        Eq. 2.6 turns the left half upside down; it is drawn upright.
        """
        rows, values = self.responses(prepared, centre)
        radius, angle = cortical(self.nodes[rows], self.alpha)
        gap = 0.9 * self.alpha  # no node lies nearer than α to either half's pole
        scale = np.divide(CORTEX_SIZE, (2 * (np.abs(radius).max() - gap), math.pi))
        places = np.stack([radius - np.sign(radius) * gap, np.sign(radius) * angle], axis=1)
        sigmas = self.sigmas[rows] / np.stack([np.ones_like(radius), np.abs(radius)], axis=1)
        middle = np.divide(CORTEX_SIZE, 2)
        return receptive.paint(
            values, places * scale + middle, np.maximum(sigmas * scale, 0.5), CORTEX_SIZE
        )

    def acuity(self, distance: np.ndarray) -> np.ndarray:
        return 1 / (self.spacing * np.sqrt(1 + distance**2))


def cortical(offsets: np.ndarray, alpha: float) -> tuple[np.ndarray, np.ndarray]:
    """Eq. 2.5–2.6: the signed radius and the angle of (N, 2) offsets from the fixation.

    Each half of the field is polar about a pole α beyond the fixation, so no node is singular.
    """
    x, y = offsets.T
    side = np.where(x >= 0, 1, -1)
    return side * np.hypot(x + side * alpha, y), np.arctan(y / (x + side * alpha))
