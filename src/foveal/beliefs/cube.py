"""The sphere as the six faces of a cube, which stand side by side in one plane, the atlas.

A face is divided into even steps of angle, so its cells differ in area by √2 at most, and each
is weighed by its own. The seam and the poles lie in the middle of faces.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from foveal.beliefs.chart import CELL, IN_VIEW, TEXEL, Chart, divide
from foveal.core import pixels
from foveal.core.record import Window
from foveal.geometry import sphere
from foveal.geometry.sphere import Pinhole
from foveal.retinas.aperture import Aperture
from foveal.retinas.sphere import FACES

FRAMES = sphere.frames(*np.radians(FACES).T)
#: Texture is read from a view shrunk to about this resolution, as it is from an overview.
TEXTURE_RESOLUTION = 0.2


@dataclass(frozen=True)
class Atlas:
    """`focal` is the scene's pixels for each radian."""

    focal: float

    @property
    def side(self) -> int:
        return round(self.focal * math.pi / 2)

    def regions(self, aperture: Aperture) -> list[Window]:
        parts = divide((self.side, self.side), aperture)
        starts = range(0, 6 * self.side, self.side)
        return [(x + x0, y0, x + x1, y1) for x in starts for x0, y0, x1, y1 in parts]

    def points(self, directions: np.ndarray) -> np.ndarray:
        """(N, 2) in the atlas, of (N, 3) directions."""
        face = (directions @ FRAMES[:, 2].T).argmax(axis=1)
        local = np.einsum("nij,nj->ni", FRAMES[face], directions)
        # Kept off the edge, so that rounding to float32 can't move a point to the next face.
        share = (np.arctan(local[:, :2] / local[:, 2:]) / (np.pi / 2) + 0.5).clip(4e-6, 1 - 4e-6)
        share[:, 0] += face
        return share * self.side

    def directions(self, points: np.ndarray) -> np.ndarray:
        """The inverse of `points`."""
        face, share = np.divmod(points.astype(float) / self.side, 1)
        local = sphere.rays(np.tan((share - 0.5) * (np.pi / 2)))
        return np.einsum("nij,ni->nj", FRAMES[face[:, 0].astype(int)], local)

    def stretch(self, points: np.ndarray) -> np.ndarray:
        """The solid angle about each point, over that of as much of a face's middle.

        With a and b the tangents of its two angles, (1 + a²)(1 + b²) / (1 + a² + b²)^(3/2).
        """
        a, b = np.tan((points / self.side % 1 - 0.5) * (np.pi / 2)).T ** 2
        return (1 + a) * (1 + b) / (1 + a + b) ** 1.5


class Facet(Chart):
    """A chart on a face. Views come to it piece by piece, and `valid` grows with them.

    Attributes:
        directions: (cells, 3) float32.
        area: each cell's solid angle, as a share of the largest's; 0 where there is no scene.
        valid: `area` for the cells that have been in view, else 0.
        middle, radius: a cone that holds it.
        cell_angle: a cell's side in radians.
    """

    def __init__(self, region: Window, aperture: Aperture, atlas: Atlas) -> None:
        super().__init__(region, aperture)
        self._atlas = atlas
        centres = self.centres(np.arange(len(self.seen)))
        self.directions = atlas.directions(centres).astype(np.float32)
        self.area = atlas.stretch(centres).astype(np.float32)
        self.valid = np.zeros_like(self.seen)
        self.textured = np.zeros(len(self.seen), bool)
        self.cell_angle = CELL * aperture.side / atlas.focal
        self.middle = atlas.directions(np.reshape(region, (2, 2)).mean(axis=0)[None])[0]
        self.radius = math.acos(min((self.directions @ self.middle).min(), 1)) + self.cell_angle

    def confine(self, bounds: sphere.Bounds) -> None:
        """Leave out the cells beyond these bounds. Those astride them move to their edge."""
        if bounds == sphere.WHOLE:
            return
        yaw, pitch = np.degrees(sphere.angles(self.directions))
        yaw = sphere.wrapped(yaw, (bounds[0] + bounds[1]) / 2).clip(*bounds[:2])
        inside = sphere.frames(np.radians(yaw), np.radians(pitch.clip(*bounds[2:])))[:, 2]
        kept = np.linalg.norm(inside - self.directions, axis=1) < 0.75 * self.cell_angle
        self.directions[kept] = inside[kept]
        self.area *= kept
        self.radius += self.cell_angle

    def cells_under(self, view: Pinhole) -> np.ndarray:
        depth = sphere.depth(self.directions @ view.frame.T, view.reach)
        return (depth >= IN_VIEW * self.cell_angle).nonzero()[0]

    def describe_cells(self, cells: np.ndarray, shown: np.ndarray, view: Pinhole) -> None:
        """Read the texture of those that have none yet from a view's pixels."""
        cells = cells[~np.asarray(self.textured)[cells]]
        if not len(cells):
            return
        shrink = min(TEXTURE_RESOLUTION * self._atlas.focal / view.focal, 1)
        width, height = (max(round(side * shrink), 1) for side in shown.shape[1::-1])
        local = self._atlas.directions(self.centres(np.arange(len(self.seen)))) @ view.frame.T
        shares = local[:, :2] / np.maximum(local[:, 2:], 0.05) / (2 * view.reach) + 0.5
        coarse = (shares * (width, height) - 0.5).astype(np.float32).reshape(self.rows, -1, 2)
        places = cv2.resize(coarse, (TEXEL * self.columns, TEXEL * self.rows))
        small = pixels.resize(shown, (width, height))
        fine = cv2.remap(small, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        within = np.zeros_like(self.seen)
        within[self.cells_under(view)] = 1
        self.texture[:, cells] = self.texture_of(fine, within)[:, cells]
        np.asarray(self.textured)[cells] = True
