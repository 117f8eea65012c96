"""Rules for fusing classifications of one place (§2.3), on plain arrays.

Each takes a state and a likelihood that broadcast against each other, with classes along the
last axis, and returns the new state.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from foveal.errors import UsageError, unknown_name

#: β⁰, every class's Dirichlet parameter before any evidence.
PRIOR = 0.5
TINY = 1e-300

Rule = Callable[[np.ndarray, np.ndarray], np.ndarray]


def with_background(likelihood: np.ndarray) -> np.ndarray:
    """Eq. 3.14: K likelihoods that sum to one become K + 1, the last of them 1 / (K + 1)."""
    classes = likelihood.shape[-1]
    padded = np.full((*likelihood.shape[:-1], classes + 1), 1 / (classes + 1))
    np.multiply(likelihood, classes / (classes + 1), out=padded[..., :-1])
    return padded


def sum_rule(beta: np.ndarray, likelihood: np.ndarray) -> np.ndarray:
    """Eq. 2.44: β′ = β + l / Σ l."""
    return beta + likelihood / np.maximum(likelihood.sum(axis=-1, keepdims=True), TINY)


def kaplan(beta: np.ndarray, likelihood: np.ndarray) -> np.ndarray:
    """Eq. 2.48: β′_k = β_k (w + l_k) / (w + min l), where w = Σ β l.

    Modified Kaplan is this rule on the observation model's likelihood (Eq. 3.16).
    """
    weight = np.einsum("...k,...k->...", beta, likelihood)[..., None] + TINY
    return beta * ((weight + likelihood) / (weight + likelihood.min(axis=-1, keepdims=True)))


def naive_bayes(log_p: np.ndarray, likelihood: np.ndarray) -> np.ndarray:
    """Eq. 3.23 on log-probabilities, which a long product can't round to zero."""
    joint = log_p + np.log(np.maximum(likelihood, TINY))
    joint -= joint.max(axis=-1, keepdims=True)
    return joint - np.log(np.exp(joint).sum(axis=-1, keepdims=True))


def expected(beta: np.ndarray) -> np.ndarray:
    """Eq. 3.6: a Dirichlet's mean."""
    return beta / beta.sum(axis=-1, keepdims=True)


RULES: dict[str, Rule] = {"naive-bayes": naive_bayes, "sum": sum_rule, "kaplan": kaplan}


def fuse(likelihoods: ArrayLike, rule: str = "kaplan") -> np.ndarray:
    """The class probabilities, (..., K), after (T, ..., K) likelihoods from a uniform start."""
    if rule not in RULES:
        raise unknown_name("fusion rule", rule, RULES)
    series = np.asarray(likelihoods, float)
    if series.ndim < 2 or not (np.isfinite(series) & (series >= 0)).all():
        raise UsageError("Likelihoods are (T, K), finite and not negative.")
    state = np.full(series.shape[1:], PRIOR)
    for likelihood in series:
        state = RULES[rule](state, likelihood)
    return expected(np.exp(state) if rule == "naive-bayes" else state)
