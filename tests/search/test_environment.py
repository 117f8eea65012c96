import dataclasses

import numpy as np
import pytest

gymnasium = pytest.importorskip("gymnasium")


def make(settings, **options):
    name = "foveal.search.flatland.environment:foveal/Flatland-v0"
    return gymnasium.make(name, settings=settings, **options)


@pytest.mark.filterwarnings("error")
def test_it_passes_check_env(small):
    from gymnasium.utils.env_checker import check_env

    env = make(small, render_mode="rgb_array")
    check_env(env.unwrapped)
    env.reset(seed=0)
    assert env.render().shape == (640, 640, 3)


def test_a_wall_blocks_and_the_step_limit_truncates(small):
    env = make(
        dataclasses.replace(small, max_steps=2, noise=2.0),
        clutter=np.array([[0.5, 0, 0.5, 0.9, 1, 1]]),
    )
    env.reset(seed=0, options={"start": (0.42, 0.2)})
    seen, reward, *ended, info = env.step(np.array([3.0, 0.0]))
    assert (reward, ended, info["blocked"]) == (-1, [False, False], False)
    seen, _, *ended, info = env.step(np.array([1.0, 0.0]))
    assert (ended, info["blocked"]) == ([False, True], True)
    np.testing.assert_allclose(seen["position"], (0.47, 0.2))


def test_it_terminates_when_the_target_is_known(small):
    env = make(small, clutter=np.empty((0, 6)))
    seen, _ = env.reset(seed=1)
    terminated = truncated = False
    while not (terminated or truncated):
        row, column = np.unravel_index(seen["posterior"].argmax(), (6, 6))
        seen, _, terminated, truncated, info = env.step(
            (np.array([column + 0.8, row + 0.8]) / 6 - seen["position"]) * 20
        )
    assert terminated
    assert info["correct"]
