import numpy as np
import pytest
from scipy.optimize import rosen, rosen_der

from foveal.calibration.descent import minimise


@pytest.mark.parametrize("seed", range(4))
def test_a_badly_scaled_quadratic_ends_at_the_solution_of_its_linear_system(seed):
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(40, 20)) * np.geomspace(1, 30, 20)
    curvature, pull = root.T @ root, rng.normal(0, 10, 20)
    best = minimise(lambda x: (x @ curvature @ x / 2 - pull @ x, curvature @ x - pull), 0 * pull)
    np.testing.assert_allclose(best, np.linalg.solve(curvature, pull), atol=1e-3)


@pytest.mark.parametrize("start", [[-1.2, 1], [3, -4], [0] * 10, [1, 1]])
def test_rosenbrocks_valley_is_followed_to_its_end(start):
    np.testing.assert_allclose(minimise(lambda x: (rosen(x), rosen_der(x)), start), 1, atol=1e-3)


def test_a_step_into_undefined_ground_is_shortened():
    def objective(x):
        return (x[0] - 0.01 * np.log(x[0]), 1 - 0.01 / x) if x[0] > 0 else (np.nan, x)

    assert minimise(objective, np.array([0.5])) == pytest.approx(0.01, rel=1e-3)
