"""The thesis's acquisition functions: from each cell's gain to each candidate's value."""

import math
from collections.abc import Callable, Sequence

import numba
import numpy as np
from scipy.special import ndtr

from foveal.beliefs.semantic import SemanticMap
from foveal.core.gazes import FixatedGaze
from foveal.errors import UsageError
from foveal.models.dirichlet import ScoreModel
from foveal.policies.gains import Gain, kl_gain, predict
from foveal.retinas.fixating import fixations

#: From the gain's mean and variance for each gaze, and the best so far, r*, to their values.
Criterion = Callable[[np.ndarray, np.ndarray, float], np.ndarray]

#: Cells are worked on this many at a time, which keeps the arrays in the processor's cache.
BLOCK = 64
#: This many standard deviations below the best, expected improvement is taken from its series.
TAIL = 25.0


def predictive_model(belief: object) -> ScoreModel:
    """The model by which a belief's next update can be predicted, or why there is none."""
    method = belief.method if isinstance(belief, SemanticMap) else None
    if isinstance(belief, SemanticMap) and belief.dirichlet and belief.model:
        if len(belief.names) < 2:
            raise UsageError(
                "This policy needs a detector of two classes or more: with one, Eq. 3.14 predicts "
                "no gain for any gaze. Use the policy 'random', or the belief 'objects'."
            )
        return belief.model
    reason = {
        None: "only the semantic map has the cells that it scores",
        "naive-bayes": "'naive-bayes' keeps no Dirichlet to predict an update of",
    }.get(method, f"{method!r} predicts the same gain for every gaze")
    raise UsageError(f"This policy needs the belief 'modified-kaplan': {reason}.")


class MapGain:
    """Eq. 3.32–3.34: the gain of the predicted update, summed over the cells in view.

    A cell's gain depends on a gaze only through its level of distance. So each distinct cell is
    worked out once for each level, and again only after it changes.

    Args:
        gain: see `policies.gains`.
        largest: takes the largest cell's gain in place of the sum, as Eq. 3.34 does. Gains
            below zero then count as zero.
    """

    def __init__(self, gain: Gain = kl_gain, *, largest: bool = False) -> None:
        self.gain, self.largest = gain, largest
        self._belief: SemanticMap | None = None
        self._gazes: Sequence[FixatedGaze] = ()

    def __call__(self, belief: SemanticMap, gazes: Sequence[FixatedGaze]) -> np.ndarray:
        (gains,) = self._tables(belief, 1)
        return self._gather(belief, gains, gazes)

    def _of_cells(self, beta: np.ndarray, model: ScoreModel) -> np.ndarray:
        """(tables, N, L) for (N, K + 1) β."""
        return self.gain(beta[:, None], predict(beta, model))[None]

    def _tables(self, belief: SemanticMap, count: int) -> np.ndarray:
        """(count, L, cells): `_of_cells` for the whole map."""
        model = predictive_model(belief)
        # A projection on weights with no pattern tells apart any two cells that differ.
        marks = np.einsum("ck,k->c", belief.state, np.cos(np.arange(belief.state.shape[1]) ** 2))
        if belief is not self._belief:
            self._belief, self._gazes, self._marks = belief, (), np.full(len(marks), np.nan)
            self._known = np.zeros((count, len(model.alpha), len(marks)), np.float32)
        changed = (marks != self._marks).nonzero()[0]
        if len(changed):
            _, firsts, twins = np.unique(marks[changed], return_index=True, return_inverse=True)
            blocks = np.split(changed[firsts], range(BLOCK, len(firsts), BLOCK))
            fresh = np.hstack([self._of_cells(belief.state[cells], model) for cells in blocks])
            self._known[..., changed] = fresh[:, twins].swapaxes(1, 2)
        self._marks = marks
        return self._known

    def _gather(
        self, belief: SemanticMap, table: np.ndarray, gazes: Sequence[FixatedGaze]
    ) -> np.ndarray:
        if gazes is not self._gazes:
            radii = belief.retina.fovea / belief.retina.scale
            windows = np.array([gaze.window for gaze in gazes]) / np.tile(radii, 2)
            self._gazes = gazes
            self._places = np.hstack([fixations(gazes) / radii, windows], dtype=np.float32)
            self._cells = np.ascontiguousarray((belief.grid.centres / radii).T, np.float32)
        edges = np.array(predictive_model(belief).edges, np.float32) ** 2
        return _by_distance(table, edges, self._cells, self._places, self.largest)


class GainSpread(MapGain):
    """§2.4.1: a criterion on the summed gain's mean and variance under the belief.

    Eq. 3.35 takes the detector to return a cell's mean. Here it returns draws from the cell's
    Dirichlet. Cells are independent, so their means and variances add, and the sum is near
    normal. r* is the highest mean among the gazes already made.
    """

    def __init__(
        self, criterion: Criterion, rng: np.random.Generator, gain: Gain = kl_gain, draws: int = 8
    ) -> None:
        super().__init__(gain)
        self.criterion, self.rng, self.draws = criterion, rng, draws

    def __call__(self, belief: SemanticMap, gazes: Sequence[FixatedGaze]) -> np.ndarray:
        means, variances = self._tables(belief, 2)
        best = float(self._gather(belief, means, list(belief.gazes)).max())
        mean, variance = (self._gather(belief, table, gazes) for table in (means, variances))
        return self.criterion(mean, np.maximum(variance, 1e-12), best)

    def _of_cells(self, beta: np.ndarray, model: ScoreModel) -> np.ndarray:
        draws = (self.rng.standard_gamma(beta[:, :-1]) for _ in range(self.draws))
        gains = [self.gain(beta[:, None], predict(beta, model, scores)) for scores in draws]
        return np.stack([np.mean(gains, axis=0), np.var(gains, axis=0, ddof=1)])


def upper_confidence(weight: float = 1.0, *, printed: bool = False) -> Criterion:
    """Eq. 2.49. As `printed` it adds the variance; the usual bound adds the standard deviation."""
    if not np.isfinite(weight):
        raise UsageError(f"The bound's weight must be finite, not {weight}.")
    return lambda mean, variance, _: mean + weight * (variance if printed else np.sqrt(variance))


def probability_of_improvement(mean: np.ndarray, variance: np.ndarray, best: float) -> np.ndarray:
    """Eq. 2.50 is Φ of this z-score, which ranks the same and never rounds to 0 or 1."""
    return (mean - best) / np.sqrt(variance)


def expected_improvement(mean: np.ndarray, variance: np.ndarray, best: float) -> np.ndarray:
    """The logarithm of Eq. 2.51, E[max(r − r*, 0)] = σ (φ(z) + z Φ(z)), which underflows."""
    z = probability_of_improvement(mean, variance, best)
    near, far = z.clip(-TAIL), z.clip(max=-TAIL)
    direct = np.log(np.exp(-(near**2) / 2) + math.sqrt(2 * np.pi) * near * ndtr(near))
    # Far below, the sum is φ(z) (z⁻² − 3 z⁻⁴ + 15 z⁻⁶ − 105 z⁻⁸ + ...).
    series = np.log(np.polyval([945, -105, 15, -3, 1, 0], far**-2.0)) - far**2 / 2
    return np.where(z > -TAIL, direct, series) + np.log(variance / (2 * np.pi)) / 2


@numba.njit(cache=True, fastmath=True, nogil=True)
def _by_distance(
    table: np.ndarray, edges: np.ndarray, cells: np.ndarray, gazes: np.ndarray, largest: bool
) -> np.ndarray:
    """For each gaze, the sum or the largest of table[level, cell] over the cells in view.

    Lengths are in fovea radii: (2, C) cells, (G, 6) fixations and windows, and squared edges.
    """
    xs, ys = cells[0], cells[1]
    squared, picked = np.empty_like(xs), np.empty_like(xs)
    values = np.zeros(len(gazes))
    for g in range(len(gazes)):
        x, y, x0, y0, x1, y1 = gazes[g]
        for c in range(len(xs)):
            inside = (xs[c] >= x0) & (xs[c] <= x1) & (ys[c] >= y0) & (ys[c] <= y1)
            squared[c] = (xs[c] - x) ** 2 + (ys[c] - y) ** 2 if inside else np.float32(-1)
            picked[c] = 0
        for level in range(len(table)):
            row, edge = table[level], edges[level - 1] if level else np.float32(0)
            for c in range(len(xs)):
                gain, nearer = row[c], picked[c]
                picked[c] = gain if squared[c] >= edge else nearer
        if largest:
            # Floats from 0 up have the order of their bits, and integers' maximum is vectorised.
            bits, top = picked.view(np.int32), np.int32(0)
            for c in range(len(xs)):
                top = max(top, bits[c])
            bits[0] = top
            values[g] = picked[0]
        else:
            total = 0.0
            for c in range(len(xs)):
                total += picked[c]
            values[g] = total
    return values
