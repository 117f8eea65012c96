"""What a rollout teaches each part of the object model.

A stage of a search is compared with the next, and with the end. That needs no labels. Where there
are labels, they say which tracks are true.
"""

from dataclasses import dataclass

import numpy as np

from foveal.beliefs.blocks import Exposure
from foveal.beliefs.objects import ObjectBelief
from foveal.calibration.regression import PLAIN, Samples
from foveal.calibration.rollouts import Rollout
from foveal.core.record import FOUND
from foveal.geometry import boxes
from foveal.models.objects import LEAST_STEP, cell_basis, gain, track_basis
from foveal.models.regression import Features

#: About how many dull cells or tracks are kept to stand for all those of a stage, or of a call.
KEPT, KEPT_OF_A_CALL = 40, 16
#: So many of the first calls all give samples of gain, since most searches end among them.
EARLY = 12


def existence(rollout: Rollout, belief: ObjectBelief, rng: np.random.Generator) -> list[Samples]:
    """Each track, with its label's verdict or else its confidence at the end."""
    milestones, stages, parts = _milestones(rollout, rng), [], []
    for call, looks in enumerate(rollout.calls(), 1):
        for look in looks:
            belief.update(look)
        if call in milestones:
            verdicts = _verdicts(rollout, belief)
            stages += [(belief.scores(index), verdicts) for index in sorted(belief.viewed)]
    for scores, verdicts in stages:
        targets = (verdicts if rollout.truth else belief.confidence())[scores.here.ids]
        # The stages of one search are much alike.
        weight = 3 * rollout.weight / max(len(milestones), 3)
        weights = weight * (np.isfinite(targets) & (scores.confidence > 0))
        samples = Samples(scores.features, targets, weights, PLAIN, np.zeros(len(targets)))
        parts.append(samples.thinned((targets > 0.1) | (scores.confidence > 0.1), KEPT, rng))
    return parts


@dataclass(frozen=True, eq=False)
class Stage:
    """One block before a call. Resolutions are relative to the native one."""

    index: int
    of_cells: Features
    of_tracks: Features
    placing: dict[str, np.ndarray]
    ids: np.ndarray
    exposure: Exposure
    #: By track, in all blocks.
    confidence: np.ndarray
    found: np.ndarray

    @classmethod
    def of(cls, belief: ObjectBelief, index: int) -> "Stage":
        of_cells, of_tracks = belief.features(index)
        here, confidence = belief.scores(index).here, belief.confidence().copy()
        of_cells = {k: v.copy() if isinstance(v, np.ndarray) else v for k, v in of_cells.items()}
        exposure, found = (
            here.block.exposure(here.native, belief.retina.closest * belief.retina.even),
            here.tracks.xyxy[confidence >= FOUND],
        )
        here.block.recent.clear()
        return cls(
            index, of_cells, of_tracks, here.placing(), here.ids, exposure, confidence, found
        )


def forecasts(
    rollout: Rollout, belief: ObjectBelief, rng: np.random.Generator
) -> dict[str, list[Samples]]:
    """The samples of `track_gain`, `cell_gain` and `missed`."""
    parts: dict[str, list[Samples]] = {"track_gain": [], "cell_gain": [], "missed": []}
    milestones, kept = _milestones(rollout, rng), []
    for call, looks in enumerate(rollout.calls()):
        stages = []
        # Only a retina with a fovea chooses among places that have never been in view.
        if call in milestones or int(belief.retina.even) <= call < EARLY:
            stages = [Stage.of(belief, index) for index in range(len(belief.world.grids))]
        for look in looks:
            belief.update(look)
        for stage in stages:
            true = _verdicts(rollout, belief)
            true = np.where(np.isnan(true), belief.confidence(), true)
            for of_tracks, of_cells in _gains(stage, belief, true, rollout.weight):
                parts["track_gain"].append(
                    of_tracks.thinned(of_tracks.targets > 0.003, KEPT_OF_A_CALL, rng)
                )
                parts["cell_gain"].append(
                    of_cells.thinned(of_cells.targets > 0.003, KEPT_OF_A_CALL, rng)
                )
        kept += stages if rollout.complete and call in milestones else []
    for stage in kept:
        samples = _missed(stage, belief, rollout.weight)
        parts["missed"].append(samples.thinned(samples.targets > 0, KEPT, rng))
    return parts


def _gains(
    stage: Stage, belief: ObjectBelief, true: np.ndarray, weight: float
) -> list[tuple[Samples, Samples]]:
    """For each size of view in the latest call, what it gained on each track and in each cell."""
    here, now, pairs = belief.scores(stage.index).here, belief.confidence(), []
    block, cells = here.block, stage.placing["cells"]
    on_tracks = gain(stage.confidence[stage.ids], now[stage.ids], true[stage.ids])
    new = now[here.ids] * (here.ids >= len(stage.confidence))
    on_cells = block.grid.gather(here.cells, gain(0 * new, new, true[here.ids]))
    for share, (resolution, edge) in block.recent.items():
        zoom = np.maximum(resolution / here.native, 1e-3)
        weights = weight * stage.exposure.improved_by(zoom, share) * (edge * block.area > 0)
        offset = np.log(edge + 1e-9)
        basis = track_basis(zoom[cells], stage.placing["resolution"], share, stage.placing["size"])
        live = weights[cells] * (stage.confidence[stage.ids] > 0)
        of_tracks = Samples(stage.of_tracks, on_tracks, live, basis, offset[cells])
        basis = cell_basis(zoom, stage.exposure.clarity, share)
        pairs.append((of_tracks, Samples(stage.of_cells, on_cells, weights, basis, offset)))
    return pairs


def _missed(stage: Stage, belief: ObjectBelief, weight: float) -> Samples:
    """Each cell, with the objects there that the search had at its end and the stage lacked."""
    scores, retina = belief.scores(stage.index), belief.retina
    here, rows = scores.here, (scores.confidence >= FOUND).nonzero()[0]
    late = rows[boxes.unmatched(here.xyxy[rows], stage.found)]
    targets = here.block.grid.gather(here.cells[late], np.ones(len(late)))
    unfinished = (stage.exposure.seen > 0) & (
        stage.exposure.seen * LEAST_STEP < retina.closest / retina.native
    )
    weights = weight / 3 * unfinished * here.block.area
    return Samples(stage.of_cells, targets, weights, PLAIN, np.zeros(len(targets)))


def _verdicts(rollout: Rollout, belief: ObjectBelief) -> np.ndarray:
    """By track: 1 if its label says that it is right, 0 if wrong, and NaN if there is none."""
    now = belief.snapshot(maps=False)
    verdicts = np.full(len(now.confidence), np.nan)
    if rollout.truth:
        order = np.argsort(-now.confidence)
        names = [belief.classes.labels[column] for column in now.label[order]]
        verdicts[order] = rollout.truth.judge(now.xyxy[order], names)
    return verdicts


def _milestones(rollout: Rollout, rng: np.random.Generator) -> set[int]:
    """Numbers of calls: early ones often and late ones seldom, as searches mostly stop early."""
    last = rollout.looks[-1].call + 1
    steps = (np.geomspace(2, 128, 9) * rng.uniform(0.7, 1.1)).astype(int).tolist()
    return {step for step in (1, *steps, last) if step <= last}
