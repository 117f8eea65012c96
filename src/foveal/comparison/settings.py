"""The options of `compare`, checked."""

import itertools
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from foveal.comparison.merging import MERGES, USUAL_MERGES, Merge
from foveal.core import names
from foveal.errors import check_option, is_number, whole_number

SMALLEST_TILE, MOST_OVERLAP = 32, 0.9
#: foveal is always tried up to this budget, however few calls tiling makes.
LEAST_LARGEST_BUDGET = 8


def tiles(given: int | Iterable[int] | None) -> list[int]:
    sides = {whole_number("tile", side, SMALLEST_TILE) for side in _several("tile", given)}
    return sorted(sides, reverse=True)


def budgets(given: int | Iterable[int] | None) -> list[int]:
    return sorted({whole_number("looks", looks, 1) for looks in _several("looks", given)})


def budgets_up_to(calls: int) -> list[int]:
    """1, 2, 3, 4, 6, 8, 12, 16 and so on, and then `calls` itself."""
    largest = max(calls, LEAST_LARGEST_BUDGET)
    steps = (step * 2**power for power in itertools.count() for step in (2, 3))
    return [1, *itertools.takewhile(lambda looks: looks < largest, steps), largest]


def merges(
    given: str | Iterable[str] | None, match_threshold: float | None, min_score: float | None
) -> list[Merge]:
    changes: dict[str, Any] = {"match_threshold": match_threshold, "min_score": min_score}
    changes = {name: value for name, value in changes.items() if value is not None}
    for name, value in changes.items():
        right = is_number(value) and 0 < value <= 1
        check_option(name, value, right, "a number above 0 and at most 1")
    chosen = [names.known("merge", str(name), MERGES) for name in _several("merge", given)]
    return [replace(MERGES[name], **changes) for name in dict.fromkeys(chosen or USUAL_MERGES)]


def check_overlap(overlap: float) -> None:
    right = is_number(overlap) and 0 <= overlap <= MOST_OVERLAP
    check_option("overlap", overlap, right, f"a share of the tile's side, from 0 to {MOST_OVERLAP}")


def _several(name: str, given: object) -> list[Any]:
    if given is None:
        return []
    values = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    check_option(name, given, bool(values), "one value or more")
    return values
