import numpy as np
import pytest

from foveal.core.record import Objects
from foveal.evaluation.metrics import (
    MOST_BOXES,
    Estimate,
    Matches,
    Ranking,
    average_precision,
    centred,
    mean_over_images,
    resamples,
)
from foveal.geometry import boxes
from foveal.labelled.data import Truth

NAMES = ("cat", "dog", "owl", "yak")


def objects(xyxy, labels, confidence):
    count = len(labels)
    xyxy, confidence = np.reshape(xyxy, (count, 4)), np.array(confidence, float)
    return Objects(xyxy, list(labels), confidence, np.ones((count, 1)), NAMES, [()] * count)


def noisy_set(seed, images=12):
    """Labels of three classes with crowds, and jittered, repeated and mislabelled finds."""
    rng = np.random.default_rng(seed)
    truths, found = [], []
    for count in rng.integers(0, 9, images):
        xyxy = boxes.from_centres(rng.uniform(50, 150, (count, 2)), rng.uniform(30, 90, (count, 2)))
        labels = rng.choice(NAMES[:3], count)
        truths.append(Truth(xyxy, labels.tolist(), rng.random(count) < 0.15))
        rows = rng.integers(0, max(count, 1), 2 * count)
        named = np.where(rng.random(len(rows)) < 0.8, labels[rows], rng.choice(NAMES, len(rows)))
        jittered = xyxy[rows] + rng.normal(0, 4, (len(rows), 4))
        found.append(objects(jittered, named.tolist(), rng.random(len(rows)).round(2)))
    return truths, found


def by_pycocotools(truths, found):
    cocoeval = pytest.importorskip("pycocotools.cocoeval")
    from pycocotools.coco import COCO

    def entry(image, box, label):
        bbox = [*box[:2], *boxes.sides(box)]
        return {"image_id": image, "bbox": bbox, "category_id": NAMES.index(label)}

    labels = [
        entry(i, box, label) | {"iscrowd": int(crowd), "area": boxes.areas(box)}
        for i, truth in enumerate(truths)
        for box, label, crowd in zip(truth.xyxy, truth.labels, truth.crowd, strict=True)
    ]
    coco = COCO()
    coco.dataset = {
        "info": {},
        "images": [{"id": i} for i in range(len(truths))],
        "categories": [{"id": k} for k in range(len(NAMES))],
        "annotations": [label | {"id": n} for n, label in enumerate(labels, 1)],
    }
    coco.createIndex()
    results = [
        entry(i, box, label) | {"score": score}
        for i, one in enumerate(found)
        for box, label, score in zip(one.xyxy, one.labels, one.confidence, strict=True)
    ]
    evaluation = cocoeval.COCOeval(coco, coco.loadRes(results), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return evaluation.stats[:2]


@pytest.mark.parametrize("seed", range(4))
def test_agrees_with_pycocotools(seed):
    truths, found = noisy_set(seed)
    assert average_precision(truths, found) == pytest.approx(by_pycocotools(truths, found))


def test_verdicts_are_those_of_the_labels():
    for truth, found in zip(*noisy_set(5), strict=True):
        best = found[np.argsort(-found.confidence, kind="stable")]
        expected = truth.judge(best.xyxy, best.labels, 0.75)
        np.testing.assert_array_equal(Matches.of(truth, found).correct[5], expected)


def test_a_weight_is_the_image_repeated():
    truths, found = noisy_set(6)
    found = [objects(f.xyxy, f.labels, f.confidence + i / 1e4) for i, f in enumerate(found)]
    weights = resamples(len(truths), np.random.default_rng(0), 3)
    ranking = Ranking.of(truths, found)
    for row, ap50, f1 in zip(weights, ranking.ap50(weights), ranking.f1(weights), strict=True):
        drawn = np.repeat(range(len(truths)), row.astype(int))
        repeated = Ranking.of([truths[i] for i in drawn], [found[i] for i in drawn])
        assert ap50 == pytest.approx(repeated.ap50()[0], abs=0.005)  # repeats tie in confidence
        assert f1 == pytest.approx(repeated.f1()[0])


def test_f1_counts_sure_boxes_only():
    xyxy = np.array([[0, 0, 10, 10], [20, 0, 30, 10], [40, 0, 50, 10.0]])
    truth = Truth(xyxy, ["cat"] * 3, np.zeros(3, bool))
    found = objects(xyxy, ["cat", "yak", "cat"], [0.9, 0.8, 0.6])
    assert Ranking.of([truth], [found]).f1() == pytest.approx([2 / 5])


def test_boxes_past_the_limit_are_dropped():
    truth = Truth(np.array([[0, 0, 10, 10.0]]), ["cat"], np.zeros(1, bool))
    xyxy = [[50, 50, 60, 60]] * MOST_BOXES + [[0, 0, 10, 10]]
    found = objects(xyxy, ["cat"] * len(xyxy), np.linspace(1, 0.5, len(xyxy)))
    assert average_precision([truth], [found]) == (0, 0)
    assert average_precision([truth], [found[1:]])[1] == pytest.approx(1 / MOST_BOXES)


def test_nothing_labelled_and_nothing_found():
    truth = Truth(np.zeros((0, 4)), [], np.zeros(0, bool))
    assert average_precision([truth], [objects([], [], [])]) == (0, 0)


def test_the_interval_of_a_mean_is_two_standard_errors():
    rng = np.random.default_rng(0)
    values = np.append(rng.normal(size=400), np.nan)
    estimate = Estimate.of(mean_over_images(values, resamples(401, rng)))
    assert estimate.value == pytest.approx(values[:400].mean())
    assert estimate.high - estimate.low == pytest.approx(3.92 * values[:400].std() / 20, rel=0.1)


def test_centring_moves_the_draws_and_keeps_the_value():
    assert centred(np.array([0.5, 0.5, 0.7])) == pytest.approx([0.5, 0.4, 0.6])
    assert centred(np.array([0.5])).tolist() == [0.5]
