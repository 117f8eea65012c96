"""The exact posterior over the target (Eq. 11) and the predictive density (Eq. 12)."""

import math

import numpy as np
from numpy.typing import NDArray

from foveal.search.compiled import kernel
from foveal.search.flatland.optics import Views
from foveal.search.flatland.world import World


class Posterior:
    """p(x | yᵗ, gᵗ) over all of a world's hypotheses."""

    def __init__(self, world: World) -> None:
        self.world = world
        # ln p(yᵗ | x) − ln p(yᵗ | nothing has changed): positive for a target that was sighted.
        self.evidence = np.zeros(len(world.prior))
        with np.errstate(divide="ignore"):
            self._log_prior = np.log(world.prior)
        self._normalise()

    def update(self, view: Views, image: NDArray) -> None:
        """Take in an image, shape (m,), from the one viewpoint of `view`."""
        self.evidence += self._log_ratios(view, image)
        self._normalise()

    def log_predictive(self, view: Views, image: NDArray) -> float:
        """ln p(y | yᵗ, gᵗ, g) for a next image y from the viewpoint of `view`."""
        variance = self.world.settings.noise**2
        empty = -np.sum(
            (image - view.background[0]) ** 2 / variance + math.log(math.tau * variance)
        )
        joint = self._log_prior + self.evidence
        mixed = np.logaddexp.reduce(joint + self._log_ratios(view, image))
        return float(empty / 2 + mixed - np.logaddexp.reduce(joint))

    @property
    def mode(self) -> int:
        """Bayes' decision."""
        return int(self.weights.argmax())

    @property
    def risk(self) -> float:
        """The chance that the mode is wrong: the integrand of Eq. 1."""
        return float(1 - self.weights.max())

    def by_centre(self) -> NDArray:
        """The chance of each target centre, shape (rows of y, columns of x)."""
        side = self.world.settings.centres
        return self.weights[:-1].reshape(side, side, -1).sum(axis=2)

    def _log_ratios(self, view: Views, image: NDArray) -> NDArray:
        hypotheses, variance = self.world.hypotheses, self.world.settings.noise**2
        residual = image - view.background[0]
        return _log_ratios(view, hypotheses.shape, hypotheses.colour, residual, variance)

    def _normalise(self) -> None:
        logs = self._log_prior + self.evidence
        logs = np.maximum(logs - logs.max(), -200)
        self.weights = np.exp(logs) * (logs > -200)
        total = self.weights.sum()
        self.weights /= total
        self.entropy = math.log(total) - float((self.weights * logs).sum())  # nats


@kernel
def _log_ratios(
    view: Views, shape: NDArray, colour: NDArray, residual: NDArray, variance: float
) -> NDArray:
    """δ · (r − δ / 2) / σ² for each hypothesis, where r is the image less the background."""
    _, starts, pixel, covered, hidden = view
    out = np.zeros(len(shape))
    for h in range(len(shape)):
        for e in range(starts[0, shape[h]], starts[0, shape[h] + 1]):
            change = colour[h] * covered[e] - hidden[e]
            out[h] += change * (residual[pixel[e]] - change / 2) / variance
    return out
