"""Searches recorded to be learnt from. Any model can be replayed on one at no further call."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from foveal.beliefs.appearance import texel_size
from foveal.beliefs.objects import ObjectBelief
from foveal.core.classes import Aliases, Classes, ClassSpec
from foveal.core.detections import Detections
from foveal.core.packs import Pack
from foveal.core.record import Look
from foveal.explorer import Explorer
from foveal.geometry.boxes import Size, Window
from foveal.labelled.data import Truth
from foveal.models.objects import ObjectModel
from foveal.policies.candidates import Candidates
from foveal.policies.information import InformationPolicy
from foveal.policies.stopping import Stopping
from foveal.policies.windows import Lattice, Windows
from foveal.protocols import Retina, Scene
from foveal.retinas.zoom import CLOSEST, ZoomRetina, tiles

#: The share of calls whose size of view is drawn at random, and likewise their resolution, so that
#: every kind of look gives samples.
WANDERING = 0.35


@dataclass(frozen=True, eq=False)
class Rollout:
    """
    Attributes:
        classes: what is searched for.
        truth: the image's labels, if it has any.
        complete: whether it ends having looked everywhere.
        weight: its share in a fit, beside the others.
    """

    retina: Retina[Any]
    looks: Sequence[Look]
    classes: ClassSpec = None
    truth: Truth | None = None
    complete: bool = False
    thumbnails: "Thumbnails | None" = None
    weight: float = 1.0

    def belief(self, model: ObjectModel, aliases: Aliases) -> ObjectBelief:
        """One that has had no look yet."""
        classes = Classes(self.classes, aliases)
        scene = (self.thumbnails.valid, self.thumbnails.read) if self.thumbnails else ()
        return ObjectBelief(self.retina, classes, model, *scene)

    def calls(self) -> Iterator[list[Look]]:
        return (list(looks) for _, looks in itertools.groupby(self.looks, lambda look: look.call))


def class_names(rollouts: Sequence[Rollout]) -> tuple[str, ...]:
    """Every class that the detector named."""
    lists = dict.fromkeys(look.detections.names for each in rollouts for look in each.looks)
    return tuple(dict.fromkeys(name for listed in lists for name in listed))


class Thumbnails:
    """All that a belief reads of a scene, so that a rollout needn't hold the image."""

    def __init__(self, scene: Scene, retina: ZoomRetina) -> None:
        grids = retina.world.grids
        self._texels = {grid.region: scene.read(grid.region, texel_size(grid)) for grid in grids}
        self._masks = {grid.region: scene.valid(grid.region, grid.shape) for grid in grids}

    def read(self, window: Window, size: Size) -> np.ndarray:
        return self._texels[window]

    def valid(self, window: Window, size: Size) -> np.ndarray | None:
        return self._masks[window]


class WanderingPolicy(InformationPolicy):
    """The default policy, now and then held to one size or one resolution."""

    def __init__(self, retina: ZoomRetina, rng: np.random.Generator) -> None:
        self._windows, self._rng = Windows(retina), rng
        super().__init__(self._windows, Stopping(looks=1))

    def offered(self, block: int) -> Sequence[Candidates]:
        offered = self._windows.candidates(block)
        traits: list[Callable[[Lattice], float]] = [
            lambda each: each.share,
            lambda each: round(2 * np.log2(each.resolution)),
        ]
        for trait in traits:
            if offered and self._rng.random() < WANDERING:
                drawn = self._rng.choice(sorted(set(map(trait, offered))))
                offered = [each for each in offered if trait(each) == drawn]
        return offered


def search(
    belief: ObjectBelief,
    see: Callable[[Pack], Detections],
    rng: np.random.Generator,
    calls: int,
    complete: bool = True,
) -> list[Look]:
    """The looks of a wandering search with the zoom retina, and then of all the closest tiles."""
    retina = belief.retina
    assert isinstance(retina, ZoomRetina)
    policy = WanderingPolicy(retina, rng)
    explorer = Explorer(retina.size, retina=retina, belief=belief, policy=policy, looks=calls)
    while chosen := explorer.ask():
        explorer.tell(chosen, see(Pack.of(chosen)))
    width, height = (int(side / CLOSEST) for side in retina.input_spec.size)
    closest = [retina.gaze(window) for window in tiles(retina.size, (width, height))]
    for index in rng.permutation(len(closest)) if complete else ():
        explorer.tell(closest[index], see(Pack.of(closest[index])))
    return explorer.looks
