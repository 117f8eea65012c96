import globes
import numpy as np
import pytest
import spots
from PIL import Image, ImageDraw

import foveal
from foveal.geometry import boxes
from foveal.outputs.replay import track_history
from foveal.outputs.replay.frames import Frames, levels
from foveal.outputs.replay.history import History
from foveal.outputs.replay.sightings import sightings_of

WIDE = (7000, 1400)  # two blocks
SQUARES = np.array([[500, 300, 560, 360], [3470, 700, 3530, 760], [6200, 900, 6260, 960]])


def watched(image, **options):
    """A result, and the objects and progress that the search had after each look."""
    states = []

    def note(explorer):
        if hasattr(explorer.belief, "forecasts"):
            explorer.belief.forecasts()
        states.append((explorer.objects, explorer.belief.progress()))

    options.setdefault("detector", spots.find)
    return foveal.explore(image, on_look=note, **options), states


def sure_at(history, step, least):
    states = (track_history.at(track, step) for track in history.tracks)
    return [state for state in states if state and state.confidence >= least]


@pytest.mark.parametrize(
    ("image", "options"),
    [
        (lambda: spots.picture(WIDE, SQUARES), {}),
        (spots.picture, {"retina": "laplacian"}),
        (spots.picture, {"retina": "laplacian", "belief": "kaplan"}),
        (
            lambda: globes.Globe([(180, 10, 8), (40, -30, 8)]).paint((2048, 1024)),
            {"panorama": True, "detector": globes.red_detector},
        ),
    ],
    ids=["zoom", "fovea", "semantic map", "panorama"],
)
def test_each_step_holds_what_the_search_then_believed(image, options):
    result, states = watched(image(), looks=8, **options)
    history = History.of(result.subject)
    assert history.rebuilt and len(result.objects) and len(history.calls) == len(states)
    counts = track_history.counts(history.tracks, len(states), history.threshold)
    assert counts == [len(objects) for objects, _ in states]
    for index, (missed, (objects, progress)) in enumerate(zip(history.missed, states, strict=True)):
        assert (missed is None) == (progress.expected_missed is None)
        if missed:
            assert missed.expected == pytest.approx(progress.expected_missed, abs=0.051)
            assert missed.interval == pytest.approx(progress.missed_interval, abs=0.999)
        shown, sure = sure_at(history, index, 0.3), objects
        assert sorted(history.names[state.label] for state in shown) == sorted(sure.labels)
        for state in shown:
            overlap = boxes.iou(np.array([state.xyxy]), sure.xyxy)[0]
            assert overlap.max() > 0.95
            assert state.confidence == pytest.approx(sure.confidence[overlap.argmax()], abs=0.02)


@pytest.mark.parametrize("min_confidence", [0, 0.03, 0.3, 0.62])
def test_every_step_counts_by_the_runs_own_threshold(min_confidence):
    rng = np.random.default_rng(0)

    def unsteady(pixels):
        found = spots.find(pixels)
        scores = found.scores * rng.uniform(0.02, 0.7, (len(found), 1))
        return foveal.Detections(found.xyxy, scores, found.names)

    squares = [(x, y, x + 40, y + 40) for x in range(40, 900, 110) for y in range(40, 600, 150)]
    image = spots.picture(squares=squares, labels=["red"] * len(squares))
    result, states = watched(image, detector=unsteady, looks=6, min_confidence=min_confidence)
    history = History.of(result.subject)
    counts = track_history.counts(history.tracks, len(states), history.threshold)
    assert counts == [len(objects) for objects, _ in states]


def test_a_region_of_a_semantic_map_keeps_its_history_as_it_grows():
    widths = iter([120, 250, 380])

    def growing(pixels):
        return foveal.Detections([[70, 90, next(widths), 120]], [[0.9, 0]], spots.NAMES)

    options = {"retina": "laplacian", "belief": "sum", "looks": 3}
    (track,) = History.of(
        foveal.explore(spots.picture(), detector=growing, **options).subject
    ).tracks
    assert [(state.step, state.xyxy[2]) for state in track] == [(0, 192), (1, 384), (2, 576)]


def test_a_box_of_another_class_is_a_sighting_too():
    calls = []

    def blue_at_first(pixels):
        found = spots.find(pixels)
        calls.append(found)
        scores = found.scores[:, ::-1] if len(calls) == 1 else found.scores
        return foveal.Detections(found.xyxy, scores, found.names)

    image = spots.picture(squares=spots.SQUARES[:1], labels=["red"])
    options = {"classes": ["red"], "recall": 1, "min_confidence": 0.05}
    result = foveal.explore(image, detector=blue_at_first, **options)
    sightings = sightings_of(History.of(result.subject))[0]
    later = [step for step, found in enumerate(calls) if step and len(found)]
    assert later and sightings == {0: [(1, 95)]} | {step: [(0, 95)] for step in later}


def test_the_gain_map_peaks_where_the_next_look_goes():
    def cued(pixels):
        found = spots.find(pixels)
        weak = np.where(boxes.sizes(found.xyxy) < 15, 0.15, 1)[:, None]
        return foveal.Detections(found.xyxy, found.scores * weak, found.names)

    image = spots.picture(WIDE, SQUARES[2:], ["red"])
    history = History.of(foveal.explore(image, detector=cued, looks=3).subject)
    overviews = sum(call.footprints[0].zoom < 0.2 for call in history.calls)
    gain = list(history.maps["gain"])[overviews - 1]
    row, column = np.unravel_index(gain.argmax(), gain.shape)
    peak = (np.array([column, row]) + 0.5) / gain.shape[::-1] * WIDE
    windows = np.array([look.gaze.window for look in history.calls[overviews].looks])
    assert np.abs(peak - boxes.centres(SQUARES[2])).max() < 130
    assert ((windows[:, :2] < peak) & (peak < windows[:, 2:])).all(axis=1).any()


def test_the_last_step_is_the_result_even_if_the_belief_now_differs():
    result = foveal.explore(spots.picture(), detector=spots.find, looks=3)
    edited = result.objects[[0, 1]]
    edited.confidence[:] = 0.77, 0.66
    vars(result)["objects"] = edited
    history = History.of(result.subject)
    ending = sure_at(history, 2, 0.3)
    assert [state.confidence for state in ending] == [0.77, 0.66]
    assert [track[0].step for track in history.tracks] == [0, 0, 0]
    assert track_history.counts(history.tracks, 3, history.threshold) == [3, 3, 2]


def test_the_callers_own_belief_is_not_told_the_looks_again(tmp_path):
    belief = foveal.Explorer(spots.SIZE, pack=True).belief
    result = foveal.explore(spots.picture(), detector=spots.find, belief=belief, looks=3)
    loaded = foveal.Result.load(*result.save(tmp_path, "json"), spots.picture())
    for history in (History.of(result.subject), History.of(loaded.subject)):
        assert not (history.rebuilt or history.maps)
        assert track_history.counts(history.tracks, 3, history.threshold) == [3] * 3
        assert history.missed == [None] * 3
    assert belief.gazes == [look.gaze for look in result.looks]


def test_a_loaded_result_whose_policy_was_an_object_is_rebuilt(tmp_path):
    policy = foveal.Explorer(spots.SIZE, policy="raster").policy
    result = foveal.explore(spots.picture(), detector=spots.find, policy=policy, looks=3)
    loaded = foveal.Result.load(*result.save(tmp_path, "json"), spots.picture())
    assert History.of(loaded.subject).rebuilt


def test_a_footprint_on_a_sphere_covers_the_directions_in_view():
    size = (720, 360)
    image = np.zeros((*size[::-1], 3), np.uint8)
    result = foveal.explore(image, detector=globes.red_detector, panorama=True, looks=10)
    yaw, pitch = np.meshgrid(np.arange(-179, 180, 2.0), np.arange(89, -90, -2.0))
    directions = globes.direction(yaw.ravel(), pitch.ravel())
    calls = History.of(result.subject).calls
    assert {-180, 90, -90} <= {angle for look in result.looks for angle in look.gaze.pose}
    for call in calls:
        (gaze,), (footprint,) = call.pack.gazes, call.footprints
        x, y, z = globes.turn(gaze.yaw, gaze.pitch).inv().apply(directions).T
        in_view = np.maximum(abs(x), abs(y)) < z * np.tan(np.radians(gaze.fov / 2))
        mask = Image.new("1", size)
        for points in footprint.polygons:
            ImageDraw.Draw(mask).polygon(points.ravel().tolist(), 1)
        assert (np.asarray(mask)[2::4, 2::4].ravel() != in_view).sum() < 0.04 * in_view.sum()


def test_stored_frames_stay_within_their_slack():
    grids = np.random.default_rng(0).integers(0, 4, (9, 5, 7)).cumsum(axis=0).astype(np.uint8)
    for slack in (0, 2):
        frames = Frames((5, 7), slack)
        for grid in grids:
            frames.add(grid)
        assert np.abs(np.array(list(frames), int) - grids).max() == slack
    assert levels(np.array([0, 0.5, 1, 1e30])).tolist() == [0, 124, 128, 255]
