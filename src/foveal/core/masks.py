"""The masks of some boxes, each turned into an outline only when it is first read."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from foveal.errors import InputError
from foveal.geometry import outlines
from foveal.geometry.boxes import Size, Window
from foveal.geometry.outlines import Rings

#: A box that scores less in every class keeps no mask. It is a cue, and seldom becomes an object.
WEAKEST_MASK = 0.01

#: An outline, or a function that gives it, which holds no more than a crop of the mask.
MaskSource = Rings | Callable[[], Rings]


class Masks(Sequence[Rings]):
    """For each box its rings (see `geometry.outlines`), of which there are none if it has no mask.

    Attributes:
        size: that of the arrays that they came as, if they did.
    """

    def __init__(self, sources: Iterable[MaskSource], size: Size | None = None) -> None:
        self._sources, self.size = list(sources), size

    @classmethod
    def of_arrays(cls, masks: Any, wanted: np.ndarray) -> "Masks":
        """From (N, H, W) values, true or over a half on the object. Only crops are kept."""
        import cv2

        if not hasattr(masks, "__len__") or len(masks) != len(wanted):
            raise InputError(f"Detections needs `masks` as {len(wanted)} arrays, one for each box.")
        sources: list[MaskSource] = [[] for _ in wanted]
        sizes = set()
        for row in wanted.nonzero()[0].tolist():
            mask = np.asarray(masks[row])
            if mask.ndim != 2 or mask.dtype.kind not in "biuf":
                raise InputError(
                    f"Detections needs `masks` of shape (N, H, W), but one has {mask.shape}. Give "
                    "outlines as `polygons`."
                )
            inside = np.ascontiguousarray(mask if mask.dtype == bool else mask > 0.5)
            x, y, width, height = cv2.boundingRect(inside.view(np.uint8))
            crop = inside[y : y + height, x : x + width].copy()
            sources[row] = partial(outlines.trace, crop, (x, y))
            sizes.add(mask.shape[::-1])
        if len(sizes) > 1:
            raise InputError("Detections needs `masks` that all have the size of the view.")
        return cls(sources, next(iter(sizes), None))

    @classmethod
    def of_polygons(cls, polygons: Any, count: int) -> "Masks":
        """From a list of rings, or one ring, for each box."""
        if not hasattr(polygons, "__len__") or len(polygons) != count:
            raise InputError(f"Detections needs {count} `polygons`, an entry for each box.")
        return polygons if isinstance(polygons, Masks) else cls(map(_checked, polygons))

    def __len__(self) -> int:
        return len(self._sources)

    def __getitem__(self, rows: Any) -> Any:
        """One box's rings, or the masks of several."""
        if not isinstance(rows, int | np.integer):
            kept = np.arange(len(self))[rows].tolist()
            return Masks([self._sources[row] for row in kept], self.size)
        if callable(source := self._sources[rows]):
            self._sources[rows] = source = source()
        return source

    def given(self) -> np.ndarray:
        """Which boxes have a mask, though that may prove to be empty."""
        return np.array(list(map(bool, self._sources)), bool)

    def traced(self) -> Rings:
        """The rings of those that are outlines already."""
        return [ring for source in self._sources if not callable(source) for ring in source]

    def within(self, window: Window) -> "Masks":
        """Cut to a window, and in its pixels."""
        return Masks(source and partial(_within, source, window) for source in self._sources)


def _within(source: MaskSource, window: Window) -> Rings:
    rings = source() if callable(source) else source
    size = np.subtract(window[2:], window[:2])
    rings = [ring - np.array(window[:2], np.float32) for ring in rings]
    if any(ring.min() < 0 or (ring > size).any() for ring in rings):
        from foveal.geometry import polygons

        rings = polygons.clip(rings, (0, 0, *size))
    return [ring.round(2).astype(np.float32, copy=False) for ring in rings]


def _checked(entry: Any) -> Rings:
    try:
        rings = [entry] if len(entry) and np.ndim(entry[0]) == 1 and len(entry[0]) else entry
        rings = [np.array(ring, np.float32) for ring in rings if len(ring)]
        if any(ring.ndim != 2 or ring.shape[1] != 2 for ring in rings):
            raise ValueError
    except (TypeError, ValueError):
        raise InputError(
            "Detections needs `polygons` as a list of rings for each box, each ring of (x, y)."
        ) from None
    return [ring for ring in rings if len(ring) >= 3 and np.isfinite(ring).all()]
