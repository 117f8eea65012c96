import json
import os
import threading

import pytest
import spots

import foveal
from foveal.batch import explore_many, job
from foveal.errors import UsageError
from foveal.models.calibration import shipped

NAMES = ["a.jpg", "a.png", "x/a.png", "y/a.png"]


@pytest.fixture
def folder(tmp_path):
    for shift, name in enumerate(NAMES):
        spots.save(tmp_path / "in" / name, 20 * shift)
    return tmp_path / "in"


def searched(inputs, out, **options):
    """The names that were not taken from an earlier run."""
    options = {"detector": spots.find, "looks": 1, "formats": "json"} | options
    outcomes = explore_many(inputs, out, **options)
    assert not any(outcome.error for outcome in outcomes)
    return [outcome.name for outcome in outcomes if not outcome.resumed]


def test_no_two_images_share_a_result(folder, tmp_path):
    assert searched([folder, folder / "a.png"], tmp_path / "out") == NAMES
    for shift, name in enumerate(NAMES):
        result = foveal.Result.load(tmp_path / f"out/{name}.json")
        spots.assert_found(result.objects, spots.SQUARES + 20 * shift)
    assert searched([folder / "x/a.png", folder / "y"], tmp_path / "more") == NAMES[2:]


def test_our_own_output_is_not_taken_for_input(folder):
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    assert searched(folder, folder, formats="picture,csv,coco,yolo") == NAMES
    assert searched(folder, folder / "out", formats="picture") == NAMES
    assert searched(sorted(folder.iterdir()), folder / "out", looks=2) == NAMES
    assert all(path.read_bytes() == content for path, content in before.items())


def test_only_what_changed_is_done_again(folder, tmp_path):
    out = tmp_path / "out"
    searched(folder, out)
    (folder / "a.png").touch()
    assert searched(folder, out, seed=0) == []
    # Another picture, with the size and time of the old one.
    stamp, size = (folder / "a.jpg").stat().st_mtime_ns, (folder / "a.jpg").stat().st_size
    (folder / "a.jpg").write_bytes(
        (folder / "a.jpg").read_bytes().replace(b"JFIF\0\1\1", b"JFIF\0\1\2")
    )
    os.utime(folder / "a.jpg", ns=(stamp, stamp))
    assert (folder / "a.jpg").stat().st_size == size
    os.truncate(out / "x/a.png.json", 300)
    (out / "y/a.png.json").write_bytes(bytes(300))
    assert searched(folder, out) == ["a.jpg", "x/a.png", "y/a.png"]
    searched(folder / "x", out := tmp_path / "one")
    for change in ({"min_confidence": 0.4}, {"classes": "red"}, {"bands": "3,2,1"}, {"batch": 2}):
        assert searched(folder / "x", out, **change) == ["a.png"]


def test_a_changed_detector_or_calibration_is_noticed(folder, tmp_path):
    model, calibration = tmp_path / "a.onnx", tmp_path / "calibration.json"
    options = {"detector": spots.save_onnx(model), "calibration": calibration}
    shipped("zoom").save(calibration)
    assert searched(folder / "x", tmp_path, **options)
    assert not searched(folder / "x", tmp_path, **options)
    spots.save_onnx(model, strength=1.1)
    assert searched(folder / "x", tmp_path, **options)
    calibration.write_text(json.dumps(json.loads(calibration.read_text()) | {"source": "other"}))
    assert searched(folder / "x", tmp_path, **options)
    for _ in range(2):  # nothing tells whether a function with no name has changed
        assert searched(folder / "x", tmp_path, detector=lambda view: spots.find(view))


def test_a_further_format_needs_no_search_and_a_stale_one_is_redrawn(folder, tmp_path):
    picture = tmp_path / "a.png.foveal.jpg"
    searched(folder / "x", tmp_path)
    assert searched(folder / "x", tmp_path, formats="picture") == []
    both = picture.read_bytes()
    searched(folder / "x", tmp_path, classes="red")
    assert searched(folder / "x", tmp_path, classes="red", formats="picture") == []
    assert picture.read_bytes() != both


def test_bad_inputs_are_named_and_the_rest_is_done(folder, tmp_path):
    def fussy(view):
        if view.shape[0] == view.shape[1]:
            raise RuntimeError("no squares\nplease")
        return spots.find(view)

    (folder / "empty").mkdir()
    (folder / "text.jpg").write_text("hello")
    spots.Image.new("RGB", (64, 64)).save(folder / "square.png")
    inputs = [folder, folder / "empty", tmp_path / "misspelt/b.png"]
    outcomes = explore_many(inputs, tmp_path / "out", detector=fussy, looks=1, formats="csv")
    errors = [outcome.error for outcome in outcomes if outcome.error]
    for error, part in zip(
        errors, ["empty holds no", "b.png: no such", "square.png", "text.jpg"], strict=True
    ):
        assert part in error
        assert "\n" not in error
    assert len(list(tmp_path.glob("out/**/*.json"))) == len(NAMES)
    assert len((tmp_path / "out/foveal.csv").read_text().splitlines()) == 1 + 3 * len(NAMES)


def test_an_input_in_a_results_place_is_kept(folder):
    (folder / "a.png.json").write_bytes(content := (folder / "a.png").read_bytes())
    outcomes = explore_many(folder / "a.png", folder, detector=spots.find)
    assert "in the way" in outcomes[0].error
    assert (folder / "a.png.json").read_bytes() == content


def test_what_a_kill_left_behind_is_cleared(folder, tmp_path):
    (tmp_path / ".foveal-0.partial").touch()
    os.utime(tmp_path / ".foveal-0.partial", (1, 1))
    searched(folder / "x", tmp_path)
    assert not list(tmp_path.glob(".*"))


def test_the_next_image_is_decoded_while_the_detector_works(folder, tmp_path, monkeypatch):
    opened, prepare = threading.Semaphore(0), job.Job.prepare
    monkeypatch.setattr(job.Job, "prepare", lambda *a: (prepare(*a), opened.release())[0])

    def waiting(view):
        assert opened.acquire(timeout=30) and opened.acquire(timeout=30)
        opened.release(2)
        return spots.find(view)

    assert searched(folder, tmp_path, detector=waiting) == NAMES


def test_workers_refuse_a_function_that_they_cannot_load(folder, tmp_path):
    with pytest.raises(UsageError, match="top of a module"):
        searched(folder, tmp_path, detector=lambda view: spots.find(view), workers=2)


def test_another_version_shipped_model_or_input_size_is_noticed(folder, tmp_path, monkeypatch):
    (shipped := tmp_path / "shipped").mkdir()
    monkeypatch.setattr(job, "SHIPPED", shipped)
    for change in (
        lambda: None,
        lambda: monkeypatch.setattr(foveal, "__version__", "9.0"),
        lambda: (shipped / "any.bin").write_text("1"),
        lambda: (shipped / "any.bin").write_text("2"),
        lambda: monkeypatch.setattr(spots.find, "input_size", 320, raising=False),
        lambda: monkeypatch.setattr(spots.find, "any_shape", True, raising=False),
    ):
        change()
        assert searched(folder / "x", tmp_path / "out") == ["a.png"]
        assert searched(folder / "x", tmp_path / "out") == []
