"""Every pairing of a belief and a policy, through the one `Explorer`."""

import subprocess
import sys

import blocks
import numpy as np
import pytest
from scipy.spatial.distance import pdist

import foveal
from foveal import Calibration, Detections, Explorer
from foveal.errors import InputError, UsageError
from foveal.methods.parts import MAP_BELIEFS, MAP_POLICIES

PIXELS = blocks.picture(2)[0]
RETINA = "laplacian:fovea=30,levels=5,sigma=1"
FITTED = Calibration("blocks", RETINA, "", scores=blocks.score_model())
METHODS = [
    {},
    {"policy": "random"},
    {"preset": "thesis", "calibration": FITTED},
    *({"belief": name, "policy": "random", "calibration": FITTED} for name in MAP_BELIEFS),
    *({"policy": name, "calibration": FITTED} for name in MAP_POLICIES),
    {"belief": "modified-kaplan:grid=60x7,normalise=average", "calibration": FITTED},
    {"policy": "ucb:weight=3,candidates=lattice", "calibration": FITTED},
]


def explore(**options):
    return foveal.explore(PIXELS, **{"detector": blocks.detect, "retina": "laplacian"} | options)


def path(**options):
    return [look.gaze.fixation for look in explore(**options).looks]


@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_objects_and_can_be_rebuilt_from_its_run(method):
    result = explore(looks=5, seed=4, **method)
    fixations = [look.gaze.fixation for look in result.looks]
    assert len(result.objects) and result.stopped == "budget"
    assert fixations[0] == path(looks=1, seed=4)[0]
    assert fixations == path(looks=5, seed=4, **method)
    assert len(set(fixations)) == 5 or "preset" in method
    again = Explorer(result.size, calibration=method.get("calibration"), **result.method)
    for look in result.looks:
        again.tell(look.gaze, look.detections)
    assert again.objects.xyxy == pytest.approx(result.objects.xyxy)


def test_the_seed_picks_the_first_gaze():
    assert len({path(looks=1, seed=seed)[0] for seed in range(8)}) > 4


def test_as_printed_it_repeats_gazes_and_makes_ten_looks():
    fixations = path(preset="thesis", calibration=FITTED)
    assert len(set(fixations)) < len(fixations) == 10


def test_a_search_that_can_never_succeed_still_ends():
    def blind(pixels):
        return Detections([], [], blocks.NAMES)

    blind.name, blind.input_size = "blocks", 64
    options = {"preset": "thesis", "belief": "modified-kaplan:grid=3", "calibration": FITTED}
    result = explore(detector=blind, first=True, **options)
    assert (result.stopped, result.detector_calls) == ("covered", 3 * 3)


@pytest.mark.parametrize("policy", ["information", "random"])
def test_gazes_asked_for_together_keep_apart(policy):
    explorer = Explorer((640, 480), retina="laplacian", policy=policy, looks=8)
    for _ in range(2):
        gazes = explorer.ask(4)
        assert len(gazes) == 4 and pdist([gaze.fixation for gaze in gazes]).min() > 100
        for gaze in gazes:
            explorer.tell(gaze, Detections([], [], blocks.NAMES))


def test_a_researchers_own_acquisition_function_and_retina():
    class Tunnel(foveal.FixatingRetina):
        def transform(self, prepared, centre):
            return prepared * (np.abs(np.arange(self.frame[0]) - centre[0]) < 90)[:, None]

        def acuity(self, distance):
            return np.where(distance < 3, 1, 0.01)

    def leftmost(belief, gazes):
        return -np.array([gaze.fixation[0] for gaze in gazes])

    result = explore(retina=Tunnel(blocks.SIZE, input_size=320), policy=leftmost, looks=4)
    assert all(look.gaze.fixation[0] < 30 for look in result.looks[1:])
    with pytest.raises(UsageError, match="one finite value"):
        explore(policy=lambda belief, gazes: [1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"belief": "naive-bayes", "policy": "kl", "calibration": FITTED}, "no Dirichlet"),
        ({"belief": "sum", "policy": "entropy"}, "'sum' predicts the same gain"),
        ({"belief": "kaplan", "policy": "ei"}, "'kaplan' predicts the same gain"),
        ({"belief": "objects", "policy": "kl"}, "only the semantic map"),
        ({"belief": "sum", "policy": "information"}, "needs the belief 'objects'"),
        ({"belief": "sum", "recall": 0.9}, "takes no recall"),
        ({"belief": "sum:grid=0"}, "grid must be"),
        ({"belief": "sum:normalise=mean"}, "Unknown normalisation"),
        ({"policy": "ucb:weight=nan", "calibration": FITTED}, "weight"),
        ({"retina": "zoom", "policy": "kl"}, "needs a retina with a fovea"),
        ({"policy": 3}, "A policy is a name"),
        ({"preset": "theses"}, "Did you mean 'thesis'"),
        ({"preset": "thesis"}, "fitted for the detector 'detr', not 'blocks'"),
        ({"preset": "thesis", "retina": "log-polar"}, "fitted for the retina"),
        ({"retina": "laplacian:fovea=31", "calibration": FITTED}, "fitted for the retina"),
    ],
)
def test_a_pairing_that_means_nothing_is_refused(options, message):
    with pytest.raises(UsageError, match=message):
        explore(**options)


def test_a_scene_of_too_many_fields_is_a_fault_of_that_image():
    with pytest.raises(InputError, match="one of 320×240 holds 48 of 40×40"):
        Explorer(blocks.SIZE, retina="laplacian:field=40")


def test_with_one_class_no_gain_can_be_predicted_so_the_preset_gazes_at_random():
    def red(pixels):
        found = blocks.detect(pixels)
        return Detections(found.xyxy, found.scores[:, :1], ["red"])

    fitted = Calibration(None, RETINA, "", scores=blocks.score_model(1))
    red.input_size, options = 64, {"detector": red, "calibration": fitted}
    assert path(preset="thesis", **options) == path(policy="random", belief="sum", **options)
    with pytest.raises(UsageError, match="two classes or more"):
        explore(policy="kl", **options)


def test_the_zoom_retina_imports_neither_numba_nor_scipy():
    code = "import foveal, sys; foveal.Explorer((999, 999)).ask(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "foveal.explorer" in modules.split() and not {"numba", "scipy"} & {*modules.split()}
