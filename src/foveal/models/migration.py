"""Calibrations of format 1, as format 2.

Format 1 held a whole model, fitted with a prior at the shipped one of its day. What the user's
images taught is the difference between the two, and that becomes the correction to today's model.
`shipped/format-1.json` holds the earlier model, with today's name for each feature and output.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from foveal.models import schema
from foveal.models.schema import StoredCurve, StoredRegression, StoredWeights
from foveal.storage.text import read_json

EARLIER = Path(__file__).parent / "shipped" / "format-1.json"


class Format1(schema.Header):
    models: dict[str, dict[str, Any]]


def from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    models = msgspec.convert(content, Format1).models
    migrated = {"scores": models.get("scores")}
    for kind, earlier in read_json(EARLIER).items():
        if kind in models:
            migrated["corrections"] = _corrections(models[kind], earlier)
    return content | {"format": 2, "models": migrated}


def _corrections(fitted: dict[str, Any], earlier: dict[str, Any]) -> dict[str, Any]:
    """`earlier` lists each part of format 1, with the parts that now do its job."""
    curve = msgspec.convert(fitted.get("detection", earlier["detection"]), StoredCurve)
    corrections: dict[str, Any] = {"detection": msgspec.to_builtins(curve)}
    for name, part in earlier["parts"].items():
        weights = msgspec.to_builtins(msgspec.convert(fitted.get(name), StoredWeights))
        prior = msgspec.convert(part, StoredRegression).model()
        own = msgspec.convert(part | weights, StoredRegression).model()
        negated = replace(prior, first=prior.first.copy(), second=np.negative(prior.second))
        negated.first[: len(prior.outputs)] *= -1
        for successor in part["successors"]:
            corrections.setdefault(successor, []).extend(
                map(schema.from_regression, (own, negated))
            )
    return corrections
