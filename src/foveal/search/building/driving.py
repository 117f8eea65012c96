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


def grid_graph(cells: NDArray, shape: tuple[int, ...]) -> csr_array:
    """These cells of a grid, each joined to those of its eight neighbours that cut no corner."""
    width, itself = shape[1] + 2, np.arange(len(cells), dtype=np.int32)
    padded = cells + 2 * (cells // shape[1]) + width + 1  # in a grid with a border of one cell
    nodes = np.full((shape[0] + 2) * width, -1, np.int32)
    nodes[padded] = itself
    near = {(up, right): nodes[padded + up * width + right] for up, right in MOVES}
    near[0, 0] = itself
    # Every node has eight edges. One that is blocked leads back to the node, which is harmless.
    ends = np.empty((len(cells), len(MOVES)), np.int32)
    for k, (up, right) in enumerate(MOVES):
        passable = (near[up, right] >= 0) & (near[up, 0] >= 0) & (near[0, right] >= 0)
        ends[:, k] = np.where(passable, near[up, right], itself)
    lengths = np.tile([math.hypot(*move) for move in MOVES], len(cells))
    starts = np.arange(0, ends.size + 1, len(MOVES), dtype=np.int32)
    return csr_array((lengths, ends.ravel(), starts), shape=(len(cells), len(cells)))


def voronoi(region: NDArray, sources: NDArray) -> tuple[NDArray, NDArray]:
    """For each cell of a connected region, the drive to the nearest source, and that source's
    index. Both are grids, with ∞ and −1 outside the region."""
    cells = np.flatnonzero(region)
    nodes, graph = np.searchsorted(cells, sources), grid_graph(cells, region.shape)
    drives, _, origins = dijkstra(graph, indices=nodes, min_only=True, return_predecessors=True)
    index = np.empty(len(cells), np.int16)
    index[nodes] = np.arange(len(nodes))
    length, source = np.full(region.shape, np.inf, np.float32), np.full(region.shape, -1, np.int16)
    length[region], source[region] = drives, index[origins]
    return length, source


def drive(drivable: NDArray, start: int, goal: int, cells: NDArray) -> list[int] | None:
    """The cells at which a short path turns, both ends included; None if there is no path.

    The search is held to `cells`, which are in ascending order and include both ends.
    """
    node, last = np.searchsorted(cells, [start, goal])
    graph = grid_graph(cells, drivable.shape)
    length, onward = dijkstra(graph, indices=last, return_predecessors=True)
    if not math.isfinite(length[node]):
        return None
    nodes = [node]
    while nodes[-1] != last:
        nodes.append(onward[nodes[-1]])
    turns = [start]
    for before, cell in pairwise(cells[nodes[1:]].tolist()):  # pull the path taut
        if not in_line(drivable, turns[-1], cell):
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
