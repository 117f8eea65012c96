"""What the retinas with a fovea share: a gaze is a point, and sharpness falls away from it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from foveal.core.gazes import FixatedGaze, Gaze
from foveal.core.input_spec import InputSpec
from foveal.errors import InputError, UsageError, whole_number
from foveal.geometry.boxes import Size, Window
from foveal.geometry.grid import IN_VIEW, Grid
from foveal.geometry.transforms import Transform
from foveal.geometry.worlds import FlatWorld
from foveal.protocols import Scene

#: The points of the lattice that one field of view has.
LATTICE_POINTS = 35
#: A choice weighs every point against every cell, which limits the fields in a scene.
MOST_FIELDS = 16
#: A cell's side, as a share of the frame's longer one: about the usual fovea's radius.
CELL = 0.05


class FixatingRetina:
    """A base for such retinas. A subclass gives `kind`, `transform` and `acuity`.

    The field of view is first scaled to fit the detector's input. That is the *frame*, and every
    length of a retina's own is in its pixels, so one calibration serves images of any size.

    Args:
        size: the scene's width and height.
        fovea: its radius f₀ in pixels of the frame, or (horizontal, vertical) for an ellipse.
        field: the width and height of scene in view at once. The default is all of it.
        input_size: the frame fits inside this side, or (width, height). None keeps the scale.
    """

    kind, even = "fixating", False

    def __init__(
        self,
        size: Size,
        *,
        fovea: float | tuple[float, float] = 30.0,
        field: int | Size | None = None,
        input_size: int | Size | None = 640,
    ) -> None:
        self.size = size
        self.fovea = np.array(one_or_two("fovea", fovea), float)
        if not ((self.fovea >= 1) & (self.fovea <= 10_000)).all():
            raise UsageError(f"fovea is a radius of 1 to 10,000 px, not {fovea!r}.")
        sides = size if field is None else one_or_two("field", field)
        width, height = (whole_number("field", side, 1) for side in sides)
        self.field = min(width, size[0]), min(height, size[1])
        self.frame = InputSpec.of(input_size).view_size(*self.field) if input_size else self.field
        #: That of the array for the detector.
        self.view_size = self.frame
        #: Frame pixels for each scene pixel, along x and y.
        self.scale = np.divide(self.frame, self.field)
        self._held: tuple[Scene, Window, Any] | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A pickle leaves the pixels behind."""
        return vars(self) | {"_held": None}

    @property
    def native(self) -> float:
        return math.sqrt(self.scale.prod())

    @property
    def input_spec(self) -> InputSpec:
        return InputSpec((max(self.frame), max(self.frame)))

    @cached_property
    def world(self) -> FlatWorld:
        return FlatWorld(self.size, self.size, CELL * self.input_spec.side / self.native)

    @cached_property
    def lattice(self) -> list[FixatedGaze]:
        """Gazes spread evenly over the scene. To have made them all is to have seen it all."""
        fields = math.prod(self.size) / math.prod(self.field)
        if fields > MOST_FIELDS:
            scene, field = ("×".join(map(str, size)) for size in (self.size, self.field))
            raise InputError(
                f"A scene may hold {MOST_FIELDS} fields of view at most, and one of {scene} holds "
                f"{math.ceil(fields)} of {field}. Widen the field."
            )
        grid = Grid(self.size, lattice_shape(self.size, LATTICE_POINTS * fields))
        return [self.gaze(point) for point in grid.centres]

    @cached_property
    def lattice_resolution(self) -> np.ndarray:
        """(gazes, cells) of the `lattice` and the `world`; 0 where a cell is out of view."""
        (grid,) = self.world.grids
        windows, centres = np.array([gaze.window for gaze in self.lattice])[:, None], grid.centres
        margin = IN_VIEW * grid.cell
        in_view = (centres >= windows[..., :2] + margin) & (centres <= windows[..., 2:] - margin)
        return (self.resolution(self.lattice, centres) * in_view.all(axis=2)).astype(np.float32)

    @cached_property
    def closest(self) -> float:
        """What the whole lattice gives the cell that it serves worst."""
        return float(self.lattice_resolution.max(axis=0).min())

    @property
    def name(self) -> str:
        """The kind, with the settings that change what the detector sees."""
        x, y = self.fovea
        settings = {"fovea": f"{x:g}" if x == y else f"{x:g}x{y:g}"} | self.settings()
        return f"{self.kind}:" + ",".join(f"{key}={value}" for key, value in settings.items())

    def settings(self) -> dict[str, str]:
        """A subclass's own part of `name`."""
        return {}

    def prepare(self, frame: np.ndarray) -> Any:
        """The work on a frame that no fixation changes. It is kept while the frame stays."""
        return frame

    def transform(self, prepared: Any, centre: np.ndarray) -> np.ndarray:
        """The view, for a fixation at `centre` in pixels of the frame."""
        raise NotImplementedError

    def acuity(self, distance: np.ndarray) -> np.ndarray:
        """Resolved pixels for each pixel of the frame, at distances in fovea radii."""
        raise NotImplementedError

    def cortex(self, prepared: Any, centre: np.ndarray) -> np.ndarray:
        """The samples as the visual cortex lays them out, for a retina that has such an image."""
        raise UsageError("Only the retinas 'log-polar' and 'tessellated' have a cortical image.")

    def gaze(self, fixation: ArrayLike) -> FixatedGaze:
        """The gaze at a point of the scene. The field is centred on it, as far as it fits."""
        if np.shape(fixation) != (2,):
            raise UsageError(f"A fixation is x and y in pixels, not {fixation!r}.")
        x, y = np.asarray(fixation, float).tolist()
        if not (0 <= x <= self.size[0] and 0 <= y <= self.size[1]):
            raise UsageError(
                f"The fixation {x:g},{y:g} lies outside the image of {self.size[0]}×{self.size[1]}."
            )
        x0, y0 = (
            min(max(round(centre - side / 2), 0), length - side)
            for centre, side, length in zip((x, y), self.field, self.size, strict=True)
        )
        window = x0, y0, x0 + self.field[0], y0 + self.field[1]
        return FixatedGaze(window, self.view_size, (x, y))

    def locate(self, gaze: Gaze) -> Transform:
        fixations([gaze])
        crop = Transform.crop(gaze.window, gaze.view_size, self.size)
        return FixatedView(crop.window, crop.view_size, crop.cuts, crop.plane, self, gaze)

    def render(self, scene: Scene, gaze: Gaze) -> np.ndarray:
        if scene.size != tuple(self.size):
            raise UsageError(f"The retina is for a scene of {self.size}, not {scene.size}.")
        if not (self._held and self._held[0] is scene and self._held[1] == gaze.window):
            self._held = scene, gaze.window, self.prepare(scene.read(gaze.window, self.frame))
        return self.transform(self._held[2], self.centre(gaze))

    def release(self) -> None:
        """Let go of the latest scene and its prepared frame."""
        self._held = None

    def centre(self, gaze: Gaze) -> np.ndarray:
        """A gaze's fixation in pixels of the frame."""
        return (fixations([gaze])[0] - gaze.window[:2]) * self.scale

    def to_scene(self, gaze: Gaze, xyxy: np.ndarray) -> np.ndarray:
        """Boxes in pixels of the view, (N, 4), in pixels of the scene."""
        return xyxy / self.scale[[0, 1, 0, 1]] + np.array(gaze.window)[[0, 1, 0, 1]]

    def to_view(self, gaze: Gaze, xyxy: np.ndarray) -> np.ndarray:
        """The inverse of `to_scene`."""
        return (xyxy - np.tile(gaze.window[:2], 2)) * np.tile(self.scale, 2)

    def distance(self, gazes: Sequence[object], points: np.ndarray) -> np.ndarray:
        """Eq. 3.3, d = √(u²/fₓ² + v²/f_y²) for offsets u, v from the fixation: (len(gazes), N)."""
        radii = self.fovea / self.scale
        (x, y), (u, v) = ((p / radii).astype("f4").T for p in (fixations(gazes), points))
        return np.sqrt((x[:, None] - u) ** 2 + (y[:, None] - v) ** 2)

    def resolution(self, gazes: Sequence[Gaze], points: np.ndarray) -> np.ndarray:
        """Resolved pixels for each scene pixel, (len(gazes), N), at (N, 2) points in view."""
        return self.native * self.acuity(self.distance(gazes, points))


@dataclass(frozen=True, eq=False)
class FixatedView(Transform):
    """The transform of a gaze, as its retina warps and blurs it."""

    retina: FixatingRetina
    gaze: Gaze

    def resolution(self, points: np.ndarray) -> np.ndarray:
        return self.retina.resolution([self.gaze], points)[0].astype(np.float32)

    def to_plane(self, xyxy: np.ndarray) -> np.ndarray:
        return self.retina.to_scene(self.gaze, xyxy)

    def from_plane(self, xyxy: np.ndarray) -> np.ndarray:
        return self.retina.to_view(self.gaze, xyxy)


def lattice_shape(size: Size, count: float) -> Size:
    """The columns and rows of about `count` nearly square cells: 7×5 for 35 on a photo."""
    long = min(max(round(math.sqrt(count * max(size) / min(size))), 1), math.ceil(count))
    short = max(round(count / long), 1)
    return (long, short) if size[0] >= size[1] else (short, long)


def fixations(gazes: Sequence[object]) -> np.ndarray:
    """(len(gazes), 2) in pixels of the scene."""
    points = [gaze.fixation for gaze in gazes if isinstance(gaze, FixatedGaze)]
    if len(points) < len(gazes):
        raise UsageError("This retina needs gazes with a fixation, as its `gaze` method makes.")
    return np.array(points, float).reshape(-1, 2)


def one_or_two(name: str, value: ArrayLike) -> tuple[Any, Any]:
    """A setting along x and y, from two numbers or from one for both."""
    numbers = np.ravel(value)
    if len(numbers) not in (1, 2) or numbers.dtype.kind not in "iuf":
        raise UsageError(f"{name} is one number or two, not {value!r}.")
    return numbers[0].item(), numbers[-1].item()
