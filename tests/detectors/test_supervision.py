import functools

import numpy as np
import pytest
import spots

import foveal
from foveal.errors import UsageError

sv = pytest.importorskip("supervision")


def callback(bgr, named=True):
    found = spots.find(np.ascontiguousarray(bgr[..., ::-1]))
    if not len(found):
        return sv.Detections.empty()
    ids = found.scores.argmax(axis=1)
    data = {"class_name": np.array(spots.NAMES)[ids]} if named else {}
    return sv.Detections(found.xyxy, confidence=found.scores.max(axis=1), class_id=ids, data=data)


def test_a_slicers_callback_finds_what_the_slicer_does():
    sliced = sv.InferenceSlicer(callback, slice_wh=640, overlap_wh=320)(spots.picture()[..., ::-1])
    result = foveal.explore(spots.picture(), detector=callback, looks=3)
    spots.assert_found(result.objects, sliced.xyxy, sliced["class_name"])
    back = result.to_supervision()
    assert list(back["class_name"]) == [result.objects.names[i] for i in back.class_id]
    assert sv.BoxAnnotator().annotate(spots.picture(), back).shape == (640, 960, 3)


def test_it_gets_bgr_even_when_its_code_gives_no_hint():
    spots.assert_found(
        foveal.explore(spots.picture(), detector=functools.partial(callback)).objects
    )


def test_no_call_is_wasted_when_it_does():
    calls = []

    def counted(bgr):
        calls.append(bgr[0, 0].tolist())
        return sv.Detections.empty()

    result = foveal.explore(np.full((900, 900, 3), (1, 2, 3), np.uint8), detector=counted, looks=2)
    assert calls == [[3, 2, 1]] * 2
    assert len(result.to_supervision()) == 0


def test_a_class_that_the_first_look_lacks_is_still_found(tmp_path):
    squares, labels = [[64, 64, 300, 300], [1500, 900, 1524, 924]], ["red", "blue"]

    def short_sighted(bgr):
        found = callback(bgr)
        return found[found.area > 200]

    pixels = spots.picture((1920, 1080), squares, labels)
    result = foveal.explore(pixels, detector=short_sighted, classes="blue", recall=1)
    assert result.looks[0].detections.names == ("red",)
    spots.assert_found(result.objects, squares[1:], ["blue"])
    assert foveal.Result.load(result.save(tmp_path, "json")[0]).looks[0].detections.partial


def test_classes_that_are_only_numbered():
    numbered = functools.partial(callback, named=False)
    with pytest.raises(UsageError, match="numbers its classes"):
        foveal.explore(spots.picture(), detector=numbered, classes="blue")
    found = foveal.explore(spots.picture(), detector=numbered, classes="blue=1").objects
    spots.assert_found(found, spots.SQUARES[2:], ["blue"])
    numbered.names = dict(enumerate(spots.NAMES))
    spots.assert_found(foveal.explore(spots.picture(), detector=numbered).objects)


def test_classes_that_are_only_numbered_keep_their_ids():
    def renumbered(bgr):
        found = callback(bgr, named=False)
        found.class_id = np.array([25, 7])[found.class_id]
        return found

    back = foveal.explore(spots.picture(), detector=renumbered, looks=1).to_supervision()
    assert sorted(back.class_id) == [7, 25, 25]
