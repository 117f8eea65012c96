"""What a search believed after each look, rebuilt from its result."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foveal.beliefs.objects import ObjectBelief
from foveal.core.classes import Classes
from foveal.core.gazes import Gaze
from foveal.core.record import Look, Run
from foveal.errors import FovealError, UsageError
from foveal.explorer import Explorer
from foveal.geometry.boxes import Size
from foveal.outputs.colours import class_colours
from foveal.outputs.replay import figures
from foveal.outputs.replay.footprints import Footprint
from foveal.outputs.replay.frames import Frames
from foveal.outputs.replay.readers import ChartReader, Reading, ResultReader
from foveal.outputs.replay.track_history import TrackHistory, TrackRecorder
from foveal.outputs.subject import Subject
from foveal.protocols import Retina, Scene
from foveal.retinas.sphere import SphereRetina
from foveal.retinas.zoom import ZoomRetina

#: Of a look's own boxes, the strongest are kept: this many, and down to this score.
MOST_BOXES, WEAKEST_SCORE = 40, 0.05
#: An object of no confidence never counts, even with a `min_confidence` of 0.
LEAST_THRESHOLD = 1e-9
OF_THE_RETINA = ("retina", "preset", "panorama", "camera", "input_size", "any_shape")


@dataclass(frozen=True)
class Step:
    """A look, and the belief after it; see `Progress` and `Reading`. What it can't tell is None.

    Attributes:
        boxes: the detector's, each as x0, y0, x1, y1 in the view, class and score in per cent.
        missed: the objects expected to be missed, rounded as they are shown.
    """

    gaze: Gaze
    footprint: Footprint
    boxes: np.ndarray
    missed: float | None
    needed: float


@dataclass(frozen=True)
class History:
    """
    Attributes:
        names: the classes, which everything else gives by index.
        colours: by class.
        threshold: the confidence from which an object counts, in the result and at every step.
        maps: the maps of `Reading`, with a frame for each step.
        retina: one whose views are more than windows of the scene, if it had such.
        rebuilt: False if the belief couldn't be made again, so that only its ending is known.
    """

    size: Size
    names: list[str]
    colours: list[str]
    threshold: float
    steps: list[Step]
    tracks: list[TrackHistory]
    maps: dict[str, Frames]
    retina: Retina | None
    rebuilt: bool

    @classmethod
    def of(cls, subject: Subject) -> "History":
        run, options = subject.run, _options(subject)
        if not run.looks:
            raise UsageError(f"No look was made at {subject.image}, so there is nothing to replay.")
        classes = Classes(options.get("classes"))
        # A stored confidence is rounded, and may lie just under the least that was asked for.
        least = run.objects.confidence.min(initial=options["min_confidence"])
        threshold = max(float(least), LEAST_THRESHOLD)
        own_boxes = [_strongest(look, classes) for look in run.looks]
        names = list(dict.fromkeys([*classes.labels, *run.objects.names]))
        read: Callable[[Look], Reading] = ResultReader(run.objects, names)
        if explorer := _explorer(run, options):
            read = _reader(explorer, subject.pixels(), options.get("policy"))
        retina = explorer.retina if explorer else _retina(run, options)
        retina = None if isinstance(retina, ZoomRetina) else retina
        recorder, steps = TrackRecorder(threshold), []
        maps: dict[str, Frames] = {}
        for look, strongest in zip(run.looks, own_boxes, strict=True):
            reading = read(look)
            recorder.add(reading.table)
            for name, grid in reading.maps.items():
                if name not in maps:
                    maps[name] = Frames(grid.shape, slack=int(name == "gain"))
                maps[name].add(grid)
            steps.append(_step(look.gaze, retina, strongest, reading))
        tracks = recorder.tracks(run.objects, names)
        if steps[-1].missed is not None:
            steps[-1] = replace(steps[-1], missed=figures.missed(run.expected_missed))
        colours = list(class_colours(run, names).values())
        return cls(run.size, names, colours, threshold, steps, tracks, maps, retina, bool(explorer))

    @property
    def wraps(self) -> bool:
        """Whether the image's left edge continues its right."""
        return isinstance(self.retina, SphereRetina) and self.retina.image.wraps


def _options(subject: Subject) -> dict[str, Any]:
    """For `Explorer`. In a loaded result, a policy or a mask of the user's is a mere name."""
    options = {"min_confidence": 0.0} | subject.explorer_options | subject.run.method
    if isinstance(options.get("policy"), str) and "policy" not in subject.run.method:
        options["policy"] = None
    if not callable(options.get("valid")):
        options["valid"] = subject.pixels().valid
    return options


def _explorer(run: Run, options: dict[str, Any]) -> Explorer | None:
    """None if a part can't be made anew. The user's own belief must not be told anything twice."""
    if options.get("belief") is None or "belief" in run.method:
        with suppress(FovealError):  # such as a calibration whose file is gone
            return Explorer(run.size, **options)
    return None


def _reader(explorer: Explorer, scene: Scene, policy: object) -> Callable[[Look], Reading]:
    belief: Any = explorer.belief
    if isinstance(explorer.retina, SphereRetina):
        from foveal.outputs.replay.spherical import SphereReader

        return SphereReader(belief, scene)
    if isinstance(belief, ObjectBelief):
        return ChartReader(belief, scene)
    from foveal.outputs.replay.foveated import FoveatedReader

    return FoveatedReader(belief, explorer.policy if isinstance(policy, str | None) else None)


def _retina(run: Run, options: dict[str, Any]) -> Retina | None:
    """For a run whose other parts can't be made anew."""
    if not isinstance(retina := options.get("retina"), str | None):
        return retina
    own = {key: options[key] for key in OF_THE_RETINA if key in options}
    with suppress(FovealError):
        return Explorer(run.size, **own).retina
    return None


def _strongest(look: Look, classes: Classes) -> np.ndarray:
    scores = classes.pool(look.detections)[:, : classes.wanted]
    if not scores.size:
        return np.zeros((0, 6), int)
    best = scores.max(axis=1)
    rows = np.argsort(-best)[:MOST_BOXES]
    table = np.column_stack([look.detections.xyxy, scores.argmax(axis=1), 100 * best])
    return np.rint(table[rows[best[rows] >= WEAKEST_SCORE]]).astype(int)


def _step(gaze: Gaze, retina: Retina | None, boxes: np.ndarray, reading: Reading) -> Step:
    missed = reading.progress.expected_missed if reading.progress else None
    return Step(gaze, Footprint.of(gaze, retina), boxes, figures.missed(missed), reading.needed)
