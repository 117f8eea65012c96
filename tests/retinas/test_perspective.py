import numpy as np
import pytest
from globes import direction, turn

from foveal.geometry.sphere import WHOLE, Equirectangular, Pinhole
from foveal.retinas import perspective
from foveal.retinas.perspective import BLANK, Cutter
from foveal.sources import open_scene

VIEW = (96, 70)
POSES = [(0, 0, 100), (180, 10, 30), (-175, -60, 60), (40, 90, 100), (77, -84, 20), (130, 35, 8)]


def coloured(bounds, size):
    """Each pixel's colour is its direction."""
    left, right, bottom, top = bounds
    x, y = np.meshgrid(*((np.arange(side) + 0.5) / side for side in size))
    rays = direction((left + x * (right - left)).ravel(), (top - y * (top - bottom)).ravel())
    return np.rint(127.5 + 127.5 * rays).astype(np.uint8).reshape(*size[::-1], 3)


def cut(scene, pose, bounds=WHOLE, size=VIEW):
    view = Pinhole.of(pose, size)
    return Cutter(scene, Equirectangular(scene.size, bounds))(view, size)


def rays_of(pose):
    u, v = np.meshgrid(*(np.arange(side) + 0.5 - side / 2 for side in VIEW))
    rays = np.stack([u, v, 0 * u + VIEW[0] / 2 / np.tan(np.radians(pose[2] / 2))], axis=-1)
    return rays / np.linalg.norm(rays, axis=-1, keepdims=True) @ turn(*pose[:2]).as_matrix().T


@pytest.fixture(scope="module")
def whole():
    return coloured(WHOLE, (600, 300))


@pytest.fixture(params=["held", "by window"])
def opened(request, monkeypatch):
    if request.param == "by window":
        monkeypatch.setattr(perspective, "LONGEST", 0)
    return open_scene


@pytest.mark.parametrize("pose", POSES)
def test_each_pixel_shows_its_own_direction(whole, opened, pose):
    assert np.abs(cut(opened(whole), pose) - (127.5 + 127.5 * rays_of(pose))).max() < 3


@pytest.mark.parametrize("bounds", [(-180, 180, -30, 30), (30, 330, -30, 20), (-40, 40, -10, 90)])
@pytest.mark.parametrize("pose", [(0, 15, 90), (170, -20, 60)])
def test_beyond_a_partial_panorama_is_blank(opened, bounds, pose):
    left, right, bottom, top = bounds
    view = cut(opened(coloured(bounds, (right - left, top - bottom))), pose, bounds)
    rays = rays_of(pose)
    yaw = (np.degrees(np.arctan2(rays[..., 0], rays[..., 2])) - left) % 360
    pitch = np.degrees(np.arcsin(-rays[..., 1]))
    within = np.minimum(pitch - bottom, top - pitch)
    if right - left < 360:
        within = np.minimum(within, np.minimum(yaw, right - left - yaw))
    assert np.abs(view - (127.5 + 127.5 * rays))[within > 2].max(initial=0) < 3
    assert (view[(within < -2) & (yaw < 358)] == BLANK).all()


def test_interpolated_places_are_within_a_tenth_of_a_pixel(monkeypatch):
    image = Equirectangular((8000, 4000))
    for pose in [(0, 0, 100), (10, 35, 90), (10, 60, 39), (179, 71, 28), (0, -80.4, 14)]:
        view = Pinhole.of(pose, (640, 640))
        quick = perspective._places(view, (640, 640), image)
        with monkeypatch.context() as patch:
            patch.setattr(perspective, "POLE_CLEARANCE", 1e9)
            x, y = perspective._places(view, (640, 640), image)
        error = np.hypot((quick[0] - x) * np.sin((y + 0.5) / image.focal), quick[1] - y)
        assert error.max() * view.focal / image.focal < 0.1


def test_a_wide_view_averages_fine_detail():
    noise = np.random.default_rng(0).integers(0, 256, (1000, 2000, 3), np.uint8)
    assert cut(open_scene(noise), (0, 0, 90)).std() < noise.std() / 3


def test_directions_agree_with_a_published_chart(data):
    scene = open_scene(data / "panoramas/orientation_chart_equi_4096.jpg")
    # The faces marked FRONT, RIGHT, BACK, LEFT and TOP: green, orange, pink, cyan and yellow.
    faces = {(0, 0): "010", (90, 0): "110", (180, 0): "101", (-90, 0): "011", (0, 90): "110"}
    for pose, bright in faces.items():
        colour = np.median(cut(scene, (*pose, 60)), axis=(0, 1))
        assert "".join(str(int(channel > 190)) for channel in colour) == bright
