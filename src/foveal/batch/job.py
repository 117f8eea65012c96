"""The work on one image, which is the same in this process, in another and on a cluster."""

import functools
import hashlib
import json
import os
import time
from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from foveal import api, outputs
from foveal.batch.inputs import Item
from foveal.core.threads import usable_cores
from foveal.detectors import DetectorSpec, identity_of
from foveal.errors import FovealError, InputError, UsageError, as_wrong_call
from foveal.outputs import Subject, result_json
from foveal.protocols import Scene
from foveal.retinas.aperture import Aperture
from foveal.retinas.zoom import tiles
from foveal.sources.file import checked_kind

#: A larger file is known by its size, its time and this much of its start.
MOST_HASHED = 256 * 2**20


@dataclass(frozen=True)
class Outcome:
    """What became of one input.

    Attributes:
        name: the image's, below the output folder.
        error: why it failed, in one line. It may have a result all the same, as when only one
            format could not be written.
        counts: the objects by label; None if it has no result.
        resumed: whether an earlier run had done the search.
        tiling_calls, tile: the calls that tiling would make, at this many pixels.
        camera_seconds: what a simulated camera would have needed.
    """

    name: str
    error: str | None = None
    counts: dict[str, int] | None = None
    files: list[Path] = field(default_factory=list)
    resumed: bool = False
    seconds: float = 0.0
    detector_calls: int = 0
    tiling_calls: int = 0
    tile: int = 0
    stopped: str | None = None
    expected_missed: float | None = None
    seen_sharply: float = 0.0
    camera_seconds: float | None = None


@dataclass(frozen=True)
class Prepared:
    """An image with the reading done: its earlier result, if that holds, and its pixels, if
    there are formats that it `lacks`."""

    item: Item
    fingerprint: str | None = None
    earlier: Subject | None = None
    scene: Scene | None = None
    lacks: tuple[str, ...] = ()
    error: str | None = None


@dataclass(frozen=True)
class Job:
    """
    Attributes:
        formats: those with a file for each image, "json" first.
        identity: the detector's; without one, no earlier result is trusted.
        sharing: how many searches run on one machine at once.
    """

    detector: DetectorSpec
    options: dict[str, Any]
    out: Path
    formats: tuple[str, ...]
    identity: str | None
    sharing: int = 1

    @classmethod
    def of(
        cls, detector: DetectorSpec, options: dict[str, Any], out: Path, formats: list[str]
    ) -> "Job":
        """With the options checked, and paths that hold in a worker's folder too."""
        if isinstance(detector, str | os.PathLike) and detector != "detr":
            detector = Path(detector).absolute()
        options = options | api.Pipeline(detector, **options).options
        if isinstance(options.get("calibration"), str | os.PathLike):
            options["calibration"] = Path(options["calibration"]).absolute()
        each = tuple(name for name in formats if not outputs.FORMATS[name].table)
        return cls(detector, options, out, each, identity_of(detector))

    @functools.cached_property
    def pipeline(self) -> api.Pipeline:
        threads = max(usable_cores() // self.sharing, 1) if self.sharing > 1 else None
        return api.Pipeline(self.detector, **{"threads": threads} | self.options)

    @functools.cached_property
    def recipe(self) -> bytes:
        """All but the image that a result depends on."""
        calibration = self.pipeline.calibration
        settings = api.defaults() | {"input_size": None} | self.pipeline.options
        settings["calibration"] = calibration and asdict(calibration)
        return json.dumps([self.identity, settings], default=_stable_repr).encode()

    def check(self) -> None:
        """A fault of the detector's is no image's, and ends the run."""
        with as_wrong_call():
            _ = self.pipeline.detector

    def load(self) -> None:
        self.check()
        self.pipeline.load()

    def is_new(self, item: Item) -> bool:
        """Whether it is an image with no result yet, which is sure to need the detector."""
        try:
            checked_kind(item.path)
        except InputError:
            return False
        return not os.path.exists(outputs.path_of(self.out, item.name, "json"))  # noqa: PTH110

    def __call__(self, item: Item) -> Outcome:
        return self.finish(self.prepare(item))

    def prepare(self, item: Item) -> Prepared:
        try:
            checked_kind(item.path)
            paths = {name: outputs.path_of(self.out, item.name, name) for name in self.formats}
            outputs.check_replaceable(paths["json"], "json")
            fingerprint = self._fingerprint(item) if self.identity else None
            earlier = _result_at(paths["json"], fingerprint)
            lacks = self.formats
            if earlier:  # a file older than the result is left from another
                made = paths["json"].stat().st_mtime_ns
                lacks = tuple(
                    name
                    for name, path in paths.items()
                    if not path.is_file() or path.stat().st_mtime_ns < made
                )
            scene = self.pipeline.open(item.path) if lacks else None
            return Prepared(item, fingerprint, earlier, scene, lacks)
        except Exception as error:
            return Prepared(item, error=_describe(error, item))

    def finish(self, prepared: Prepared, on_look: api.OnLook | None = None) -> Outcome:
        item, scene, subject = prepared.item, prepared.scene, prepared.earlier
        outcome = Outcome(item.name, prepared.error, resumed=subject is not None)
        if prepared.error:
            return outcome
        if prepared.lacks:
            self.load()
        try:
            if subject is None:
                assert scene
                started = time.perf_counter()
                subject = self.pipeline.run(scene, item.name, item.path, on_look).subject
                subject = replace(subject, fingerprint=prepared.fingerprint)
                outputs.write(subject, self.out, ["json"])
                outcome = replace(outcome, seconds=time.perf_counter() - started)
            elif prepared.lacks:
                settings = self.pipeline.settings
                subject = replace(subject, scene=scene, source=item.path, settings=settings)
        except UsageError:
            raise
        except Exception as error:
            return replace(outcome, error=_describe(error, item))
        return self._write_rest(subject, prepared, _summarised(outcome, subject))

    def _write_rest(self, subject: Subject, prepared: Prepared, outcome: Outcome) -> Outcome:
        """One format's failure doesn't cost the others."""
        for name in self.formats:
            try:
                if name != "json" and name in prepared.lacks:
                    outputs.write(subject, self.out, [name])
                outcome.files.append(outputs.path_of(self.out, subject.image, name))
            except Exception as error:
                outcome = replace(outcome, error=_describe(error, prepared.item))
        return outcome

    def _fingerprint(self, item: Item) -> str:
        digest = hashlib.sha256(self.recipe + os.fsencode(item.name))
        with item.path.open("rb") as file:
            while file.tell() < MOST_HASHED and (block := file.read(2**20)):
                digest.update(block)
            if (facts := os.fstat(file.fileno())).st_size > MOST_HASHED:
                digest.update(f"{facts.st_size} {facts.st_mtime_ns}".encode())
        return digest.hexdigest()[:32]


def _stable_repr(value: object) -> Any:
    """For JSON. An object with no `repr` of its own never matches that of an earlier run."""
    return value.tolist() if hasattr(value, "tolist") else repr(value)


def _result_at(path: Path, fingerprint: str | None) -> Subject | None:
    if not (fingerprint and path.is_file()):
        return None
    try:
        stored = result_json.read(path)
    except InputError:
        return None
    return stored if stored.fingerprint == fingerprint else None


def _summarised(outcome: Outcome, subject: Subject) -> Outcome:
    run, tile = subject.run, Aperture.of(subject.settings["input_size"]).size
    count = len(tiles(run.size, tile))
    return replace(
        outcome,
        counts=dict(Counter(run.objects.labels).most_common()),
        detector_calls=run.detector_calls,
        tiling_calls=count + (count > 1),  # with its pass over the whole image
        tile=max(tile),
        stopped=run.stopped,
        expected_missed=run.expected_missed,
        seen_sharply=run.seen_sharply,
        camera_seconds=subject.camera_seconds,
    )


def _describe(error: Exception, item: Item) -> str:
    """One line that names the image."""
    cause = " ".join(str(error).splitlines())
    if not isinstance(error, FovealError | OSError):
        cause = f"{type(error).__name__}: {cause}"
    return cause if item.path.name in cause else f"{item.path}: {cause}"
