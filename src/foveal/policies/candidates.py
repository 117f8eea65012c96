"""The gazes that a retina offers. A new retina gives a `Repertoire`; policies do the choosing."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

import numpy as np

from foveal.beliefs.objects import ObjectBelief
from foveal.core.gazes import AnyGaze

#: From a block, a resolution and a share of the input, to what each cell is worth to such a view.
GainMap = Callable[[int, np.ndarray | float, float], np.ndarray]


class Candidates(Protocol):
    """Gazes of one size.

    Attributes:
        blocks: those that they show.
        share: the part of the detector's input that one takes: 1, 1/4 or 1/16.
    """

    @property
    def blocks(self) -> Sequence[int]: ...

    @property
    def share(self) -> float: ...

    def values(self, gain: GainMap) -> np.ndarray:
        """For each gaze, the weighted sum over the cells that it shows."""

    def leaves(self, index: int) -> Sequence[np.ndarray]:
        """For each of `blocks`, the share of each cell's worth that one gaze leaves to others."""

    def gaze(self, index: int) -> AnyGaze: ...


class Repertoire(Protocol):
    @property
    def tiling(self) -> int:
        """The calls that plain tiling would make."""

    def overviews(self, belief: ObjectBelief) -> Iterator[AnyGaze]:
        """The looks that are still needed before any can be valued."""

    def candidates(self, block: int) -> Sequence[Candidates]:
        """Those that are centred on a block."""
