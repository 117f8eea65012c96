"""The repairs that the default belief makes to the thesis's map."""

import blocks
import pytest

import foveal
from foveal import Detections, Explorer
from foveal.geometry import boxes
from foveal.retinas.named import FIXATING

BOX = [[80, 80, 140, 150]]
NEAR, NEXT, FAR = (110, 110), (120, 100), (560, 400)


def after(*looks, **options):
    """An explorer told of looks, each a fixation with the box's scores or None."""
    explorer = Explorer((640, 480), retina="laplacian", min_confidence=0, **options)
    for point, scores in looks:
        found = Detections(BOX if scores else [], [scores] if scores else [], blocks.NAMES, True)
        explorer.tell(explorer.retina.gaze(point), found)
    return explorer


def confidence(*looks):
    return after(*looks).objects.confidence.max(initial=0)


def test_a_sharp_look_that_finds_nothing_removes_a_false_box():
    seen = (FAR, [0.95, 0, 0])
    assert confidence(seen, (NEAR, None)) < 0.15 < confidence(seen)


def test_a_blurred_look_hardly_outvotes_a_sharp_one():
    seen = (NEAR, [0.99, 0, 0])
    assert confidence(seen, (FAR, None)) > 0.5
    assert after(seen, (FAR, [0, 0.99, 0]), ((600, 60), [0, 0.99, 0])).objects.labels == ["red"]


def test_the_same_gaze_is_no_new_evidence():
    seen, other = (NEAR, [0.7, 0, 0]), (NEXT, [0.9, 0, 0])
    assert confidence(seen, seen, seen) == confidence(seen) < confidence(seen, other)
    assert after(seen, seen, other).objects.looks == [(0, 2)]


def test_doubtful_boxes_draw_the_gaze():
    explorer = after()
    row = [[x, 80, x + 35, 140] for x in (50, 90, 130)]
    found = Detections(row, [[0.5, 0.1, 0]] * 3, blocks.NAMES)
    explorer.tell(explorer.retina.gaze((320, 450)), found)
    gazes = [explorer.retina.gaze(point) for point in (NEAR, (640 - NEAR[0], NEAR[1]))]
    resolution = explorer.retina.resolution(gazes, explorer.retina.world.grids[0].centres)
    towards, mirrored = explorer.belief.forecast(0).gain(resolution, 1).sum(axis=1)
    assert towards > 1.2 * mirrored


def test_an_empty_scene_ends_the_search():
    explorer = after()
    while gaze := explorer.ask():
        explorer.tell(gaze, Detections([], [], blocks.NAMES))
    assert explorer.stopped == "converged" and 1 < len(explorer.looks) < 15


@pytest.mark.parametrize("retina", FIXATING)
def test_it_finds_each_object_once_and_stops_by_itself(retina):
    pixels, xyxy, labels = blocks.picture(3)
    result = foveal.explore(pixels, detector=blocks.detect, retina=retina)
    assert result.stopped == "converged" and result.detector_calls < 20
    overlap = boxes.iou(xyxy, result.objects.xyxy)
    assert overlap.shape == (4, 4) and overlap.max(axis=1).min() > 0.7
    assert [result.objects.labels[i] for i in overlap.argmax(1)] == [
        blocks.NAMES[k] for k in labels
    ]


def test_full_recall_sees_everything_even_beyond_the_field_of_view():
    pixels, xyxy, _ = blocks.picture(0, size=(640, 240))
    result = foveal.explore(
        pixels, detector=blocks.detect, retina="laplacian:field=320x240,fovea=15", recall=1
    )
    assert (result.seen_sharply, result.expected_missed) == (1, 0)
    assert boxes.iou(xyxy, result.objects.xyxy).max(axis=1).min() > 0.7
