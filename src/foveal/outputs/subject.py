"""What every format is written from."""

from dataclasses import dataclass

from foveal.errors import UsageError
from foveal.protocols import Scene
from foveal.record import Run


@dataclass(frozen=True)
class Subject:
    """A run, with the names of its image and detector, and its pixels if they are at hand."""

    run: Run
    image: str
    detector: str
    scene: Scene | None = None

    def pixels(self) -> Scene:
        if self.scene is None:
            raise UsageError("This format needs the image, which a loaded result doesn't hold.")
        return self.scene
