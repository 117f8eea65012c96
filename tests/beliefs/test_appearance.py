import numpy as np

from foveal.beliefs.appearance import CHANNELS, NOISE, Moments, likeness


def test_likeness_is_fishers_discriminant_in_standard_deviations():
    rng = np.random.default_rng(0)
    mixed = rng.normal(0, 5, (CHANNELS, CHANNELS)) @ rng.normal(size=(CHANNELS, 2000))
    cells = (128 + mixed).clip(0, 255).astype(np.uint8)
    examples = cells[:, :3].T.astype(float)
    scene = Moments.of(cells[:, :700]) + Moments.of(cells[:, 700:])
    mean, covariance = cells.mean(axis=1), np.cov(cells, bias=True) + NOISE * np.eye(CHANNELS)
    for example, values in zip(examples, likeness(cells, scene, examples), strict=True):
        direction = np.linalg.solve(covariance, example - mean)
        expected = direction @ (cells - mean[:, None]) / np.sqrt(direction @ covariance @ direction)
        np.testing.assert_allclose(values, expected, rtol=0.03, atol=1e-3)


def test_in_a_scene_of_one_colour_no_cell_is_like_anything():
    cells = np.full((CHANNELS, 50), 77, np.uint8)
    np.testing.assert_allclose(likeness(cells, Moments.of(cells), cells.T[:1] * 1.0), 0, atol=1e-3)
