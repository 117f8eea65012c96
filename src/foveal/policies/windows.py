"""The windows that the zoom retina can choose from, and the sum of a map over each."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from foveal.beliefs.chart import IN_VIEW, Chart
from foveal.core.record import Size, Window
from foveal.retinas.zoom import ZoomRetina, magnification

#: The highest magnification. More only shows the detector larger blur.
CLOSEST = 2.0
#: How far a window may reach into the next chart, as a share of the detector's input.
HALO = 0.2
#: Windows come in this many sizes. Wider ones add little to the overview.
STEPS = 6
#: A detector that takes any shape may have its windows widened by these factors, at equal area.
STRETCHES = (1, 4 / 3, 3 / 4)


def taper(depth: np.ndarray) -> np.ndarray:
    """The weight of a cell that lies this many cells inside a view."""
    return np.minimum(0.35 + 0.45 * depth, 1)


@dataclass(frozen=True, eq=False)
class Lattice:
    """Windows of one size over one chart.

    Attributes:
        xs, ys: their left and top edges.
        across, down: (len(xs), columns) and (len(ys), rows), the weight of each column and
            row of cells in each. It tapers at a window's edge, which would cut objects.
    """

    size: Size
    resolution: float
    xs: np.ndarray
    ys: np.ndarray
    across: np.ndarray
    down: np.ndarray

    @classmethod
    def at(
        cls, chart: Chart, retina: ZoomRetina, size: Size, xs: np.ndarray, ys: np.ndarray
    ) -> "Lattice":
        weights = []
        for axis, starts in enumerate((xs[:, None], ys[:, None])):
            ends = starts + size[axis]
            in_view = chart.depth(axis, starts, ends) >= IN_VIEW
            # The scene's own edge cuts nothing.
            far = np.where(starts > 0, starts, -1e9), np.where(ends < retina.size[axis], ends, 1e9)
            weights.append((in_view * taper(chart.depth(axis, *far))).astype(np.float32))
        return cls(size, magnification(retina.gaze((0, 0, *size))), xs, ys, *weights)

    def best(self, values: np.ndarray) -> tuple[float, Window]:
        """The window with the largest weighted sum of a map, and that sum."""
        sums = self.down @ values.reshape(self.down.shape[1], -1) @ self.across.T
        row, column = divmod(int(sums.argmax()), len(self.xs))
        x, y = int(self.xs[column]), int(self.ys[row])
        return float(sums[row, column]), (x, y, x + self.size[0], y + self.size[1])


def surroundings(region: Window, retina: ZoomRetina) -> Window:
    """A chart's region with its halo, so that an object on its border can be seen whole."""
    halo = round(HALO * retina.aperture.side)
    x0, y0, x1, y1 = region
    width, height = retina.size
    return max(x0 - halo, 0), max(y0 - halo, 0), min(x1 + halo, width), min(y1 + halo, height)


def window_sizes(retina: ZoomRetina, limit: Size) -> list[Size]:
    """The detector's input scaled in steps of √2, from the closest view up, cut to `limit`."""
    aperture, sizes = retina.aperture, []
    for step, stretch in itertools.product(range(STEPS), STRETCHES if aperture.any_shape else [1]):
        scale = math.sqrt(2) ** step / CLOSEST
        width, height = aperture.size[0] * scale * stretch, aperture.size[1] * scale / stretch
        if aperture.any_shape:  # what doesn't fit one way is spent the other way
            area = width * height
            width = min(max(width, area / limit[1]), limit[0])
            height = area / width
        sizes.append((min(round(width), limit[0]), min(round(height), limit[1])))
    return [size for size in dict.fromkeys(sizes) if size != limit]


def lattices(chart: Chart, retina: ZoomRetina) -> list[Lattice]:
    """Every size of window, each at steps of a cell or an eighth of its side."""
    x0, y0, x1, y1 = surroundings(chart.region, retina)

    def starts(first: int, last: int, side: int, cell: float) -> np.ndarray:
        steps = math.ceil((last - side - first) / max(cell, side / 8))
        return np.linspace(first, last - side, steps + 1).round().astype(int)

    return [
        Lattice.at(
            chart,
            retina,
            size,
            starts(x0, x1, size[0], chart.cell[0]),
            starts(y0, y1, size[1], chart.cell[1]),
        )
        for size in window_sizes(retina, (x1 - x0, y1 - y0))
    ]
