"""The value of a measurement (§4): what the next image, or the next k, would tell.

The next image is a mixture Σ wᵢ N(μᵢ, σ²I). Values are given as information about the target,
I = H(y) − H(n) in nats, which has the same maximum as the entropy H(y) of Eq. 23.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foveal.search.compiled import kernel
from foveal.search.flatland.hypotheses import Hypotheses
from foveal.search.flatland.optics import Views
from foveal.search.sampling import thin

f32 = np.float32


class Mixture(NamedTuple):
    """Weighted hypotheses, whose shapes index those of the views that they are used with."""

    shape: NDArray  # (K,)
    colour: NDArray  # (K,)
    weights: NDArray  # (K,), summing to 1

    @classmethod
    def thinned(
        cls, hypotheses: Hypotheses, weights: NDArray, count: int, rng: np.random.Generator
    ) -> "Mixture":
        """At most `count` hypotheses that stand for the distribution `weights`."""
        index, kept = thin(weights, count, rng)
        return cls(hypotheses.shape[index], hypotheses.colour[index], kept / kept.sum())


def noise_entropy(pixels: int, noise: float) -> float:
    """H(n). Add it to an information to get the entropy of the image."""
    return pixels / 2 * math.log(2 * math.pi * math.e * noise**2)


def monte_carlo(
    views: Views,
    routes: NDArray,
    mixture: Mixture,
    noise: float,
    samples: int,
    rng: np.random.Generator,
) -> tuple[NDArray, NDArray]:
    """The information (Eq. 21) and the Bayes risk (Eq. 18–19) after each route, both (R,).

    `routes` is (R, k): the viewpoints of k images. All routes share their random numbers, so
    their differences are far more precise than their values.
    """
    normal = rng.standard_normal((routes.shape[1] * views.background.shape[1], samples), f32)
    return _monte_carlo(views, np.ascontiguousarray(routes), mixture, noise, normal, rng.random())


def pair_bound(changes: NDArray, weights: NDArray, noise: float, k: float) -> NDArray:
    """B(k) = −Σᵢ wᵢ ln Σⱼ wⱼ exp(−k |μᵢ − μⱼ|² / σ²), from `changes`, (V, K, m); shape (V,).

    B(⅛) ≤ I ≤ B(½).
    """
    closeness = np.exp(separations(changes) * f32(-k / noise**2))
    return -np.log(closeness @ weights) @ weights


def separations(changes: NDArray) -> NDArray:
    """|μᵢ − μⱼ|², shape (V, K, K), from `changes`, (V, K, m)."""
    products = changes @ np.ascontiguousarray(changes.transpose(0, 2, 1))
    squares = np.einsum("vii->vi", products).copy()
    products *= -2
    products += squares[:, :, None]
    products += squares[:, None, :]
    return np.maximum(products, 0, out=products)


def lower_bound(changes: NDArray, weights: NDArray, noise: float) -> NDArray:
    """The paper's lower bound, from a product of Gaussians: I ≥ B(¼) − (m / 2)(1 − ln 2)."""
    return pair_bound(changes, weights, noise, 1 / 4) - changes.shape[2] / 2 * (1 - math.log(2))


def upper_bound(changes: NDArray, weights: NDArray, noise: float) -> NDArray:
    """The paper's upper bound, from the Gaussian of equal covariance: I ≤ ½ ln |I + Σ / σ²|."""
    spread = (changes - (weights @ changes)[:, None]) * (np.sqrt(weights)[:, None] / noise)
    return np.linalg.slogdet(np.eye(changes.shape[2]) + spread.transpose(0, 2, 1) @ spread)[1] / 2


def risk_bound(entropy: NDArray | float) -> NDArray | float:
    """Pₑ ≤ H / 2 with H in bits, for a residual entropy given in nats."""
    return entropy / (2 * math.log(2))


def variance(views: Views, hypotheses: Hypotheses, weights: NDArray) -> NDArray:
    """The trace of the covariance of the mean image, over the whole posterior; shape (V,)."""
    moments = np.column_stack(
        [np.bincount(hypotheses.shape, weights * hypotheses.colour**power) for power in range(3)]
    )
    shapes = np.flatnonzero(moments[:, 0] > 1e-7 * (1 - weights.max()))
    return _variance(views, shapes.astype(np.uint32), moments[shapes])


@kernel
def _variance(views: Views, shapes: NDArray, moments: NDArray) -> NDArray:
    """E|δ|² − |Eδ|², from each shape's moments Σ w, Σ w ρ and Σ w ρ² over its colours."""
    background, starts, pixel, covered, hidden = views
    out = np.empty(len(starts))
    for v in range(len(starts)):
        mean, total = np.zeros(background.shape[1]), 0.0
        for i, s in enumerate(shapes):
            mass, first, second = moments[i, 0], moments[i, 1], moments[i, 2]
            e, end = starts[v, s], starts[v, s + np.uint32(1)]
            while e < end:
                change = first * covered[e] - mass * hidden[e]
                mean[pixel[e]] += change
                total += (second * covered[e] - first * hidden[e]) * covered[e] - change * hidden[e]
                e = np.uint32(e + 1)
        for level in mean:
            total -= level * level
        out[v] = total
    return out


@kernel
def _exp(x: np.float32) -> np.float32:
    """eˣ for |x| ≤ 30, as (e^(x/64))⁶⁴: a loop over it vectorises, and one over exp doesn't."""
    t = x * f32(1 / 64)
    y = f32(1 / 24) + t * (f32(1 / 120) + t * f32(1 / 720))
    y = f32(1) + t * (f32(1) + t * (f32(1 / 2) + t * (f32(1 / 6) + t * y)))
    for _ in range(6):
        y *= y
    return y


@kernel
def _monte_carlo(
    views: Views, routes: NDArray, mixture: Mixture, noise: float, normal: NDArray, offset: float
) -> tuple[NDArray, NDArray]:
    """Average KL(posterior ‖ prior) and 1 − max posterior over simulated images.

    Hypotheses that a route doesn't show are merged into component 0. The true component is
    drawn in proportion to √w and weighted back, so that unlikely outcomes are tried too.
    """
    background, starts, pixel, covered, hidden = views
    shape, colour, weights = mixture
    pixels, (width, samples) = background.shape[1], normal.shape
    information, risk = np.zeros(len(routes)), np.zeros(len(routes))
    first, mass = np.zeros(len(shape) + 2, np.uint32), np.empty(len(shape) + 1)
    where, change = np.empty(len(shape) * width, np.uint32), np.empty(len(shape) * width, f32)
    image, share = np.empty((width, samples), f32), np.empty(samples)
    truth, logs = np.empty(samples, f32), np.empty(samples, f32)
    total, moment, peak = np.empty(samples, f32), np.empty(samples, f32), np.empty(samples, f32)

    for r in range(len(routes)):
        count, size, likeliest_unseen, roots = 1, 0, 0.0, 0.0
        mass[0] = 0.0
        for h in range(len(shape)):
            for leg in range(routes.shape[1]):
                v = routes[r, leg]
                for e in range(starts[v, shape[h]], starts[v, shape[h] + 1]):
                    where[size] = leg * pixels + pixel[e]
                    change[size] = (colour[h] * covered[e] - hidden[e]) / noise
                    size += 1
            if size > first[count]:
                mass[count], first[count + 1] = weights[h], size
                roots += math.sqrt(weights[h])
                count += 1
            else:
                mass[0] += weights[h]
                likeliest_unseen = max(likeliest_unseen, weights[h])
        if count == 1:
            risk[r] = 1 - likeliest_unseen
            continue

        for p in range(width):
            for s in range(samples):
                image[p, s] = normal[p, s]
        roots += math.sqrt(mass[0])
        k, passed = 0, math.sqrt(mass[0])
        for s in range(samples):
            while passed <= (s + offset) * roots / samples and k < count - 1:
                k += 1
                passed += math.sqrt(mass[k])
            share[s] = math.sqrt(mass[k]) * roots / samples
            truth[s], total[s], moment[s], peak[s] = 0, 0, 0, 0
            for e in range(first[k], first[k + 1]):
                image[where[e], s] += change[e]
                truth[s] += change[e] * (image[where[e], s] - change[e] / 2)

        for k in range(count):  # log-likelihoods, less the true component's
            for s in range(samples):
                logs[s] = -truth[s]
            for e in range(first[k], first[k + 1]):
                p, level = where[e], change[e]
                for s in range(samples):
                    logs[s] += level * (image[p, s] - level * f32(0.5))
            weight, single = f32(mass[k]), f32(mass[k] if k else likeliest_unseen)
            for s in range(samples):
                log = min(max(logs[s], f32(-30)), f32(30))
                ratio = _exp(log)
                total[s] += weight * ratio
                moment[s] += weight * ratio * log
                peak[s] = max(peak[s], single * ratio)
        for s in range(samples):
            information[r] += share[s] * (moment[s] / total[s] - math.log(total[s]))
            risk[r] += share[s] * (1 - peak[s] / total[s])
    return information, risk
