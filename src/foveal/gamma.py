"""log Γ and its first two derivatives, for arrays above zero.

SciPy has them, but would add a sixth to the install. Each climbs by Γ(x + 1) = x Γ(x) to
y = x + 8, where Stirling's series is exact to rounding:

    log Γ(y) = (y − ½) log y − y + ½ log 2π + Σ B_2n / (2n (2n − 1) y^(2n − 1))

The eight factors x to x + 7 are multiplied in pairs: (x + k)(x + 7 − k) = x (x + 7) + k (7 − k).
"""

import math

import numpy as np

BERNOULLI = np.array([1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730])
ORDERS = np.arange(2, 14, 2)


def log_gamma(x: np.ndarray) -> np.ndarray:
    y, (a, b, c, d) = _climb(x)
    series = _series(y, BERNOULLI / (ORDERS * (ORDERS - 1))) * y
    return (y - 0.5) * np.log(y) - y + series - np.log(a * b * c * d / math.sqrt(2 * math.pi))


def digamma(x: np.ndarray) -> np.ndarray:
    """Ψ = (log Γ)′."""
    y, (a, b, c, d) = _climb(x)
    climbed = (2 * y - 9) * ((a + b) / (a * b) + (c + d) / (c * d))
    return np.log(y) - 0.5 / y - _series(y, BERNOULLI / ORDERS) - climbed


def trigamma(x: np.ndarray) -> np.ndarray:
    """Ψ′."""
    y, pairs = _climb(x)
    climbed = sum(((2 * y - 9) ** 2 / pair - 2) / pair for pair in pairs)
    return (1 + 0.5 / y + _series(y, BERNOULLI)) / y + climbed


def _climb(x: np.ndarray) -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
    """y, and the four pairs of factors between Γ(x) and Γ(y)."""
    x = np.asarray(x, float)
    outer = x * (x + 7)
    return x + 8, (outer, outer + 6, outer + 10, outer + 12)


def _series(y: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """Σ c_n / y^2n from n = 1, by Horner's rule in place."""
    inverse = 1 / (y * y)
    total = coefficients[-1] * inverse
    for coefficient in coefficients[-2::-1]:
        total += coefficient
        total *= inverse
    return total
