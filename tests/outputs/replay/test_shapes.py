"""The page outlines an object by its shape."""

import numpy as np
import pytest
from pages import colour, on_stage
from shaped import find_corners, find_masks, moored, paint

import foveal


@pytest.mark.parametrize("detector", [find_corners, find_masks])
def test_a_slanting_ship_has_no_upright_box(visit, tmp_path, detector):
    ships = moored(1, 45, 500, 80, centre=(450, 300))
    result = foveal.explore(paint(ships[:, None], (900, 600)), detector=detector, looks=1)
    page = visit(result.save(tmp_path, "html")[-1])
    for layer in page.locator("input[id^=show-]:not(#show-objects)").all():
        layer.evaluate("box => box.checked && box.click()")
    x0, y0, x1, y1 = result.objects.xyxy[0]
    on_its_side = (ships[0, 0] + ships[0, 1]) / 2
    assert colour(page, at=on_stage(page, on_its_side, result.size))[1] > 40
    for place in [(x1, y0 + 40), (x0, y1 - 40)]:
        assert np.max(colour(page, at=on_stage(page, place, result.size))) < 20
