"""`foveate`, `calibrate`, `evaluate` and `reproduce thesis`, as a user calls them."""

import json
import sys

import blocks
import numpy as np
import pytest
from PIL import Image

import foveal
from foveal.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line beside a labelled folder `set`; gives its status, output and errors."""
    blocks.write_folder(tmp_path / "set", 3)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("foveal.cli.options.open_detector", lambda *_: blocks.detect)

    def call(line):
        monkeypatch.setattr(sys, "argv", ["foveal", *line.split()])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code or 0, *capsys.readouterr()

    return call


def test_foveate_writes_what_the_function_gives(run):
    assert run("foveate set/images/0.png --at 40,50 --fovea 20x10 --levels 3")[0] == 0
    expected = foveal.foveate("set/images/0.png", (40, 50), fovea=(20, 10), levels=3)
    assert np.array_equal(Image.open("out/0.png.laplacian.png"), expected)


@pytest.mark.parametrize("retina", ["", "--retina log-polar"])
def test_calibrate_then_evaluate(run, tmp_path, retina):
    assert run(f"calibrate set --out fit.json --images 2 {retina}")[0] == 0
    status, table, _ = run(f"evaluate set --looks 3 --calibration fit.json {retina}")
    assert status == 0 and "AP50" in table and len(table.splitlines()) == 5
    assert json.loads((tmp_path / "out/evaluation.json").read_text())["images"] == 3


def test_authority_counts_only_the_labels_that_are_searched_for(run, tmp_path):
    pytest.importorskip("matplotlib")
    stored = json.loads((tmp_path / "set/annotations.json").read_text())
    kind = stored["annotations"][0]["category_id"]
    (name,) = (entry["name"] for entry in stored["categories"] if entry["id"] == kind)
    count = sum(label["category_id"] == kind for label in stored["annotations"])
    assert count < len(stored["annotations"])
    status, table, said = run(f"authority set --classes thing={name} --slews inf --seconds 1")
    assert (status, f"Shares of {count} labelled" in said) == (0, True)
    assert " 0% |\n" not in table


def test_evaluate_records_what_it_scored_and_replaces_nothing(run, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/evaluation-2.png").write_text("mine")
    for policy in ("raster", "random", "raster"):
        _, table, _ = run(f"evaluate set --looks 1 --images 1 --policy {policy}")
    assert "AP50, 500 boxes an image" in table
    stored = {path.name: json.loads(path.read_text()) for path in tmp_path.glob("out/*.json")}
    assert {name: (x["settings"]["policy"], x["detector"]) for name, x in stored.items()} == {
        "evaluation.json": ("raster", "blocks"),
        "evaluation-3.json": ("random", "blocks"),
    }
    assert (tmp_path / "out/evaluation-2.png").read_text() == "mine"


def test_foveate_keeps_the_picture_of_another_image(run, tmp_path):
    (tmp_path / "0.png").write_bytes((tmp_path / "set/images/1.png").read_bytes())
    assert run("foveate set/images/0.png")[0] == run("foveate set/images/0.png --at 9,9")[0] == 0
    status, _, said = run("foveate 0.png")
    assert status == 1 and "belongs to another image" in said


def test_evaluate_plots(run):
    pytest.importorskip("matplotlib")
    run("evaluate set --looks 2 --images 1")
    assert np.ptp(np.asarray(Image.open("out/evaluation.png"))) > 0


@pytest.mark.parametrize("line", ["evaluate set --looks 1", "calibrate set --out out/fit.json"])
def test_a_damaged_image_is_reported_and_the_rest_is_used(run, tmp_path, line):
    (tmp_path / "set/images/1.png").write_bytes((tmp_path / "set/images/1.png").read_bytes()[:200])
    status, _, errors = run(f"{line} --retina laplacian")
    assert status == 1 and "1.png" in errors and "2 images" in errors
    assert list(tmp_path.glob("out/*.json"))


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("foveate set/images/0.png --at middle", 2, "X,Y"),
        ("foveate set/images/0.png --out set/images/0.png", 2, "overwrite"),
        ("foveate set/images/0.png --out x.txt", 2, "picture"),
        ("foveate nowhere.png", 1, "nowhere.png"),
        ("calibrate set --out set/annotations.json", 2, "isn't a calibration"),
        ("calibrate set --out fit.json --images 0", 2, "images"),
        ("calibrate set --out fit.json --retina eye", 2, "Unknown retina"),
        ("evaluate set --looks 0", 2, "looks"),
        ("evaluate set --calibration set/annotations.json", 2, "not a calibration"),
        ("evaluate set --calibration gone.json", 2, "gone.json"),
        ("reproduce thesis nowhere", 2, "No photos"),
    ],
)
def test_a_mistake_gets_one_line(run, line, status, message):
    code, _, errors = run(line)
    assert code == status and message in errors and len(errors.splitlines()) == 1
