"""Fitting the glimpse model to images that were looked at in several places."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from foveal.beliefs.glimpse_evidence import UNSEEN, Snapshot, cell_features
from foveal.beliefs.glimpses import Glimpses
from foveal.calibration import regression
from foveal.calibration.regression import Samples
from foveal.core.classes import Classes, ClassSpec
from foveal.core.record import FOUND, Look
from foveal.geometry import boxes
from foveal.labelled.data import Truth
from foveal.models.glimpses import GlimpseModel, acuity_basis
from foveal.models.regression import Regression, sigmoid
from foveal.retinas.fixating import FixatingRetina

#: Hidden units, when a model is fitted from nothing.
HIDDEN = {"existence": 8, "gain": 8, "missed": 4}
#: The precision of the prior on weights: about zero from nothing, or about the start's.
STIFFNESS = {"existence": 10.0, "gain": 3.0, "missed": 10.0}
#: An image with this many looks has been seen nearly everywhere.
THOROUGH = 24
#: Of a long search, only the beliefs after these many looks, and the last, give samples.
STAGES = frozenset([*range(9), 10, 13, 17])


@dataclass(frozen=True, eq=False)
class Viewing:
    """An image's looks, at gazes drawn at random.

    Attributes:
        truth: its labels, if it has any.
        guessed: if not, what the detector was sure of in the sharp image.
    """

    retina: FixatingRetina
    looks: Sequence[Look]
    truth: Truth | None = None
    classes: ClassSpec = None
    guessed: Truth | None = None


class Replay:
    """A viewing's looks in one order, with what was known after each."""

    def __init__(self, viewing: Viewing, order: Sequence[int]) -> None:
        glimpses = Glimpses(viewing.retina, Classes(viewing.classes))
        self.truth, self.chart = viewing.truth, glimpses.chart
        self.stages = [glimpses.snapshot()]
        for index in order:
            glimpses.add(viewing.looks[index])
            self.stages.append(glimpses.snapshot())
        self.acuity = glimpses.acuity([viewing.looks[index].gaze for index in order])
        self.names = np.array(glimpses.tracks.classes.labels)
        self.kept = sorted(STAGES.intersection(range(len(order))) | {len(order)})

    def existence(self, start: Regression | None, rng: np.random.Generator) -> list[Samples]:
        """Each track, with its label's verdict or else its confidence at the end."""
        parts = []
        for stage in (self.stages[made] for made in self.kept):
            rank = stage.strength if start is None else _confidence(start, stage)
            if self.truth is None:
                targets = _confidence(start, self.stages[-1])[: len(rank)]  # type: ignore[arg-type]
            else:
                order = np.argsort(-rank * ~stage.duplicate)
                targets = np.empty(len(order))
                names = self.names[stage.label[order]].tolist()
                targets[order] = self.truth.judge(stage.xyxy[order], names)
            rows = (np.isfinite(targets) & ~stage.duplicate).nonzero()[0]
            keep, weights = _thin(np.maximum(targets, rank)[rows] > 0.15, 0.1, rng)
            weights /= np.sqrt(len(self.kept))  # the stages of one search are much alike
            parts.append(Samples(stage.features[:, rows[keep]], targets[None, rows[keep]], weights))
        return parts

    def forecasts(
        self, existence: Regression, rng: np.random.Generator
    ) -> tuple[list[Samples], list[Samples]]:
        """Each cell, with the information that the next look brought there; and, of a thorough
        viewing, with the number of objects that the rest of it found there."""
        confidence = [_confidence(existence, stage) for stage in self.stages]
        found = self.stages[-1].xyxy[confidence[-1] >= FOUND]
        gain, missed = [], []
        for made in self.kept:
            stage, known = self.stages[made], confidence[made]
            features = cell_features(stage, known, self.chart)
            if made < len(self.acuity):
                change = confidence[made + 1].copy()
                change[: len(known)] -= known
                targets = self.chart.gather(self.stages[made + 1].cell, change**2)
                cells = (self.acuity[made] > UNSEEN).nonzero()[0]
                keep, weights = _thin(targets[cells] > 0.003, 0.04, rng)
                cells = cells[keep]
                basis = np.array(acuity_basis(self.acuity[made, cells], stage.seen[cells]))
                gain.append(Samples(features[:, cells], targets[None, cells], weights, basis))
            if len(self.acuity) >= THOROUGH:
                late = found[boxes.unmatched(found, stage.xyxy[known >= FOUND])]
                cells = self.chart.cell_of(boxes.centres(late))
                targets = self.chart.gather(cells, np.ones(len(late)))
                keep, weights = _thin(targets > 0, 0.1, rng)
                missed.append(Samples(features[:, keep], targets[None, keep], weights / 4))
        return gain, missed


def replays_of(viewings: Sequence[Viewing], rng: np.random.Generator) -> list[Replay]:
    """Each viewing whole, and a long one cut into further short searches."""
    replays = []
    for viewing in viewings:
        count = len(viewing.looks)
        replays.append(Replay(viewing, range(count)))
        if viewing.truth is not None and count >= THOROUGH:
            parts = np.array_split(rng.permutation(count), count // 8)
            replays += [Replay(viewing, part.tolist()) for part in parts]
    return replays


def fit_glimpse_model(
    replays: Sequence[Replay], start: GlimpseModel | None, rng: np.random.Generator
) -> GlimpseModel:
    """Fit the confidences, then the forecasts of how those change.

    The weights are drawn towards `start`'s, so a few images are enough. With none, they are
    fitted from nothing, which needs labels and some thorough viewings.
    """

    def refit(part: str, pieces: list[Samples], link: Literal["logit", "log"]) -> Regression:
        if start and not sum(len(piece.weights) for piece in pieces):
            return getattr(start, part)
        samples = Samples.join(pieces)
        first = getattr(start, part) if start else regression.blank(samples, HIDDEN[part], rng)
        return regression.fit(first, samples, link, STIFFNESS[part], anchored=bool(start))

    # Where any labels exist, they alone say what is true.
    judged = [replay for replay in replays if replay.truth is not None] or replays
    tracks = [part for r in judged for part in r.existence(start.existence if start else None, rng)]
    existence = refit("existence", tracks, "logit")
    gain, missed = zip(*(replay.forecasts(existence, rng) for replay in replays), strict=True)
    return GlimpseModel(
        existence,
        refit("gain", list(itertools.chain(*gain)), "log"),
        refit("missed", list(itertools.chain(*missed)), "log"),
    )


def _confidence(existence: Regression, stage: Snapshot) -> np.ndarray:
    return sigmoid(existence(stage.features)[0]) * ~stage.duplicate


def _thin(
    notable: np.ndarray, share: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """All the notable, and a share of the others."""
    return regression.thinned(np.where(notable, 1, share), rng)
