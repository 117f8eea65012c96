"""The work on one image, which is the same in this process, in another and on a cluster."""

import functools
import json
import os
import time
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import foveal
from foveal import api, outputs
from foveal.batch.inputs import Item
from foveal.core.input_spec import InputSpec
from foveal.core.threads import usable_cores
from foveal.detectors import DetectorSpec, anchored, declared_input, identity_of
from foveal.errors import FovealError, InputError, UsageError, as_wrong_call, describe
from foveal.models.calibration import SHIPPED
from foveal.outputs import Subject, saving
from foveal.protocols import Scene
from foveal.retinas.zoom import tiles
from foveal.sources.file import checked_kind
from foveal.storage import receipts
from foveal.storage.digests import ImageId, digest, file_digest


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
        stamp: tells its result from any that takes its place.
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
    missed_interval: tuple[float, float] | None = None
    seen_sharply: float = 0.0
    camera_seconds: float | None = None
    stamp: receipts.Stamp | None = None


@dataclass(frozen=True)
class Prepared:
    """An image with the reading done: its earlier result, if that holds, and its pixels, if
    there are formats that it `lacks`."""

    item: Item
    image_id: ImageId = field(default_factory=ImageId)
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
        indexed: see `Subject`.
    """

    detector: DetectorSpec
    options: dict[str, Any]
    out: Path
    formats: tuple[str, ...]
    identity: str | None
    sharing: int = 1
    indexed: bool = False

    @classmethod
    def of(
        cls, detector: DetectorSpec, options: dict[str, Any], out: Path, formats: list[str]
    ) -> "Job":
        """With the options checked, and paths that hold in a worker's folder too."""
        options = options | api.Pipeline(detector, **options).options
        detector = anchored(detector)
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
        settings["calibration"] = calibration and calibration.as_dict()
        declared = {}
        if not isinstance(self.detector, str | os.PathLike):  # a file's identity covers these
            detector = self.pipeline.detector
            declared = declared_input(detector) | {"names": getattr(detector, "names", None)}
        shipped = [file_digest(path) for path in sorted(SHIPPED.rglob("*")) if path.is_file()]
        parts = [foveal.__version__, shipped, self.identity, declared, settings]
        return json.dumps(parts, default=_stable_repr).encode()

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
        return not os.path.exists(self._path(item, "json"))  # noqa: PTH110

    def __call__(self, item: Item) -> Outcome:
        return self.finish(self.prepare(item))

    def prepare(self, item: Item) -> Prepared:
        try:
            checked_kind(item.path)
            image_id, path = ImageId.of_file(item.path), self._path(item, "json")
            earlier, fingerprint = saving.earlier_result(path), None
            if self.identity:
                fingerprint = digest(self.recipe + os.fsencode(f"{item.name} {image_id.content}"))
            if earlier and fingerprint and earlier.fingerprint == fingerprint:
                earlier = replace(earlier, image=item.name)
                lacks = tuple(
                    name
                    for name in self.formats[1:]
                    if receipts.stamps_of(self._path(item, name)) != (earlier.stamp,)
                )
                scene = self.pipeline.open(item.path) if lacks else None
                return Prepared(item, image_id, fingerprint, earlier, scene, lacks)
            scene = self.pipeline.open(item.path)
            if earlier:  # now, and not after a search that can't be saved
                saving.check_replaceable(earlier, path, image_id, scene.size)
            return Prepared(item, image_id, fingerprint, None, scene, self.formats)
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
                subject = replace(
                    subject, image_id=prepared.image_id, fingerprint=prepared.fingerprint
                )
                subject = saving.save_result(subject, self.out)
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
        faults = []
        for name in self.formats:
            try:
                if name != "json" and name in prepared.lacks:
                    saving.save(replace(subject, indexed=self.indexed), self.out, [name])
                outcome.files.append(self._path(prepared.item, name))
            except Exception as error:
                faults.append(_describe(error, prepared.item))
        return replace(outcome, error=" ".join(faults) or None)

    def _path(self, item: Item, name: str) -> Path:
        return outputs.path_of(self.out, item.name, name)


def _stable_repr(value: object) -> Any:
    """For JSON. An object with no `repr` of its own never matches that of an earlier run."""
    return value.tolist() if hasattr(value, "tolist") else repr(value)


def _summarised(outcome: Outcome, subject: Subject) -> Outcome:
    run, tile = subject.run, InputSpec.of(subject.settings.get("input_size", 640)).size
    count = len(tiles(run.size, tile))
    missed, interval = subject.missed()
    return replace(
        outcome,
        counts=dict(Counter(run.objects.labels).most_common()),
        detector_calls=run.detector_calls,
        tiling_calls=count + (count > 1),  # with its pass over the whole image
        tile=max(tile),
        stopped=run.stopped,
        expected_missed=missed,
        missed_interval=interval,
        seen_sharply=run.seen_sharply,
        camera_seconds=subject.camera_seconds,
        stamp=subject.stamp,
    )


def _describe(error: Exception, item: Item) -> str:
    """One line that names the image."""
    cause = " ".join(describe(error).splitlines())
    if not isinstance(error, FovealError | OSError):
        cause = f"{type(error).__name__}: {cause}"
    return cause if item.path.name in cause else f"{item.path}: {cause}"
