"""What the experiments share: photos that remember their looks, and searches of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypedDict

import numpy as np

from foveal.beliefs.fusion import PRIOR
from foveal.beliefs.semantic import SemanticMap
from foveal.calibration.fixating import input_size_of
from foveal.calibration.scope import spread
from foveal.core.detections import Detections, Detector
from foveal.core.gazes import Gaze
from foveal.evaluation.cells import CellTruth
from foveal.evaluation.curves import ImageScores
from foveal.evaluation.metrics import Estimate, mean_over_images, resamples
from foveal.evaluation.plots import Panel
from foveal.explorer import Explorer
from foveal.labelled.data import Truth
from foveal.models.calibration import Calibration, shipped
from foveal.models.dirichlet import ScoreModel, kl_divergence
from foveal.policies.fixations import THESIS_LOOKS as LOOKS
from foveal.protocols import Scene
from foveal.retinas.named import fixating_retina

#: From items and a description to the same items, shown as progress.
Track = Callable[[Sequence[Any], str], Iterable[Any]]


class Findings(TypedDict):
    """An experiment's result: rows of (where, claim, our figure, verdict), and plots by name."""

    claims: list[list[str]]
    figures: dict[str, tuple[str, list[Panel]]]


def claim(where: str, text: str, values: np.ndarray, unit: str, spec: str = "+.1f") -> list[str]:
    """The row of a claim that (B,) values are above zero."""
    lead = Estimate.of(values)
    verdict = "yes" if lead.low > 0 else "no" if lead.high <= 0 else "not shown"
    return [where, text, f"{lead:{spec}} {unit}".strip(), verdict]


@dataclass(eq=False)
class Photo:
    """A labelled scene behind one retina. The detector is asked about each gaze once."""

    number: int
    scene: Scene
    truth: Truth
    detector: Detector
    retina_name: str = "laplacian"
    #: The map's cells along each side.
    cells: int = 10

    def __post_init__(self) -> None:
        input_size = input_size_of(self.detector)
        self.retina = fixating_retina(self.retina_name, self.scene.size, input_size=input_size)
        self.cell_truth = CellTruth(self.truth, self.scene.size, (self.cells, self.cells))
        self._found: dict[Gaze, Detections] = {}

    def detect(self, gaze: Gaze) -> Detections:
        if gaze not in self._found:
            self._found[gaze] = self.detector(self.retina.render(self.scene, gaze))
        return self._found[gaze]

    def search(self, seed: int, looks: int = LOOKS, **options: Any) -> Iterator[Explorer]:
        """The explorer after each look. Each photo has its own first gaze under each seed."""
        options |= {"retina": self.retina, "seed": seed * 1_000_000 + self.number}
        explorer = Explorer(self.scene.size, looks=looks, **options)
        while gaze := explorer.ask():
            explorer.tell(gaze, self.detect(gaze))
            yield explorer
        self.retina.release()  # its blurred copies are several times the photo


@dataclass(eq=False)
class Bench:
    """Photos with a detector's calibration; None stands for the shipped ones."""

    photos: list[Photo]
    calibration: Calibration | None
    seeds: int
    track: Track
    _maps: dict[tuple[Any, ...], np.ndarray] = field(default_factory=dict, init=False)

    @cached_property
    def model(self) -> ScoreModel:
        return (self.calibration or shipped("laplacian")).score_model()

    @cached_property
    def weights(self) -> np.ndarray:
        return resamples(len(self.photos), np.random.default_rng(0))

    def mean(self, values: Sequence[Any] | np.ndarray) -> np.ndarray:
        """(photos, ...) values as their (B, ...) resampled means."""
        return mean_over_images(np.asarray(values), self.weights)

    def third(self, **changes: Any) -> "Bench":
        """Every third photo, with any of its fields changed, under one seed."""
        chosen = spread(self.photos, -(-len(self.photos) // 3))
        return replace(self, photos=[replace(photo, **changes) for photo in chosen], seeds=1)

    def maps(
        self,
        method: str,
        policy: str,
        normalise: str = "none",
        seeds: int = 0,
        printed: bool = True,
    ) -> np.ndarray:
        """A semantic map's cell F1 in percent and its mean KL divergence, (2, B, looks)."""
        runs = [(method, policy, normalise, printed, seed) for seed in range(seeds or self.seeds)]
        for run in runs:
            if run not in self._maps:
                photos = self.track(self.photos, f"{method}, {policy}, {normalise}")
                self._maps[run] = np.array([self._map(photo, *run) for photo in photos])
        return self.mean(np.mean([self._maps[run] for run in runs], axis=0)).transpose(2, 0, 1)

    def objects(self, policy: str, looks: int = LOOKS) -> list[list[ImageScores]]:
        """The default belief's marks, by seed and photo."""
        marks = [[ImageScores(photo.truth) for photo in self.photos] for _ in range(self.seeds)]
        for row, photo in enumerate(self.track(self.photos, f"objects, {policy}")):
            for seed, of_seed in enumerate(marks):
                for state in photo.search(seed, looks, policy=policy, calibration=self.calibration):
                    of_seed[row](state)
        return marks

    def _map(
        self, photo: Photo, method: str, policy: str, normalise: str, printed: bool, seed: int
    ) -> list[tuple[float, float]]:
        """Every policy chooses among the lattice's gazes, so all share the detector's calls."""
        belief = SemanticMap(
            photo.retina, method, self.model, grid=photo.cells, normalise=normalise
        )
        name = policy if policy == "random" else f"{policy}:candidates=lattice"
        wants_kl = (
            method == "modified-kaplan" and normalise == "none" and policy in ("kl", "random")
        )
        return [
            (
                100 * photo.cell_truth.f1(belief.labels(), belief.classes.labels),
                kl_divergence(belief.state, PRIOR).mean() if wants_kl else 0.0,
            )
            for _ in photo.search(seed, belief=belief, policy=name, preset="thesis" * printed)
        ]
