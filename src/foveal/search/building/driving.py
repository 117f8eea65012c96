"""Shortest drives on a grid of drivable cells, and on a graph. Lengths are in cells."""

import math
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from foveal.search.compiled import kernel


def drive(drivable: NDArray, start: int, goal: int) -> list[int] | None:
    """The cells at which a short path turns, both ends included; None if there is no path."""
    if in_line(drivable, start, goal):
        return [start, goal]
    length, parent = flood(drivable, np.array([goal]), start)
    if not math.isfinite(length[start]):
        return None
    cells = [start]
    while cells[-1] != goal:
        cells.append(int(parent[cells[-1]]))
    turns = [start]
    for before, cell in pairwise(cells[1:]):  # pull the path taut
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


@kernel
def _sift(keys: NDArray, items: NDArray, at: int, key: float, item: int) -> None:
    """Put an item into a binary heap, from the empty place `at` upwards."""
    while at > 0 and keys[(at - 1) >> 1] > key:
        keys[at], items[at] = keys[(at - 1) >> 1], items[(at - 1) >> 1]
        at = (at - 1) >> 1
    keys[at], items[at] = key, item


@kernel
def _pop(keys: NDArray, items: NDArray, last: int) -> None:
    """Remove the first item from a heap whose last is at `last`."""
    at = 0
    while 2 * at + 1 < last:
        child = 2 * at + 1 + (keys[2 * at + 2] < keys[2 * at + 1])
        keys[at], items[at] = keys[child], items[child]
        at = child
    _sift(keys, items, at, keys[last], items[last])


@kernel
def flood(drivable: NDArray, sources: NDArray, until: int) -> tuple[NDArray, NDArray]:
    """Each cell's distance from the nearest source, and the next cell on the way there.

    Dijkstra's method over eight neighbours, cutting no corner. It stops at the cell `until`.
    """
    height, width = drivable.shape
    length = np.full(drivable.size, np.inf, np.float32)
    parent = np.empty(drivable.size, np.int32)
    keys, items = np.empty(4 * drivable.size, np.float32), np.empty(4 * drivable.size, np.int32)
    for size, source in enumerate(sources):
        length[source], parent[source], keys[size], items[size] = 0, source, 0, source
    size = len(sources)
    while size > 0 and items[0] != until:
        reached, cell = keys[0], items[0]
        size -= 1
        _pop(keys, items, size)
        if reached > length[cell]:
            continue
        row, column = divmod(cell, width)
        for r in range(max(row - 1, 0), min(row + 2, height)):
            for c in range(max(column - 1, 0), min(column + 2, width)):
                further = reached + np.float32(1.0 if r == row or c == column else math.sqrt(2))
                passable = drivable[r, c] and drivable[row, c] and drivable[r, column]
                if passable and further < length[r * width + c]:
                    length[r * width + c], parent[r * width + c] = further, cell
                    _sift(keys, items, size, further, r * width + c)
                    size += 1
    return length, parent


@kernel
def all_pairs(starts: NDArray, ends: NDArray, lengths: NDArray) -> tuple[NDArray, NDArray]:
    """Distances and next hops, [to, from], on a symmetric graph in compressed rows."""
    count = len(starts) - 1
    distance, hop = np.full((count, count), np.inf, np.float32), np.empty((count, count), np.int16)
    keys, items = np.empty(len(ends) + 1, np.float32), np.empty(len(ends) + 1, np.int32)
    for goal in range(count):
        length, parent = distance[goal], hop[goal]
        parent[:] = goal
        length[goal], keys[0], items[0], size = 0, 0, goal, 1
        while size > 0:
            reached, node = keys[0], items[0]
            size -= 1
            _pop(keys, items, size)
            if reached > length[node]:
                continue
            for edge in range(starts[node], starts[node + 1]):
                further = reached + lengths[edge]
                if further < length[ends[edge]]:
                    length[ends[edge]], parent[ends[edge]] = further, node
                    _sift(keys, items, size, further, ends[edge])
                    size += 1
    return distance, hop
