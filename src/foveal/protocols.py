"""The parts of the loop. Anything with these methods plugs into `Explorer`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar, runtime_checkable

import numpy as np

from foveal.core.record import Gaze, Look, Objects, Progress, Size, Window


@runtime_checkable
class Scene(Protocol):
    """Where pixels come from."""

    @property
    def size(self) -> Size: ...

    def read(self, window: Window, size: Size) -> np.ndarray:
        """A window scaled to `size`, as (height, width, 3) uint8 RGB."""

    def valid(self, window: Window, size: Size) -> np.ndarray | None:
        """Which of a window's (height, width) cells hold any data; None if all do."""


class Retina(Protocol):
    """Turns a gaze into the detector's input, and tells how sharply that shows each place."""

    @property
    def name(self) -> str:
        """What a calibration knows it by."""

    @property
    def size(self) -> Size:
        """That of the scene."""

    def render(self, scene: Scene, gaze: Gaze) -> np.ndarray:
        """The view: uint8 RGB of `gaze.view_size`."""

    def to_scene(self, gaze: Gaze, xyxy: np.ndarray) -> np.ndarray:
        """Boxes in pixels of the view, (N, 4), in pixels of the scene."""

    def resolution(self, gazes: Sequence[Gaze], points: np.ndarray) -> np.ndarray:
        """Resolved pixels for each scene pixel, (len(gazes), N), at (N, 2) points in view."""


class Belief(Protocol):
    """What is where, given the looks so far."""

    def update(self, look: Look, view: np.ndarray | None = None) -> None:
        """Take in a look. `view` is what the detector was given, if the caller has it."""

    def objects(self, min_confidence: float = 0.0) -> Objects: ...

    def progress(self) -> Progress: ...


@dataclass(frozen=True)
class Choice:
    """A gaze, and whether it is worth its call to someone who set no budget."""

    gaze: Gaze
    worthwhile: bool = True


B = TypeVar("B", bound=Belief, contravariant=True)


@runtime_checkable
class Policy(Protocol[B]):
    """Chooses gazes."""

    def choose(self, belief: B) -> Iterator[Choice]:
        """The best gaze, then the best to go with it, and so on; nothing if all has been seen.

        The belief doesn't change while the iterator is read, and few items are taken.
        """
