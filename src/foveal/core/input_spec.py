"""The input that a detector takes."""

import math
from dataclasses import dataclass

import numpy as np

from foveal.errors import UsageError
from foveal.geometry.boxes import Size


@dataclass(frozen=True)
class InputSpec:
    """One call's worth of pixels.

    Attributes:
        size: a view fits inside this width and height.
        any_shape: a view may instead have any shape with as many pixels, and so wastes
            none on padding.
    """

    size: Size = (640, 640)
    any_shape: bool = False

    @classmethod
    def of(cls, input_size: int | Size = 640, any_shape: bool = False) -> "InputSpec":
        """From one side or both."""
        sides = np.ravel(input_size)
        if len(sides) not in (1, 2) or sides.dtype.kind not in "iu" or sides.min() < 32:
            raise UsageError(
                f"input_size is a side, or (width, height), of 32 px or more, not {input_size!r}."
            )
        return cls((int(sides[0]), int(sides[-1])), any_shape)

    @property
    def side(self) -> float:
        """That of a square with as many pixels."""
        return math.sqrt(self.size[0] * self.size[1])

    def share(self, view_size: Size) -> float:
        """The part of the input that a view takes: 1, 1/4, 1/16 and so on."""
        filled = min(max(view_size[0] / self.size[0], view_size[1] / self.size[1]), 1)
        return 4.0 ** round(math.log2(filled))

    def view_size(self, width: int, height: int) -> Size:
        """The size at which to show a window of this width and height."""
        if self.any_shape:
            scale = min(self.side / math.sqrt(width * height), 2 * self.side / max(width, height))
        else:
            scale = min(self.size[0] / width, self.size[1] / height)
        return max(round(width * scale), 1), max(round(height * scale), 1)
