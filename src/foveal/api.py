"""`explore`: the whole loop on one image."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from foveal import outputs
from foveal.detectors import DetectorSpec, declared_input, load_detector, name_of
from foveal.explorer import Explorer
from foveal.outputs import result_json
from foveal.protocols import Scene
from foveal.record import Run
from foveal.scenes import Source, open_scene


@dataclass(frozen=True, eq=False, repr=False)
class Result(Run):
    """A run on one image.

    Attributes:
        image: the image's name, under which the result is saved.
        detector: the detector's name.
        scene: the pixels, for pictures. A result that was loaded from a file has none.
    """

    image: str
    detector: str
    scene: Scene | None = field(default=None)

    def __repr__(self) -> str:
        return f"<Result of {self.image}: {len(self.objects)} objects in {len(self.looks)} looks>"

    def save(self, folder: str | Path, formats: str | Iterable[str] | None = None) -> list[Path]:
        """Write `folder/<image>.json` and a picture, or the named formats. Returns the paths."""
        if formats is None:
            formats = outputs.DEFAULT_FORMATS if self.scene else ["json"]
        subject = outputs.Subject(self, self.image, self.detector, self.scene)
        return outputs.write(subject, Path(folder), formats)

    @classmethod
    def load(cls, path: str | Path) -> "Result":
        """Read a saved JSON result."""
        subject = result_json.read(Path(path))
        return cls(**vars(subject.run), image=subject.image, detector=subject.detector)


def explore(
    image: Source,
    *,
    detector: DetectorSpec = "detr",
    on_look: Callable[[Explorer], None] | None = None,
    **options: Any,
) -> Result:
    """Find the objects in an image.

    Args:
        image: a path, an RGB array or a PIL image.
        detector: "detr", a folder of its weights, an ONNX file, or a function from an
            (H, W, 3) uint8 RGB array to `Detections`.
        on_look: called after each look.
        options: those of `Explorer`, such as `classes`, `looks` and `recall`.
    """
    scene = open_scene(image)
    detect = load_detector(detector)
    explorer = Explorer(scene.size, valid=scene.valid, **declared_input(detect) | options)
    if explorer.calibration:
        explorer.calibration.check(detector=name_of(detect))
    if names := getattr(detect, "names", None):
        explorer.classes.check(names)
    while gaze := explorer.ask():
        view = explorer.retina.render(scene, gaze)
        explorer.tell(gaze, detect(view), view=view)
        if on_look:
            on_look(explorer)
    name = Path(image).name if isinstance(image, str | os.PathLike) else "image"
    return Result(**vars(explorer.result()), image=name, detector=name_of(detect), scene=scene)
