"""The layout of a calibration file, which every stored one is checked against."""

from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from msgspec import Meta, Struct

from foveal.models.objects import PARTS, DetectionCurve, ObjectModel
from foveal.models.regression import Regression

if TYPE_CHECKING:
    from foveal.models.dirichlet import ScoreModel

FORMAT = 2

#: The limits also shut out NaN and infinity.
Number = Annotated[float, Meta(ge=-1e4, le=1e4)]
Weight = Annotated[float, Meta(ge=0, le=100)]


class StoredWeights(Struct):
    """See `Regression`."""

    low: list[Number]
    high: list[Number]
    first: list[list[Number]]
    second: list[list[Number]]

    def __post_init__(self) -> None:
        hidden = len(self.first) - len(self.second)
        lengths = {len(self.low) + 1, len(self.high) + 1, *map(len, self.first)}
        if len(lengths) > 1 or {*map(len, self.second)} != {hidden}:
            raise ValueError("the tables of a regression must fit each other")
        if (np.array(self.high, np.float32) - np.array(self.low, np.float32) < 1e-4).any():
            raise ValueError("`high` must be above `low`")


class StoredRegression(StoredWeights):
    inputs: list[str]
    outputs: list[str]

    def __post_init__(self) -> None:
        super().__post_init__()
        if (len(self.inputs), len(self.outputs)) != (len(self.low), len(self.second)):
            raise ValueError("a regression must name each of its inputs and outputs")
        if "level" not in self.outputs:
            raise ValueError("a regression must have the output `level`")

    def model(self) -> Regression:
        tables = (np.array(x, np.float32) for x in (self.low, self.high, self.first, self.second))
        return Regression(tuple(self.inputs), tuple(self.outputs), *tables)


class StoredCurve(Struct):
    half_size: Annotated[float, Meta(ge=1, le=1000)]
    slope: Annotated[float, Meta(ge=0.5, le=10)]


class StoredModel(Struct):
    detection: StoredCurve
    existence: list[StoredRegression] = []
    track_gain: list[StoredRegression] = []
    cell_gain: list[StoredRegression] = []
    missed: list[StoredRegression] = []

    def model(self) -> ObjectModel:
        parts = (self.existence, self.track_gain, self.cell_gain, self.missed)
        curve = DetectionCurve(self.detection.half_size, self.detection.slope)
        return ObjectModel(curve, *(tuple(term.model() for term in part) for part in parts))


class StoredScores(Struct):
    """See `ScoreModel`."""

    names: Annotated[list[str], Meta(min_length=1)]
    edges: list[Number]
    log_alpha: list[list[list[Annotated[int, Meta(ge=-100_000, le=100_000)]]]]

    def __post_init__(self) -> None:
        lengths = {len(row) for level in self.log_alpha for row in level}
        lengths |= {len(level) for level in self.log_alpha}
        if len(self.log_alpha) != len(self.edges) + 1 or lengths != {len(self.names)}:
            raise ValueError("`log_alpha` must be levels × classes × classes")
        if self.edges != sorted(self.edges):
            raise ValueError("`edges` must rise")

    def model(self) -> "ScoreModel":
        from foveal.models.dirichlet import ScoreModel

        alpha = np.exp(np.array(self.log_alpha).clip(-4000, 4000) / 200)
        return ScoreModel(tuple(self.names), alpha, tuple(self.edges))


class StoredModels(Struct):
    corrections: StoredModel | None = None
    objects: StoredModel | None = None
    aliases: dict[str, dict[str, Weight]] = {}
    scores: StoredScores | None = None

    def __post_init__(self) -> None:
        if not (self.corrections or self.objects or self.scores):
            raise ValueError("`models` holds none")
        whole = self.objects
        if whole and not (
            whole.existence and whole.track_gain and whole.cell_gain and whole.missed
        ):
            raise ValueError(f"`objects` must have each of {', '.join(PARTS)}")


class Header(Struct):
    """What the calibrations of every format have."""

    format: Annotated[int, Meta(ge=1)]


class StoredCalibration(Header):
    detector: str | None
    retina: str
    source: str
    models: StoredModels
    detector_title: str | None = None


def from_model(model: ObjectModel) -> dict[str, Any]:
    """As a `StoredModel`."""
    parts = {part: list(map(from_regression, vars(model)[part])) for part in PARTS}
    return {"detection": vars(model.detection), **parts}


def from_regression(term: Regression) -> dict[str, Any]:
    tables = {"low": term.low, "high": term.high, "first": term.first, "second": term.second}
    rounded = {name: table.astype(float).round(5).tolist() for name, table in tables.items()}
    return {"inputs": list(term.inputs), "outputs": list(term.outputs), **rounded}
