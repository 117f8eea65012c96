"""What a search believed after each call of the detector, rebuilt from its result."""

import itertools
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from foveal.core.classes import Classes
from foveal.core.record import Look, Run
from foveal.errors import FovealError, UsageError
from foveal.explorer import Explorer
from foveal.geometry.boxes import Size
from foveal.models.objects import LEAST_STEP
from foveal.outputs.colours import class_colours
from foveal.outputs.replay import figures, maps, track_history
from foveal.outputs.replay.calls import Call
from foveal.outputs.replay.frames import Frames
from foveal.outputs.replay.track_history import TrackHistory, TrackRecorder
from foveal.outputs.subject import Subject
from foveal.protocols import Retina, Scene
from foveal.retinas.sphere import SphereRetina
from foveal.retinas.zoom import ZoomRetina

#: An object of no confidence never counts, even with a `min_confidence` of 0.
LEAST_THRESHOLD = 1e-9
OF_THE_RETINA = ("retina", "preset", "panorama", "camera", "input_size", "any_shape", "pack")


@dataclass(frozen=True)
class History:
    """A step is one call, and the belief after it.

    Attributes:
        classes: pools the detector's scores as the search did.
        names: the classes, which everything else gives by index.
        colours: by class.
        threshold: the confidence from which an object counts, in the result and at every step.
        missed: by step; None where the belief can't tell.
        maps: see `maps.MapRecorder`.
        rebuilt: False if the belief couldn't be made again, so that only its ending is known.
    """

    size: Size
    retina: Retina[Any]
    classes: Classes
    names: list[str]
    colours: list[str]
    threshold: float
    calls: list[Call]
    missed: list[figures.Missed | None]
    tracks: list[TrackHistory]
    maps: dict[str, Frames]
    rebuilt: bool

    @classmethod
    def of(cls, subject: Subject) -> "History":
        run, options = subject.run, _options(subject)
        if not run.looks:
            raise UsageError(f"No look was made at {subject.image}, so there is nothing to replay.")
        # A stored confidence is rounded, and may lie just under the least that was asked for.
        least = run.objects.confidence.min(initial=options["min_confidence"])
        threshold = max(float(least), LEAST_THRESHOLD)
        groups = [list(own) for _, own in itertools.groupby(run.looks, lambda look: look.call)]
        recorder = TrackRecorder(threshold)
        map_recorder = maps.MapRecorder(named_policy=isinstance(options.get("policy"), str | None))
        missed: list[figures.Missed | None] = [None] * len(groups)
        if explorer := _explorer(run, options):
            retina, classes = explorer.retina, explorer.classes
            for step, looks in enumerate(groups):
                explorer.retell(looks, _views(looks, retina, subject.pixels()))
                snapshot = explorer.belief.snapshot()
                recorder.add(snapshot)
                map_recorder.add(snapshot, explorer)
                missed[step] = figures.missed(explorer.belief.progress())
            missed[-1] = missed[-1] and figures.missed(run)
        else:
            retina, classes = _retina(run, options), Classes(options.get("classes"))
        calls = [Call.of(looks, retina, classes) for looks in groups]
        names = list(dict.fromkeys([*classes.labels, *run.objects.names]))
        steps = [step for step, looks in enumerate(groups) for _ in looks]
        tracks = track_history.as_they_ended(run.objects, names, steps)
        return cls(
            size=run.size,
            retina=retina,
            classes=classes,
            names=names,
            colours=list(class_colours(run, names).values()),
            threshold=threshold,
            calls=calls,
            missed=missed,
            tracks=recorder.tracks(tracks) if explorer else tracks,
            maps=map_recorder.maps,
            rebuilt=bool(explorer),
        )

    @property
    def windowed(self) -> bool:
        """Whether every view is a plain window, which can be cut from the image."""
        return isinstance(self.retina, ZoomRetina)

    @property
    def wraps(self) -> bool:
        """Whether the image's left edge continues its right."""
        return isinstance(self.retina, SphereRetina) and self.retina.image.wraps

    @property
    def sharp_from(self) -> float:
        """The resolution from which a place counts as seen sharply."""
        return min(self.retina.native, self.retina.closest) / LEAST_STEP


def _options(subject: Subject) -> dict[str, Any]:
    """For `Explorer`. In a loaded result, a policy or a mask of the user's is a mere name."""
    options = {"min_confidence": 0.0} | subject.explorer_options | subject.run.method
    if isinstance(options.get("policy"), str) and "policy" not in subject.run.method:
        options["policy"] = None
    if not callable(options.get("valid")):
        options["valid"] = subject.pixels().valid
    return options | {"pixels": subject.pixels().read}


def _explorer(run: Run, options: dict[str, Any]) -> Explorer | None:
    """None if a part can't be made anew. The user's own belief must not be told anything twice."""
    if options.get("belief") is None or "belief" in run.method:
        with suppress(FovealError):  # such as a calibration whose file is gone
            return Explorer(run.size, **options)
    return None


def _retina(run: Run, options: dict[str, Any]) -> Retina[Any]:
    """For a run whose other parts can't be made anew."""
    if not isinstance(retina := options.get("retina"), str | None):
        return retina
    own = {key: options[key] for key in OF_THE_RETINA if key in options}
    with suppress(FovealError):
        return Explorer(run.size, **own).retina
    return ZoomRetina(run.size)


def _views(looks: list[Look], retina: Retina[Any], scene: Scene) -> list[np.ndarray] | None:
    """A belief reads only evenly sharp views, and only where it can't read the image itself."""
    if isinstance(retina, ZoomRetina) or not retina.even:
        return None
    return [retina.render(scene, look.gaze) for look in looks]
