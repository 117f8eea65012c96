"""When a search ends."""

import math
from dataclasses import dataclass

from foveal.core.record import Progress
from foveal.errors import UsageError, check_flag, check_option, is_number, whole_number
from foveal.protocols import Choice

#: The confidence of an object sure enough to end a search for the first.
SURE = 0.8
#: `recall` allows for this many standard deviations more misses than expected: the upper quartile.
CAUTION = 0.67

#: What each value of a run's `stopped` means.
REASONS = {
    "converged": "a further look wasn't worth its call",
    "budget": "the looks were spent",
    "deadline": "the time was up",
    "recall": "the wanted share is expected to be found",
    "first": "a sure object was found",
    "covered": "everything was seen at the closest zoom",
    "exhausted": "nothing was left to see",
}


@dataclass(frozen=True)
class Stopping:
    """The first rule to be met ends the search. With none, it ends when looks stop paying."""

    looks: int | None = None
    recall: float | None = None
    seconds: float | None = None
    first: bool = False

    def __post_init__(self) -> None:
        if self.looks is not None:
            whole_number("looks", self.looks, 1)
        if self.recall is not None:
            right = is_number(self.recall) and 0 < self.recall <= 1
            check_option("recall", self.recall, right, "a number above 0 and at most 1")
        if self.seconds is not None:
            right = is_number(self.seconds) and 0 < self.seconds < math.inf
            check_option("seconds", self.seconds, right, "a number above 0")
        check_flag("first", self.first)

    @property
    def needs_progress(self) -> bool:
        return self.first or self.recall is not None

    def spent(self, looks: int, seconds: float) -> str | None:
        """The budget that one more look would break, given the looks made and the time by
        which the next would end. The first look is always made."""
        if self.looks is not None and looks >= self.looks:
            return "budget"
        if self.seconds is not None and looks and seconds > self.seconds:
            return "deadline"
        return None

    def satisfied(self, progress: Progress, choice: Choice | None) -> str | None:
        """The goal that has been reached, so that `choice` need not be looked at."""
        if self.first and progress.best_confidence >= SURE:
            return "first"
        if self.recall is not None and self.recall < 1:
            if progress.expected_missed is None:
                raise UsageError("This belief can't tell what it missed, so it takes no recall.")
            # Half an object's credit lets the search of an empty scene end.
            found, missed = max(progress.found, 0.5), progress.expected_missed
            if found >= self.recall * (found + missed + CAUTION * math.sqrt(missed)):
                return "recall"
        if progress.seen_sharply >= 1 and not (choice and choice.worthwhile):
            return "covered"
        return None if choice else "exhausted"

    def converged(self, choice: Choice | None) -> str | None:
        if choice is None:
            return "exhausted"
        return "converged" if self == Stopping() and not choice.worthwhile else None
