import blocks
import numpy as np
import pytest

import foveal
from foveal.evaluation.thesis import reproduce
from foveal.evaluation.thesis.bench import claim
from foveal.evaluation.thesis.gazes import looks_to_equal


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
