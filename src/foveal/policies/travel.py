"""Choosing a goal when getting there has a cost, holding to it, and stopping.

Nothing here knows what a candidate is. Costs may be metres, steps or seconds, as long as
every cost in one call has the same unit.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foveal.errors import unknown_name

Goal = TypeVar("Goal")

COMMITMENTS = ("stubborn", "indecisive")


def rates(values: ArrayLike, costs: ArrayLike, overhead: float) -> NDArray[np.float64]:
    """Value for each unit of cost: value / (cost + overhead), shape (N,).

    `overhead` is the cost of the look itself, and must be positive. An infinite overhead makes
    travel free, which leaves the values as they are. A candidate that can't be reached, marked
    by an infinite cost, has rate 0.
    """
    if not overhead > 0:
        raise ValueError(f"overhead must be positive, not {overhead}")
    costs = np.asarray(costs, dtype=float)
    effort = 1.0 if math.isinf(overhead) else costs + overhead
    return np.where(np.isfinite(costs), np.asarray(values, dtype=float) / effort, 0.0)


def choose(values: ArrayLike, costs: ArrayLike, overhead: float = math.inf) -> int | None:
    """The candidate with the best rate, the cheapest among equals; None if none has any value.

    With equal values, such as a mask, this is the nearest candidate.
    """
    rate = rates(values, costs, overhead)
    best = rate.max(initial=0.0)
    if not best > 0:
        return None
    return int(np.where(rate == best, costs, np.inf).argmin())


@dataclass
class Commitment(Generic[Goal]):
    """The goal being travelled to.

    A stubborn agent keeps its goal until `drop` is called. An indecisive one plans afresh
    whenever it is asked.
    """

    commit: str = "indecisive"
    goal: Goal | None = None

    def __post_init__(self) -> None:
        if self.commit not in COMMITMENTS:
            raise unknown_name("commitment", self.commit, COMMITMENTS)

    def follow(self, plan: Callable[[], Goal | None]) -> Goal | None:
        """The goal to head for now. `plan` is called only if a new one is due."""
        if self.goal is None or self.commit == "indecisive":
            self.goal = plan()
        return self.goal

    def drop(self) -> None:
        """Forget the goal: it was reached, or it no longer can be."""
        self.goal = None


@dataclass(frozen=True)
class StopRule:
    """Stop when what remains to be learned is under `tolerance`, or after `max_steps`."""

    tolerance: float = 0.0
    max_steps: float = math.inf

    def reason(self, remaining: float, steps: int = 0) -> Literal["finished", "budget"] | None:
        """Why to stop, or None to go on. Finishing on the last step allowed is finishing."""
        if remaining < self.tolerance:
            return "finished"
        if steps >= self.max_steps:
            return "budget"
        return None
