"""Replays of calls that hold several windows."""

import json

import numpy as np
import pytest
import spots
from pages import colour
from PIL import Image
from replays import Scripted, data_of, images_of

import foveal
from foveal.core import packs
from foveal.core.input_spec import InputSpec
from foveal.geometry import boxes
from foveal.outputs import replay
from foveal.outputs.replay.history import History
from foveal.outputs.replay.sightings import sightings_of

SPEC = InputSpec()


def packed(*windows):
    """Each is its left, top, side and share of the input."""
    gazes = [
        foveal.Gaze((x, y, x + side, y + side), packs.slot_size(SPEC, share))
        for x, y, side, share in windows
    ]
    return packs.pack(gazes, [share for *_, share in windows], SPEC)


def explore(image, *calls, **options):
    """The result, and what the detector was given."""
    given = []

    def detect(pixels):
        given.append(pixels.copy())
        return spots.find(pixels)

    policy = Scripted(*calls)
    return foveal.explore(image, detector=detect, policy=policy, looks=len(calls), **options), given


#: The first call shows the red square at the top left. The second shows nothing, the other red
#: square, and the blue one twice.
FIRST = packed((20, 50, 156, 1 / 16))
SECOND = packed(
    (100, 400, 156, 1 / 16), (580, 290, 316, 1 / 4), (340, 20, 156, 1 / 16), (260, 0, 316, 1 / 4)
)


@pytest.fixture(scope="module")
def searched():
    return explore(spots.picture(), FIRST, SECOND)


def test_a_call_is_laid_out_as_the_detector_got_it(searched, tmp_path):
    result, given = searched
    loaded = foveal.Result.load(*result.save(tmp_path, "json"), spots.picture())
    for history in (History.of(result.subject), History.of(loaded.subject)):
        assert [call.pack for call in history.calls] == [FIRST, SECOND]
        for call, pixels in zip(history.calls, given, strict=True):
            assert np.array_equal(call.render(history.retina, result.scene), pixels)
            assert sorted(call.boxes[:, :4].tolist()) == sorted(spots.find(pixels).xyxy.tolist())


def test_a_layout_of_the_callers_own_is_shown_in_a_row():
    gazes = [foveal.Gaze((0, y, 640, y + 200), (640, 200)) for y in (0, 400)]
    stacked = packs.Pack(tuple(gazes), ((0, 0, 640, 200), (0, 210, 640, 410)), (640, 410))
    (call,) = History.of(explore(spots.picture(), stacked)[0].subject).calls
    assert call.pack.slots == ((0, 0, 640, 200), (640, 0, 1280, 200))


def test_an_objects_history_goes_by_call(searched):
    history = History.of(searched[0].subject)
    by_place = {
        round(track[-1].xyxy[0]): ([state.step for state in track if state.seen], sightings)
        for track, sightings in zip(history.tracks, sightings_of(history), strict=True)
    }
    assert by_place == {
        64: ([0], {0: [(0, 95)]}),
        704: ([1], {1: [(0, 95)]}),
        384: ([1], {1: [(1, 95)]}),
    }


def test_the_page_shows_every_window_of_a_call(searched, visit, tmp_path):
    expect = pytest.importorskip("playwright.sync_api").expect
    result, given = searched
    page = visit(*result.save(tmp_path, "html"))
    expect(page.locator(".story")).to_contain_text("Call 2 of 2 4 windows in one call found")
    expect(page.locator("#view-note")).to_have_text("640 × 640 px: 4 windows, at full size.")
    view = page.locator("#view").bounding_box()
    sides = np.array([view["width"], view["height"]])
    for point in [*boxes.centres(spots.find(given[1]).xyxy), (600, 600), (80, 400)]:
        x, y = np.subtract(point, 320) * min(sides) / 640 + sides / 2
        true = given[1][int(point[1]), int(point[0])]
        assert np.abs(colour(page, "#view", {"x": x, "y": y}) - true).max() < 15
    page.get_by_label("red 2").uncheck()
    page.locator(".tile").click()
    expect(page.locator("#changes .what")).to_have_text(["Call 2boxed as blue 95%"])


def test_an_animation_has_a_frame_for_each_call(searched, tmp_path):
    with Image.open(searched[0].save_animation(tmp_path / "a.png")) as animation:
        assert animation.n_frames == 2


def test_hundreds_of_windows_keep_to_the_budget_and_show_their_own_places():
    rng = np.random.default_rng(0)
    corners = [(x, y) for x in range(0, 3200, 160) for y in range(0, 2560, 160)]
    shades = np.kron(rng.integers(40, 160, (16, 20)), np.ones((160, 160), int))
    image = (shades + rng.integers(0, 60, shades.shape)).astype(np.uint8)[..., None].repeat(3, 2)
    image[850:890, 1650:1690] = spots.COLOURS[0]
    groups = rng.permutation(corners).reshape(-1, 16, 2).tolist()
    result, _ = explore(image, *(packed(*((x, y, 156, 1 / 16) for x, y in g)) for g in groups))
    page = replay.page(result.subject, budget=600_000)
    images = images_of(page)
    assert len(page.encode()) < 600_000 and len(data_of(page)["calls"]) == 20
    assert (len(images["pictures"]), len(images["patches"])) == (1 + 20 + 1, 1 + 320 + 1)
    for index, x, y, width, height, *window in images["patches"]:
        stored = images["pictures"][index].crop((x, y, x + width, y + height))
        true = np.asarray(Image.fromarray(image).crop(window))
        assert np.mean(stored, axis=(0, 1)) == pytest.approx(true.mean(axis=(0, 1)), abs=4)
    _, _, _, width, _, *crop = images["patches"][-1]
    assert crop == pytest.approx([1642, 842, 1698, 898], abs=1) and width >= 56


@pytest.mark.parametrize(
    ("kind", "image"),
    [
        ("flat", "scenes/sea/images/13925.jpg"),
        ("camera", "scenes/sea/images/13925.jpg"),
        ("panorama", "panoramas/pannellum_examplepano.jpg"),
        ("thesis", "detectors/000000039769.png"),
    ],
)
def test_a_result_of_the_first_release_has_a_call_for_each_look(data, kind, image):
    path = data / f"released/7b539fb/result_{kind}.json"
    stored = json.loads(path.read_text())
    shown = data_of(replay.page(foveal.Result.load(path, data / image).subject))
    assert [len(call["looks"]) for call in shown["calls"]] == [1] * stored["detector_calls"]
    endings = [track[-1][1] for track in shown["objects"]]
    sure = [confidence for confidence in endings if confidence >= shown["threshold"]]
    assert sure == pytest.approx([entry["confidence"] for entry in stored["objects"]], abs=2e-4)
    assert shown["maps"]
