"""Several windows in one call of the detector."""

import json

import cv2
import numpy as np
import pytest
import spots

import foveal
from foveal import Choice, Detections, Explorer, Gaze, Pack
from foveal.core.input_spec import InputSpec
from foveal.core.packs import PADDING, pack, slot_size
from foveal.errors import UsageError

#: Views of a quarter of the input each, two of which show a square at their edge.
WINDOWS = [(0, 0, 316, 316), (132, 0, 448, 316), (384, 0, 700, 316), (644, 324, 960, 640)]
QUARTERS = pack([Gaze(window, (316, 316)) for window in WINDOWS], [1 / 4] * 4, InputSpec())


def random_pack(seed, input_spec):
    rng, shares = np.random.default_rng(seed), []
    for share in rng.choice([1 / 4, 1 / 16], 16, p=[0.25, 0.75])[: None if seed % 2 else 5]:
        shares += [share] * bool(sum(shares) + share <= 1)
    sizes = [np.subtract(slot_size(input_spec, s), rng.choice([0, 0, 11], 2)) for s in shares]
    gazes = [Gaze((k, 0, k + 9, 9), tuple(size.tolist())) for k, size in enumerate(sizes)]
    return pack(gazes, shares, input_spec)


def crop(image, gaze):
    x0, y0, x1, y1 = gaze.window
    return cv2.resize(image[y0:y1, x0:x1], gaze.view_size, interpolation=cv2.INTER_AREA)


class Fixed:
    """A policy that makes the overview and then `QUARTERS`."""

    def choose(self, belief):
        yield from map(Choice, [belief.retina.gaze((0, 0, *spots.SIZE)), QUARTERS][belief.calls :])


@pytest.mark.parametrize("size", [(640, 640), (512, 288), (333, 801), (97, 99)])
@pytest.mark.parametrize("seed", range(6))
def test_views_lie_apart_inside_the_input_and_come_out_as_they_went_in(seed, size):
    packed = random_pack(seed, InputSpec(size))
    assert packed.view_size == size
    cover = np.zeros(size[::-1], int)
    for gaze, (x0, y0, x1, y1) in zip(packed.gazes, packed.slots, strict=True):
        assert (x1 - x0, y1 - y0) == gaze.view_size
        assert min(x0, y0) >= 0 and x1 <= size[0] and y1 <= size[1]
        cover[y0 : y1 + 2, x0 : x1 + 2] += 1  # with some of the gutter
    assert cover.max() == 1

    views = [np.full((*g.view_size[::-1], 3), k, np.uint8) for k, g in enumerate(packed.gazes)]
    pixels = packed.compose(views)
    assert np.count_nonzero(pixels != PADDING) == sum(view.size for view in views)
    assert all(map(np.array_equal, packed.views(pixels), views))


@pytest.mark.parametrize("seed", range(4))
def test_splitting_gives_each_view_what_the_detector_finds_in_it_alone(seed):
    packed = random_pack(seed, InputSpec())
    views = [
        spots.picture((w, h), [(0, 0, 20 + k, 30), (w - 25, h - 15, w, h)], spots.NAMES)
        for k, (w, h) in enumerate(gaze.view_size for gaze in packed.gazes)
    ]
    for found, view in zip(packed.split(spots.find(packed.compose(views))), views, strict=True):
        np.testing.assert_array_equal(found.xyxy, spots.find(view).xyxy)
        np.testing.assert_array_equal(found.scores, spots.find(view).scores)


def test_no_box_crosses_from_one_view_to_another():
    # The first view ends at 318, and the second starts at 322.
    xyxy = [[200, 10, 330, 50], [280, 60, 360, 90], [310, 100, 500, 130], [9, 9, 630, 630]]
    first, second, *others = QUARTERS.split(Detections(xyxy, [[0.9]] * 4, ["car"]))
    assert first.xyxy.tolist() == [[198, 8, 316, 48]]
    assert second.xyxy.tolist() == [[0, 98, 178, 128]]
    assert not any(map(len, others))


def test_a_view_of_the_wrong_size_is_refused():
    with pytest.raises(UsageError, match="view_size"):
        QUARTERS.compose([np.zeros((316, 315, 3), np.uint8)] * 4)


@pytest.mark.parametrize("policy", [None, Fixed()])
def test_a_callers_own_loop_may_ask_for_packs(policy):
    image, calls = spots.picture(), 0
    explorer = Explorer(spots.SIZE, pack=True, looks=2, policy=policy)
    while (packed := explorer.ask()) is not None:
        assert isinstance(packed, Pack) and max(packed.view_size) <= 640
        view = packed.compose([crop(image, gaze) for gaze in packed.gazes])
        explorer.tell(packed, spots.find(view), view=view)
        calls += 1
    assert explorer.result().detector_calls == calls == 2
    spots.assert_found(explorer.objects)


def test_the_plain_loop_is_given_one_window_for_each_call():
    image, explorer = spots.picture(), Explorer(size=spots.SIZE, looks=6)
    while (gaze := explorer.ask()) is not None:
        assert type(gaze) is Gaze and max(gaze.view_size) == 640
        explorer.tell(gaze, spots.find(crop(image, gaze)))
    assert [look.call for look in explorer.looks] == list(range(6))
    spots.assert_found(explorer.objects)


def test_a_camera_has_no_packs():
    with pytest.raises(UsageError, match="one view at a time"):
        Explorer(camera="ptz", pack=True)


def test_a_result_lists_each_window_with_its_call(tmp_path):
    told = []
    result = foveal.explore(
        spots.picture(), detector=spots.find, policy=Fixed(), on_look=told.append
    )
    (path,) = result.save(tmp_path, "json")
    stored = json.loads(path.read_text())
    assert [look["call"] for look in stored["looks"]] == [0, 1, 1, 1, 1]
    assert [tuple(look["window"]) for look in stored["looks"][1:]] == WINDOWS
    assert stored["detector_calls"] == foveal.Result.load(path).detector_calls == len(told) == 2
    assert "in 2 calls" in repr(result)


def test_an_evaluation_scores_after_each_call(tmp_path):
    spots.save(tmp_path / "images/a.png")
    (tmp_path / "labels").mkdir()
    (tmp_path / "labels/a.txt").write_text("0 0.1 0.2 0.0667 0.1\n")
    (tmp_path / "data.yaml").write_text("names: [red]\n")
    evaluation = foveal.evaluate(tmp_path, detector=spots.find, policy=Fixed(), looks=3)
    assert (evaluation.calls, evaluation.curves["ap50"]["x"]) == (2, [1, 2, 3])


@pytest.mark.parametrize("policy", [None, Fixed()])
def test_a_plain_explorer_told_a_packed_runs_looks_has_the_same_objects(policy):
    result = foveal.explore(spots.picture(), detector=spots.find, looks=6, policy=policy)
    again = Explorer(result.size)
    for look in result.looks:
        again.tell(look.gaze, look.detections)
    assert again.objects.labels == result.objects.labels
    assert again.objects.looks == result.objects.looks
    np.testing.assert_array_equal(again.objects.xyxy, result.objects.xyxy)
    np.testing.assert_allclose(again.objects.confidence, result.objects.confidence, atol=1e-6)
