"""`explore`: the whole loop on one image."""

import functools
import inspect
import logging
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import foveal
from foveal import outputs
from foveal.core.camera import Camera
from foveal.core.classes import Classes
from foveal.core.packs import Pack
from foveal.core.record import Run
from foveal.detectors import (
    DetectorSpec,
    declared_input,
    detect_all,
    load_detector,
    name_of,
    title_of,
)
from foveal.errors import (
    InputError,
    UsageError,
    check_option,
    is_number,
    known_options,
    whole_number,
)
from foveal.explorer import Explorer
from foveal.geometry.sphere import Placement
from foveal.models.calibration import Calibration
from foveal.outputs import Subject, result_json, saving
from foveal.outputs.subject import OUTSIDE_THE_LOOP
from foveal.protocols import Scene
from foveal.retinas.simulated_camera import SimulatedCamera
from foveal.sources import BandSpec, Source, open_scene, parse_bands, stream
from foveal.sources.file import checked_kind
from foveal.sources.panorama import check_span, place, strip
from foveal.storage.digests import ImageId, digest

OnLook = Callable[[Explorer], None]
#: Options are checked by making an explorer for a scene of this size, which may be a panorama's.
TRIAL_SIZE = (64, 32)
#: An image with no file is known by a view of it, with sides of at most this many pixels.
HASHED_SIDE = 2048

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(Run):
    """A run on one image, with what made it; see `Subject` for the further attributes."""

    image: str
    detector: str
    scene: Scene | None = None
    source: Path | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    detector_title: str | None = None
    version: str = foveal.__version__
    image_id: ImageId | None = None

    def __repr__(self) -> str:
        objects, calls = len(self.objects), self.detector_calls
        return f"<Result of {self.image}: {objects} objects in {calls} calls>"

    def _repr_html_(self) -> str | None:
        """In a notebook, the replay page. Without its image a result shows as text."""
        from foveal.outputs import replay

        return replay.framed(replay.page(self.subject)) if self.scene else None

    @property
    def camera_seconds(self) -> float | None:
        return self.subject.camera_seconds

    def __getstate__(self) -> dict[str, Any]:
        """A pickle leaves the pixels behind."""
        return vars(self) | {"scene": None, "image_id": self._image_id}

    @property
    def subject(self) -> Subject:
        made = self.image, self.detector, self.scene, self.source, self.settings
        return Subject(self, *made, self.detector_title, self.version)

    @functools.cached_property
    def _image_id(self) -> ImageId:
        """Pixels are hashed only if the result is saved."""
        if self.image_id or not self.scene:
            return self.image_id or ImageId()
        width, height = (min(side, HASHED_SIDE) for side in self.size)
        view = self.scene.read((0, 0, *self.size), (width, height))
        return ImageId(digest(repr(self.size).encode() + view.tobytes()))

    def save(
        self,
        folder: str | Path,
        formats: str | Iterable[str] | None = None,
        *,
        annotations: str | Path | None = None,
    ) -> list[Path]:
        """Write `folder/<image>.json` and a picture, or the named formats. Returns the paths.

        Another image's result is never replaced, nor a file that foveal didn't write or that was
        edited since: either raises an error.

        Args:
            annotations: the COCO file whose ids to use. The default is one near the image.
        """
        default = outputs.DEFAULT_FORMATS if self.scene else ["json"]
        names, ids = outputs.parse_formats(default if formats is None else formats), None
        if "coco" in names:
            from foveal.outputs.coco import CocoIds

            near, named = self.source and self.source.parent, annotations and Path(annotations)
            ids = CocoIds.find({self.image: self.source}, near, named or None)
        subject = replace(self.subject, image_id=self._image_id)
        return saving.save(subject, Path(folder), names, ids)

    def save_animation(self, path: str | Path) -> Path:
        """Write the looks one after another, as a GIF, WebP or PNG by the path's suffix."""
        from foveal.outputs.replay import movie

        return movie.save(self.subject, Path(path))

    def to_supervision(self) -> Any:
        """The objects as `supervision.Detections`."""
        from foveal.outputs.supervision import to_supervision

        return to_supervision(self.objects, self.size)

    @classmethod
    def load(cls, path: str | Path, image: "Source | None" = None) -> "Result":
        """Read a saved JSON result. With its `image`, it can be saved in every format."""
        stored = result_json.read(Path(path))
        scene = None if image is None else open_scene(image, stored.settings.get("bands"))
        if scene and scene.size != stored.run.size:
            raise InputError(f"{path} is for an image of size {stored.run.size}, not {scene.size}.")
        return cls(
            **_run_fields(stored.run),
            image=stored.image,
            detector=stored.detector,
            scene=scene,
            source=_file_of(image),
            settings=stored.settings,
            detector_title=stored.detector_title,
            version=stored.version,
            image_id=stored.image_id,
        )


class Pipeline:
    """A detector and options, ready for any number of images. The arguments are `explore`'s.

    Wrong options are refused here, before the model is loaded.
    """

    def __init__(
        self,
        detector: DetectorSpec = "detr",
        *,
        bands: BandSpec = None,
        batch: int | None = None,
        threads: int | None = None,
        span: float | None = None,
        **options: Any,
    ) -> None:
        for name, count in (("batch", batch), ("threads", threads)):
            if count is not None:
                whole_number(name, count, 1)
        check_option("span", span, span is None or is_number(span), "a number of degrees")
        options["classes"] = Classes(options.get("classes")).pools or None
        check_span(span)
        if options.get("panorama") not in (None, True, False):
            raise UsageError("panorama is True or False here; for a strip of one, give its span.")
        if options.get("camera") is not None:
            options["camera"] = str(Camera.of(options["camera"]))
            options.setdefault("pack", False)
        trial: dict[str, Any] = options | ({"panorama": True} if span else {})
        self._trial = Explorer(TRIAL_SIZE, **trial)
        self._spec, self._threads = detector, threads
        #: As given. `settings` adds what the detector declares, and the defaults.
        self.options: dict[str, Any] = options | {"bands": parse_bands(bands)}
        self.options |= {"batch": batch, "span": span}

    @property
    def calibration(self) -> Calibration | None:
        return self._trial.calibration

    @functools.cached_property
    def detector(self) -> Any:
        """Checked against the classes and the calibration."""
        detect = load_detector(self._spec, self._threads)
        if self.calibration:
            self.calibration.check(detector=name_of(detect), title=title_of(detect))
        if names := getattr(detect, "names", None):
            self._trial.classes.check(names)
        return detect

    def load(self) -> None:
        """Load the weights of a detector that would otherwise wait for its first call."""
        if isinstance(self._spec, str | os.PathLike) and hasattr(self.detector, "load"):
            self.detector.load()

    @functools.cached_property
    def settings(self) -> dict[str, Any]:
        return defaults() | declared_input(self.detector) | self.options

    def open(self, image: Source) -> Scene:
        return open_scene(image, self.options["bands"])

    def run(
        self, scene: Scene, name: str, origin: "Source | None" = None, on_look: OnLook | None = None
    ) -> Result:
        """`origin` is what the scene was opened from."""
        options = {k: v for k, v in self.settings.items() if k not in OUTSIDE_THE_LOOP}
        if options["calibration"]:  # its file is read once
            options["calibration"] = self.calibration
        options.setdefault("valid", scene.valid)
        options["pixels"] = scene.read
        options["panorama"] = bounds = self._bounds(scene, name, origin)
        camera = None
        if options["camera"]:
            camera = rig = SimulatedCamera(scene, options["camera"], panorama=bounds)
            options["clock"] = lambda: rig.seconds
        explorer = Explorer(scene.size, **options)
        render = functools.partial(explorer.retina.render, scene)
        while gazes := explorer.ask(self._batch(explorer.calls)):
            views = [
                camera.capture(gaze)[1] if camera else Pack.of(gaze).render(render)
                for gaze in gazes
            ]
            for gaze, view, found in zip(
                gazes, views, detect_all(self.detector, views), strict=True
            ):
                explorer.tell(gaze, found, view=view)
                log.debug("%s: call %d gave %d boxes", name, explorer.calls, len(found))
                if on_look:
                    on_look(explorer)
        run = explorer.result()
        log.info("%s: %d objects in %d calls", name, len(run.objects), run.detector_calls)
        return Result(
            **_run_fields(run),
            image=name,
            detector=name_of(self.detector),
            scene=scene,
            source=_file_of(origin),
            settings=self.settings,
            detector_title=title_of(self.detector),
        )

    def _bounds(self, scene: Scene, name: str, origin: "Source | None") -> Placement | None:
        """Where the scene lies on the sphere. Parts that need a flat image overrule metadata."""
        settings, trial = self.settings, self._trial
        plain = settings["retina"] in (None, "zoom") and settings["belief"] in (None, "objects")
        plain &= isinstance(settings["policy"], str | None) and not settings["preset"]
        wanted = settings["panorama"] if plain or trial.camera else bool(settings["panorama"])
        bounds = place(origin, scene.size, name, wanted, settings["span"])
        return bounds or (strip(scene.size) if trial.camera else None)

    def _batch(self, made: int) -> int:
        """The first looks gain most from seeing each other's results, so batches start small."""
        best = 1 if self._trial.camera else getattr(self.detector, "batch_size", 1)
        return self.settings["batch"] or max(min(best, made // 3), 1)


@known_options(Pipeline, Explorer)
def explore(
    image: Source,
    *,
    detector: DetectorSpec = "detr",
    name: str | None = None,
    on_look: OnLook | None = None,
    **options: Any,
) -> Result:
    """Find the objects in an image.

    Args:
        image: a path, a file's bytes, an open file, an array (grey, RGB or RGBA) or a PIL image.
        detector: "detr", an ONNX or `.pt` file, a model's folder, "owner/name" on Hugging Face,
            a model of Ultralytics or `transformers`, or a function from an (H, W, 3) uint8 RGB
            array to `Detections`.
        name: what the result is saved under. The default is the file's name, or "image".
        on_look: called after each call of the detector.
        options: those of `Explorer`, such as `classes`, `looks` and `recall`, and:
            pack: on by default here, so that several windows share a call where that pays.
            bands: the red, green and blue bands, or one grey, numbered from 1.
            batch: the calls to choose and make at once. By default batches grow from 1 to the
                detector's own `batch_size`, which on a CPU is 1.
            panorama: whether the image is equirectangular. By default its metadata decides.
            span: the degrees across an image that is a strip of a panorama.
            camera: is simulated over the image, and `seconds` are then its own.
            threads: for a model from a file. The default is one for each core.
    """
    check_option("name", name, isinstance(name, str | None), "text")
    check_option("on_look", on_look, on_look is None or callable(on_look), "a function")
    pipeline, source = Pipeline(detector, **options), _file_of(image)
    if stream.is_stream(image):
        opened, copy = stream.open_stream(image, pipeline.open)
        result = pipeline.run(opened, name or stream.name_of(image) or "image", copy, on_look)
        return replace(result, image_id=ImageId(ImageId.of_file(copy).content))
    if source is None:
        return pipeline.run(pipeline.open(image), name or "image", image, on_look)
    checked_kind(source)
    _ = pipeline.detector  # a wrong one is refused before a large image is decoded
    with ThreadPoolExecutor(2) as readers:
        scene = readers.submit(pipeline.open, image)
        image_id = readers.submit(ImageId.of_file, source)
        pipeline.load()
    result = pipeline.run(scene.result(), name or source.name, source.absolute(), on_look)
    return replace(result, image_id=image_id.result())


@functools.cache
def defaults() -> dict[str, Any]:
    """Those of the options of `Explorer` that don't describe the scene."""
    parameters = inspect.signature(Explorer).parameters.values()
    given = (p for p in parameters if p.kind is p.KEYWORD_ONLY)
    return {p.name: p.default for p in given if p.name not in ("valid", "pixels", "clock")} | {
        "pack": True
    }


def _file_of(image: object) -> Path | None:
    return Path(image) if isinstance(image, str | os.PathLike) else None


def _run_fields(run: Run) -> dict[str, Any]:
    return {entry.name: getattr(run, entry.name) for entry in fields(Run)}
