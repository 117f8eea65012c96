"""The places that the robot may stop at: what each one sees, and the ways between them."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from foveal.errors import InputError
from foveal.search.building import driving
from foveal.search.building.floor import Floor
from foveal.search.building.sight import LineOfSight
from foveal.search.compiled import kernel
from foveal.search.tours import RoutingTable

EVEN = 1500  # viewpoints on the even lattice, unless the range calls for more
MAX_VIEWPOINTS = 6000  # the ways between them take 6 bytes a pair
CORRIDOR = 1.5  # a drive is sought within so many spacings of the way between viewpoints


class Viewpoints:
    """An even lattice over a region, and enough more that together they see all that it does."""

    def __init__(self, floor: Floor, sight: LineOfSight, region: NDArray) -> None:
        self.floor, self.sight, self.region = floor, sight, region
        wanted = max(math.sqrt(region.sum() / EVEN), 0.4 / floor.cell)
        self.spacing = max(round(min(wanted, sight.radius / 2)), 1)  # cells
        self.visible = np.zeros(region.size, bool)  # from anywhere in the region
        self._cells: list[int] = []
        self._flags: list[NDArray] = []
        for cell in self._lattice():
            self._add(cell)
        self._complete()
        self.cells = np.array(self._cells)
        self.sees = np.array(self._flags)  # (N, D / 8) the flags of `LineOfSight`, packed
        del self._flags
        self._connect()

    def detections(self, targets: NDArray, chance: NDArray, rng: np.random.Generator) -> NDArray:
        """Bits for `tours`: which `targets` each viewpoint notices, given a `chance` for each slot.

        It is quickest when each run of 64 targets lies close together.
        """
        width = self.region.shape[1]
        views, places = np.array(divmod(self.cells, width)), np.array(divmod(targets, width))
        uniforms = rng.random(len(targets) + 64 * len(self.cells), np.float32)
        return _detections(
            self.sees, self.sight.slots, views, places, chance.astype(np.float32), uniforms
        )

    def drive(self, start: int, goal: int) -> list[int]:
        """The cells at which a short path between two of the region's turns, ends included.

        Only a corridor along the way between their viewpoints is searched, for speed.
        """
        way, last = [self.nearest[start]], self.nearest[goal]
        while way[-1] != last:
            way.append(self.routing.hop[last, way[-1]])
        aside = self.routing.distance[way].min(axis=0) / (self.spacing * self.floor.cell)
        cells, width = np.flatnonzero(self.region), CORRIDOR
        while True:
            corridor = cells[(aside <= width)[self.nearest[cells]]]
            if turns := driving.drive(self.region, start, goal, corridor):
                return turns
            width *= 2

    def _lattice(self) -> NDArray:
        """The drivable cell nearest the middle of each block, leaning away from walls."""
        cells = np.flatnonzero(self.region)
        (block_row, row), (block_column, column) = (
            divmod(at, self.spacing) for at in divmod(cells, self.region.shape[1])
        )
        block, middle = block_row * self.region.shape[1] + block_column, (self.spacing - 1) / 2
        room = np.minimum(self.floor.clearance.ravel()[cells], self.floor.radius + 0.1)
        order = np.lexsort(
            (np.hypot(row - middle, column - middle) - room / self.floor.cell, block)
        )
        return cells[order[np.unique(block[order], return_index=True)[1]]]

    def _add(self, cell: int) -> None:
        if len(self._cells) == MAX_VIEWPOINTS:
            raise InputError(
                f"Seeing all of this map takes over {MAX_VIEWPOINTS:,} viewpoints, which is the "
                "limit. Crop it, or set a larger cell (--cell) or range (--range)."
            )
        flags = self.sight.flags(cell)
        self._cells.append(int(cell))
        self._flags.append(np.packbits(flags, bitorder="little"))
        self.visible[cell + self.sight.offset[flags]] = True

    def _complete(self) -> None:
        """Sight is mutual, so a cell that is still unseen can itself look for a place to stand."""
        gap = cv2.distanceTransform((~self.region).view(np.uint8), cv2.DIST_L2, 0).ravel()
        _, rooms = cv2.connectedComponents(self.floor.open.view(np.uint8), connectivity=4)
        maybe = (rooms.ravel() == rooms.flat[self._cells[0]]) & (gap <= self.sight.radius + 1)
        unseen = np.flatnonzero(maybe & ~self.visible)
        for cell in unseen[np.argsort(-gap[unseen], kind="stable")]:
            if not self.visible[cell]:
                cells, slots = self.sight.view(cell)
                stands = self.region.ravel()[cells]
                if stands.any():
                    self._add(cells[stands][self.sight.distance[slots[stands]].argmin()])

    def _connect(self) -> None:
        """Join viewpoints whose Voronoi regions touch, which connects all that the grid does."""
        drive, nearest = driving.voronoi(self.region, self.cells)
        self.nearest = nearest.ravel()  # each cell's nearest viewpoint
        edges = np.full((len(self.cells), len(self.cells)), np.inf, np.float32)
        for here, there in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])):
            border = (nearest[here] != nearest[there]) & self.region[here] & self.region[there]
            through = drive[here][border] + drive[there][border] + 1
            np.minimum.at(edges, (nearest[here][border], nearest[there][border]), through)
        _straighten(edges, self.region, self.cells, 1.5 * self.spacing)
        joined = np.unravel_index(np.flatnonzero(np.isfinite(edges)), edges.shape)
        nodes = np.array(joined, np.int32)  # SciPy's graphs take no wider indices
        metres = csr_array((edges[joined] * self.floor.cell, nodes), shape=edges.shape)
        del edges
        self.routing = RoutingTable(*driving.all_pairs(metres), self.floor.cell)


@kernel
def _straighten(edges: NDArray, region: NDArray, cells: NDArray, near: float) -> None:
    """Make `edges` symmetric, with the straight distance for joined or near pairs in line."""
    rows, columns = cells // region.shape[1], cells % region.shape[1]
    for i in range(len(cells)):
        for j in range(len(cells)):
            square = (rows[i] - rows[j]) ** 2 + (columns[i] - columns[j]) ** 2
            if edges[i, j] == np.inf and not 0 < square < near**2:
                continue
            if driving.in_line(region, cells[i], cells[j]):
                edges[i, j] = math.sqrt(square)
            edges[i, j] = edges[j, i] = min(edges[i, j], edges[j, i])


@kernel
def _detections(
    sees: NDArray,
    slots: NDArray,
    views: NDArray,
    places: NDArray,
    chance: NDArray,
    uniforms: NDArray,
) -> NDArray:
    radius = len(slots) // 2
    out = np.zeros((len(sees), places.shape[1] // 64), np.uint64)
    for word in range(out.shape[1]):
        rows, columns = places[0, 64 * word : 64 * word + 64], places[1, 64 * word : 64 * word + 64]
        low, high, left, right = min(rows), max(rows), min(columns), max(columns)
        for v in range(len(sees)):
            y, x = views[0, v], views[1, v]
            if not (low - radius <= y <= high + radius and left - radius <= x <= right + radius):
                continue
            bits = np.uint64(0)
            for k in range(64):
                row, column = rows[k] - y + radius, columns[k] - x + radius
                inside = (np.uint64(row) < len(slots)) & (np.uint64(column) < len(slots))
                slot = slots[np.uint64(row * inside), np.uint64(column * inside)]
                at = np.uint64(max(slot, 0))
                seen = (slot >= 0) & sees[v, at >> np.uint64(3)] >> (slot & 7)
                detected = uniforms[np.uint64(64 * (v + word) + k)] < chance[at]
                bits |= np.uint64(seen & detected) << np.uint64(k)
            out[v, word] = bits
    return out
