"""The tour of viewpoints that finds a target soonest on average, improved by annealing.

A tour is a list of waypoints. Between them the searcher passes other viewpoints, and looks
from every one. With S(t) the chance that the target is still unseen after t looks, and Δₜ the
travel before look t, the expected cost is

    Σₜ S(t − 1) Δₜ + tail · S(end).

S is counted over K equally likely targets, drawn from the posterior. Whether a viewpoint would
notice each of them is drawn too, and kept as one bit, so a look costs K / 64 word operations.
The caller says what was drawn in `shows`, (N, K / 64) uint64.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foveal.search.compiled import kernel

u64 = np.uint64


class Network(NamedTuple):
    """Shortest ways between N viewpoints. Columns past N are other places to start from."""

    distance: NDArray  # (N, ≥ N) float32, [to, from]
    hop: NDArray  # (N, ≥ N) int16, the first viewpoint passed on that way; hop[v, v] = v
    least: float  # the least that a hop and its look can cost


def chances(shows: NDArray) -> NDArray:
    """Each viewpoint's chance of a sighting, shape (N,)."""
    return np.bitwise_count(shows).mean(axis=1) / 64


def improve(
    tour: NDArray,
    start: int,
    network: Network,
    shows: NDArray,
    tail: float,
    rng: np.random.Generator,
    trials: int,
    heat: float,
) -> tuple[NDArray, float]:
    """The best tour met in `trials` random edits, and its cost. The tour may start empty.

    An edit that raises the cost by a share s is kept with chance exp(−s / T), where T falls
    from `heat` to 0.
    """
    useful = np.cumsum(chances(shows) * np.isfinite(network.distance[:, start]))
    if not useful[-1]:
        return tour[:0], tail
    draws = rng.random((trials, 5))
    pool = np.searchsorted(useful, rng.random(trials) * useful[-1], "right")
    return _anneal(
        tour.astype(np.int64), start, network, shows, _spans(shows), float(tail), pool, draws, heat
    )


@kernel
def _count(word: np.uint64) -> np.uint64:
    """The bits set in a word. LLVM knows this idiom, and uses the processor's instruction."""
    word -= (word >> u64(1)) & u64(0x5555555555555555)
    word = (word & u64(0x3333333333333333)) + ((word >> u64(2)) & u64(0x3333333333333333))
    return ((word + (word >> u64(4))) & u64(0x0F0F0F0F0F0F0F0F)) * u64(0x0101010101010101) >> u64(
        56
    )


def expected_cost(
    tour: NDArray, start: int, network: Network, shows: NDArray, tail: float
) -> float:
    """The cost in this module's formula."""
    return _price(tour, start, network, shows, _spans(shows), tail, np.inf)


def _spans(shows: NDArray) -> NDArray:
    """For each viewpoint the words from its first bit to its last, (N, 2), in blocks of eight.

    Targets are drawn in order of place, so on a large map these are few.
    """
    used = shows != 0
    first, after = used.argmax(axis=1), used.shape[1] - used[:, ::-1].argmax(axis=1)
    return np.column_stack([first & ~7, np.minimum(after + 7 & ~7, used.shape[1])]).astype(
        np.uint32
    )


@kernel
def _price(
    tour: NDArray,
    start: int,
    network: Network,
    shows: NDArray,
    spans: NDArray,
    tail: float,
    limit: float,
) -> float:
    """`expected_cost`, or any value over `limit` once it is sure to pass it."""
    distance, hop, least = network
    words = shows.shape[1]
    seen, count = np.zeros(words, np.uint64), u64(0)
    unseen, cost, at, share = 1.0, 0.0, start, 1 / (64 * words)
    for goal in tour:
        while True:
            ahead = hop[goal, at]
            cost += unseen * max(distance[goal, at] - distance[goal, ahead], least)
            for w in range(spans[ahead, 0], spans[ahead, 1]):
                count += _count(shows[ahead, w] & ~seen[w])
                seen[w] |= shows[ahead, w]
            unseen, at = 1 - count * share, ahead
            if at == goal:
                break
        if cost > limit:
            return cost
    return cost + unseen * tail


@kernel
def _anneal(
    tour: NDArray,
    start: int,
    network: Network,
    shows: NDArray,
    spans: NDArray,
    tail: float,
    pool: NDArray,
    draws: NDArray,
    heat: float,
) -> tuple[NDArray, float]:
    cost = _price(tour, start, network, shows, spans, tail, np.inf)
    best, lowest = tour, cost
    for trial in range(len(draws)):
        edited = _edit(tour, start, network.hop, pool[trial], draws[trial])
        limit = cost * (1 - heat * (1 - trial / len(draws)) * np.log(1 - draws[trial, 4]))
        new = _price(edited, start, network, shows, spans, tail, limit * (1 + heat + 1e-6))
        toll = 1 + (heat + 1e-6) / 2 * (len(edited) - len(tour))  # or idle waypoints pile up
        if new * toll < limit:
            tour, cost = edited, new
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
