import numpy as np
import pytest

from foveal.search.flatland.hypotheses import Hypotheses
from foveal.search.flatland.optics import Camera


def cast_rays(segments, eye, pixels, rays=1500):
    """Eq. 4–5 by brute force: the mean radiance of the first hit over many rays in each pixel."""
    angles = ((np.arange(pixels * rays) + 0.5) / rays - 0.5) * 2 * np.pi / pixels
    dx, dy = np.cos(angles)[:, None], np.sin(angles)[:, None]
    (ax, ay), (ex, ey) = (segments[:, :2] - eye).T, (segments[:, 2:4] - segments[:, :2]).T
    depth = (ax * ey - ay * ex) / (dx * ey - dy * ex)
    along = (ax * dy - ay * dx) / (dx * ey - dy * ex)
    depth[(depth <= 0) | (along < 0) | (along > 1)] = np.inf
    radiance = np.where(depth < np.inf, segments[:, 4] + along * np.diff(segments[:, 4:]).T, 0)
    return radiance[np.arange(len(angles)), depth.argmin(axis=1)].reshape(pixels, rays).mean(axis=1)


def images(clutter, shapes, colour, eye, pixels):
    views = Camera(clutter, pixels).views(eye, shapes)
    count = len(shapes)
    hypotheses = Hypotheses(shapes, np.arange(count), np.full(count, colour, "f4"), np.ones(count))
    np.testing.assert_allclose(
        hypotheses.contrast(views), (hypotheses.changes(views) ** 2).sum(axis=2), atol=1e-3
    )
    return views.background[0], views.background[0] + hypotheses.changes(views)[0]


@pytest.mark.parametrize("seed", range(6))
def test_images_match_dense_ray_casting(seed):
    """Slanted, shaded segments that cross each other and the targets."""
    rng, pixels = np.random.default_rng(seed), (30, 7, 3)[seed % 3]
    clutter = np.hstack([rng.random((8, 4)), rng.uniform(0, 5, (8, 2))])
    shapes, eye = rng.random((5, 4)), rng.random(2)
    background, with_target = images(clutter, shapes, 3, eye, pixels)
    np.testing.assert_allclose(background, cast_rays(clutter, eye, pixels), atol=0.006)
    for shape, image in zip(shapes, with_target, strict=True):
        scene = np.vstack([clutter, [*shape, 3, 3]])
        np.testing.assert_allclose(image, cast_rays(scene, eye, pixels), atol=0.006)


def test_light_adds_up_to_the_angle_subtended():
    _, (image,) = images(np.empty((0, 6)), np.array([[0.7, 0.3, 0.7, 0.7]]), 2, (0.5, 0.5), 30)
    assert image.sum() * 2 * np.pi / 30 == pytest.approx(2 * np.pi / 2, abs=1e-6)
    assert image[0] == pytest.approx(2)


def test_edge_on_hidden_and_empty_shapes_change_nothing():
    wall = np.array([[0.6, 0.0, 0.6, 1.0, 1, 1]])
    shapes = np.array([[0.1, 0.5, 0.3, 0.5], [0.8, 0.4, 0.8, 0.6], [0, 0, 0, 0]])
    background, with_target = images(wall, shapes, 5, (0.5, 0.5), 30)
    assert (with_target == background).all()


def test_a_table_grows_to_hold_shapes_that_fill_many_pixels():
    shapes = np.tile([0.51, 0.0, 0.51, 1.0], (9, 1))
    views = Camera(np.empty((0, 6)), 90).views(np.full((9, 2), 0.5), shapes)
    assert (np.diff(views.starts) == 45).all()
