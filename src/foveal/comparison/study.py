"""`compare`: every method on every image of a folder."""

import logging
import math
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from foveal.api import Pipeline
from foveal.calibration.rollouts import Rollout
from foveal.calibration.scope import labels_for, spread
from foveal.comparison import settings, tiling, validation, verdict
from foveal.comparison.merging import MERGES, USUAL_SCORE
from foveal.comparison.result import Comparison
from foveal.comparison.scores import Scores
from foveal.comparison.trials import NO_OPTION, THOROUGH, Method, Outcome, Searches, Tiler, merged
from foveal.comparison.validation import CalibrationGain
from foveal.core.classes import ClassSpec
from foveal.core.record import Look
from foveal.detectors import DetectorSpec, load_detector, title_of
from foveal.errors import InputError, check_flag, known_options, whole_number
from foveal.labelled.data import Truth
from foveal.models.calibration import Calibration
from foveal.sources import BandSpec, list_images

#: Wraps the images of one step of the work, and is told what that step is.
Track = Callable[[list[Any], str], Iterable[Any]]
OnError = Callable[[InputError], None]

log = logging.getLogger(__name__)


@known_options()
def compare(
    folder: str | os.PathLike[str],
    *,
    detector: DetectorSpec = "detr",
    classes: ClassSpec = None,
    tile: int | Iterable[int] | None = None,
    overlap: float = tiling.OVERLAP,
    merge: str | Iterable[str] | None = None,
    match_threshold: float | None = None,
    min_score: float | None = None,
    looks: int | Iterable[int] | None = None,
    images: int | None = None,
    bands: BandSpec = None,
    calibration: str | Path | Calibration | None = None,
    cross_validate: bool = True,
    track: Track = lambda items, _step: items,
    on_error: OnError | None = None,
) -> Comparison:
    """Run a detector as one pass, as plain tiling and under foveal, and say which to use.

    Args:
        folder: images with labels. Without any, the figures are agreement with thorough tiling.
        classes: the default is every labelled class that the detector knows.
        tile: one side or several, in pixels. The default is four, around the detector's input.
        overlap: of neighbouring tiles, as a share of their side.
        merge: one or several of "nms", "nms-ios", "greedy" and "greedy-iou".
        match_threshold: the overlap from which two boxes are merged; 0.5 by default.
        min_score: tiling drops weaker boxes; 0.002 by default, and 0.3 for greedy merging.
        looks: foveal's budgets. By default they go up to the calls of the best tiling.
        images: use only this many, spread evenly over the folder.
        calibration: for foveal, in place of the cross-validation.
        cross_validate: whether to estimate what `calibrate` would add.
        on_error: hears of an image that can't be used, which is then left out.
    """
    tiles, budgets = settings.tiles(tile), settings.budgets(looks)
    merges = settings.merges(merge, match_threshold, min_score)
    settings.check_overlap(overlap)
    check_flag("cross_validate", cross_validate)
    if images is not None:
        whole_number("images", images, 1)
    Pipeline(detector, classes=classes, bands=bands, calibration=calibration)  # checks them
    detect = load_detector(detector)
    if labelled := labels_for(folder, detect, classes):
        classes, cases = labelled.classes, [Case(one.path, one.truth) for one in labelled.images]
    else:
        cases = [Case(path) for path in list_images(folder)]
    if not cases:
        raise InputError(f"{folder} holds no images.")
    cases = spread(cases, images or len(cases))
    if labelled:
        _check_objects(cases, f"The images of {folder} have no labelled object of these classes.")

    options = {"detector": detect, "classes": classes, "bands": bands, "panorama": False}
    searches = Searches(options | {"calibration": calibration})
    tiler = Tiler(detect, classes, tiles or tiling.usual_tiles(detect), merges, overlap, bands)
    study = Study(cases, tiler, searches, track, on_error)
    if labelled and cross_validate and not calibration:
        study.sampled = spread(cases, validation.MOST_IMAGES)
    study.warm_up()
    study.each("Tiling", study.tile)
    if not labelled:
        _check_objects(study.cases, f"Tiling found nothing that scores {USUAL_SCORE} or more.")
    budgets = budgets or settings.budgets_up_to(study.calls_to_beat())
    study.each("foveal", lambda case: study.search(case, budgets))

    methods = study.scores()
    judged = verdict.judge(methods) if labelled else verdict.judge_agreement(methods)
    return Comparison(
        folder=os.fspath(folder),
        detector=title_of(detect),
        paths=[case.path for case in study.cases],
        labelled=bool(labelled),
        methods=methods,
        verdict=judged,
        calibration=study.cross_validate(judged.foveal.method),
        overlap=overlap,
        bands=bands,
    )


@dataclass(eq=False)
class Case:
    """One image. If it has no labels, thorough tiling stands in for them."""

    path: Path
    truth: Truth | None = None
    outcomes: dict[Method, Outcome] = field(default_factory=dict)
    smallest_tiles: Sequence[Look] = ()
    rollout: Rollout | None = None

    def trim(self) -> None:
        assert self.truth
        self.outcomes = {key: one.trimmed(self.truth) for key, one in self.outcomes.items()}


@dataclass
class Study:
    """
    Attributes:
        cases: those that have not failed.
        sampled: those whose looks are kept for the cross-validation.
    """

    cases: list[Case]
    tiler: Tiler
    searches: Searches
    track: Track
    on_error: OnError | None
    sampled: Sequence[Case] = ()

    def warm_up(self) -> None:
        """Load the detector and foveal's models, so that no method is charged for that."""
        width, height = tiling.input_spec_of(self.tiler.detector).size
        blank = np.zeros((2 * height, 2 * width, 3), np.uint8)
        self.searches.run(blank, looks=2, bands=None)

    def each(self, step: str, work: Callable[[Case], None]) -> None:
        for case in self.track(list(self.cases), step):
            log.info("%s: %s", step, case.path)
            try:
                work(case)
                case.trim()
            except InputError as error:
                if self.on_error is None:
                    raise
                self.on_error(error)
                self.cases.remove(case)
        if not self.cases:
            raise InputError("There is no image that can be used.")

    def tile(self, case: Case) -> None:
        passes = self.tiler.look(case.path)
        case.outcomes |= self.tiler.outcomes(passes)
        if case in self.sampled:
            case.smallest_tiles = passes[min(self.tiler.tiles)].looks
        if case.truth is None:
            case.outcomes[THOROUGH] = thorough = merged(list(passes.values()), MERGES["nms-ios"])
            case.truth = Truth.of(thorough.objects[thorough.objects.confidence >= USUAL_SCORE])

    def calls_to_beat(self) -> int:
        tilings = [each for each in self.scores() if each.method.tile]
        return math.ceil(verdict.best(tilings).calls.value)

    def search(self, case: Case, budgets: Sequence[int]) -> None:
        case.outcomes[NO_OPTION] = self.searches.run(case.path)[0]
        stages, longest = self.searches.at_budgets(case.path, budgets)
        case.outcomes |= {Method.budget(looks): outcome for looks, outcome in stages.items()}
        if case.truth and case in self.sampled and longest.looks:
            input_spec = tiling.input_spec_of(self.tiler.detector)
            case.rollout = validation.rollout_of(
                longest, case.smallest_tiles, input_spec, self.tiler.classes, case.truth
            )

    def scores(self) -> list[Scores]:
        methods = self.cases[0].outcomes
        return [_scores(method, self.cases) for method in methods]

    def cross_validate(self, method: Method) -> CalibrationGain | None:
        cases = [case for case in self.cases if case.rollout]
        if len(cases) < validation.FEWEST_IMAGES:
            return None
        calibrated = replace(method, setting=f"{method.setting}, calibrated")
        for tested, taught in self.track(validation.folds(cases), "Calibrating"):
            fitted = validation.fit([case.rollout for case in taught])
            for case in tested:
                outcome, _ = self.searches.run(case.path, looks=method.looks, calibration=fitted)
                case.outcomes[calibrated] = outcome
        return CalibrationGain(_scores(method, cases), _scores(calibrated, cases))


def _scores(method: Method, cases: Sequence[Case]) -> Scores:
    truths = [case.truth for case in cases if case.truth]
    return Scores.of(method, [case.outcomes[method] for case in cases], truths)


def _check_objects(cases: Sequence[Case], message: str) -> None:
    if all(case.truth is None or case.truth.crowd.all() for case in cases):
        raise InputError(f"{message} Try other classes, another detector or more images.")
