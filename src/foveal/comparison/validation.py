"""What `calibrate` would add, by two-fold cross-validation.

Each half of the images gives a calibration, which is tried on the other half. The fits make no
call: they learn from the looks of foveal's longest search, followed by the smallest tiles.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from foveal.api import Result
from foveal.calibration import ZOOM_IMAGES
from foveal.calibration.aliases import fit_aliases
from foveal.calibration.objects import fit_corrections
from foveal.calibration.rollouts import Rollout, Thumbnails
from foveal.comparison.scores import Scores
from foveal.comparison.verdict import MARGIN
from foveal.core.classes import ClassSpec
from foveal.core.input_spec import InputSpec
from foveal.core.record import Look
from foveal.evaluation.metrics import Estimate
from foveal.labelled.data import Truth
from foveal.models.calibration import Calibration, shipped_model
from foveal.policies.windows import Windows
from foveal.retinas.zoom import CLOSEST, ZoomRetina

T = TypeVar("T")

#: At most, each half has as many images as `calibrate` takes.
FEWEST_IMAGES, MOST_IMAGES = 4, 2 * ZOOM_IMAGES


@dataclass(frozen=True)
class CalibrationGain:
    """foveal at one setting, on the images that took part, without a calibration and with."""

    before: Scores
    after: Scores

    @property
    def ap50(self) -> Estimate:
        return self.after.lead_over(self.before)

    def __str__(self) -> str:
        if self.ap50.low > 0 and self.ap50.value > MARGIN:
            advice = "It is worth running"
        elif self.ap50.high > MARGIN:
            advice = "These images don't show that it helps"
        else:
            advice = "It isn't needed"
        return (
            f"Calibrating (foveal calibrate) would change AP50 by {self.ap50:+.1f} with "
            f"{self.before.method.setting}, by cross-validation on {len(self.before.outcomes)} "
            f"images. {advice}."
        )


def rollout_of(
    result: Result,
    tiles: Sequence[Look],
    input_spec: InputSpec,
    classes: ClassSpec,
    truth: Truth,
) -> Rollout:
    """As `calibrate` makes one: a search of no more calls than tiling, then tiles at random."""
    assert result.scene
    retina = ZoomRetina(result.size, input_spec, packs=True)
    calls = min(result.detector_calls, Windows(retina).tiling)
    searched = [look for look in result.looks if look.call < calls]
    order = np.random.default_rng(0).permutation(len(tiles)).tolist()
    further = [replace(tiles[index], call=call) for call, index in enumerate(order, calls)]
    complete = bool(tiles) and tiles[0].transform.zoom >= 0.95 * CLOSEST
    thumbnails = Thumbnails(result.scene, retina)
    return Rollout(retina, searched + further, classes, truth, complete, thumbnails)


def folds(images: Sequence[T]) -> list[tuple[Sequence[T], Sequence[T]]]:
    """Those to test on and those to fit on. Neighbours are often much alike, and stay together."""
    first, second = images[: len(images) // 2], images[len(images) // 2 :]
    return [(first, second), (second, first)]


def fit(rollouts: Sequence[Rollout]) -> Calibration:
    aliases, rng = fit_aliases(rollouts, {}), np.random.default_rng(0)
    corrections = fit_corrections(rollouts, shipped_model("zoom"), aliases, rng)
    return Calibration(None, "zoom", "cross-validation", corrections, aliases=aliases)
