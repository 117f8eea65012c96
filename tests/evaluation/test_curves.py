import blocks
import numpy as np
import pytest

import foveal
from foveal.errors import InputError, UsageError
from foveal.evaluation.cells import CellTruth
from foveal.evaluation.metrics import average_precision
from foveal.labelled import read_labelled
from foveal.labelled.data import Truth

OPTIONS = {"detector": blocks.detect, "retina": "laplacian:fovea=10"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return blocks.write_folder(tmp_path_factory.mktemp("set"), 3)


def test_cell_f1_by_hand():
    truth = Truth(np.array([[0, 0, 25, 10], [20, 0, 40, 10.0]]), ["a", "b"], np.zeros(2, bool))
    predicted = np.full(100, -1)
    predicted[[0, 1, 2, 50]] = 0, 1, 1, 0
    assert CellTruth(truth, (100, 100)).f1(predicted, ["a", "b"]) == 2 * 2 / (4 + 4)


def test_each_row_is_the_result_of_that_many_looks(folder):
    curves = foveal.evaluate(folder, looks=4, **OPTIONS).curves
    images = read_labelled(folder).images
    for looks in (1, 4):
        found = [foveal.explore(i.path, looks=looks, min_confidence=0, **OPTIONS) for i in images]
        scores = average_precision([i.truth for i in images], [one.objects for one in found])
        row = [curves[key]["value"][looks - 1] / 100 for key in ("ap", "ap50")]
        assert row == pytest.approx(scores)
    assert curves["ap"]["value"][3] > curves["ap"]["value"][0]


def test_the_zoom_retina_is_the_default_and_keeps_its_last_result(folder):
    evaluation = foveal.evaluate(folder, detector=blocks.detect, looks=60, images=1)
    assert evaluation.calls < 60 and evaluation.curves["ap50"]["value"][59] == pytest.approx(100)


def test_labels_follow_the_pools_that_are_asked_for(folder):
    pooled = foveal.evaluate(folder, classes="warm=red+green", looks=6, **OPTIONS)
    assert pooled.curves["ap50"]["value"][-1] > 80
    with pytest.raises(UsageError, match="no labels of owl"):
        foveal.evaluate(folder, classes="owl", **OPTIONS)


def test_a_folder_without_labels_is_refused(tmp_path):
    with pytest.raises(InputError, match="no COCO, YOLO or DOTA labels"):
        foveal.evaluate(blocks.write_folder(tmp_path, 1, None), **OPTIONS)
