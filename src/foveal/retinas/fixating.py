"""What the retinas with a fovea share: a gaze is a point, and sharpness falls away from it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from foveal.core.record import Gaze, Size, Window
from foveal.errors import UsageError, whole_number
from foveal.protocols import Scene
from foveal.retinas.aperture import Aperture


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

    kind = "fixating"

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
        self.frame = Aperture.of(input_size).view_size(*self.field) if input_size else self.field
        #: That of the array for the detector.
        self.view_size = self.frame
        #: Frame pixels for each scene pixel, along x and y.
        self.scale = np.divide(self.frame, self.field)
        self._held: tuple[Scene, Window, Any] | None = None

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

    def gaze(self, fixation: ArrayLike) -> Gaze:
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
        return Gaze((x0, y0, x0 + self.field[0], y0 + self.field[1]), self.view_size, (x, y))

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
        return xyxy / self.scale[[0, 1, 0, 1]] + np.array(gaze.window)[[0, 1, 0, 1]]

    def distance(self, gazes: Sequence[Gaze], points: np.ndarray) -> np.ndarray:
        """Eq. 3.3, d = √(u²/fₓ² + v²/f_y²) for offsets u, v from the fixation: (len(gazes), N)."""
        radii = self.fovea / self.scale
        (x, y), (u, v) = ((p / radii).astype("f4").T for p in (fixations(gazes), points))
        return np.sqrt((x[:, None] - u) ** 2 + (y[:, None] - v) ** 2)

    def resolution(self, gazes: Sequence[Gaze], points: np.ndarray) -> np.ndarray:
        return math.sqrt(self.scale.prod()) * self.acuity(self.distance(gazes, points))


def fixations(gazes: Sequence[Gaze]) -> np.ndarray:
    """(len(gazes), 2) in pixels of the scene."""
    if any(gaze.fixation is None for gaze in gazes):
        raise UsageError("This retina needs gazes with a fixation, as its `gaze` method makes.")
    return np.array([gaze.fixation for gaze in gazes], float).reshape(-1, 2)


def one_or_two(name: str, value: ArrayLike) -> tuple[Any, Any]:
    """A setting along x and y, from two numbers or from one for both."""
    numbers = np.ravel(value)
    if len(numbers) not in (1, 2) or numbers.dtype.kind not in "iuf":
        raise UsageError(f"{name} is one number or two, not {value!r}.")
    return numbers[0].item(), numbers[-1].item()
