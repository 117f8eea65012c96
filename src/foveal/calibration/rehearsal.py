"""A search rehearsed on a survey, and the samples that it gives the object model.

Every stage of a search is compared with its end, when it has looked everywhere. That needs no
labels; where there are labels, they say instead which tracks are true.
"""

from dataclasses import dataclass

import numpy as np

from foveal.beliefs.chart import Chart
from foveal.beliefs.evidence import Residents
from foveal.beliefs.tracks import DUPLICATE
from foveal.calibration.regression import Samples, thinned
from foveal.calibration.survey import Survey, surveyed_lattices
from foveal.core.record import FOUND, Gaze, Window
from foveal.geometry import boxes
from foveal.models.objects import LEAST_STEP, REACH_FEATURES, ObjectModel, reach_basis
from foveal.policies.stopping import Stopping
from foveal.policies.zoom import InformationPolicy
from foveal.retinas.zoom import magnification

#: About how many of a stage's dull cells, or tracks, are kept to stand for all of them.
KEPT = 40


@dataclass(frozen=True, eq=False)
class Stage:
    """The belief after a look."""

    gaze: Gaze
    here: Residents
    track_features: np.ndarray
    doubt_features: np.ndarray
    cell_features: np.ndarray
    information: float
    search_features: np.ndarray
    by_cell: np.ndarray
    seen: np.ndarray
    xyxy: np.ndarray
    labels: np.ndarray
    confidence: np.ndarray
    duplicate: np.ndarray


class Rehearsal:
    """It runs when made. A share `wandering` of its looks are at a zoom drawn at random."""

    def __init__(
        self, survey: Survey, model: ObjectModel, rng: np.random.Generator, wandering: float = 0
    ) -> None:
        self.survey, self.rng = survey, rng
        retina = survey.retina
        self.belief = belief = survey.belief(model)
        self.chart: Chart = belief.chart(0)
        self.stages: list[Stage] = []
        policy = InformationPolicy(retina, surveyed_lattices)
        self._lattices = surveyed_lattices(self.chart, retina)
        for _ in survey.looks:
            choice = next(policy.choose(belief), None)
            if not choice or (
                self.stages and Stopping(recall=1).satisfied(belief.progress(), choice)
            ):
                break
            wander = self.stages and choice.worthwhile and rng.random() < wandering
            self._look((wander and self._wander()) or choice.gaze.window)

    def existence(self) -> list[Samples]:
        """Each track, with its label's verdict or else its confidence at the end."""
        parts = []
        for stage in self._milestones():
            if self.survey.truth is None:
                targets = self.stages[-1].confidence[: len(stage.confidence)]
            else:
                order = np.argsort(-stage.confidence)
                names = np.array(self.belief.classes.labels)[stage.labels[order]].tolist()
                targets = np.empty(len(order))
                targets[order] = self.survey.truth.judge(stage.xyxy[order], names)
            targets = np.where(stage.duplicate, np.nan, targets)[stage.here.rows]
            counted = np.isfinite(targets)
            notable = (targets > 0.1) | (stage.confidence[stage.here.rows] > 0.1)
            keep, weights = self._thin(notable[counted])
            rows = counted.nonzero()[0][keep]
            parts.append(Samples(stage.track_features[:, rows], targets[None, rows], weights))
        return parts

    def doubt(self) -> list[Samples]:
        """Each track, with the square of the change in its confidence by the end."""
        parts = []
        for stage in self._milestones():
            now, end = (s.confidence[stage.here.rows] for s in (stage, self.stages[-1]))
            keep, weights = self._thin((now > 0.1) | (end > 0.1))
            features, targets = stage.doubt_features[:, keep], (end - now)[None, keep] ** 2
            variance = (now * (1 - now))[keep]
            parts.append(Samples(features, targets, weights * (variance > 0), None, _log(variance)))
        return parts

    def density(self) -> list[Samples]:
        """Each cell, with the information from the tracks that later looks began there."""
        end, parts = self.stages[-1], []
        for stage in self._milestones():
            later = end.confidence[end.here.rows] * (end.here.rows >= len(stage.confidence))
            targets = self.chart.gather(end.here.cells, later**2)
            keep, weights = self._thin(targets > 0.02)
            parts.append(Samples(stage.cell_features[:, keep], targets[None, keep], weights))
        return parts

    def shortfall(self) -> list[Samples]:
        """Each stage, with the objects that it lacked. Those near the end, where searches stop,
        count for as much as the early ones with their many objects."""
        end, parts = self.stages[-1], []
        found = end.xyxy[end.confidence >= FOUND]
        for stage in self.stages:
            known = stage.xyxy[stage.confidence >= FOUND]
            missed = boxes.unmatched(found, known).sum(keepdims=True)[None]
            weight = 10 * self.survey.weight / len(self.stages) / (1 + stage.information)
            offset = np.log([stage.information])
            parts.append(Samples(stage.search_features, missed, np.array([weight]), None, offset))
        return parts

    def reach(self) -> list[Samples]:
        """The cells of each look, with the information that this one look got there."""
        parts = []
        for before, after in zip(self.stages[:40], self.stages[1:], strict=False):
            resolution = magnification(after.gaze)
            cells = self.chart.cells_in(after.gaze.window)
            cells = cells[resolution > LEAST_STEP * before.seen[cells]]
            targets = self._information(before, after)[cells]
            keep, weights = self._thin(targets > 0.01, KEPT // 4)
            seen = before.seen[cells[keep]]
            basis = np.array(reach_basis(np.full_like(seen, resolution), seen))
            features = before.cell_features[:REACH_FEATURES, cells[keep]]
            offset = _log(before.by_cell[cells[keep]])
            parts.append(Samples(features, targets[None, keep], weights, basis, offset))
        return parts

    def _look(self, window: Window) -> None:
        belief, tracks, look = self.belief, self.belief.tracks, self.survey.looks[window]
        belief.update(look, None if self.stages else self.survey.overview)
        state = (
            belief.forecasts()[0].information,
            self.chart.seen,
            tracks.xyxy[: tracks.count],
            tracks.label[: tracks.count],
            belief.confidence(),
            tracks.crowding[: tracks.count, DUPLICATE] > 0,
        )
        verdict, outlook = belief.verdict(0), belief.outlook()
        features = verdict.features, *belief.latest_features
        self.stages.append(
            Stage(look.gaze, verdict.here, *features, *outlook, *map(np.copy, state))
        )

    def _wander(self) -> Window | None:
        lattice = self._lattices[self.rng.integers(len(self._lattices))]
        gain = self.belief.forecasts()[0].gain(np.array([[lattice.resolution]]))
        value, window = lattice.best(gain)
        return window if value > 0 else None

    def _milestones(self) -> list[Stage]:
        """Early stages often and late ones seldom, as searches mostly stop early."""
        last = len(self.stages) - 1
        steps = {0, last, *(np.geomspace(2, 128, 9) * self.rng.uniform(0.6, 1)).astype(int)}
        return [self.stages[step] for step in sorted(steps) if step <= last]

    def _information(self, before: Stage, after: Stage) -> np.ndarray:
        change = after.confidence.copy()
        change[: len(before.confidence)] -= before.confidence
        return self.chart.gather(after.here.cells, change[after.here.rows] ** 2)

    def _thin(self, notable: np.ndarray, kept: int = KEPT) -> tuple[np.ndarray, np.ndarray]:
        """Most of the notable, and a few others."""
        share = np.where(notable, 3 * kept / max(notable.sum(), 1), kept / max(len(notable), 1))
        return thinned(np.minimum(share, 1), self.rng, self.survey.weight)


def _log(values: np.ndarray) -> np.ndarray:
    return np.log(values + 1e-9)
