import numpy as np
import pytest
from replays import data_of, frames_of

from foveal.outputs.replay import search as replay
from foveal.search import pictures
from foveal.search.building import Robot, Searcher, Site, recording, simulate
from foveal.search.building.simulation import reports, steps
from foveal.search.flatland import Settings, Trial
from foveal.search.posteriors import PosteriorHistory


def mask_of(runs, shape):
    seen = np.zeros(shape, bool)
    for row, column, count in runs:
        seen[row, column : column + count] = True
    return seen


def block_means(cells, blocks):
    """The matrix that averages a line of cells over blocks of nearly equal size."""
    edges = np.linspace(0, cells, blocks + 1).round()[:, None]
    return ((edges[:-1] <= np.arange(cells)) & (np.arange(cells) < edges[1:])) / np.diff(edges.T).T


def test_a_history_gives_back_any_step_in_any_order():
    rng, history = np.random.default_rng(0), PosteriorHistory()
    grids = rng.integers(3, size=(6, 4, 5))
    for step, grid in enumerate(grids):
        history.add(2 * step, grid, step + 1)
    for step in (3, 3, 5, 0, 4, 1):
        np.testing.assert_allclose(history[2 * step], grids[step] / (step + 1), rtol=1e-6)
    assert (list(history), history.get(1)) == ([0, 2, 4, 6, 8, 10], None)


@pytest.mark.parametrize("side", [160, 30])
def test_every_step_keeps_its_own_posterior_and_view(site, monkeypatch, side):
    monkeypatch.setattr(recording, "FRAME_SIDE", side)
    searcher = Searcher(site, (1, 1), policy="random-walk", absent=0, confidence=1 - 1e-9)
    recorder, rng, truths = recording.Recorder(searcher, True), np.random.default_rng(0), []
    for _, step in zip(range(300), steps(searcher), strict=False):
        recorder.tell(step, reports(site, step.pose, None, rng))
        truths.append((searcher.posterior, np.sort(searcher.in_view)))
    assert list(recorder.trace.frames) == list(range(300))
    for step, (posterior, cells) in enumerate(truths):
        frame = recorder.trace.frames[step]
        down, across = map(block_means, posterior.shape, frame.shape)
        expected = down @ posterior @ across.T * posterior.size / frame.size
        np.testing.assert_allclose(frame, expected, rtol=1e-5, atol=1e-30)
        assert np.flatnonzero(mask_of(recorder.trace.views[step], (42, 83))).tolist() == [*cells]


def test_the_page_has_the_posterior_of_every_step_of_a_long_search(flat):
    site = Site(flat, Robot(range=1.2, field_of_view=0.6))
    run = simulate(site, 0, start=(1, 1), policy="nearest-unseen", frames=True)
    assert (run.outcome.correct, run.trace.steps > 128) == (True, True)
    data = data_of(replay.page(run))
    assert data["frames"] == list(range(run.trace.steps + 1))
    for step, levels in enumerate(frames_of(data["posterior"])):
        grid = run.trace.frames[step][::-1]
        assert np.abs(levels - data["levels"] * np.sqrt(grid / grid.max())).max() < 0.501
    row, column = np.unravel_index(levels[::-1].argmax(), levels.shape)
    np.testing.assert_allclose([0.1 * column + 0.05, 0.1 * row + 0.05], run.target, atol=0.3)


def test_a_long_search_in_flatland_has_every_posterior_too():
    settings = Settings(clutter=5, centres=4, candidates=4, noise=50, faintest=0, max_steps=140)
    run = Trial(0, 0, settings).run("random-walk", frames=True)
    assert data_of(replay.page(run))["frames"] == list(range(141))
    assert [frame["step"] for frame in run.as_dict()["frames"]] == list(range(0, 141, 2))


def test_the_view_stops_at_a_wall_on_the_page_and_in_the_picture(site):
    run = simulate(site, 0, start=(3.05, 2.05, 0), max_steps=0)
    seen = mask_of(np.transpose(data_of(replay.page(run))["views"][0]), (42, 83))
    assert np.flatnonzero(seen[20]).tolist() == list(range(30, 41))
    assert not seen[12:30, 41:].any()

    top_view = pictures.TopView(run.world)
    image = top_view.draw(run.trace, 0, None)
    (x, y), (behind, _) = top_view.place([(3.8, 2.3), (5, 2.3)]).astype(int)
    assert image[y, x].tolist() == [161, 221, 229]
    assert image[y, behind].tolist() == [255, 255, 255]
