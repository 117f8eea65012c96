import re
from pathlib import Path

import blocks
import numpy as np
import pytest

import foveal
from foveal.errors import InputError
from foveal.evaluation.thesis import reproduce, scores
from foveal.evaluation.thesis.bench import Bench, Photo, claim
from foveal.evaluation.thesis.gazes import looks_to_equal
from foveal.labelled.data import Truth
from foveal.sources.array import ArrayScene


def bench_of(*counts):
    """Pictures with these numbers of blocks."""
    photos = []
    for number, count in enumerate(counts):
        pixels, xyxy, classes = blocks.picture(number, count)
        truth = Truth(xyxy, [blocks.NAMES[k] for k in classes], np.zeros(count, bool))
        photos.append(Photo(number, ArrayScene(pixels), truth, blocks.detect))
    fitted = foveal.Calibration(None, "", "", scores=blocks.score_model())
    return Bench(photos, fitted, 1, lambda items, _: items)


def test_a_photo_is_searched_as_explore_would_and_then_lets_its_blurs_go():
    (photo,) = bench_of(3).photos
    *_, explorer = photo.search(0, looks=3)
    result = foveal.explore(photo.scene, detector=blocks.detect, retina="laplacian", looks=3)
    assert [look.gaze for look in explorer.looks] == [look.gaze for look in result.looks]
    assert photo.retina._held is None


@pytest.mark.parametrize("experiment", [scores.observation_model, scores.fusion_rules])
def test_photos_in_which_nothing_matches(experiment):
    assert "nan" not in str(experiment(bench_of(2, 0))["claims"])
    with pytest.raises(InputError, match="matched a labelled object"):
        experiment(bench_of(0))


def test_a_claim_holds_only_if_its_whole_interval_does():
    verdicts = [claim("", "", np.linspace(low, low + 2, 99), "")[3] for low in (0.1, -1, -3)]
    assert verdicts == ["yes", "not shown", "no"]


def test_looks_to_equal():
    values = np.array([[1, 5, 4], [1, 2, 3.0]])
    estimate = looks_to_equal(values, np.array([4, 4]))
    assert (estimate.value, estimate.high) == (2, np.inf)


def test_every_figure_is_drawn_and_a_second_run_asks_no_detector(tmp_path, monkeypatch):
    pytest.importorskip("matplotlib")
    monkeypatch.setenv("FOVEAL_CACHE", str(tmp_path / "cache"))
    drawn, calls = [], []
    monkeypatch.setattr("foveal.evaluation.plots.save", lambda _, path: drawn.append(path.stem))
    monkeypatch.setattr("foveal.evaluation.thesis.questions.TILE", (160, 120))

    def detect(pixels):
        calls.append(1)
        return blocks.detect(pixels)

    vars(detect).update(vars(blocks.detect))
    fit, test = (blocks.write_folder(tmp_path / str(k), 2, first_seed=k) for k in (0, 9))
    foveal.calibrate(fit, detector=detect, retina="laplacian").save(tmp_path / "fit.json")
    options = {"detector": detect, "calibration": tmp_path / "fit.json", "yolo": detect, "fit": fit}
    report = reproduce(test, tmp_path / "out", seeds=1, **options)
    names = [f"4.{k}" for k in range(1, 9)] + ["4.6-yolo", "default", "pixels", "scene"]
    assert sorted(drawn) == sorted(f"figure-{name}" for name in names)
    assert "not the thesis's YOLOv3" in report and "nan" not in report
    calls.clear()
    again = reproduce(test, tmp_path / "out", seeds=1, only=["gaze"], **options)
    assert not calls and "KL gain beats entropy loss" in again


def test_the_table_of_equations_names_functions_and_tests_that_exist():
    root = Path(__file__).parents[2]
    named = re.findall(r"`([\w/]+\.py)`: `(\w+)`", (root / "docs/thesis.md").read_text("utf-8"))
    assert named
    for file, name in named:
        source = root / ("tests" if name.startswith("test_") else "src/foveal") / file
        assert re.search(rf"(def|class) {name}\b", source.read_text("utf-8")), (file, name)
