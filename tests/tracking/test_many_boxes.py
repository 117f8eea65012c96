"""A look's cost follows the number of its boxes, not its square."""

import tracemalloc

import numpy as np
import pytest

from foveal import Detections, Explorer
from foveal.geometry import boxes

SIDE = 4000


def laid_out(layout, count):
    """Boxes at one density whatever their number."""
    rng, columns = np.random.default_rng(0), int(count**0.5) + 1
    corners = {
        "scattered": rng.uniform(0, 20 * columns, (count, 2)),
        "grid": 20.0 * np.column_stack(np.divmod(np.arange(count), columns)),
        "alike": np.full((count, 2), 100.0),
    }[layout]
    return np.hstack([corners, corners + 12]) + 10


@pytest.mark.parametrize(
    ("layout", "least", "most"),
    [("scattered", 28_000, 30_000), ("grid", 30_000, 30_000), ("alike", 1, 1)],
)
def test_thirty_thousand_boxes(layout, least, most, monkeypatch):
    compared, overlaps = [0], boxes.overlaps

    def counting(a, b):
        for i, j in overlaps(a, b):
            compared[0] += len(i)
            yield i, j

    monkeypatch.setattr(boxes, "overlaps", counting)
    found = Detections(laid_out(layout, 30_000), np.full((30_000, 1), 0.9), ["dot"])
    explorer = Explorer((SIDE, SIDE), input_size=SIDE)
    gaze = explorer.retina.gaze((0, 0, SIDE, SIDE))
    tracemalloc.start()
    explorer.tell(gaze, found)
    count = len(explorer.belief.objects())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert least <= count <= most
    assert peak < 150e6
    assert compared[0] < 30 * len(found)
