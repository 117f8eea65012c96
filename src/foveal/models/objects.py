"""The fitted model of the object belief: what boxes mean, and what a further look would bring."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foveal.models.regression import Features, Regression, predict

#: A look must raise a place's resolution by this factor to show anything new.
LEAST_STEP = 1.1
#: See `gain`. At 1, the Brier score's, the faint finds of a detector that hardly knows its objects
#: would count for nothing.
POWER = 0.6
PARTS = ("existence", "track_gain", "cell_gain", "missed")


@dataclass(frozen=True)
class DetectionCurve:
    """The chance of finding an object r view pixels across, p(r) = 1 / (1 + (r½ / r)^k),
    among objects that can be found at all."""

    half_size: float
    slope: float

    def __call__(self, size: np.ndarray) -> np.ndarray:
        return 1 / (1 + (self.half_size / np.maximum(size, 1e-3)) ** self.slope)

    def weight(self, size: np.ndarray) -> np.ndarray:
        """The weight of a look's evidence on an object. It rises later than the chance of
        detection does, since a box that is barely found is also badly placed."""
        return self(size / 1.3) ** 2


@dataclass(frozen=True)
class ObjectModel:
    """Each of `PARTS` is a sum of regressions on `beliefs.features`: the shipped one, and any
    corrections to it.

    Attributes:
        detection: weighs each look's evidence.
        existence: the log-odds that a track's box and label are right.
        track_gain: the coefficients of `track_basis`, which give the log of a look's expected
            `gain` on a track.
        cell_gain: the same for `cell_basis`, and the gain from objects with no track yet.
        missed: the log of the objects that looking everywhere would add, in each cell.
    """

    detection: DetectionCurve
    existence: tuple[Regression, ...] = ()
    track_gain: tuple[Regression, ...] = ()
    cell_gain: tuple[Regression, ...] = ()
    missed: tuple[Regression, ...] = ()

    def predict(self, part: str, features: Features, count: int) -> dict[str, np.ndarray]:
        """The coefficients of a part's basis, with those of `trait_basis` as one "level"."""
        outputs = predict(vars(self)[part], features, count)
        level = sum(outputs.pop(name, 0) * x for name, x in trait_basis(features).items())
        return {**outputs, "level": np.asarray(level)}

    def corrected(self, corrections: "ObjectModel") -> "ObjectModel":
        parts = {part: vars(self)[part] + vars(corrections)[part] for part in PARTS}
        return replace(corrections, **parts)


def gain(before: np.ndarray, after: np.ndarray, true: np.ndarray) -> np.ndarray:
    """What a change in confidence is worth, for tracks that are real with the chance `true`.

    A new, sure object is 1. A change counts only if it goes the right way, so that a look which
    breeds false boxes gains nothing by them.
    """
    return (after**POWER - before**POWER) ** 2 * np.where(after > before, true, 1 - true)


def clarity(resolution: Any, share: float) -> Any:
    """A view's resolution, discounted for the context that a small one lacks."""
    return resolution * share**0.125


def trait_basis(features: Features) -> Features:
    """A part of every basis. All features mean something else where weak boxes are withheld."""
    return {"level": 1, "no_cues": float(not features["gives_cues"])}


def cell_basis(resolution: np.ndarray | float, seen: np.ndarray, share: float) -> Features:
    """For a look in a `share` of the input, where the best `clarity` so far is `seen`."""
    zoom = np.log(resolution, dtype=np.float32)
    step = np.log(np.maximum(1 - seen / clarity(resolution, share), 0.05))
    return {"level": 1, "zoom": zoom, "zoom²": zoom**2, "step": step, "view": math.log(share)}


def track_basis(
    resolution: np.ndarray | float, seen: np.ndarray, share: float, size: np.ndarray
) -> Features:
    """Likewise for tracks. `size` is the longer side over the input's, at a resolution of 1."""
    shown = size * resolution
    fit = np.log(np.maximum(1 - shown / share**0.5, 0.02))
    scale = np.log(12 * shown)  # 0 at about the size that a detector likes
    return {**cell_basis(resolution, seen, share), "size": scale, "size²": scale**2, "fit": fit}
