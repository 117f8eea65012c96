"""Exact lines of sight on a grid.

One cell sees another if the segment between their centres touches no blocked cell, corners
included. So sight is mutual, and never slips through a wall drawn as a diagonal of pixels.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foveal.errors import UsageError
from foveal.search.building.robot import wrapped
from foveal.search.compiled import kernel

MAX_REACH = 200  # cells


class Octant(NamedTuple):
    """The cells of an eighth of the disc, nearest row first, with their slopes put in order."""

    ahead: NDArray
    aside: NDArray
    rank: NDArray  # of the slope aside / ahead; −1 for a cell that only casts a shadow
    shadow: NDArray  # (n, 2) the ranks from which and up to which a blocked cell hides
    slot: NDArray  # (8, n) the cell's index in the disc, for each of the eight mirror images


class LineOfSight:
    """What can be seen within `reach` metres, as flags over the D cells of a disc.

    The disc is ordered by bearing, so a field of view is a run of it.
    """

    def __init__(self, open_cells: NDArray, cell: float, reach: float) -> None:
        radius = int(reach / cell + 1e-9)
        if not 1 <= radius <= MAX_REACH:
            raise UsageError(
                f"A range of {reach:g} m is {radius} cells of {cell:g} m; it must be 1 to "
                f"{MAX_REACH}. Set another cell size (--cell)."
            )
        self.open, self.radius = open_cells, radius
        rows, columns = np.mgrid[-radius : radius + 1, -radius : radius + 1]
        within = np.hypot(rows, columns) * cell <= reach + 1e-9
        bearing = np.arctan2(rows, columns)[within]
        order = np.argsort(bearing, kind="stable")
        rows, columns = rows[within][order], columns[within][order]
        self.bearing = bearing[order]  # (D,) in the grid's frame
        self.distance = np.hypot(rows, columns) * cell  # (D,)
        self.offset = rows * open_cells.shape[1] + columns  # (D,) to add to a flat cell index
        self.slots = np.full(within.shape, -1, np.int32)  # the inverse, centred on (radius, radius)
        self.slots[rows + radius, columns + radius] = np.arange(len(rows))
        self.octant = self._octant()

    def flags(self, cell: int) -> NDArray:
        """Which cells of the disc round `cell` are open and in sight, shape (D,)."""
        flags = np.zeros(len(self.offset), np.bool_)
        flags[self.slots[self.radius, self.radius]] = True
        _cast(self.open, cell, self.octant, flags)
        return flags

    def view(self, cell: int, yaw: float = 0.0, angle: float = 7.0) -> tuple[NDArray, NDArray]:
        """The cells in a field of view `angle` wide, or all round, and their slots in the disc."""
        slots = np.flatnonzero(self.flags(cell))
        if angle < 2 * np.pi:
            turn = np.abs(self.bearing[slots] - wrapped(yaw))
            turn = np.minimum(turn, 2 * np.pi - turn)
            slots = slots[(turn <= angle / 2 + 1e-9) | (self.offset[slots] == 0)]
        return cell + self.offset[slots], slots

    def _octant(self) -> Octant:
        radius = self.radius
        ahead, aside = np.nonzero(np.tri(radius + 1, radius + 2, 1))
        padded = np.pad(self.slots, 1, constant_values=-1)
        near = np.hypot(ahead, aside) <= radius + 2
        ahead, aside = ahead[near][1:], aside[near][1:]
        slot = np.array(
            [
                padded[radius + 1 + row * down, radius + 1 + column * right]
                for row, column in ((ahead, aside), (aside, ahead))
                for down in (1, -1)
                for right in (1, -1)
            ]
        )
        seen = (aside <= ahead) & (slot[0] >= 0)
        slopes, ranks = np.unique(aside[seen] / ahead[seen], return_inverse=True)
        rank = np.full(len(ahead), -1)
        rank[seen] = ranks
        low = np.searchsorted(slopes, (2 * aside - 1) / (2 * ahead + 1), "left")
        high = np.searchsorted(slopes, (2 * aside + 1) / np.maximum(2 * ahead - 1, 1e-9), "right")
        return Octant(ahead, aside, rank, np.column_stack([low, high]).astype(np.uint32), slot)


@kernel
def _cast(open_cells: NDArray, cell: int, octant: Octant, flags: NDArray) -> None:
    ahead, aside, rank, shadow, slot = octant
    height, width = open_cells.shape
    row, column = divmod(cell, width)
    slopes = rank.max() + 1
    for mirror in range(8):
        down, right = 1 - (mirror & 2), 1 - 2 * (mirror & 1)
        hidden, open_slopes = np.zeros(slopes, np.bool_), slopes
        for i in range(len(rank)):
            r = row + down * (ahead[i] if mirror < 4 else aside[i])
            c = column + right * (aside[i] if mirror < 4 else ahead[i])
            if 0 <= r < height and 0 <= c < width and open_cells[r, c]:
                if rank[i] >= 0 and not hidden[rank[i]]:
                    flags[slot[mirror, i]] = True
            else:
                for k in range(shadow[i, 0], shadow[i, 1]):
                    open_slopes -= not hidden[k]
                    hidden[k] = True
                if open_slopes == 0:
                    break
