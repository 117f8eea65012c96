"""The tour of viewpoints that finds a target soonest on average, improved by annealing.

A tour is a list of waypoints. Between them the searcher passes other viewpoints, and looks
from every one. With S(t) the chance that the target is still unseen after t looks, and Δₜ the
travel before look t, the expected cost is

    Σₜ S(t − 1) Δₜ + tail · S(end).

S is counted over K equally likely targets, drawn from the posterior. Whether a viewpoint would
notice each of them is drawn too, and kept as one bit, so a look costs K / 64 word operations.
The caller says what was drawn in `detections`, (N, K / 64) uint64.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foveal.search.compiled import kernel

u64 = np.uint64


class RoutingTable(NamedTuple):
    """Shortest ways between N viewpoints. Columns past N are other places to start from."""

    distance: NDArray  # (N, ≥ N) float32, [to, from]
    hop: NDArray  # (N, ≥ N) int16, the first viewpoint passed on that way; hop[v, v] = v
    least: float  # the least that a hop and its look can cost


def chances(detections: NDArray) -> NDArray:
    """Each viewpoint's chance of a sighting, shape (N,)."""
    return np.bitwise_count(detections).mean(axis=1) / 64


def improve(
    tour: NDArray,
    start: int,
    routing: RoutingTable,
    detections: NDArray,
    tail: float,
    rng: np.random.Generator,
    trials: int,
    temperature: float,
) -> tuple[NDArray, float]:
    """The best tour met in `trials` random edits, and its cost. The tour may start empty.

    An edit that raises the cost by a share s is kept with chance exp(−s / T), where T falls
    from `temperature` to 0.
    """
    useful = np.cumsum(chances(detections) * np.isfinite(routing.distance[:, start]))
    if not useful[-1]:
        return tour[:0], tail
    draws = rng.random((trials, 5))
    pool = np.searchsorted(useful, rng.random(trials) * useful[-1], "right")
    cache = _CostCache.of(start, routing, detections, tail, len(tour) + trials)
    return _anneal_tour(tour.astype(np.int64), cache, pool, draws, temperature)


@kernel
def _count(word: np.uint64) -> np.uint64:
    """The bits set in a word. LLVM knows this idiom, and uses the processor's instruction."""
    word -= (word >> u64(1)) & u64(0x5555555555555555)
    word = (word & u64(0x3333333333333333)) + ((word >> u64(2)) & u64(0x3333333333333333))
    return ((word + (word >> u64(4))) & u64(0x0F0F0F0F0F0F0F0F)) * u64(0x0101010101010101) >> u64(
        56
    )


class _CostCache(NamedTuple):
    """What tours are priced by, and how the current one stands after each number of waypoints."""

    start: int
    routing: RoutingTable
    detections: NDArray
    # (N, 2) the words from each viewpoint's first bit to its last, in blocks of eight. Targets are
    # drawn in order of place, so on a large map these are few.
    spans: NDArray
    tail: float
    seen: NDArray  # (waypoints + 1, K / 64)
    sums: NDArray  # (waypoints + 1, 2) the bits set in `seen`, and the cost so far

    @classmethod
    def of(
        cls, start: int, routing: RoutingTable, detections: NDArray, tail: float, most: int
    ) -> "_CostCache":
        used, words = detections != 0, detections.shape[1]
        first, after = used.argmax(axis=1), words - used[:, ::-1].argmax(axis=1)
        spans = np.column_stack([first // 8 * 8, np.minimum(-(-after // 8) * 8, words)])
        seen, sums = np.empty((most + 1, words), u64), np.empty((most + 1, 2))
        seen[0] = sums[0] = 0
        return cls(
            int(start), routing, detections, spans.astype(np.uint32), float(tail), seen, sums
        )


@kernel
def _expected_cost(tour: NDArray, cache: _CostCache, known: int, limit: float, keep: bool) -> float:
    """This module's formula, for a tour whose first `known` waypoints are the current one's, or
    any value over `limit` once it is sure to pass it. With `keep`, it becomes the current tour."""
    start, (distance, hop, least), detections, spans, tail, kept, sums = cache
    seen, count, cost = kept[known].copy(), u64(sums[known, 0]), sums[known, 1]
    share, at = 1 / (64 * len(seen)), tour[known - 1] if known else start
    for leg in range(known, len(tour)):
        goal = tour[leg]
        while True:
            ahead = hop[goal, at]
            cost += (1 - count * share) * max(distance[goal, at] - distance[goal, ahead], least)
            for w in range(spans[ahead, 0], spans[ahead, 1]):
                count += _count(detections[ahead, w] & ~seen[w])
                seen[w] |= detections[ahead, w]
            at = ahead
            if at == goal:
                break
        if cost > limit:
            return cost
        if keep:
            sums[leg + 1, 0], sums[leg + 1, 1] = count, cost
            for w in range(len(seen)):
                kept[leg + 1, w] = seen[w]
    return cost + (1 - count * share) * tail


@kernel
def _anneal_tour(
    tour: NDArray, cache: _CostCache, pool: NDArray, draws: NDArray, temperature: float
) -> tuple[NDArray, float]:
    cost = _expected_cost(tour, cache, 0, np.inf, True)
    best, lowest = tour, cost
    for trial in range(len(draws)):
        edited, same = _edit(tour, cache.start, cache.routing.hop, pool[trial], draws[trial]), 0
        while same < min(len(tour), len(edited)) and tour[same] == edited[same]:
            same += 1
        limit = cost * (1 - temperature * (1 - trial / len(draws)) * np.log(1 - draws[trial, 4]))
        new = _expected_cost(edited, cache, same, limit * (1 + temperature + 1e-6), False)
        # Without a price on each waypoint, idle ones pile up.
        length_penalty = 1 + (temperature + 1e-6) / 2 * (len(edited) - len(tour))
        if new * length_penalty < limit:
            tour, cost = edited, _expected_cost(edited, cache, same, np.inf, True)
            if cost <= lowest:
                best, lowest = tour, cost
    return best, lowest


@kernel
def _edit(tour: NDArray, start: int, hop: NDArray, anywhere: int, draw: NDArray) -> NDArray:
    """A copy of the tour with one change, set by a random viewpoint and four uniform numbers."""
    size, kind = len(tour), draw[0]
    first, second = int(draw[1] ** 1.5 * size), int(draw[2] * size)  # early waypoints matter most
    low, high = min(first, second), max(first, second) + 1
    out = np.empty(size + 1, np.int64)
    for i in range(size):
        out[i] = tour[i]

    if size == 0 or kind < 0.3:  # add a waypoint
        if size == 0 or kind < 0.12:
            where, added = int(draw[1] ** 0.5 * (size + 1)), anywhere
        else:  # as a small detour from a leg
            where, added = first, start if first == 0 else tour[first - 1]
            for _ in range(1 + int(draw[2] ** 2 * 12)):
                added = hop[tour[first], added]
            for _ in range(1 + int(draw[3] ** 2 * 6)):
                added = hop[anywhere, added]
        for i in range(where, size):
            out[i + 1] = tour[i]
        out[where] = added
        return out
    if kind < 0.45:  # drop one
        for i in range(first, size - 1):
            out[i] = tour[i + 1]
        return out[: size - 1]
    if kind < 0.72:  # nudge one
        for _ in range(1 + int(draw[3] ** 3 * 5)):
            out[first] = hop[anywhere, out[first]]
    elif kind < 0.84:  # walk a stretch backwards
        for i in range(low, high):
            out[i] = tour[low + high - 1 - i]
    else:  # swap two adjoining stretches
        shift = 1 + int(draw[3] ** 2 * (high - low - 1))
        if kind < 0.92:
            shift = high - low - shift
        for i in range(low, high):
            out[i] = tour[low + (i - low + shift) % (high - low)]
    return out[:size]
