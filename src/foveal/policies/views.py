"""The views that a sphere offers, and the sum of the blocks' maps over each."""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from foveal.beliefs.objects import ObjectBelief
from foveal.core.gazes import SphereGaze
from foveal.geometry import sphere
from foveal.geometry.grid import edge_weights
from foveal.models.objects import LEAST_STEP
from foveal.policies import poses
from foveal.policies.candidates import GainMap
from foveal.policies.windows import STEPS
from foveal.retinas.sphere import SphereRetina
from foveal.retinas.zoom import CLOSEST

#: An overview is made while more than this share of it is new.
SLIVER = 0.02


@dataclass(frozen=True, eq=False)
class ViewSet:
    """Views of one resolution that are centred on one block.

    Attributes:
        weights: (poses, cells), the weight in each view of each cell of the `blocks` in turn.
    """

    retina: SphereRetina
    poses: np.ndarray
    resolution: float
    blocks: list[int]
    weights: csr_array
    share: float = 1.0

    @classmethod
    def of(cls, retina: SphereRetina, views: np.ndarray, resolution: float, home: int) -> "ViewSet":
        world, reach = retina.world, sphere.reach_of(views[0, 2], retina.view_size)
        (axis, half), radius = world.faces[home].cone, math.atan(math.hypot(*reach))
        blocks, cell = world.within(axis, half + radius), world.faces[home].cell_angle
        directions = np.vstack([world.faces[index].directions for index in blocks])
        near = (directions @ axis > math.cos(min(half + radius, math.pi))).nonzero()[0]
        frames = sphere.frames(*np.radians(views[:, :2]).T).astype(np.float32)
        pose, own = (frames[:, 2] @ directions[near].T > math.cos(radius)).nonzero()
        local = np.einsum("nij,nj->ni", frames.take(pose, 0), directions.take(near[own], 0))
        # A little less than the belief will count, so that rounding can't promise an unseen cell.
        depth = sphere.depth(local, reach) / cell - 1e-3
        weights = edge_weights(depth, cell * retina.focal * resolution)
        kept = weights.nonzero()[0]
        places, shape = (pose[kept], near[own[kept]]), (len(views), len(directions))
        return cls(retina, views, resolution, blocks, csr_array((weights[kept], places), shape))

    def values(self, gain: GainMap) -> np.ndarray:
        return self.weights @ np.concatenate([gain(k, self.resolution, 1) for k in self.blocks])

    def leaves(self, index: int) -> list[np.ndarray]:
        left, weights = np.ones(self.weights.shape[1], bool), self.weights
        left[weights.indices[weights.indptr[index] : weights.indptr[index + 1]]] = False
        return np.split(
            left, np.cumsum([len(self.retina.world.grids[k]) for k in self.blocks[:-1]], dtype=int)
        )

    def gaze(self, index: int) -> SphereGaze:
        return self.retina.gaze(self.poses[index])


class Views:
    """The `Repertoire` of a sphere. A camera has no overviews, and the widest views among its
    candidates instead."""

    def __init__(self, retina: SphereRetina) -> None:
        self.retina = retina
        self._sets: dict[int, list[ViewSet]] = {}

    @functools.cached_property
    def tiling(self) -> int:
        native = min(max(self.retina.widest, 1), self.retina.closest)
        return len(self._overview) + len(poses.cover(self.retina, self.retina.fov(native), 0.2))

    def overviews(self, belief: ObjectBelief) -> Iterator[SphereGaze]:
        while self._overview_left and not self._is_new(belief, self._overview_left[0]):
            self._overview_left.pop(0)
        return (gaze for gaze in list(self._overview_left) if self._is_new(belief, gaze))

    def candidates(self, block: int) -> list[ViewSet]:
        if block not in self._sets:
            grid = self.retina.world.grids[block]
            own = ((level, views[grid.holds(points)]) for level, views, points in self._levels)
            self._sets[block] = [ViewSet.of(self.retina, v, k, block) for k, v in own if len(v)]
        return self._sets[block]

    @functools.cached_property
    def _overview(self) -> np.ndarray:
        return poses.overview(self.retina)

    @functools.cached_property
    def _overview_left(self) -> list[SphereGaze]:
        return [] if self.retina.camera else list(map(self.retina.gaze, self._overview))

    @functools.cached_property
    def _levels(self) -> list[tuple[float, np.ndarray, np.ndarray]]:
        """Each resolution to zoom to, with its poses, and their centres in the world."""
        retina = self.retina
        steps = CLOSEST / math.sqrt(2) ** np.arange(STEPS)
        steps = np.append(retina.closest, steps[steps * LEAST_STEP < retina.closest]).tolist()
        levels = {k: poses.lattice(retina, k) for k in steps if k > LEAST_STEP * retina.widest}
        if retina.camera:
            levels[retina.widest] = np.vstack(
                [self._overview, poses.lattice(retina, retina.widest)]
            )
        axes = (sphere.frames(*np.radians(views[:, :2]).T)[:, 2] for views in levels.values())
        return list(zip(levels, levels.values(), map(retina.atlas.points, axes), strict=True))

    def _is_new(self, belief: ObjectBelief, gaze: SphereGaze) -> bool:
        view, area, new = self.retina.locate(gaze), 0.0, 0.0
        for block in map(belief.block, belief.world.near(view)):
            cells = block.grid.under(view)[0]
            area, new = area + block.area[cells].sum(), new + block.unviewed[cells].sum()
        return new > SLIVER * area
