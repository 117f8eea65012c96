"""The Dirichlet distribution, and the foveal observation model made of them (§3.1).

Classes run along the last axis of every array.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import digamma, gammaln

from foveal.core.detections import Detections

#: Scores are raised to this before their logarithm is taken.
FLOOR = 1e-8
#: The edges between the seven levels of distance, in fovea radii.
EDGES = tuple(edge / 30 for edge in (50, 100, 150, 200, 275, 375))


def on_simplex(scores: np.ndarray) -> np.ndarray:
    """Eq. 1.6: any scores from 0 up, a sigmoid head's too, made positive and summing to one."""
    scores = np.asarray(scores, float)
    shares = np.maximum(scores / np.maximum(scores.sum(axis=-1, keepdims=True), 1e-300), FLOOR)
    return shares / shares.sum(axis=-1, keepdims=True)


def scores_by(found: Detections, names: tuple[str, ...]) -> np.ndarray:
    """The scores in columns by `names`, which hold all those of `found`; (N, len(names))."""
    if found.names == names:
        return found.scores
    scores = np.zeros((len(found), len(names)))
    scores[:, [names.index(name) for name in found.names]] = found.scores
    return scores


def log_beta(alpha: np.ndarray) -> np.ndarray:
    """Eq. 2.12: log B(α) = Σ log Γ(α_k) − log Γ(Σ α_k)."""
    return gammaln(alpha).sum(axis=-1) - gammaln(alpha.sum(axis=-1))


def kl_divergence(beta: np.ndarray, prior: np.ndarray | float) -> np.ndarray:
    """Eq. 3.29: KL(Dir(β) ‖ Dir(β⁰)), in nats."""
    prior = np.broadcast_to(prior, beta.shape[-1])
    parts = kl_term(beta, prior).sum(axis=-1)
    return parts - kl_term(beta.sum(axis=-1), prior.sum()) + log_beta(prior)


def kl_term(beta: np.ndarray, prior: np.ndarray | float) -> np.ndarray:
    """t(β) = (β − β⁰) Ψ(β) − log Γ(β). Eq. 3.29 is Σ t(β_k) − t(Σ β_k) + log B(β⁰)."""
    return (beta - prior) * digamma(beta) - gammaln(beta)


@dataclass(frozen=True, eq=False)
class ScoreModel:
    """Eq. 2.9: p(S | class k, level l) = Dir(S | α_lk).

    Attributes:
        names: the detector's K classes.
        alpha: (L, K, K) by level, true class and score.
        edges: the L − 1 distances between levels, in fovea radii.
    """

    names: tuple[str, ...]
    alpha: np.ndarray
    edges: tuple[float, ...] = EDGES

    def level(self, distance: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.edges, distance, side="right")

    def log_density(self, scores: np.ndarray) -> np.ndarray:
        """Eq. 2.13 in logs, (..., L, K), of (..., K) scores under every level and class."""
        powers, norms = self._terms
        logs = np.log(on_simplex(scores)).reshape(-1, len(self.names))
        return (logs @ powers - norms).reshape(*np.shape(scores)[:-1], *self.alpha.shape[:2])

    def likelihoods(self, scores: np.ndarray) -> np.ndarray:
        """Eq. 3.5 at every level, (..., L, K); it sums to one over the classes."""
        logs = self.log_density(scores)
        odds = np.exp(np.maximum(logs - logs.max(axis=-1, keepdims=True), -600))
        return odds / odds.sum(axis=-1, keepdims=True)

    def likelihood(self, scores: np.ndarray, distance: np.ndarray) -> np.ndarray:
        """Eq. 3.5, (N, K), for N boxes at these distances from the fixation."""
        return self.likelihoods(scores)[np.arange(len(scores)), self.level(distance)]

    @cached_property
    def _terms(self) -> tuple[np.ndarray, np.ndarray]:
        alpha = self.alpha.reshape(-1, len(self.names))
        return np.ascontiguousarray(alpha.T - 1), log_beta(alpha)

    def to_dict(self) -> dict[str, Any]:
        """α is kept as 200 ln α in whole numbers, which is short and within 0.25%."""
        steps = np.rint(200 * np.log(self.alpha)).astype(int)
        return {"names": list(self.names), "edges": list(self.edges), "log_alpha": steps.tolist()}
