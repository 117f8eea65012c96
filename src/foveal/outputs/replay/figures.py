"""A run's figures are rounded once, here, so that each reads the same wherever it is shown."""

import math
from typing import NamedTuple

from foveal.core.record import Progress, Run


class Missed(NamedTuple):
    """The objects expected to be missed, and the ends of its 90% interval if that is known."""

    expected: float
    interval: tuple[int, int] | None


def missed(state: Progress | Run) -> Missed | None:
    """To one decimal, from the three that a stored result has. The interval is in whole objects."""
    if state.expected_missed is None:
        return None
    ends = state.missed_interval
    interval = ends and (math.floor(ends[0]), math.ceil(round(ends[1], 3)))
    return Missed(round(round(state.expected_missed, 3), 1), interval)


def sharp(share: float) -> int:
    """In per cent, from the four decimals that a stored result has."""
    return round(100 * round(share, 4))
