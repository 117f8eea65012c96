import numpy as np
import pytest

from foveal import Objects
from foveal.comparison.merging import MERGES
from foveal.comparison.scores import Scores
from foveal.comparison.trials import ONE_PASS, Method, Outcome
from foveal.comparison.verdict import judge
from foveal.labelled.data import Truth

BOXES = np.array([[20 * k, 0, 20 * k + 10, 10] for k in range(12)], float)
TRUTH = Truth(BOXES[:10], ["a"] * 10, np.zeros(10, bool))


def scored(method, rows, calls, seconds=None, confidence=None):
    """On ten equal images, of which it finds these rows of `BOXES`. The last two are false."""
    count = len(rows)
    sure = np.full(count, 0.9) if confidence is None else np.array(confidence)
    found = Objects(BOXES[rows], ["a"] * count, sure, np.zeros((count, 0)), (), [()] * count)
    return Scores.of(method, [Outcome(found, calls, seconds or calls)] * 10, [TRUTH] * 10)


def verdict(one_pass, tilings, budgets, seconds=None):
    """Each is the objects that it finds, by its calls."""
    methods = [scored(ONE_PASS, range(one_pass), 1)]
    methods += [scored(Method.tiled(c, MERGES["nms"]), range(n), c) for c, n in tilings.items()]
    methods += [scored(Method.budget(c), range(n), c, seconds) for c, n in budgets.items()]
    return judge(methods)


@pytest.mark.parametrize(
    ("found", "winner", "looks", "words"),
    [
        ((2, {20: 8}, {1: 2, 4: 8, 8: 9}), "foveal", 4, "as accurate as tiling, with 5.0 times"),
        ((2, {20: 8}, {1: 2, 20: 9}), "foveal", 20, "more accurate than tiling."),
        ((5, {20: 3}, {1: 5, 2: 7, 4: 9, 8: 9}), "foveal", 4, "more accurate than one pass"),
        ((2, {20: 9}, {1: 2, 4: 7, 20: 7}), "tiling", 4, "Stay with tiling: it is more accurate"),
        ((2, {5: 9, 20: 9}, {1: 2, 8: 9}), "tiling", 8, "in no more calls"),
        ((9, {20: 9}, {1: 9, 8: 9}), "one-pass", 1, "Use one pass"),
        ((9, {20: 6}, {1: 7, 8: 7}), "one-pass", 1, "more accurate than foveal"),
    ],
)
def test_the_verdict_goes_to_whichever_is_better(found, winner, looks, words):
    judged = verdict(*found)
    assert (judged.winner, judged.looks) == (winner, looks)
    assert words in judged.sentences[0]


def test_it_says_so_where_fewer_calls_took_longer():
    assert "tiling is better if time" in " ".join(verdict(2, {20: 8}, {4: 8}, 30).sentences)
    assert "if time" not in " ".join(verdict(2, {20: 8}, {4: 8}).sentences)


def test_precision_and_recall_are_at_the_threshold_of_best_f1():
    confidence = [0.9, 0.9, 0.9, 0.8, 0.605, 0.605, 0.205]
    scores = scored(ONE_PASS, [0, 1, 2, 10, 3, 4, 11], 1, confidence=confidence)
    assert scores.threshold == 0.41
    assert scores.overall.precision.value == pytest.approx(100 * 5 / 6)
    assert scores.by_class["a"].recall.value == 50


def test_a_crowded_image_is_scored_whole_and_an_empty_one_widens_no_interval():
    xyxy = np.array([[20 * k, 0, 20 * k + 10, 10] for k in range(800)], float)
    found = Objects(xyxy, ["a"] * 800, np.full(800, 0.9), np.zeros((800, 0)), (), [()] * 800)
    truths = [Truth(xyxy[:n], ["a"] * n, np.zeros(n, bool)) for n in (800, 0)]
    outcomes = [Outcome(found[: len(t.labels)], 1, 1).trimmed(t) for t in truths]
    for figure in Scores.of(ONE_PASS, outcomes, truths).overall.figures.values():
        assert (figure.value, figure.low) == pytest.approx((100, 100))
