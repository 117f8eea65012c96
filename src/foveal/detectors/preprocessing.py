"""How a model of the DETR family wants its pixels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from foveal.core.pixels import resize
from foveal.geometry.boxes import Size

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
#: RT-DETR and its descendants, as `transformers` names them. They take a fixed size.
RT_DETR_FAMILY = frozenset({"rt_detr", "rt_detr_v2", "d_fine", "deimv2"})


class Batch(NamedTuple):
    """Views as a network takes them, but for their normalisation.

    Attributes:
        planes: (B, 3, H, W) uint8, stored pixel by pixel.
        mask: (B, H, W), false on padding, which must be zero after normalising. None for none.
        extents: (B, 2), the width and height of the planes in pixels of each view. The network
            gives its boxes in shares of these.
    """

    planes: np.ndarray
    mask: np.ndarray | None
    extents: np.ndarray


@dataclass(frozen=True)
class Preprocessing:
    """A view is resized, each value v becomes (v · rescale − mean) / std, and it is padded.

    Attributes:
        size: what a view is stretched to, or with `keep_aspect` fits in. None leaves it as it is.
        shortest_edge: with `keep_aspect`, a further limit on its shorter side.
        pad_size: what it is then padded to, on the right and below.
    """

    mean: Sequence[float]
    std: Sequence[float]
    rescale: float
    size: Size | None = None
    keep_aspect: bool = False
    shortest_edge: int | None = None
    pad_size: Size | None = None

    @classmethod
    def of(cls, processor: Mapping[str, Any], rt_detr: bool, dinov3: bool) -> "Preprocessing":
        """From an image processor's settings, with the model's own for those that it lacks.

        Args:
            rt_detr: whether the model is of that family, which takes RGB / 255...
            dinov3: ...unless it has this backbone, as DEIMv2 has from size S up.
        """
        rescale = processor.get("rescale_factor", 1 / 255) if processor.get("do_rescale", 1) else 1
        plain = cls((0, 0, 0), (1, 1, 1), rescale)
        if processor.get("do_normalize", dinov3 or not rt_detr):
            mean, std = processor.get("image_mean"), processor.get("image_std")
            plain = cls(mean or IMAGENET_MEAN, std or IMAGENET_STD, rescale)

        sizes = processor.get("size") if isinstance(processor.get("size"), Mapping) else {}
        pad_size = _size(processor.get("pad_size")) if processor.get("do_pad", True) else None
        if size := _size(sizes):
            return replace(plain, size=size)._padded_to(pad_size)
        if limit := _size(sizes, "max_width", "max_height"):
            fitting = replace(plain, size=limit, keep_aspect=True)
            return fitting._padded_to(pad_size or (limit if rt_detr else None))
        if pad_size:
            limit = _size(sizes, "longest_edge", "longest_edge") or pad_size
            shortest = (sizes or {}).get("shortest_edge")
            fitting = replace(plain, size=limit, keep_aspect=True, shortest_edge=shortest)
            return fitting._padded_to(pad_size)
        return replace(plain, size=(640, 640) if rt_detr else None)

    def for_input(self, size: Size) -> "Preprocessing":
        """For an export whose input has a fixed size."""
        if self.keep_aspect or self.pad_size == size:
            return self._padded_to(size)
        return replace(self, size=size, pad_size=None)

    @property
    def input_size(self) -> int | Size:
        """A view that fits in this loses no pixels."""
        if self.size and self.shortest_edge:
            return min(*self.size, self.shortest_edge)
        return self.size or 640

    def input_shape(self, view: np.ndarray) -> Size:
        """Views share a batch only if this is the same for them."""
        return self.pad_size or self._resized(view)

    def batch(self, views: Sequence[np.ndarray]) -> Batch:
        width, height = self.input_shape(views[0])
        pixels = np.zeros((len(views), height, width, 3), np.uint8)
        mask = np.zeros((len(views), height, width), bool)
        extents = []
        for index, view in enumerate(views):
            right, bottom = self._resized(view)
            pixels[index, :bottom, :right] = resize(view, (right, bottom))
            mask[index, :bottom, :right] = True
            extents.append((view.shape[1] * width / right, view.shape[0] * height / bottom))
        return Batch(pixels.transpose(0, 3, 1, 2), None if mask.all() else mask, np.array(extents))

    def scaling(self) -> tuple[np.ndarray, np.ndarray]:
        """The gain and then the offset of each channel, both (3, 1, 1)."""
        mean, std = (np.array(x, np.float32).reshape(-1, 1, 1) for x in (self.mean, self.std))
        return self.rescale / std, -mean / std

    def _resized(self, view: np.ndarray) -> Size:
        height, width = view.shape[:2]
        if not (self.size and self.keep_aspect):
            return self.size or (width, height)
        scale = min(self.size[0] / width, self.size[1] / height)
        if self.shortest_edge:
            scale = min(scale, self.shortest_edge / min(width, height))
        return max(round(width * scale), 1), max(round(height * scale), 1)

    def _padded_to(self, pad_size: Size | None) -> "Preprocessing":
        if not (pad_size and self.size):
            return self
        size = min(self.size[0], pad_size[0]), min(self.size[1], pad_size[1])
        return replace(self, size=size, pad_size=pad_size)


def has_dinov3(config: Mapping[str, Any]) -> bool:
    """From a model's `config.json`, as `transformers` or DEIMv2's own code writes it."""
    backbone = config.get("backbone_config") or {}
    return "DINOv3STAs" in config or str(backbone.get("model_type")).startswith("dinov3")


def _size(stated: object, width: str = "width", height: str = "height") -> Size | None:
    if isinstance(stated, Mapping) and stated.get(width) and stated.get(height):
        return stated[width], stated[height]
    return None
