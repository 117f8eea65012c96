from functools import partial

import blocks
import numpy as np
import pytest
from blocks import NAMES, score_model
from scipy.stats import dirichlet

from foveal import Detections, SemanticMap
from foveal.beliefs.fusion import kaplan
from foveal.beliefs.semantic import METHODS, NORMALISATIONS
from foveal.core.classes import Classes
from foveal.errors import UsageError
from foveal.evaluation.cells import CellTruth
from foveal.labelled.data import Truth
from foveal.retinas.named import fixating_retina

RETINA = fixating_retina("laplacian", (640, 480))
GAZE = RETINA.gaze((100, 100))
#: Two boxes on the first of 2×2 cells, one on the last, and one too weak to count.
XYXY = [[10, 10, 200, 200], [20, 20, 100, 100], [400, 300, 500, 400], [400, 10, 500, 90]]
SCORES = np.array([[0.6, 0.3, 0.1], [0.05, 0.9, 0.05], [0.1, 0.1, 0.8], [0.2, 0.01, 0.01]])
look_of = partial(blocks.look, RETINA, GAZE)
LOOK = look_of(Detections(XYXY, SCORES, NAMES))


def after(*looks, method="sum", grid=2, **options):
    belief = SemanticMap(RETINA, method, score_model(), grid=grid, **options)
    for look in looks:
        belief.update(look)
    return belief


@pytest.mark.parametrize(
    ("normalise", "first", "last"),
    [
        ("none", SCORES[0] + SCORES[1], SCORES[2]),
        ("average", (SCORES[0] + SCORES[1]) / 2, SCORES[2]),
        ("most-probable", SCORES[1], SCORES[2]),
        ("artificial", SCORES[0] + SCORES[1], 2 * SCORES[2]),
    ],
)
def test_each_normalisation_under_the_sum_rule(normalise, first, last):
    added = after(LOOK, normalise=normalise).state - 0.5
    assert added[:, :3] == pytest.approx(0.75 * np.array([first, [0] * 3, [0] * 3, last]))
    assert added[:, 3] == pytest.approx(added.sum(axis=1) / 4)


def test_the_modelled_methods_read_the_density_at_the_boxs_distance():
    # The last cell's box is 430 px from the fixation, which is the last level.
    densities = np.array([dirichlet.pdf(SCORES[2], alpha) for alpha in score_model().alpha[6]])
    likelihood = np.append(0.75 * densities / densities.sum(), 0.25)
    state = after(LOOK, method="modified-kaplan").state[3]
    assert state == pytest.approx(kaplan(np.full(4, 0.5), likelihood))
    assert after(LOOK, method="naive-bayes").probabilities()[3] == pytest.approx(likelihood)


@pytest.mark.parametrize("normalise", NORMALISATIONS)
@pytest.mark.parametrize("method", METHODS)
def test_every_method_is_a_belief(method, normalise):
    belief = after(method=method, normalise=normalise, grid=(4, 3))
    assert not len(belief.objects()) and belief.progress().seen_sharply == 0
    belief.update(look_of(Detections([], [], NAMES)))
    assert not len(belief.objects())
    belief.update(look_of(Detections([[330, 170, 470, 470]], [[0, 0, 1]], NAMES)))
    assert belief.probabilities().sum(axis=1) == pytest.approx(np.ones(12))
    found = belief.objects(0.5)
    assert found.xyxy.tolist() == [[320, 160, 480, 480]]
    assert (found.labels, found.looks, belief.progress().found) == (["blue"], [(1,)], 1)


@pytest.mark.parametrize("method", METHODS)
def test_a_thousand_updates_of_one_cell(method):
    crowd = Detections(
        [[0, 0, 9, 9]] * 1000, [[1, 0, 0], [0, 1, 0], [1, 0, 0], [1, 0, 0]] * 250, NAMES
    )
    belief = after(look_of(crowd), method=method)
    assert np.isfinite(belief.state).all() and belief.objects().labels == ["red"]


def test_its_objects_cover_the_cells_exactly_as_the_map_labels_them():
    rng = np.random.default_rng(0)
    corners = rng.uniform(0, 400, (12, 2))
    xyxy = np.hstack([corners, corners + rng.uniform(30, 200, (12, 2))])
    belief = after(look_of(Detections(xyxy, rng.dirichlet([1] * 3, 12), NAMES)), grid=10)
    found, painted = belief.objects(), np.full(100, -1)
    for cells, label in zip(belief.grid.touched(found.xyxy), found.labels, strict=True):
        assert (painted[cells] == -1).all()
        painted[cells] = NAMES.index(label)
    assert (painted == belief.labels()).all()
    truth = CellTruth(Truth(xyxy[:6], NAMES * 2, np.zeros(6, bool)), RETINA.size)
    assert 0 < truth.f1_of(found) == truth.f1(belief.labels(), NAMES) < 1


def test_only_wanted_classes_come_out_under_their_pools_label():
    assert after(LOOK, classes=Classes("warm=red+green")).objects().labels == ["warm"]


def test_a_detector_may_name_only_what_it_found():
    looks = [
        look_of(Detections([box], [[0.9]], [name], partial=True))
        for box, name in zip(XYXY[1:3], ["blue", "red"], strict=True)
    ]
    assert sorted(after(*looks, method="kaplan").objects().labels) == ["blue", "red"]
    whole = look_of(Detections(XYXY[1:3], [[0, 0, 0.9], [0.9, 0, 0]], NAMES))
    modelled = {"method": "modified-kaplan"}
    assert after(*looks, **modelled).state == pytest.approx(after(whole, **modelled).state)
    with pytest.raises(UsageError, match="another detector's"):
        after(look_of(Detections(XYXY[:1], [[1]], ["owl"])), method="naive-bayes")


def test_a_detector_of_one_class_still_marks_its_cells():
    found = after(look_of(Detections(XYXY[:1], [[0.9]], ["owl"])), method="kaplan").objects()
    assert (found.labels, found.confidence.tolist()) == (["owl"], [1])


def test_a_wanted_class_need_not_have_been_named_yet():
    looks = [
        look_of(Detections([box], [[0.9]], [name], partial=True))
        for box, name in zip(XYXY[1:3], ["blue", "red"], strict=True)
    ]
    belief = after(looks[0], classes=Classes("warm=red+orange"))
    assert belief.objects().labels == []
    belief.update(looks[1])
    assert belief.objects().labels == ["warm"]
    with pytest.raises(UsageError, match="Unknown class 'orange'"):
        after(LOOK, classes=Classes("warm=red+orange")).objects()
