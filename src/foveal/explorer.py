"""The loop: ask where to look, tell what was seen, stop."""

import itertools
import time
from collections.abc import Callable, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, overload

import numpy as np

from foveal.beliefs.objects import Pixels
from foveal.core.camera import Camera, CameraSpec
from foveal.core.classes import Classes, ClassSpec
from foveal.core.detections import Detections
from foveal.core.gazes import AnyGaze, SphereGaze
from foveal.core.input_spec import InputSpec
from foveal.core.packs import Pack
from foveal.core.record import Look, Objects, Run
from foveal.core.threads import serial_algebra
from foveal.errors import (
    InputError,
    UsageError,
    as_wrong_call,
    check_flag,
    check_option,
    is_number,
    known_options,
    whole_number,
)
from foveal.geometry.boxes import Size
from foveal.geometry.worlds import Validity
from foveal.methods import assemble
from foveal.methods.parts import BeliefSpec, PolicySpec, RetinaSpec, Setting
from foveal.models.calibration import Calibration
from foveal.policies.stopping import Stopping
from foveal.protocols import Choice


class Explorer:
    """Chooses where to look in one scene, for a caller who owns the pixels and the detector.

    Args:
        size: the scene's width and height. A camera needs none.
        classes: what to search for; see `ClassSpec`. The default is every class.
        min_confidence: objects below it are left out of the result. It doesn't affect the search.
        looks: spend this many detector calls, or fewer if nothing is left to see.
        recall: stop once this share of what looking everywhere would find is expected to be
            found. 1 looks everywhere.
        seconds: start no look that would end later than this after the explorer was made.
        first: stop at the first sure object.
        retina, belief, policy: a name, or an object that follows the protocol. A name may carry
            settings, as in "laplacian:fovea=40x30". With a retina that has a fovea, the policy
            may also be an acquisition function.
        preset: "thesis" chooses those three as Simões (2021) prints them.
        calibration: a file from `foveal calibrate`, in place of the shipped one.
        seed: for the policies that draw at random, and for a fovea's first gaze.
        input_size, any_shape: what the detector takes; see `InputSpec`.
        pack: `ask` gives a `Pack`, whose gazes share one call, in place of each gaze.
        valid: tells where the scene holds data; see `Scene.valid`.
        pixels: reads the scene, as `Scene.read` does, so that the search can go to places that
            look like its finds. Without it, the views that are told serve, though less well.
        panorama: True for an equirectangular scene, or the degrees (left, right, bottom, top)
            of one that is a part of the sphere, with the pitch and roll of one that is tilted.
            Gazes then have a `pose`.
        camera: the `Camera` that takes the looks, whose travel the policy then weighs.
        commit: "stubborn" or "indecisive": whether a camera keeps its goal after a look on the way.
        clock: what `seconds` are read from.
    """

    @known_options()
    def __init__(
        self,
        size: Size | None = None,
        *,
        classes: ClassSpec = None,
        min_confidence: float = 0.3,
        looks: int | None = None,
        recall: float | None = None,
        seconds: float | None = None,
        first: bool = False,
        retina: RetinaSpec = None,
        belief: BeliefSpec = None,
        policy: PolicySpec = None,
        preset: str | None = None,
        calibration: str | Path | Calibration | None = None,
        seed: int = 0,
        input_size: int | Size = 640,
        any_shape: bool = False,
        pack: bool = False,
        valid: Validity | None = None,
        pixels: Pixels | None = None,
        panorama: bool | Sequence[float] | None = None,
        camera: CameraSpec = None,
        commit: str | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        _check_parts(retina, belief, policy, preset, commit, calibration)
        check_flag("any_shape", any_shape)
        check_flag("pack", pack)
        self._clock, self._started = clock, clock()
        self.camera = None if camera is None else Camera.of(camera)
        if pack and self.camera:
            raise UsageError("A camera takes one view at a time, so its views can't be packed.")
        if commit and not self.camera:
            raise UsageError("commit is for a camera, whose moves take time.")
        input_spec, bounds = InputSpec.of(input_size, any_shape), None
        if self.camera or panorama not in (None, False):
            from foveal.methods import sphere

            bounds = sphere.bounds_of(panorama)
            if self.camera and size is None:
                size = sphere.natural_size(self.camera, input_spec, bounds)
        if size is None or np.shape(size) != (2,) or not all(_is_length(side) for side in size):
            raise UsageError(f"size is (width, height) in whole pixels, not {size!r}.")
        right = is_number(min_confidence) and 0 <= min_confidence <= 1
        check_option("min_confidence", min_confidence, right, "a number in 0..1")
        self.size = int(size[0]), int(size[1])
        self.min_confidence = min_confidence
        self.stopping = Stopping(looks, recall, seconds, first)
        if isinstance(calibration, str | Path):
            with as_wrong_call():
                calibration = Calibration.load(calibration)
        rng = np.random.default_rng(whole_number("seed", seed, 0))
        self.classes = Classes(classes, calibration.aliases if calibration else None)
        self._packs, self._gazes = pack, list[AnyGaze]()
        scene = valid, pixels, pack, self.stopping, self._gazes
        setting = Setting(self.size, input_spec, self.classes, calibration, rng, *scene)
        if bounds:
            chosen = retina or preset, belief, policy, commit
            parts = sphere.assemble(setting, bounds, self.camera, *chosen)
        else:
            parts = assemble(setting, retina, belief, policy, preset)
        self.retina, self.belief, self.policy = parts.retina, parts.belief, parts.policy
        #: The caller should `check` it against the detector, which an explorer never sees.
        self.calibration = parts.calibration
        named = {"retina": retina, "belief": belief, "policy": policy, "preset": preset}
        self._method: dict[str, Any] = {k: v for k, v in named.items() if isinstance(v, str)}
        if bounds:
            self._method["panorama"] = list(bounds)
        if self.camera:
            self._method["camera"] = str(self.camera)
        if self._method and input_spec.size != InputSpec().size:
            self._method["input_size"] = list(input_spec.size)
        self.looks: list[Look] = []
        #: Why the latest `ask` gave nothing: a key of `stopping.REASONS`.
        self.stopped: str | None = None
        self._unreached: set[AnyGaze | Pack] = set()
        self._asked = self._started
        self._round = 0.0

    @property
    def calls(self) -> int:
        """Those of the detector so far."""
        return self.looks[-1].call + 1 if self.looks else 0

    @overload
    def ask(self) -> Any: ...
    @overload
    def ask(self, count: int) -> list[Any]: ...
    @serial_algebra()
    def ask(self, count: int | None = None) -> Any:
        """The next gaze, or with `pack` the next `Pack`; None when the search is over.

        With `count`, a list of up to that many that don't waste each other, which is empty when
        the search is over. Tell them all, in any order, before asking again.
        """
        if count is not None:
            whole_number("count", count, 1)
        self._asked = self._clock()
        choices = (c for c in self.policy.choose(self.belief) if c.gaze not in self._unreached)
        gazes: list[Any] = []
        for made in itertools.islice(itertools.count(self.calls), count or 1):
            reason = self.stopping.spent(made, self._asked - self._started + self._round)
            if not reason:
                choice = next(choices, None)
                reason = self._reason_to_skip(choice)
                if choice and self.camera and not reason:
                    reason = self._too_far(self.camera, [*gazes, *Pack.of(choice.gaze).gazes])
                if choice and not reason:
                    gazes.append(Pack.of(choice.gaze) if self._packs else choice.gaze)
            if reason:
                break
        self.stopped = None if gazes else reason
        return next(iter(gazes), None) if count is None else gazes

    @serial_algebra()
    def tell(
        self,
        gaze: AnyGaze | Pack,
        detections: Detections,
        *,
        reached: AnyGaze | None = None,
        view: np.ndarray | None = None,
    ) -> None:
        """Take in what the detector saw in one call, with boxes in pixels of `gaze.view_size`.

        Args:
            reached: the gaze that a camera really got to, if not the one asked for.
            view: the pixels that the detector was given. With them, featureless areas come last.
        """
        if not isinstance(detections, Detections):
            raise InputError(
                f"A detector must return foveal.Detections, not {type(detections).__name__}."
            )
        pack, call = Pack.of(reached or gaze), self.calls
        if view is not None and np.shape(view) != (*pack.view_size[::-1], 3):
            raise UsageError(f"view must be RGB of size {pack.view_size}, not {np.shape(view)}.")
        found = pack.split(detections.usable(pack.view_size))
        looks = [
            Look(each, own, self.retina.locate(each), call)
            for each, own in zip(pack.gazes, found, strict=True)
        ]
        self.retell(looks, None if view is None else pack.views(view))
        if reached and reached != gaze and not self._on_its_way(gaze):
            self._unreached.add(gaze)  # asking for it again would end in the same place
        self._round = 0.0 if self.camera else self._clock() - self._asked

    @serial_algebra()
    def retell(self, looks: Sequence[Look], views: Sequence[np.ndarray] | None = None) -> None:
        """Take in looks as a run has them, such as those of one call, with their views if any."""
        for index, look in enumerate(looks):
            self.belief.update(look, views[index] if views else None)
            self.looks.append(look)
            self._gazes.append(look.gaze)

    @property
    @serial_algebra()
    def objects(self) -> Objects:
        """The objects so far."""
        return self.belief.objects(self.min_confidence)

    @serial_algebra()
    def result(self) -> Run:
        """The run so far."""
        progress = self.belief.progress()
        ending = self.stopped, progress.expected_missed, progress.seen_sharply
        looks, interval = tuple(self.looks), progress.missed_interval
        return Run(
            self.size, self.objects, looks, *ending, missed_interval=interval, method=self._method
        )

    def _on_its_way(self, goal: AnyGaze | Pack) -> bool:
        if self.camera and isinstance(goal, SphereGaze):
            return self.camera.made_headway(self._gazes, goal)
        return False

    def _too_far(self, camera: Camera, gazes: list[AnyGaze]) -> str | None:
        """The deadline, if the camera couldn't make these looks by then."""
        latest = self._gazes[-1:]
        ends = np.append(0, camera.timeline(latest + gazes))
        ending = self._asked - self._started + ends[-1] - ends[len(latest)]
        return self.stopping.spent(self.calls + len(gazes) - 1, ending)

    def _reason_to_skip(self, choice: Choice | None) -> str | None:
        if self.looks and self.stopping.needs_progress:
            return self.stopping.satisfied(self.belief.progress(), choice)
        return self.stopping.converged(choice)


def _check_parts(
    retina: object, belief: object, policy: object, preset: object, commit: object, fitted: object
) -> None:
    for name, part, methods in (
        ("retina", retina, ["render", "locate"]),
        ("belief", belief, ["update", "objects", "progress"]),
        ("policy", policy, ["__call__" if callable(policy) else "choose"]),
    ):
        lacking = [f"`{method}`" for method in methods if not hasattr(part, method)]
        if lacking and not isinstance(part, str | None):
            needs = ", ".join(lacking)
            raise UsageError(f"A {name} is a name, or an object with {needs}, not {part!r}.")
    for name, value in (("preset", preset), ("commit", commit)):
        check_option(name, value, isinstance(value, str | None), "a name")
    right = isinstance(fitted, str | Path | Calibration | None)
    check_option("calibration", fitted, right, "a file's path, or what `calibrate` returns")


def _is_length(side: object) -> bool:
    return isinstance(side, Integral) and int(side) > 0
