"""The colour of each class, which is the same in every picture and page of a folder."""

import zlib
from collections.abc import Iterable

from foveal.core.record import Run

PALETTE = ("#ffd60a", "#00e5ff", "#ff5ca8", "#7cff4f", "#ff9f1c", "#c9a0ff", "#ff6b57", "#5cffd0")
#: Hues this many degrees apart keep furthest from all the earlier ones.
GOLDEN_ANGLE = 137.5
#: The hues in use, in degrees. Violet is left to the replay's gain map, and is dark under text.
FIRST_HUE, HUE_SPAN = 310, 270


def class_colours(run: Run, names: Iterable[str]) -> dict[str, str]:
    """By each class's place among the run's: the wanted ones first, then the detector's others.

    Where a detector names only what it finds, places differ between images, so the name decides.
    """
    found = [look.detections for look in run.looks]
    fixed = len({each.names for each in found}) == 1 and not any(each.partial for each in found)
    places = {name: place for place, name in enumerate(run.objects.names) if fixed}
    return {
        name: _colour(places.get(name, zlib.crc32(name.encode(errors="replace")))) for name in names
    }


def _colour(number: int) -> str:
    if number < len(PALETTE):
        return PALETTE[number]
    hue = FIRST_HUE + HUE_SPAN * (number * GOLDEN_ANGLE / 360 % 1)
    return f"hsl({hue % 360:.0f}, 90%, {60 + number % 3 * 11}%)"
