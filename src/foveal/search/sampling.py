"""Stand a few weighted samples in for a large distribution, for planning only."""

import numpy as np
from numpy.typing import NDArray

from foveal.search.compiled import kernel


def thin(weights: NDArray, count: int, rng: np.random.Generator) -> tuple[NDArray, NDArray]:
    """At most `count` indices, ascending, and weights that estimate any sum without bias.

    Items heavier than a threshold c are all kept, with their own weights. The rest are drawn one
    from each stratum of mass c, and weigh c. So a posterior that has nearly settled keeps its
    faint rivals, which are all that is left to learn about.
    """
    return _thin(np.ascontiguousarray(weights, dtype=np.float64), rng.random(count))


def resample(weights: NDArray, count: int, rng: np.random.Generator) -> NDArray:
    """`count` equally likely indices, ascending: one from each stratum of equal mass."""
    running = np.cumsum(weights)
    return np.searchsorted(
        running, (np.arange(1, count + 1) - rng.random(count)) / count * running[-1]
    )


@kernel
def _thin(weights: NDArray, uniforms: NDArray) -> tuple[NDArray, NDArray]:
    count = len(uniforms)
    total = 0.0
    for weight in weights:
        total += weight
    threshold, heavy = total / count, 0
    while True:  # solves Σ min(1, w / c) = count
        above, light = 0, 0.0
        for i in range(len(weights)):
            above += weights[i] > threshold
            light += 0.0 if weights[i] > threshold else weights[i]
        if above <= heavy or above >= count or light <= 1e-15 * total:
            break
        threshold, heavy = light / (count - above), above

    index, kept = np.empty(count, np.int64), np.empty(count)
    size, stratum, passed = 0, 0, 0.0
    for i in range(len(weights)):
        share = 0.0
        if weights[i] > threshold:
            share = weights[i]
        else:
            passed += weights[i]
            while stratum < count - above and passed > (stratum + uniforms[stratum]) * threshold:
                share += threshold
                stratum += 1
        if share > 0 and size < count:
            index[size], kept[size] = i, share
            size += 1
    return index[:size], kept[:size]
