"""What every format is written from."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import foveal
from foveal.core.camera import Camera
from foveal.core.record import Run
from foveal.errors import UsageError
from foveal.protocols import Scene
from foveal.storage import receipts
from foveal.storage.digests import ImageId

if TYPE_CHECKING:
    from foveal.outputs.coco import CocoIds

#: The settings that `explore` takes and `Explorer` doesn't.
OUTSIDE_THE_LOOP = ("bands", "batch", "span")


@dataclass(frozen=True)
class Subject:
    """A run, and what made it.

    Attributes:
        image, detector: their names. The image's is its path below the output folder.
        scene, source: the pixels and their file, if they are at hand.
        settings: every option of `explore`, with the defaults and the detector's input filled in.
            In a loaded result, a part that was given as an object has only a name.
        detector_title: what people know the detector by, such as its file's name.
        version: that of the foveal that made the run.
        fingerprint: of the image, the detector and the settings, by which a batch resumes.
        checksum: of its JSON, once that has been written or read.
        edited: whether its JSON was changed after foveal wrote it.
        indexed: whether it is one of many, whose index its page can link to.
    """

    run: Run
    image: str
    detector: str
    scene: Scene | None = None
    source: Path | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    detector_title: str | None = None
    version: str = foveal.__version__
    image_id: ImageId = field(default_factory=ImageId)
    fingerprint: str | None = None
    checksum: str | None = None
    edited: bool = False
    indexed: bool = False

    @property
    def stamp(self) -> receipts.Stamp:
        """What the files that are made from it record."""
        assert self.checksum
        return receipts.Stamp(self.image, self.image_id, self.checksum)

    def pixels(self) -> Scene:
        if self.scene is None:
            raise UsageError("This format needs the image. Pass it to Result.load as `image`.")
        return self.scene

    def rows(self) -> list[tuple[str, float, list[float]]]:
        """Each object's label, confidence and corners, rounded as every format has them."""
        objects = self.run.objects
        confidence, xyxy = objects.confidence.round(5).tolist(), objects.xyxy.round(2).tolist()
        return list(zip(objects.labels, confidence, xyxy, strict=True))

    def angles(self) -> list[list[float]]:
        """Each object's yaw, pitch, width and height in degrees; none of them off a sphere."""
        objects = self.run.objects
        return [[]] * len(objects) if objects.angles is None else objects.angles.round(3).tolist()

    def missed(self) -> tuple[float | None, tuple[float, float] | None]:
        """The expected misses and their interval, rounded as the stored result has them."""
        if (expected := self.run.expected_missed) is None:
            return None, None
        mean, *ends = (round(float(x), 3) for x in (expected, *(self.run.missed_interval or ())))
        return mean, (ends[0], ends[1]) if ends else None

    @property
    def camera_seconds(self) -> float | None:
        """The time that its camera needs for the looks, if it had one."""
        if "camera" not in self.run.method:
            return None
        gazes = (look.gaze for look in self.run.looks)
        return float(Camera.of(self.run.method["camera"]).timeline(gazes).max(initial=0))

    @property
    def explorer_options(self) -> dict[str, Any]:
        """Those of an `Explorer` that, told the looks, holds the run's belief."""
        options = {k: v for k, v in self.settings.items() if k not in OUTSIDE_THE_LOOP}
        return options | {k: v for k, v in self.run.method.items() if k == "panorama"}

    @property
    def labels(self) -> list[str]:
        """The classes that were searched for, in the order of the user or the detector,
        and then any that were given to objects by hand."""
        objects = self.run.objects
        return list(
            dict.fromkeys([*(self.settings.get("classes") or objects.names), *objects.labels])
        )


@dataclass(frozen=True)
class Collection:
    """Results that go into one file.

    Attributes:
        sources: each image's name, with its file if it has one.
        stamps: those of their results, in the same order.
        load: gives the subject of one name, so that they need not all be in memory.
        ids: those of the user's COCO file, if there is one.
        shared: whether the file is a folder's, and not named after one image.
    """

    sources: dict[str, Path | None]
    stamps: list[receipts.Stamp]
    load: Callable[[str], Subject]
    ids: "CocoIds | None" = None
    shared: bool = False

    def writing(self, path: Path, opening: receipts.Opening) -> AbstractContextManager[Path]:
        """`receipts.writing`, for a file about these results."""
        return receipts.writing(path, self.stamps, opening=opening, shared=self.shared)

    def __iter__(self) -> Iterator[Subject]:
        return map(self.load, self.sources)
