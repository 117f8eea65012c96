import numpy as np
import pytest
from globes import Globe, direction, turn

from foveal.core.gazes import SphereGaze
from foveal.geometry import boxes, sphere
from foveal.geometry.sphere import Equirectangular, Pinhole


def test_frames_are_scipys_rotations_and_angles_undo_them():
    yaw, pitch = np.random.default_rng(0).uniform((-180, -90), (180, 90), (50, 2)).T
    frames = sphere.frames(np.radians(yaw), np.radians(pitch))
    assert np.allclose(frames, turn(yaw, pitch).as_matrix().transpose(0, 2, 1))
    assert np.allclose(np.degrees(sphere.angles(3 * frames[:, 2])), [yaw, pitch])


def test_right_and_up_are_positive():
    x, y, z = sphere.frames(np.radians(30), np.radians(20))[2]
    assert x > 0 > y and z > 0


@pytest.mark.parametrize("disc", [(170, 40, 2), (-160, 62, 25), (178, 50, 50), (120, 60, 8)])
def test_a_discs_box_gives_its_place_and_size_anywhere_in_a_view(disc):
    look = SphereGaze((640, 640), 175, 55, 110)
    view = Pinhole.of(look.pose, look.view_size)
    xyxy = Globe([disc], needs=1).see(look).xyxy.astype(float)
    middles, halves = view.patches((xyxy - 320) / view.focal)
    assert np.allclose(middles, direction(*disc[:2]), atol=1e-3)
    assert np.allclose(np.degrees(2 * halves), disc[2], rtol=3e-3)


def test_boxes_undo_patches():
    rng = np.random.default_rng(1)
    for pose in rng.uniform((-180, -90, 5), (180, 90, 120), (20, 3)):
        view = Pinhole.of(pose, (640, 480))
        corners = np.sort(rng.uniform(-1, 1, (30, 2, 2)), axis=1) * view.reach
        assert np.allclose(
            view.boxes(*view.patches(corners.reshape(-1, 4))), corners.reshape(-1, 4)
        )


def test_what_is_upright_appears_turned_around_a_pole():
    around = direction(np.array([0, 90, 180, -90]), np.full(4, 70))
    quarters = Pinhole.of((0, 90, 90), (640, 480)).quarter_turns(around)
    # Each one's top points to the pole: for the one on the right, that is to the left.
    assert quarters.tolist() == [0, 3, 2, 1]
    assert sphere.turned(np.array([[0, 1, 0, 0]] * 4), quarters).argmax(axis=1).tolist() == [
        1,
        0,
        3,
        2,
    ]


@pytest.mark.parametrize("disc", [(20, 0, 10), (-100, 50, 8), (60, -70, 6), (0, 88, 10)])
def test_a_pixel_box_holds_the_painted_disc_closely(disc):
    rows, columns = (Globe([disc]).paint((1440, 720))[..., 0] == 255).nonzero()
    painted = np.array([[columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]])
    halves = np.radians([[disc[2] / 2] * 2])
    box = Equirectangular((1440, 720)).boxes(direction(*disc[:2])[None], halves)
    assert boxes.shared_area(box, painted) > 0.95 * boxes.areas(painted)
    assert boxes.iou(box, painted) > 0.7


def test_a_box_across_the_seam_keeps_its_centre_in_the_image():
    middles, halves = direction([179, -179], [0, 0]), np.radians([[3, 3], [3, 3]])
    xyxy = Equirectangular((3600, 1800)).boxes(middles, halves)
    assert np.allclose(xyxy, [[3560, 870, 3620, 930], [-20, 870, 40, 930]])


def test_a_box_ends_at_the_edge_of_a_partial_panorama():
    image = Equirectangular((1000, 400), (150, 250, -10, 30))
    xyxy = image.boxes(direction([-111], [0]), np.radians([[3, 3]]))
    assert np.allclose(xyxy, [[960, 270, 1000, 330]])
