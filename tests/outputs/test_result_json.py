"""Stored results: as released, as other programs save them again, and as people edit them."""

import json
from pathlib import Path

import numpy as np
import pytest
import spots

import foveal
from foveal.errors import InputError

EVERY = "json,picture,html,animation,csv,coco,yolo"
RELEASED_IMAGES = {
    "flat": "scenes/sea/images/13925.jpg",
    "camera": "scenes/sea/images/13925.jpg",
    "panorama": "panoramas/pannellum_examplepano.jpg",
    "thesis": "detectors/000000039769.png",
}
PATH = Path("out/a.png.json")


def run(formats="json", **options):
    options = {"detector": spots.find, "looks": 2, "classes": "red,blue"} | options
    return foveal.explore_many("in", formats=formats, **options)


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    spots.save(Path("in/a.png"))
    run()
    return json.loads(PATH.read_text())


def in_any_order(result):
    """Equal scores may be listed in either order."""
    for look in result["looks"]:
        look["detections"]["scores"] = [dict(row) for row in look["detections"]["scores"]]
    return result


@pytest.mark.parametrize("kind", RELEASED_IMAGES)
def test_a_released_result_opens_whole_and_saves_in_every_format(data, tmp_path, kind):
    paths = sorted(data.glob(f"released/*/result_{kind}.json"))
    assert paths
    for path in paths:
        released = json.loads(path.read_text())
        result = foveal.Result.load(path, image=data / RELEASED_IMAGES[kind])
        (annotations := tmp_path / "ids.json").write_text(
            json.dumps(
                {
                    "images": [{"id": 1, "file_name": released["image"]}],
                    "categories": [{"id": n, "name": k} for n, k in enumerate(released["classes"])],
                }
            )
        )
        saved = result.save(tmp_path / path.parent.name, EVERY, annotations=annotations)
        again, picture, page, animation, table, coco, yolo = saved
        del released["fingerprint"]
        again = in_any_order(json.loads(again.read_text()))
        for number, (look, old) in enumerate(zip(again["looks"], released["looks"], strict=True)):
            assert look["call"] == old.setdefault("call", number)
        assert {key: again[key] for key in released} == in_any_order(released)
        assert again["version"] == released.get("version", "0.1.0")
        count = len(released["objects"])
        assert len(table.read_text("utf-8").splitlines()) == 1 + count
        assert len(json.loads(coco.read_text())) == count
        assert len(next(yolo.glob("labels/*.txt")).read_text().splitlines()) == count
        assert spots.Image.open(picture).format == "JPEG"
        assert spots.Image.open(animation).n_frames >= len(released["looks"])
        assert released["image"] in page.read_text("utf-8")


def whole_numbers(text):
    return int(float(text)) if float(text).is_integer() else float(text)


@pytest.mark.parametrize(
    "save",
    [
        lambda x: json.dumps(x).encode("utf-8-sig"),
        lambda x: json.dumps(x).encode("utf-16"),
        lambda x: json.dumps(x, sort_keys=True, indent=2).replace("\n", "\r\n").encode(),
        lambda x: json.dumps(json.loads(json.dumps(x), parse_float=whole_numbers)).encode(),
    ],
)
def test_a_result_that_was_saved_again_is_the_same_result(stored, save):
    PATH.write_bytes(save(stored))
    (outcome,) = run("yolo")
    assert outcome.resumed and not outcome.error
    assert Path("out/foveal.yolo/classes.txt").read_text() == "red\nblue\n"
    spots.assert_found(foveal.Result.load(PATH).objects)
    (outcome,) = run(looks=1)
    assert not (outcome.resumed or outcome.error)


@pytest.mark.parametrize("classes", ["red,blue", None])
def test_edited_objects_reach_every_format(stored, classes):
    run(EVERY, classes=classes)
    stored = json.loads(PATH.read_text())
    stored["objects"][0]["label"] = "buoy"
    del stored["objects"][1]
    stored["objects"].append({"xyxy": [1, 2, 30, 40], "label": "raft", "confidence": 1})
    PATH.write_text(edited := json.dumps(stored))
    picture = Path("out/a.png.foveal.jpg").read_bytes()
    (outcome,) = run(EVERY, classes=classes)
    assert (outcome.error, outcome.resumed, PATH.read_text()) == (None, True, edited)
    labels = [entry["label"] for entry in stored["objects"]]
    names = Path("out/foveal.yolo/classes.txt").read_text().split()
    numbers = Path("out/foveal.yolo/labels/a.txt").read_text().split()[::5]
    assert [names[int(number)] for number in numbers] == labels
    assert '"raft",1.0,1.0,2.0,30.0,40.0' in Path("out/foveal.csv").read_text("utf-8")
    assert Path("out/a.png.foveal.jpg").read_bytes() != picture
    objects = foveal.Result.load(PATH).objects
    np.testing.assert_allclose(objects.distribution.sum(axis=1), 1, atol=1e-3)


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (["width"], "960", r"\$.width"),
        (["objects", 0, "xyxy"], [1, 2, 3], r"objects\[0\].xyxy"),
        (["objects", 0, "xyxy"], [9, 9, 3, 3], "left, top, right, bottom"),
        (["objects", 0, "xyxy", 0], float("nan"), r"objects\[0\].xyxy"),
        (["objects", 1, "confidence"], 97, r"objects\[1\].confidence"),
        (["objects", 0, "label"], None, r"objects\[0\].label"),
        (["objects", 0, "looks"], [700], "names a look"),
        (["looks", 0, "detections", "classes"], 3, "detector_classes"),
        (["looks", 0, "detections", "scores", 0], [[9, 0.5]], "detector_classes"),
        (["looks", 0, "detections", "scores"], [], "one length"),
        (["settings", "classes"], ["red"], "classes"),
        (["method", "camera"], "drone", "drone"),
        (["method", "panorama"], [-180, 180, -90, 90], "needs `yaw`"),
    ],
)
def test_a_damaged_result_is_refused_with_the_place_and_the_batch_goes_on(
    stored, place, value, message
):
    holder = stored
    for key in place[:-1]:
        holder = holder[key]
    holder[place[-1]] = value
    PATH.write_text(json.dumps(stored))
    with pytest.raises(InputError, match=message):
        foveal.Result.load(PATH)
    spots.save(Path("in/b.png"))
    assert [bool(outcome.error) for outcome in run("csv")] == [True, False]


def test_keys_of_a_later_version_are_ignored(stored):
    stored["looks"][0]["unheard_of"] = 0
    PATH.write_text(json.dumps(stored | {"unheard_of": 1}))
    assert foveal.Result.load(PATH).version == stored["version"] == foveal.__version__
