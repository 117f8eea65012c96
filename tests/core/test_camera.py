import math

import numpy as np
import pytest

from foveal import Camera
from foveal.core.gazes import SphereGaze
from foveal.errors import UsageError


def test_the_slowest_axis_sets_the_time():
    camera = Camera(slew=60, zoom=2)
    assert camera.travel((0, 0, 60), (30, -90, 60)) == pytest.approx(1.5)
    # From 90° to 53.13° the focal length doubles.
    assert camera.travel((0, 0, 90), (6, 0, 53.1301)) == pytest.approx(0.5, abs=1e-4)


def test_only_an_endless_camera_pans_across_the_back():
    there_and_back = (170, 0, 60), (-170, 0, 60)
    assert Camera().travel(*there_and_back) == pytest.approx(20 / 60)
    assert Camera(pan=(-175, 175)).travel(*there_and_back) == pytest.approx(340 / 60)
    assert Camera(pan=(0, 350)).travel(*there_and_back) == pytest.approx(20 / 60)


@pytest.mark.parametrize("camera", [Camera(), Camera(pan=(10, 300), tilt=(-20, 45))])
def test_travel_is_a_metric(camera):
    a, b, c = camera.nearest(np.random.default_rng(0).uniform(-400, 400, (3, 500, 3)) % 190 - 60)
    assert np.allclose(camera.travel(a, b), camera.travel(b, a))
    assert (camera.travel(a, c) <= camera.travel(a, b) + camera.travel(b, c) + 1e-9).all()


def test_a_timeline_adds_each_move_and_settling():
    gazes = [SphereGaze((64, 36), pan, 0, 60) for pan in (10, 70, 40)]
    assert np.allclose(Camera(start=(10, 0)).timeline(gazes), [0.3, 1.6, 2.4])


def test_a_fixed_camera_only_zooms():
    assert Camera(slew=0, start=(20, 5)).nearest((100, -30, 1)).tolist() == [20, 5, 5]


def test_its_text_reads_back():
    camera = Camera(pan=(-170, 170), slew=math.inf, aspect=4 / 3)
    assert Camera.of(str(camera)) == camera
    assert Camera.of("ptz:tilt=-30x90,settle=1") == Camera(tilt=(-30, 90), settle=1)


@pytest.mark.parametrize(
    "spec",
    [
        *("dome", "ptz:speed=3", "ptz:slew=fast", "ptz:slew=-1", "ptz:slew=nan", "ptz:tilt=0x95"),
        *("ptz:pan=10x-10", "ptz:narrowest=70", "ptz:widest=180", "ptz:zoom=0", 7),
    ],
)
def test_a_wrong_camera_is_refused(spec):
    with pytest.raises(UsageError):
        Camera.of(spec)
