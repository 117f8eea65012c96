"""The colours of the gain map, which the page and the animation share."""

import numpy as np

from foveal.outputs.replay.frames import LEVELS_AN_OCTAVE, Frames

#: From clear through violet to pale pink, as red, green, blue and alpha.
STOPS = np.array([[80, 30, 240, 0], [105, 30, 250, 70], [185, 35, 255, 150], [255, 130, 240, 205]])
RAMP = np.stack(
    [np.interp(np.linspace(0, len(STOPS) - 1, 64), range(len(STOPS)), c) for c in STOPS.T], axis=1
).astype(np.uint8)
#: The ramp spans at least and at most this many doublings.
OCTAVES = (2, 4.5)
#: The top of the ramp lies this share of the way from a step's peak to the run's.
FADING = 0.35


def ranges(gain: Frames) -> list[tuple[int, int]]:
    """For each step, the levels at the ramp's two ends.

    Ordinary places stay clear, and the map fades as the search runs out of things to learn.
    """
    peaks, usual = np.transpose([(grid.max(), _median(grid)) for grid in gain]).astype(float)
    high = peaks + FADING * (peaks.max() - peaks)
    low = np.clip(usual, *(high - LEVELS_AN_OCTAVE * octaves for octaves in OCTAVES[::-1]))
    return [(max(round(a), 0), max(round(b), 1)) for a, b in zip(low, high, strict=True)]


def colours(grid: np.ndarray, low: int, high: int) -> np.ndarray:
    """A grid of levels as RGBA."""
    place = ((grid.astype(np.float32) - low) / (high - low)).clip(0, 1)
    return RAMP[np.rint(place * (len(RAMP) - 1)).astype(int)]


def _median(grid: np.ndarray) -> int:
    """Of the cells that are worth anything."""
    below = np.bincount(grid.ravel(), minlength=2)[1:].cumsum()
    return 1 + int(np.searchsorted(below, below[-1] / 2))
