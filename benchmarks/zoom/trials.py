"""Every method on one labelled set with one detector, by the code of `foveal compare`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from foveal import Calibration
from foveal.calibration.scope import spread
from foveal.comparison.merging import MERGES, USUAL_MERGES
from foveal.comparison.trials import NO_OPTION, Method, Outcome, Searches, Tiler
from foveal.core.record import FOUND
from foveal.geometry import boxes
from foveal.labelled.data import LabelledSet

#: The options of foveal itself, and of its ablations.
VARIANTS = {"foveal": {}, "no packing": {"pack": False}, "random tiles": {"policy": "random"}}
#: The ways of stopping whose `expected_missed` is checked.
RULES = {"no option": {}, "4 calls": {"looks": 4}, "recall 0.9": {"recall": 0.9}}


@dataclass(frozen=True)
class Shortfall:
    """One search of one image, beside the objects that looking `everywhere` finds."""

    everywhere: int
    missed: int
    expected: float
    interval: tuple[float, float]
    calls: int


def at_budget(variant: str, looks: int) -> Method:
    return replace(Method.budget(looks), kind=variant)


@dataclass
class Trial:
    """Its lists are by image. `seconds` are those of the timed images, with no cache."""

    labelled: LabelledSet
    calibration: Calibration | None
    outcomes: dict[Method, list[Outcome]] = field(default_factory=partial(defaultdict, list))
    shortfalls: dict[str, list[Shortfall]] = field(default_factory=partial(defaultdict, list))
    seconds: dict[Method, list[float]] = field(default_factory=partial(defaultdict, list))

    def has(self, kind: str) -> bool:
        return any(method.kind == kind for method in self.outcomes)

    def run_tiling(self, detector, tiles: Sequence[int], min_score: float) -> None:
        merges = [MERGES[name] for name in USUAL_MERGES]
        merges = [replace(each, min_score=max(each.min_score, min_score)) for each in merges]
        tiler = Tiler(detector, self.labelled.classes, tiles, merges)
        for image in self.labelled.images:
            for method, outcome in tiler.outcomes(tiler.look(image.path)).items():
                self.outcomes[method].append(outcome.trimmed(image.truth))

    def run_budgets(self, detector, variant: str, most: int) -> None:
        """Every budget up to `most`, from one search of each image."""
        searches = self._searches(detector)
        for image in self.labelled.images:
            stages, _ = searches.at_budgets(image.path, range(1, most + 1), **VARIANTS[variant])
            for looks, outcome in stages.items():
                self.outcomes[at_budget(variant, looks)].append(outcome.trimmed(image.truth))

    def run_no_option(self, detector) -> None:
        searches = self._searches(detector)
        for image in self.labelled.images:
            self.outcomes[NO_OPTION].append(searches.run(image.path)[0].trimmed(image.truth))

    def run_misses(self, detector) -> None:
        searches = self._searches(detector)
        for image in self.labelled.images:
            rules = RULES | {"recall 1": {"recall": 1}}
            runs = {name: searches.run(image.path, **rule)[1] for name, rule in rules.items()}
            found = {k: r.objects.xyxy[r.objects.confidence >= FOUND] for k, r in runs.items()}
            for name, run in runs.items():
                missed = int(boxes.unmatched(found["recall 1"], found[name]).sum())
                told = run.expected_missed, run.missed_interval, run.detector_calls
                self.shortfalls[name].append(Shortfall(len(found["recall 1"]), missed, *told))

    def time(self, detector, tiling: Method, most: int, count: int) -> None:
        """One tiling, and foveal's budgets up to `most`, on so many images, from the file on."""
        searches, images = self._searches(detector), spread(self.labelled.images, count)
        tiler = Tiler(detector, self.labelled.classes, [tiling.tile], [tiling.merge])
        searches.run(images[0].path, looks=2)  # loads and compiles
        self.seconds.clear()
        for image in images:
            outcomes = tiler.outcomes(tiler.look(image.path))
            stages, _ = searches.at_budgets(image.path, range(1, most + 1))
            outcomes |= {Method.budget(looks): outcome for looks, outcome in stages.items()}
            for method, outcome in outcomes.items():
                self.seconds[method].append(outcome.seconds)

    def _searches(self, detector) -> Searches:
        options = {"classes": self.labelled.classes, "calibration": self.calibration}
        return Searches(options | {"detector": detector})
