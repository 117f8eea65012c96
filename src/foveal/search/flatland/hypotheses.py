"""What the target may be (Eq. 10), and how each possibility would change an image."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from foveal.search.compiled import kernel
from foveal.search.flatland.optics import Views
from foveal.search.flatland.settings import Settings


def lattice(side: int) -> NDArray:
    """The points ((i + ½) / side, (j + ½) / side), x varying fastest, shape (side², 2)."""
    ticks = (np.arange(side) + 0.5) / side
    return np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2)


@dataclass(frozen=True, eq=False)
class Hypotheses:
    """H possible targets, each one of S shapes in one colour.

    A shape of no length changes no image. It stands for "nothing has changed".
    """

    shapes: NDArray  # (S, 4) x₀, y₀, x₁, y₁
    shape: NDArray  # (H,) int64, ascending
    colour: NDArray  # (H,) float32 radiance
    prior: NDArray  # (H,)

    def __len__(self) -> int:
        return len(self.shape)

    def subset(self, index: NDArray) -> "Hypotheses":
        """These hypotheses alone, with only the shapes that they use."""
        used, shape = np.unique(self.shape[index], return_inverse=True)
        return Hypotheses(self.shapes[used], shape, self.colour[index], self.prior[index])

    def changes(self, views: Views, index: NDArray | slice = slice(None)) -> NDArray:
        """δ, the mean image less the background, shape (V, hypotheses, m)."""
        return _changes(views, self.shape[index], self.colour[index])

    def contrast(self, views: Views, index: NDArray | slice = slice(None)) -> NDArray:
        """|δ|², shape (V, hypotheses). Over σ², it is how plainly a view shows a target."""
        return _contrast(views, self.shape[index], self.colour[index])


@cache
def standard_hypotheses(settings: Settings) -> tuple[Hypotheses, NDArray]:
    """Every centre, orientation, length and colour, then "nothing has changed".

    Also returns the index of each one's centre in `lattice(settings.centres)`, −1 for the last.
    """
    centres, lengths = lattice(settings.centres), np.array(settings.lengths)
    halves = (np.eye(2)[:, None] * lengths[:, None] / 2).reshape(-1, 2)
    shapes = np.concatenate([centres[:, None] - halves, centres[:, None] + halves], axis=-1)
    shapes = shapes.reshape(-1, 4)
    shape = np.repeat(np.arange(len(shapes)), settings.colours)
    colour = np.tile(np.arange(1, settings.colours + 1), len(shapes))
    prior = np.exp((lengths.min() - lengths[shape % len(lengths)]) / settings.mean_length)
    hypotheses = Hypotheses(
        np.vstack([shapes, np.zeros(4)]),
        np.append(shape, len(shapes)),
        np.append(colour, 0).astype(np.float32),
        np.append(prior / prior.sum(), 0),
    )
    return hypotheses, np.append(shape // len(halves), -1)


@kernel
def _changes(views: Views, shape: NDArray, colour: NDArray) -> NDArray:
    background, starts, pixel, covered, hidden = views
    out = np.zeros((len(starts), len(shape), background.shape[1]), np.float32)
    for v in range(len(starts)):
        for h in range(len(shape)):
            for e in range(starts[v, shape[h]], starts[v, shape[h] + 1]):
                out[v, h, pixel[e]] = colour[h] * covered[e] - hidden[e]
    return out


@kernel
def _contrast(views: Views, shape: NDArray, colour: NDArray) -> NDArray:
    _, starts, _, covered, hidden = views
    out = np.empty((len(starts), len(shape)), np.float32)
    for v in range(len(starts)):
        last, square, cross, constant = -1, 0.0, 0.0, 0.0
        for h in range(len(shape)):
            if shape[h] != last:  # |δ|² is a quadratic in the colour
                last, square, cross, constant = shape[h], 0.0, 0.0, 0.0
                for e in range(starts[v, last], starts[v, last + 1]):
                    square += covered[e] * covered[e]
                    cross += covered[e] * hidden[e]
                    constant += hidden[e] * hidden[e]
            out[v, h] = max((square * colour[h] - 2 * cross) * colour[h] + constant, 0.0)
    return out
