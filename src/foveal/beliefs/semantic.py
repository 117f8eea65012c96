"""The thesis's semantic map (§3.2): a grid whose cells fuse the scores of the boxes on them."""

import numpy as np

from foveal.beliefs import fusion
from foveal.beliefs.fusion import PRIOR
from foveal.core.classes import Classes
from foveal.core.detections import Detections
from foveal.core.gazes import FixatedGaze
from foveal.core.record import FOUND, Look, Objects, Progress, Snapshot
from foveal.errors import UsageError, unknown_name, whole_number
from foveal.geometry import boxes
from foveal.geometry.boxes import Size
from foveal.geometry.grid import Grid
from foveal.models.dirichlet import ScoreModel, on_simplex, scores_by
from foveal.retinas.fixating import FixatingRetina, one_or_two

#: Each fusion method's rule, and whether it reads the observation model.
METHODS = {
    "naive-bayes": (fusion.naive_bayes, True),
    "sum": (fusion.sum_rule, False),
    "kaplan": (fusion.kaplan, False),
    "modified-kaplan": (fusion.kaplan, True),
}
NORMALISATIONS = ("none", "average", "most-probable", "artificial")
#: Only boxes that score above this are detections.
DETECTED = 0.3
#: A cell has been seen sharply from within this many fovea radii.
SHARP = 2.5
MOST_CELLS_A_SIDE = 512


def detected(look: Look) -> Detections:
    """The boxes that the map fuses, and that its observation model is fitted on."""
    return look.detections[look.detections.scores.max(axis=1, initial=0) > DETECTED]


class SemanticMap:
    """The map as printed: a look with no box changes nothing, and a repeated one counts again.

    Args:
        method: a key of `METHODS`.
        model: the observation model, for the methods that read it.
        grid: cells along each side, or (columns, rows).
        normalise: what to do with several boxes on one cell (§3.2.3); one of `NORMALISATIONS`.
        classes: which labels `objects` gives. The cells hold all of the detector's classes.

    Attributes:
        names: the detector's K classes; without a model, those that it has named so far.
        state: (cells, K + 1) Dirichlet parameters β with the background last, or for naive Bayes
            (cells, K) log-probabilities.
    """

    def __init__(
        self,
        retina: FixatingRetina,
        method: str = "modified-kaplan",
        model: ScoreModel | None = None,
        *,
        grid: int | Size = 10,
        normalise: str = "none",
        classes: Classes | None = None,
    ) -> None:
        if method not in METHODS:
            raise unknown_name("fusion method", method, METHODS)
        if normalise not in NORMALISATIONS:
            raise unknown_name("normalisation", normalise, NORMALISATIONS)
        self._rule, modelled = METHODS[method]
        if modelled and model is None:
            raise UsageError(f"The belief {method!r} needs an observation model.")
        columns, rows = (
            whole_number("grid", side, 1, MOST_CELLS_A_SIDE) for side in one_or_two("grid", grid)
        )
        self.retina, self.method, self.normalise = retina, method, normalise
        self.model = model if modelled else None
        self.grid = Grid(retina.size, (columns, rows))
        self.classes = classes or Classes()
        self.gazes: list[FixatedGaze] = []
        #: For each look, the cells that it updated.
        self.updated: list[np.ndarray] = []
        self.names = self.model.names if self.model else ()
        self._partial = False
        #: The latest snapshot, whose rows the next one keeps.
        self._latest: Snapshot | None = None
        if self.dirichlet:
            self.state = np.full((len(self.grid), len(self.names) + 1), PRIOR)
        else:
            self.state = np.full((len(self.grid), len(self.names)), -np.log(len(self.names)))

    @property
    def dirichlet(self) -> bool:
        """Whether `state` holds Dirichlet parameters."""
        return self._rule is not fusion.naive_bayes

    def probabilities(self) -> np.ndarray:
        """Eq. 3.6, (cells, K + 1). Eq. 3.23 has no background, which so keeps its first share."""
        if self.dirichlet:
            return fusion.expected(self.state)
        return fusion.with_background(np.exp(self.state))

    def update(self, look: Look, view: np.ndarray | None = None) -> None:
        assert isinstance(look.gaze, FixatedGaze)
        found = detected(look)
        self._partial |= found.partial
        self._learn(found.names)
        xyxy = look.transform.to_world(found.xyxy)
        touched = self.grid.touched(xyxy)
        if len(found):
            (distance,) = self.retina.distance([look.gaze], boxes.centres(xyxy))
            self._fuse(touched, scores_by(found, self.names), distance)
        self.gazes.append(look.gaze)
        self.updated.append(touched.sum(axis=0) > 0)

    def shares(self) -> np.ndarray:
        """How each cell's evidence divides among `classes.labels`; zeros where it has none."""
        evidence = self.state[:, :-1] - PRIOR if self.dirichlet else np.exp(self.state)
        # With one class, Eq. 3.14 makes every update vacuous; a touched cell still names it.
        evidence = evidence.clip(1e-12) * np.any(self.updated, axis=0)[..., None]
        shares = evidence / np.maximum(evidence.sum(axis=1, keepdims=True), fusion.TINY)
        cells = Detections(np.zeros((len(shares), 4)), shares, self.names, True, self._partial)
        return self.classes.pool(cells)

    def labels(self) -> np.ndarray:
        """Each updated cell's top class, as an index of `classes.labels`, if wanted; else −1."""
        shares = self.shares()
        top = shares.argmax(axis=1) if shares.size else np.zeros(len(shares), int)
        return np.where(shares.any(axis=1) & (top < self.classes.wanted), top, -1)

    def objects(self, min_confidence: float = 0.0) -> Objects:
        """The map knows cells, not objects. These are rectangles of cells with one top class,
        and their confidence is that class's share of their evidence."""
        labels, shares = self.labels(), self.shares().astype(float)
        xyxy = self.grid.rectangles(labels)
        cells = [self.grid.touched(box[None])[0] for box in xyxy]
        mean = np.array([shares[own].mean(axis=0) for own in cells])
        mean = mean.reshape(len(cells), shares.shape[1])
        regions = Objects(
            xyxy=xyxy,
            labels=[self.classes.labels[labels[own.argmax()]] for own in cells],
            confidence=mean.max(axis=1, initial=0),
            distribution=fusion.expected(mean),
            names=tuple(self.classes.labels),
            looks=[tuple(i for i, u in enumerate(self.updated) if u[own].any()) for own in cells],
        )
        order = np.argsort(-regions.confidence, kind="stable")
        return regions[order[regions.confidence[order] >= min_confidence]]

    def progress(self) -> Progress:
        """The map has no model of what it missed."""
        confidence = self.objects().confidence
        nearest = self.retina.distance(self.gazes, self.grid.centres).min(axis=0, initial=np.inf)
        found, best = int((confidence >= FOUND).sum()), float(confidence.max(initial=0))
        return Progress(found, None, best, float((nearest <= SHARP).mean()))

    def snapshot(self) -> Snapshot:
        """A rectangle keeps its row as it grows or shrinks. One that is gone has confidence 0."""
        now = Snapshot.of(self.objects())
        before = self._latest or now
        rows = _rows_for(now, before)
        count = max(len(before.label), rows.max(initial=-1) + 1)
        label, xyxy = np.resize(before.label, count), np.resize(before.xyxy, (count, 4))
        label[rows], xyxy[rows] = now.label, now.xyxy
        confidence, sightings = np.zeros((2, count))
        scores = np.zeros((count, now.scores.shape[1]))
        confidence[rows], sightings[rows], scores[rows] = now.confidence, now.sightings, now.scores
        cells = {"label": self.labels(), "share": self.shares().max(axis=1, initial=0)}
        maps = {name: values.reshape(self.grid.shape[::-1]) for name, values in cells.items()}
        self._latest = Snapshot(confidence, sightings, label, xyxy, scores, maps)
        return self._latest

    def _learn(self, names: tuple[str, ...]) -> None:
        """Make room for classes that the detector hadn't named before."""
        if names == self.names or not (new := [k for k in names if k not in self.names]):
            return
        if self.model:
            raise UsageError(
                f"The observation model has no class {new[0]!r}, so it is another detector's. "
                "Fit one with `foveal calibrate --retina`."
            )
        self.state = np.insert(self.state, [len(self.names)] * len(new), PRIOR, axis=1)
        self.names += tuple(new)

    def _fuse(self, touched: np.ndarray, raw: np.ndarray, distance: np.ndarray) -> None:
        """Take in N boxes: the (N, cells) that each is on, its scores, and its distance."""
        scores, counts = on_simplex(raw), touched.sum(axis=0)
        cells = counts.nonzero()[0]
        if self.normalise == "most-probable":  # Eq. 3.26
            best = (touched[:, cells] * raw.max(axis=1)[:, None]).argmax(axis=0)
            self._apply(cells, self._likelihood(scores, distance)[best])
        elif self.normalise != "average":
            for own, likelihood in zip(touched, self._likelihood(scores, distance), strict=True):
                self._apply(own, likelihood)
        if self.normalise in ("average", "artificial") and len(cells):
            weights = (touched[:, cells] / counts[cells]).T  # Eq. 3.25
            average = self._likelihood(weights @ scores, weights @ distance)
            # Eq. 3.27: every cell with a box gets as many updates as the busiest.
            owed = counts.max() - counts[cells] if self.normalise == "artificial" else cells * 0 + 1
            for done in range(owed.max()):
                self._apply(cells[owed > done], average[owed > done])

    def _likelihood(self, scores: np.ndarray, distance: np.ndarray) -> np.ndarray:
        """Eq. 3.14 or 3.16."""
        likelihood = self.model.likelihood(scores, distance) if self.model else scores
        return fusion.with_background(likelihood) if self.dirichlet else likelihood

    def _apply(self, cells: np.ndarray, likelihood: np.ndarray) -> None:
        self.state[cells] = self._rule(self.state[cells], likelihood)


def _rows_for(now: Snapshot, before: Snapshot) -> np.ndarray:
    """For each rectangle, the row of an earlier one of its class that it overlaps, or a new row."""
    from scipy.optimize import linear_sum_assignment

    overlap = boxes.iou(now.xyxy, before.xyxy) * (now.label[:, None] == before.label)
    overlap += (overlap > 0) & (before.confidence > 0)  # those that are gone come second
    regions, earlier = linear_sum_assignment(overlap, maximize=True)
    matched = overlap[regions, earlier] > 0
    rows = np.full(len(now.label), -1)
    rows[regions[matched]] = earlier[matched]
    new = (rows < 0).nonzero()[0]
    rows[new] = len(before.label) + np.arange(len(new))
    return rows
