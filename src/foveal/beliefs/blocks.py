"""What has been seen of one block of the world, cell by cell."""

from dataclasses import dataclass

import numpy as np

from foveal.beliefs import appearance
from foveal.beliefs.appearance import Moments
from foveal.geometry import boxes
from foveal.geometry.grid import Grid
from foveal.models.objects import LEAST_STEP, clarity

#: A sharper look leaves this share of the older cues under it, since it may miss as well.
CUE_MEMORY = 0.2
#: A cell that was seen in a small view, or near an edge, is worth a look no sharper this often.
RETRIES = 2


@dataclass(frozen=True, eq=False)
class Exposure:
    """How a block's cells had been seen at one time, relative to the native resolution."""

    seen: np.ndarray
    clarity: np.ndarray
    may_retry: np.ndarray

    def improved_by(self, resolution: np.ndarray | float, share: float) -> np.ndarray:
        """The cells of which a look could show anything new."""
        clearer = clarity(resolution, share) > LEAST_STEP * self.clarity
        return (resolution > LEAST_STEP * self.seen) | (clearer & self.may_retry)


class Block:
    """Its maps are float32.

    Attributes:
        area: how much scene each cell holds, 0..1.
        seen: the best resolution that each has had; 0 if it has never been in view.
        clarity: the best `clarity` that each has had, less where it lay near a view's edge.
        retries: how many looks have shown it no more sharply than before.
        visits: how many looks it has been in, each counted by its resolution.
        cues: the weight of small boxes of unwanted classes, as a blurred object is often misnamed.
        context: (N, 6) the surer boxes of any class, each with its score and its column.
        cover: the score of the surest large one over each cell.
        descriptors, texture: see `appearance`. They hold where `described` is true.
        recent: by share of the input, the resolution and the edge weight that views of that share
            have given each cell since the last forecast.
    """

    def __init__(self, grid: Grid, area: np.ndarray) -> None:
        self.grid, self.area = grid, area
        self.seen, self.visits, self.cues, self.cover = np.zeros((4, len(grid)), np.float32)
        self.clarity, self.retries = np.zeros((2, len(grid)), np.float32)
        self.context = np.zeros((0, 6), np.float32)
        self.descriptors = np.zeros((appearance.CHANNELS, len(grid)), np.uint8)
        self.described = np.zeros(len(grid), bool)
        self.texture: dict[str, np.ndarray] = {}
        self.recent: dict[float, np.ndarray] = {}

    @property
    def viewed(self) -> np.ndarray:
        """`area`, in the cells that have been in view."""
        return self.area * (self.seen > 0)

    @property
    def unviewed(self) -> np.ndarray:
        return self.area * (self.seen == 0)

    def exposure(self, native: float, closest: float) -> Exposure:
        """A cell that has had the closest view is done with, so that a search can end."""
        may_retry = (self.retries < RETRIES) & (self.seen * LEAST_STEP < closest)
        return Exposure(self.seen / native, self.clarity / native, may_retry)

    def show(
        self, cells: np.ndarray, resolution: np.ndarray, weights: np.ndarray, share: float
    ) -> None:
        """Record a look at some cells."""
        seen = self.seen[cells]
        sharper = resolution > LEAST_STEP * seen
        self.cues[cells[sharper]] *= CUE_MEMORY
        self.retries[cells] += ~sharper
        self.clarity[cells] = np.maximum(
            self.clarity[cells], clarity(resolution, share) * weights**2
        )
        self.seen[cells] = np.maximum(seen, resolution)
        self.visits[cells] += resolution
        if share not in self.recent:
            self.recent[share] = np.zeros((2, len(self.grid)), np.float32)
        self.recent[share][:, cells] = resolution, weights

    def add_cues(self, points: np.ndarray, weights: np.ndarray) -> None:
        np.add.at(self.cues, self.grid.cell_of(points), weights * self.grid.holds(points))

    def add_boxes(
        self, xyxy: np.ndarray, scores: np.ndarray, labels: np.ndarray, large: float
    ) -> None:
        """Those from the size `large` on cover their cells."""
        rows = boxes.touching(xyxy, self.grid.region)
        more = np.column_stack([xyxy, scores, labels])[rows]
        self.context = np.vstack([self.context, more], dtype=np.float32)
        rows = rows[boxes.sizes(xyxy[rows]) > large]
        cover, (xs, ys) = self.cover.reshape(self.grid.shape[::-1]), self.grid.middles
        for box, score in zip(xyxy[rows], scores[rows], strict=True):
            part = cover[slice(*ys.searchsorted(box[1::2])), slice(*xs.searchsorted(box[::2]))]
            np.maximum(part, score, out=part)

    def describe(self, cells: np.ndarray, texels: np.ndarray, scene: Moments | None) -> Moments:
        """Give some cells their descriptors. Returns the scene's moments, with these added."""
        descriptors = appearance.describe(texels)[:, cells]
        self.descriptors[:, cells], self.described[cells] = descriptors, True
        moments = Moments.of(descriptors)
        scene = moments if scene is None else scene + moments
        for name, values in appearance.texture(descriptors, scene).items():
            self.texture.setdefault(name, np.full_like(self.seen, values.mean()))[cells] = values
        return scene
