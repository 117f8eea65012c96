"""How a model of the DETR family wants its pixels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from foveal.core.pixels import resize
from foveal.core.record import Size

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
#: The kinds, as `transformers` names them, that take RGB / 255 at a fixed size.
REAL_TIME = frozenset({"rt_detr", "rt_detr_v2", "d_fine", "deimv2"})


@dataclass(frozen=True)
class Intake:
    """A view is stretched to `size`, as in training, or taken as it is if that is None.

    Each value v then becomes (v · rescale − mean) / std.
    """

    size: Size | None
    mean: Sequence[float]
    std: Sequence[float]
    rescale: float

    @classmethod
    def of(cls, processor: Mapping[str, Any], real_time: bool) -> "Intake":
        """From an image processor's settings, with the family's own for those that it lacks."""
        sides = processor.get("size")
        size = (640, 640) if real_time else None
        if isinstance(sides, Mapping) and sides.get("width") and sides.get("height"):
            size = sides["width"], sides["height"]
        rescale = processor.get("rescale_factor", 1 / 255) if processor.get("do_rescale", 1) else 1
        if not processor.get("do_normalize", not real_time):
            return cls(size, (0, 0, 0), (1, 1, 1), rescale)
        mean, std = processor.get("image_mean"), processor.get("image_std")
        return cls(size, mean or IMAGENET_MEAN, std or IMAGENET_STD, rescale)

    def fitted(self, views: Sequence[np.ndarray]) -> np.ndarray:
        """(B, 3, H, W) uint8, stored pixel by pixel."""
        return np.stack([resize(v, self.size) if self.size else v for v in views]).transpose(
            0, 3, 1, 2
        )

    def scaling(self) -> tuple[np.ndarray, np.ndarray]:
        """The gain and then the offset of each channel, both (3, 1, 1)."""
        mean, std = (np.array(x, np.float32).reshape(-1, 1, 1) for x in (self.mean, self.std))
        return self.rescale / std, -mean / std
