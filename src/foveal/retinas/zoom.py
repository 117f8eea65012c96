"""The zoom retina: a gaze is a window of any size, scaled to fit the detector's input."""

import itertools
import math

import numpy as np

from foveal.core.gazes import Gaze
from foveal.core.input_spec import InputSpec
from foveal.errors import UsageError
from foveal.geometry.boxes import Size, Window
from foveal.geometry.transforms import Transform
from foveal.geometry.worlds import FlatWorld
from foveal.protocols import Scene

#: The highest magnification. More only shows the detector larger blur.
CLOSEST = 2.0
#: The longest side of a block, in inputs. At that shrinking an overview still gives cues.
BLOCK = 6.5
#: How far a window may reach into the next block, as a share of the input's side.
HALO = 0.2
#: A cell's side, as a share of the input's. Packed views are small, and need cells of half that.
CELL = 0.1
#: Past this many cells, about two gigapixels, a scene keeps the larger ones to save memory.
MOST_CELLS = 2_000_000


class ZoomRetina:
    """`packs` says that several views may share one call."""

    name, native, closest, even = "zoom", 1.0, CLOSEST, True

    def __init__(
        self, size: Size, input_spec: InputSpec | None = None, packs: bool = False
    ) -> None:
        self.size, self.input_spec, self.packs = size, input_spec or InputSpec(), packs
        cell = CELL * self.input_spec.side
        fine = packs and 4 * math.prod(size) / cell**2 <= MOST_CELLS
        self.world = FlatWorld(size, block_size(self.input_spec), cell / 2 if fine else cell)

    def gaze(self, window: Window) -> Gaze:
        x0, y0, x1, y1 = map(int, window)
        return Gaze((x0, y0, x1, y1), self.input_spec.view_size(x1 - x0, y1 - y0))

    def render(self, scene: Scene, gaze: Gaze) -> np.ndarray:
        return scene.read(gaze.window, gaze.view_size)

    def locate(self, gaze: Gaze) -> Transform:
        if not isinstance(gaze, Gaze):
            raise UsageError("A flat image needs gazes with a window.")
        return Transform.crop(gaze.window, gaze.view_size, self.size)


def block_size(input_spec: InputSpec) -> Size:
    width, height = input_spec.size
    return round(BLOCK * width), round(BLOCK * height)


def tiles(size: Size, tile: Size, overlap: float = 0.2) -> list[Window]:
    """The windows of plain tiling, row by row. The last of a row moves back to fit."""

    def spans(length: int, side: int) -> list[tuple[int, int]]:
        starts = [*range(0, length - side, side - int(overlap * side)), max(length - side, 0)]
        return [(start, min(start + side, length)) for start in starts]

    rows, columns = spans(size[1], tile[1]), spans(size[0], tile[0])
    return [(x0, y0, x1, y1) for (y0, y1), (x0, x1) in itertools.product(rows, columns)]
