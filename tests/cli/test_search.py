import csv
import json
import sys

import numpy as np
import pytest
from PIL import Image
from replays import data_of

from foveal.cli import main

SMALL = ["--set=centres=5", "--set=candidates=6", "--set=clutter=10"]


@pytest.fixture
def foveal(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    pixels = np.zeros((60, 100), np.uint8)
    pixels[2:-2, 2:-2] = 254
    pixels[20:, 50] = 0
    Image.fromarray(pixels).save("room.pgm")
    keys = (
        "resolution: 0.05\norigin: [-1, -1, 0]\noccupied_thresh: 0.65\nfree_thresh: 0.2\nnegate: 0"
    )
    for name, image in (("room", "room.pgm"), ("lost", "lost.pgm")):
        (tmp_path / f"{name}.yaml").write_text(f"image: {image}\n{keys}")

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["foveal", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return call


@pytest.mark.parametrize("where", [SMALL, ["--map", "room.yaml"]])
def test_json_has_five_values_for_each_episode_and_writes_no_file(foveal, tmp_path, where):
    status, out, _ = foveal("search", *where, "--episodes", "2", "--json")
    episodes = json.loads(out)["episodes"]
    assert (status, len(episodes)) == (0, 2)
    for episode in episodes:
        assert list(episode) == ["steps", "distance", "regret", "finished", "correct"]
        assert episode["finished"] is episode["correct"] is True
    assert not (tmp_path / "out").exists()


def test_a_run_is_drawn_and_animated_without_matplotlib(foveal, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    status, out, _ = foveal("search", *SMALL, "--max-steps", "3", "--set", "noise=1.5")
    assert (status, "0 of 1 finished" in out) == (0, True)
    with (
        Image.open("out/flatland-search.gif") as animation,
        Image.open("out/flatland-search.png") as still,
    ):
        assert (animation.n_frames, animation.size) == (4, still.size)
    assert len(json.loads((tmp_path / "out/flatland-search.json").read_text())["poses"]) == 4
    assert len(data_of((tmp_path / "out/flatland-search.html").read_text())["frames"]) == 4


def test_a_map_gets_a_route_from_the_start(foveal, tmp_path):
    status, _, err = foveal(
        "search", "--map", "room.yaml", "--start", "-0.5,0,1.5", "--until", "0.9"
    )
    assert (status, "50% after" in err) == (0, True)
    waypoints = json.loads((tmp_path / "out/room-route.json").read_text())["waypoints"]
    assert [waypoints[0][key] for key in ("x", "y", "yaw")] == [-0.5, 0, 1.5]
    assert waypoints[-1]["success"] >= 0.9
    rows = list(csv.DictReader((tmp_path / "out/room-route.csv").read_text().splitlines()))
    assert [float(row["x"]) for row in rows] == [waypoint["x"] for waypoint in waypoints]
    assert (tmp_path / "out/room-route.png").is_file()


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("--map room.yaml --start 1.52,0,0", 2, "inside a wall"),
        ("--map room.yaml --start 1;2", 2, "X,Y,YAW"),
        ("--map room.yaml --policy myopic", 2, "nearest-unseen"),
        ("--map room.yaml --fov 1.57", 2, "degrees"),
        ("--map room.yaml --radius 4", 1, "no free space"),
        ("--map room.yaml --prior none.png", 1, "none.png"),
        ("--map lost.yaml", 1, "lost.pgm"),
        ("--map room.pgm", 1, "YAML"),
        ("--map none.yaml", 1, "no such file"),
        ("--radius 1", 2, "--map"),
        ("--start 3,3", 2, "from 0 to 1"),
        ("--policy maxent", 2, "Did you mean 'max-ent'"),
        ("--commit sometimes", 2, "stubborn"),
    ],
)
def test_a_mistake_gets_one_line(foveal, arguments, status, cause):
    code, out, err = foveal("search", *arguments.split())
    assert (code, out, err.count("\n")) == (status, "", 1)
    assert cause in err


def test_reproduce_prints_the_published_values_and_draws_four_figures(
    foveal, monkeypatch, tmp_path
):
    pytest.importorskip("matplotlib")
    monkeypatch.setattr("foveal.evaluation.flatland.CLUTTERS", (0, 20))
    status, out, _ = foveal("reproduce", "flatland", "--worlds", "2")
    assert status == 0
    assert "| 28.42 |" in out
    assert "| tour |" in (tmp_path / "out/flatland-tables.md").read_text()
    assert len(list((tmp_path / "out").glob("flatland-figure-?.png"))) == 4
