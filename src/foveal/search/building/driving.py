"""Shortest drives on a grid of drivable cells, and on a graph. Lengths are in cells."""

import math
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from foveal.search.compiled import kernel

MOVES = [(up, right) for up in (-1, 0, 1) for right in (-1, 0, 1) if up or right]
GOALS_AT_ONCE = 128  # SciPy answers in 12 bytes a pair, and `all_pairs` keeps 6


class GridGraph:
    """Drivable cells, each joined to those of its eight neighbours that cut no corner."""

    def __init__(self, drivable: NDArray) -> None:
        self.drivable, self.cells = drivable, np.flatnonzero(drivable)
        height, width = drivable.shape
        nodes = np.full((height + 2, width + 2), -1, np.int32)
        nodes[1:-1, 1:-1][drivable] = np.arange(len(self.cells))

        def neighbours(up: int, right: int) -> NDArray:
            return nodes[1 + up :, 1 + right :][:height, :width][drivable]

        # Every node has eight edges. One that is blocked leads back to the node, which is harmless.
        ends, itself = np.empty((len(self.cells), len(MOVES)), np.int32), neighbours(0, 0)
        near = {move: neighbours(*move) for move in MOVES} | {(0, 0): itself}
        for k, (up, right) in enumerate(MOVES):
            passable = (near[up, right] >= 0) & (near[up, 0] >= 0) & (near[0, right] >= 0)
            ends[:, k] = np.where(passable, near[up, right], itself)
        lengths = np.tile([math.hypot(*move) for move in MOVES], len(ends))
        starts = np.arange(0, ends.size + 1, len(MOVES), dtype=np.int32)
        self._graph = csr_array((lengths, ends.ravel(), starts), shape=(len(ends), len(ends)))

    def nearest(self, sources: NDArray) -> tuple[NDArray, NDArray]:
        """For every cell, the drive to the nearest source and that source's index; else ∞, −1."""
        nodes = np.searchsorted(self.cells, sources)
        drives, _, origins = dijkstra(
            self._graph, indices=nodes, min_only=True, return_predecessors=True
        )
        index = np.empty(len(self.cells), np.int16)
        index[nodes] = np.arange(len(nodes))
        length = np.full(self.drivable.size, np.inf, np.float32)
        source = np.full(self.drivable.size, -1, np.int16)
        length[self.cells], source[self.cells] = drives, index[origins]
        return length, source

    def drive(self, start: int, goal: int, limit: float) -> list[int]:
        """The cells at which a short path turns, both ends included.

        `limit` is a length that the shortest path is known not to exceed. It bounds the search.
        """
        node, last = np.searchsorted(self.cells, [start, goal])
        _, onward = dijkstra(self._graph, indices=last, limit=limit, return_predecessors=True)
        nodes = [node]
        while nodes[-1] != last:
            nodes.append(onward[nodes[-1]])
        turns = [start]
        for before, cell in pairwise(self.cells[nodes[1:]].tolist()):  # pull the path taut
            if not in_line(self.drivable, turns[-1], cell):
                turns.append(before)
        return [*turns, goal]


@kernel
def in_line(drivable: NDArray, start: int, goal: int) -> bool:
    """Whether the segment between two centres touches only drivable cells, corners included."""
    row, column = divmod(start, drivable.shape[1])
    last_row, last_column = divmod(goal, drivable.shape[1])
    rise, run = abs(last_row - row), abs(last_column - column)
    up, right = 1 if last_row > row else -1, 1 if last_column > column else -1
    error = run - rise
    while row != last_row or column != last_column:
        if error == 0 and not (drivable[row + up, column] and drivable[row, column + right]):
            return False
        across, along = error >= 0, error <= 0
        row, column = row + up * along, column + right * across
        error += 2 * run * along - 2 * rise * across
        if not drivable[row, column]:
            return False
    return True


def all_pairs(graph: csr_array) -> tuple[NDArray, NDArray]:
    """Distances and next hops, [to, from], on a symmetric graph. A goal's own hop is itself."""
    distance, hop = np.empty(graph.shape, np.float32), np.empty(graph.shape, np.int16)
    for first in range(0, len(hop), GOALS_AT_ONCE):
        rows = slice(first, first + GOALS_AT_ONCE)
        goals = np.arange(len(hop))[rows]
        distance[rows], onward = dijkstra(graph, indices=goals, return_predecessors=True)
        hop[rows] = np.where(onward < 0, goals[:, None], onward)
    return distance, hop
