"""In a search for many classes, the first of a rare one matters more than another common one."""

import numpy as np

from foveal.beliefs.forecast import Forecast
from foveal.beliefs.objects import ObjectBelief


def variety(belief: ObjectBelief, forecast: Forecast) -> np.ndarray:
    """A weight for each cell: about 1 / (1 + n), if n have been found of the classes around it.

    A cell with no track near it is taken to hold a class that has been found once.
    """
    tracks, chart, verdict = belief.tracks, forecast.chart, forecast.verdict
    found = np.bincount(tracks.label[: tracks.count], belief.confidence())
    rarity = 1 / (1 + found[tracks.label[verdict.here.rows]])
    rare, every = (
        chart.spread(chart.gather(verdict.here.cells, verdict.confidence * weights), 0)
        for weights in (rarity, 1)
    )
    return (rare + 0.05) / (every + 0.1)
