import json
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
import spots
from onnx import helper

import foveal
from foveal.cli import main

MODEL = ["--detector", "spots.onnx"]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Gives the exit status and the lines on standard error."""
    monkeypatch.chdir(tmp_path)
    spots.save_onnx(Path("spots.onnx"))
    spots.save(Path("in/a.png"))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["foveal", "explore", *arguments])
        with pytest.raises(SystemExit) as ending:
            main()
        printed = capsys.readouterr()
        assert printed.out == ""
        return ending.value.code, printed.err.splitlines()

    return run


def test_one_image(run):
    status, lines = run("in/a.png", *MODEL, "--looks", "1", "--classes", "red")
    assert status == 0
    assert lines[0] == "a.png: 2 red"
    assert "Detector calls: 1" in lines[1]
    assert "would make 21" in lines[1]
    assert lines[-1] == "  Wrote out/a.png.json, out/a.png.foveal.jpg"
    stored = json.loads(Path("out/a.png.json").read_text())
    assert stored.items() >= {"format": 1, "image": "a.png", "width": 960, "height": 640}.items()
    assert (stored["detector_calls"], stored["stopped"]) == (1, "budget")
    assert stored["looks"][0]["window"] == [0, 0, 960, 640]
    assert stored["objects"][0].keys() >= {"xyxy", "label", "confidence"}


def test_the_figure_for_misses_says_what_it_counts_or_is_left_out(run):
    _, lines = run("in/a.png", *MODEL, "--looks", "1")
    assert lines[3].startswith("  Objects expected to be missed: ")
    assert lines[3].endswith("counting only those that this detector could find.")
    _, lines = run("in/a.png", *MODEL, "--looks", "1", "--retina", "laplacian", "--belief", "sum")
    assert "Seen sharply" in lines[2] and "missed" not in "".join(lines)


def test_the_interval_of_the_misses_is_the_stored_one_on_every_run(run):
    first, again = (run("in/a.png", *MODEL, "--looks", "1")[1][3] for _ in range(2))
    printed = re.search(r"missed: (\S+) \(90% interval (\S+) to (\S+)\)", first).groups()
    stored = json.loads(Path("out/a.png.json").read_text())
    figures = stored["expected_missed"], *stored["missed_interval"]
    assert list(map(float, printed)) == [round(figure, 1) for figure in figures]
    assert again == first


def test_no_pack_gives_each_window_its_own_call(run):
    for flags in ([], ["--no-pack"]):
        assert run("in/a.png", *MODEL, "--looks", "6", *flags)[0] == 0
        stored = json.loads(Path("out/a.png.json").read_text())
        assert (stored["settings"]["pack"], stored["detector_calls"]) == (not flags, 6)
    assert [look["call"] for look in stored["looks"]] == list(range(6))
    assert run("in/a.png", *MODEL, "--looks", "1", "--no-pack", "--camera", "ptz")[0] == 0


def test_the_version(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["foveal", "--version"])
    with pytest.raises(SystemExit, match="0"):
        main()
    assert capsys.readouterr().out == f"foveal {foveal.__version__}\n"


def test_a_folder_with_a_bad_file(run):
    for name in "bc":
        spots.save(Path(f"in/{name}.png"))
    Path("in/z.png").write_text("text")
    status, lines = run("in", *MODEL, "--looks", "1", "--classes", "red", "--format", "csv")
    assert status == 1
    assert lines[0] == "[1/4] a.png: 2 red"
    assert "left] b.png" in lines[1]
    assert lines[3].startswith("foveal: in/z.png is not an image")
    assert lines[4] == "4 images (1 failed): 6 red"
    assert "3 done before" in run("in", *MODEL, "--looks", "1", "--classes", "red")[1][1]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["gone.jpg"], 1, "gone.jpg: no such file"),
        (["gone/a.jpg"], 1, "gone/a.jpg: no such file"),
        (["spots.onnx"], 1, "spots.onnx is not an image"),
        (["in", "--classes", "persn"], 2, "Did you mean 'person'?"),
        (["in", "--classes", "vehicle"], 2, "'vehicle'. Choose from: person, bicycle, car,"),
        (["in", *MODEL, "--classes", "bleu"], 2, "Did you mean 'blue'?"),
        (["in", "--detector", "gone.onnx"], 2, "No detector at"),
        (["in", "--detector", "in"], 2, "No detector at"),
        (["in", "--detector", "in/a.png"], 2, "not an ONNX file"),
        (["in", "--detector", "classifier.onnx"], 2, "not a detector that foveal can read"),
        (["in", "--format", "jsno"], 2, "Did you mean 'json'?"),
        (["in", "--looks", "0"], 2, "looks must be"),
        (["in", "--workers", "0"], 2, "workers must be"),
        (["in", "--workers", "2", "--scheduler", "127.0.0.1:1"], 2, "not both"),
        (["in", "--calibration", "gone.json"], 2, "gone.json"),
        (["in", "--calibration", "in/a.png"], 2, "not a calibration"),
        (["in", "--format", "coco", "--annotations", "gone.json"], 2, "gone.json"),
        (["in", "--out", "spots.onnx/out"], 2, "is a file"),
    ],
)
def test_a_mistake_gets_one_line_and_loads_no_model(run, monkeypatch, arguments, status, message):
    monkeypatch.setattr("foveal.detectors.detr.Detr.load", lambda _: pytest.fail("it was loaded"))
    nodes = [helper.make_node("ReduceMean", ["x"], ["y"], axes=[2, 3], keepdims=0)]
    spots.save_graph(Path("classifier.onnx"), nodes, {"x": [1, 3, 64, 64]}, {"y": [1, 3]}, {})
    code, (line,) = run(*arguments)
    assert code == status
    assert message in line
    assert not Path("out").exists()


def test_after_a_kill_the_same_command_goes_on(run):
    for number in range(12):
        spots.save(Path(f"in/{number}.png"), number)
    arguments = ["in", *MODEL, "--looks", "1"]
    command = [sys.executable, "-m", "foveal", "explore", *arguments]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while len(list(Path("out").glob("*.json"))) < 3 and process.poll() is None:
            time.sleep(0.002)
        process.kill()
    before = {path: path.stat().st_mtime_ns for path in Path("out").glob("*.json")}
    assert len(before) >= 3
    assert run(*arguments)[0] == 0
    assert {path: path.stat().st_mtime_ns for path in before} == before
    assert len(list(Path("out").glob("[!.]*"))) == 2 * 13
    assert list(Path("out").glob(".*")) == [Path("out/.foveal")]


def test_ctrl_c_ends_it_quietly_with_the_shells_status(run, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("foveal.explorer.Explorer.ask", interrupt)
    assert run("in", *MODEL) == (130, [])
