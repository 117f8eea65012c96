"""The windows that the zoom retina offers, and the sum of a map over each."""

import functools
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from foveal.beliefs.objects import ObjectBelief
from foveal.core.gazes import Gaze
from foveal.core.packs import SHARES, slot_size
from foveal.geometry.boxes import Size, Window
from foveal.geometry.grid import edge_weights
from foveal.models.objects import LEAST_STEP
from foveal.policies.candidates import GainMap
from foveal.retinas.zoom import CLOSEST, HALO, ZoomRetina, tiles

#: Views come at this many resolutions, in steps of √2 from the closest.
STEPS = 8
#: A view of fewer pixels across shows a detector too little of what is about an object.
LEAST_VIEW = 128
#: A window must span this many cells, or it can't be centred on anything.
FEWEST_CELLS = 3
#: A detector that takes any shape may have its windows widened by these factors, at equal area.
STRETCHES = (1, 4 / 3, 3 / 4)
#: An image that must shrink more than this gives no cues in one overview. Each block gets its own.
MOST_SHRINKING = 14


@dataclass(frozen=True, eq=False)
class Lattice:
    """Windows of one size over one block.

    Attributes:
        xs, ys: their left and top edges, from the block's `origin`.
        across, down: (len(xs), columns) and (len(ys), rows), the weight of each column and row of
            cells in each.
    """

    blocks: tuple[int]
    share: float
    size: Size
    view_size: Size
    origin: tuple[int, int]
    xs: np.ndarray
    across: np.ndarray
    ys: np.ndarray
    down: np.ndarray

    @property
    def resolution(self) -> float:
        return math.sqrt(math.prod(self.view_size) / math.prod(self.size))

    def values(self, gain: GainMap) -> np.ndarray:
        cells = gain(self.blocks[0], self.resolution, self.share).reshape(self.down.shape[1], -1)
        return (self.down @ cells @ self.across.T).ravel()

    def leaves(self, index: int) -> list[np.ndarray]:
        row, column = divmod(index, len(self.xs))
        return [((self.down[row] == 0)[:, None] | (self.across[column] == 0)).ravel()]

    def gaze(self, index: int) -> Gaze:
        row, column = divmod(index, len(self.xs))
        x, y = self.origin[0] + int(self.xs[column]), self.origin[1] + int(self.ys[row])
        return Gaze((x, y, x + self.size[0], y + self.size[1]), self.view_size)


class Windows:
    """The zoom retina's `Repertoire`."""

    def __init__(self, retina: ZoomRetina) -> None:
        self.retina, spec = retina, retina.input_spec
        count = len(tiles(retina.size, spec.size))
        self.tiling = count + (count > 1)
        shrinking = max(np.divide(retina.size, spec.size))
        self._whole = (0, 0, *retina.size) if shrinking <= MOST_SHRINKING else None
        self._lattices: dict[int, list[Lattice]] = {}
        self._overviewed = 0

    def overviews(self, belief: ObjectBelief) -> Iterator[Gaze]:
        given = set()
        for index in range(self._overviewed, len(belief.world.grids)):
            if belief.needs_overview(index):
                if (window := self._whole or self._surroundings(index)) not in given:
                    given.add(window)
                    yield self.retina.gaze(window)
            elif index == self._overviewed:
                self._overviewed += 1

    def candidates(self, block: int) -> list[Lattice]:
        if block not in self._lattices:
            self._lattices[block] = [self._lattice(block, *form) for form in self._forms(block)]
        return self._lattices[block]

    def _surroundings(self, block: int) -> Window:
        """A block with its halo, so that an object on its border can be seen whole."""
        halo, (width, height) = round(HALO * self.retina.input_spec.side), self.retina.size
        x0, y0, x1, y1 = self.retina.world.grids[block].region
        return max(x0 - halo, 0), max(y0 - halo, 0), min(x1 + halo, width), min(y1 + halo, height)

    def _forms(self, block: int) -> list[tuple[float, Size, Size]]:
        """The share, the window's size and the view's size of each kind of look."""
        retina, spec, forms = self.retina, self.retina.input_spec, []
        x0, y0, x1, y1 = self._surroundings(block)
        limit, cell = (x1 - x0, y1 - y0), retina.world.grids[block].cell.max()
        overview = retina.locate(retina.gaze(self._whole or (x0, y0, x1, y1))).zoom
        for share, step in itertools.product(SHARES if retina.packs else [1.0], range(STEPS)):
            zoom = CLOSEST / math.sqrt(2) ** step
            if zoom <= LEAST_STEP * overview:
                continue
            width, height = np.divide(slot_size(spec, share), zoom).tolist()
            if share == 1:
                for size in _shapes(width, height, limit, spec.any_shape):
                    forms.append((share, size, spec.view_size(*size)))
            elif min(width, height) >= max(FEWEST_CELLS * cell, LEAST_VIEW / zoom):
                size = min(int(width), limit[0]), min(int(height), limit[1])
                view_size = max(round(size[0] * zoom), 1), max(round(size[1] * zoom), 1)
                forms.append((share, size, view_size))
        return list(dict.fromkeys(forms))

    def _lattice(self, block: int, share: float, size: Size, view_size: Size) -> Lattice:
        grid, reach = self.retina.world.grids[block], self._surroundings(block)
        axes: list[np.ndarray] = []
        for axis, origin in enumerate(grid.origin):
            first, last = reach[axis] - origin, reach[axis + 2] - origin
            cuts = reach[axis] > 0, reach[axis + 2] < self.retina.size[axis]
            cells = grid.shape[axis], grid.size[axis]
            axes += _positions(*cells, first, last, cuts, size[axis], view_size[axis])
        return Lattice((block,), share, size, view_size, grid.origin, *axes)


def _shapes(width: float, height: float, limit: Size, any_shape: bool) -> Iterator[Size]:
    """Windows for a whole input, cut to `limit`."""
    area = width * height
    # A longer view would be shrunk, and so fall short of its zoom; see `InputSpec.view_size`.
    across, down = (min(side, int(2 * math.sqrt(area))) for side in limit)
    for stretch in STRETCHES if any_shape else [1]:
        if any_shape:  # what doesn't fit one way is spent the other way
            stretched = min(max(width * stretch, area / down), across)
            yield round(stretched), min(round(area / stretched), down)
        else:
            yield min(round(width), limit[0]), min(round(height), limit[1])


@functools.lru_cache(maxsize=512)
def _positions(
    cells: int, length: int, first: int, last: int, cuts: tuple[bool, bool], side: int, shown: int
) -> tuple[np.ndarray, np.ndarray]:
    """Along one axis of a block: where windows start, and the weight of each cell in each.

    They are centred on the cells, or on every few where they are wide.

    Args:
        first, last: how far they may reach.
        cuts: whether the scene goes on past those. Its own edge cuts nothing.
        side, shown: a window's length, and its view's.
    """
    cell = length / cells
    centres = (np.arange(cells) + 0.5) * cell
    centred = centres[:: max(int(side / 8 / cell), 1)] - side / 2
    starts = np.unique(np.rint([first, *centred, last]).clip(first, last - side)).astype(int)
    low = np.where((starts > first) | cuts[0], starts, -np.inf)
    high = np.where((starts + side < last) | cuts[1], starts + side, np.inf)
    # A little less than the belief will count, so that rounding can't promise an unseen cell.
    depth = np.minimum(centres - low[:, None], high[:, None] - centres) / cell - 1e-6
    return starts, edge_weights(depth, cell * shown / side)
