"""The parts of the loop. Anything with these methods plugs into `Explorer`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol, TypeVar, runtime_checkable

import numpy as np

from foveal.core.gazes import AnyGaze
from foveal.core.input_spec import InputSpec
from foveal.core.packs import Pack
from foveal.core.record import Look, Objects, Progress, Snapshot
from foveal.geometry.boxes import Size, Window
from foveal.geometry.transforms import Transform
from foveal.geometry.worlds import World

G = TypeVar("G", bound=AnyGaze, contravariant=True)


@runtime_checkable
class Scene(Protocol):
    """Where pixels come from."""

    @property
    def size(self) -> Size: ...

    def read(self, window: Window, size: Size) -> np.ndarray:
        """A window scaled to `size`, as (height, width, 3) uint8 RGB."""

    def valid(self, window: Window, size: Size) -> np.ndarray | None:
        """Which of a window's (height, width) cells hold any data; None if all do."""


class Retina(Protocol[G]):
    """Turns a gaze into the detector's input, and tells where in the world that lies.

    Attributes:
        size: that of the scene.
        native, closest: the resolution that counts as sharp, and the most that is of use. A
            resolution is the resolved pixels of a view for each pixel of the scene.
        even: whether a view is equally sharp all over.
    """

    size: Size
    even: bool

    @property
    def name(self) -> str:
        """What a calibration knows it by."""

    @property
    def input_spec(self) -> InputSpec: ...

    @property
    def native(self) -> float: ...

    @property
    def closest(self) -> float: ...

    @property
    def world(self) -> World: ...

    def render(self, scene: Scene, gaze: G) -> np.ndarray:
        """The view: uint8 RGB of `gaze.view_size`."""

    def locate(self, gaze: G) -> Transform: ...


class Belief(Protocol):
    """What is where, given the looks so far."""

    def update(self, look: Look, view: np.ndarray | None = None) -> None:
        """Take in a look. `view` is what the detector was given, if the caller has it."""

    def objects(self, min_confidence: float = 0.0) -> Objects: ...

    def progress(self) -> Progress: ...

    def snapshot(self) -> Snapshot:
        """For the replay, which asks only the beliefs that it can make anew by name."""
        return Snapshot.of(self.objects())


@dataclass(frozen=True)
class Choice:
    """A call's gaze or gazes, and whether it is worth making to someone who set no budget."""

    gaze: AnyGaze | Pack
    worthwhile: bool = True


B = TypeVar("B", bound=Belief, contravariant=True)


@runtime_checkable
class Policy(Protocol[B]):
    """Chooses gazes."""

    def choose(self, belief: B) -> Iterator[Choice]:
        """The best gaze, then the best to go with it, and so on; nothing if all has been seen.

        The belief doesn't change while the iterator is read, and few items are taken.
        """
