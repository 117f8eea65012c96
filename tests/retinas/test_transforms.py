"""What the transform of every retina's gaze must do."""

import numpy as np
import pytest
from globes import Globe, red_detector

from foveal import Explorer
from foveal.geometry import boxes
from foveal.retinas.named import FIXATING
from foveal.sources import open_scene

SIZE = (1024, 512)
#: The options that make a retina, and a place to look at that has the disc off its centre.
CASES = [
    ({}, (450, 120, 750, 330)),
    ({"input_size": (320, 192)}, (0, 100, 700, 512)),
    *(
        ({"retina": name + field}, (585, 215))
        for name in FIXATING
        for field in ("", ":field=400x300")
    ),
    ({"panorama": True}, (35, -5, 80)),
    ({"panorama": True}, (-20, 30, 110)),
    ({"camera": "ptz"}, (28, 14, 50)),
]


@pytest.fixture(scope="module")
def pixels():
    return Globe([(20, 10, 14)]).paint(SIZE)


@pytest.mark.parametrize(("options", "place"), CASES, ids=str)
def test_it_maps_what_the_view_shows_to_the_world_and_back(pixels, options, place):
    retina = Explorer(SIZE, **options).retina
    view = retina.locate(gaze := retina.gaze(place))
    seen = red_detector(retina.render(open_scene(pixels), gaze)).xyxy
    placed, _ = retina.world.to_image(view.to_world(seen))
    assert boxes.iou(placed, red_detector(pixels).xyxy).item() > 0.85

    rng = np.random.default_rng(0)
    xyxy = boxes.from_centres(*(rng.uniform(*x, (40, 2)) for x in [(0.1, 0.9), (0.02, 0.2)]))
    xyxy = xyxy * np.tile(gaze.view_size, 2)
    np.testing.assert_allclose(view.from_plane(view.to_plane(xyxy)), xyxy, atol=0.01)
    np.testing.assert_allclose(view.to_view(view.to_world(xyxy)), xyxy, atol=0.05)
    (whole,) = view.to_plane(np.array([[0, 0, *gaze.view_size]], float))
    assert whole == pytest.approx(view.window, abs=0.01)
    assert view.plane.near(view.to_world(xyxy), view.window).tolist() == list(range(40))

    # No view resolves more of a place than it has pixels for.
    points = boxes.centres(view.to_plane(xyxy))
    magnified = boxes.sizes(view.from_plane(boxes.from_centres(points, np.full(2, 0.01)))) / 0.01
    resolution = view.resolution(points)
    assert (resolution > 0).all() and (resolution <= 1.03 * magnified).all()
    assert retina.even == np.allclose(resolution, view.zoom)
