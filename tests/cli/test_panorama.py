import csv
import json
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
import spots
from globes import Globe, red_detector
from PIL import Image

import foveal
from foveal.cli import main
from foveal.evaluation.authority import control_authority

GLOBE, SIZE = Globe([(179, 10, 14), (-60, 66, 12), (30, -20, 4)]), (1600, 800)
XMP = b'<rdf:Description GPano:ProjectionType="equirectangular"/>'


@pytest.fixture(scope="module")
def pixels():
    return GLOBE.paint(SIZE)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, pixels):
    """Gives the exit status and what was printed. Any detector is `red_detector`."""
    monkeypatch.chdir(tmp_path)
    Path("red.onnx").touch()
    monkeypatch.setattr("foveal.api.load_detector", lambda *_: red_detector)
    monkeypatch.setattr("foveal.cli.options.open_detector", lambda *_: red_detector)
    Path("in").mkdir()
    Image.fromarray(pixels).save("in/tagged.jpg", xmp=XMP, quality=95)
    Image.fromarray(pixels).save("in/plain.jpg", quality=95)
    spots.save(Path("in/flat.png"))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["foveal", *arguments, "--detector", "red.onnx"])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, "".join(capsys.readouterr())

    return run


def stored(name):
    return json.loads(Path(f"out/{name}.json").read_text())


def test_a_result_has_angles_and_loads_back(run):
    assert run("explore", "in/plain.jpg", "--panorama")[0] == 0
    result = stored("plain.jpg")
    assert all(look.keys() >= {"yaw", "pitch", "fov"} for look in result["looks"])
    (seam,) = (entry for entry in result["objects"] if entry["yaw"] > 170)
    assert np.allclose(
        [seam["yaw"], seam["pitch"], *seam["angular_size"]], [179, 10, 14, 14], atol=0.5
    )
    assert np.allclose(seam["xyxy"], [1564, 324, 1628, 387], atol=2.5)

    loaded = foveal.Result.load("out/plain.jpg.json")
    assert GLOBE.matches(loaded.objects)
    rebuilt = foveal.Explorer(loaded.size, **loaded.subject.explorer_options)
    for look in loaded.looks:
        rebuilt.tell(look.gaze, look.detections)
    assert GLOBE.matches(rebuilt.objects)


def test_metadata_decides_for_each_image_of_a_folder(run):
    assert run("explore", "in", "--format", "csv", "--looks", "8")[0] == 0
    assert "yaw" in stored("tagged.jpg")["looks"][0]
    assert "window" in stored("plain.jpg")["looks"][0]
    with Path("out/foveal.csv").open(encoding="utf-8-sig") as file:
        angular = {row["image"]: bool(row["yaw"]) for row in csv.DictReader(file)}
    assert angular == {"flat.png": False, "plain.jpg": False, "tagged.jpg": True}


@pytest.mark.parametrize("option", [["--no-panorama"], ["--retina", "laplacian"]])
def test_metadata_can_be_overruled(run, option):
    assert run("explore", "in/tagged.jpg", "--looks", "1", "--format", "json", *option)[0] == 0
    assert "yaw" not in stored("tagged.jpg")["looks"][0]


def test_a_flat_image_is_refused_and_the_rest_is_written(run):
    status, said = run("explore", "in", "--panorama", "--looks", "6", "--format", "json")
    assert status == 1
    assert "flat.png can't be a panorama: it is 960×640 px" in said
    assert sorted(path.name for path in Path("out").iterdir()) == [
        "plain.jpg.json",
        "tagged.jpg.json",
    ]


def test_every_format_is_written_on_resuming(run):
    command = "explore", "in/tagged.jpg", "--looks", "6", "--format"
    run(*command, "json")
    status, said = run(*command, "picture,html,coco,yolo")
    assert status == 0 and "an earlier run" in said
    shares = np.loadtxt("out/foveal.yolo/labels/tagged.txt")[:, 1:]
    assert len(shares) >= 2 and ((shares >= 0) & (shares <= 1)).all()
    # The object on the seam has its yellow box on both sides.
    picture = np.asarray(Image.open("out/tagged.jpg.foveal.jpg")).astype(int)[350:360]
    yellow = (picture[..., 1] - picture[..., 2] > 100).any(axis=0)
    assert yellow[:40].any() and yellow[-50:].any()


def test_a_simulated_camera_counts_its_own_seconds(run):
    status, said = run("explore", "in/tagged.jpg", "--camera", "ptz:slew=30", "--seconds", "20")
    result = stored("tagged.jpg")
    assert status == 0 and f"{result['camera_seconds']:.1f} s of the camera's time" in said
    assert result["stopped"] == "deadline" and 16 < result["camera_seconds"] <= 20


def test_a_camera_over_a_flat_image_gives_its_pixels():
    result = foveal.explore(spots.picture(), detector=spots.find, camera="ptz:widest=40")
    assert len(result.objects) == 3
    assert (foveal.geometry.boxes.iou(spots.SQUARES, result.objects.xyxy).max(axis=1) > 0.8).all()


def test_transparent_parts_of_a_panorama_get_no_looks(pixels):
    alpha = np.zeros((*SIZE[::-1], 1), np.uint8)
    alpha[350:550, 850:980] = 255
    result = foveal.explore(np.dstack([pixels, alpha]), detector=red_detector, panorama=True)
    assert all(abs(look.gaze.yaw - 25) < 70 for look in result.looks)
    assert Globe([(30, -20, 4)]).matches(result.objects)


@pytest.mark.parametrize(
    "options",
    ["--camera ptz:slew=-3", "--commit stubborn", "--span 0", "--panorama --preset thesis"],
)
def test_a_wrong_call_is_one_line(run, options):
    status, said = run("explore", "in", *options.split())
    assert (status, len(said.splitlines())) == (2, 1)


def test_a_faster_camera_finds_more_in_the_same_time(tmp_path):
    globe = Globe([(yaw, 0, 8) for yaw in range(0, 360, 30)])
    Image.fromarray(globe.paint(SIZE)).save(path := tmp_path / "a.jpg", xmp=XMP)
    camera = foveal.Camera(tilt=(0, 0))
    result = control_authority([(path, None)], red_detector, camera, 4, [0, 30, np.inf])
    fixed, slow, free = result.found[:, -1]
    assert fixed <= 3 / 12 < slow < free == 1
    assert (np.diff(result.found) >= 0).all()


def test_the_authority_command_plots_and_prints(run):
    status, said = run("authority", "in/flat.png", "--slews", "0,60,inf", "--seconds", "3")
    assert status == 0 and "| no cost |" in said
    assert Image.open("out/authority.png").width > 1000


def test_the_example_runs(run, monkeypatch, capsys):
    monkeypatch.setattr(foveal, "load_detector", lambda _: red_detector)
    monkeypatch.setattr(sys, "argv", ["camera.py", "in/tagged.jpg"])
    found = runpy.run_path(str(Path(__file__).parents[2] / "examples/camera.py"))["found"]
    assert np.allclose(found.angles, [[30, -20, 4, 4]], atol=0.4)
    assert capsys.readouterr().out.startswith("person 0.9")
