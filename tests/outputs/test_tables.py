"""COCO, YOLO and CSV, each read back by something else."""

import csv
import json
import shutil

import numpy as np
import pytest
import spots

import foveal
from foveal.batch import explore_many
from foveal.errors import InputError, UsageError
from foveal.geometry import boxes
from foveal.labelled import read_labelled

OPTIONS = {"detector": spots.find, "looks": 1}


def annotate(path, names, categories=(("Blue", 7), ("red", 3))):
    """Image ids count down from 90, and each image's squares are shifted by 10 more."""
    ids = {name.lower(): number for name, number in categories}
    labels = [
        {"image_id": 90 - i, "category_id": ids[label], "bbox": [x + 10 * i, y + 10 * i, 64, 64]}
        for i in range(len(names))
        for (x, y, _, _), label in zip(spots.SQUARES.tolist(), spots.LABELS, strict=True)
        if label in ids
    ]
    stored = {
        "info": {},
        "images": [{"id": 90 - i, "file_name": name} for i, name in enumerate(names)],
        "categories": [{"id": number, "name": name} for name, number in categories],
        "annotations": [x | {"id": n, "area": 4096, "iscrowd": 0} for n, x in enumerate(labels, 1)],
    }
    path.write_text(json.dumps(stored))
    return path


def average_precision(annotations, results):
    truth = pytest.importorskip("pycocotools.coco").COCO(annotations)
    scoring = pytest.importorskip("pycocotools.cocoeval").COCOeval(
        truth, truth.loadRes(str(results)), "bbox"
    )
    scoring.evaluate(), scoring.accumulate(), scoring.summarize()
    return scoring.stats[1]


@pytest.fixture
def images(tmp_path):
    names = ["b/a.png", "a.png", "c/a.png"]
    for shift, name in enumerate(names):
        spots.save(tmp_path / "set/images" / name, 10 * shift)
    return tmp_path / "set/images", names


@pytest.mark.parametrize("place", ["set/annotations.json", "elsewhere.json"])
def test_coco_takes_the_users_ids(tmp_path, images, place):
    annotations = annotate(tmp_path / place, images[1])
    named = annotations if place == "elsewhere.json" else None
    explore_many(images[0], tmp_path / "out", formats="coco", annotations=named, **OPTIONS)
    assert average_precision(annotations, tmp_path / "out/foveal.coco.json") == pytest.approx(1)
    alone = foveal.explore(images[0] / "c/a.png", **OPTIONS)
    (path,) = alone.save(tmp_path / "out", "coco", annotations=annotations)
    assert {entry["image_id"] for entry in json.loads(path.read_text())} == {88}


def test_coco_says_what_has_no_id(tmp_path, images):
    options = {"formats": "coco", "annotations": tmp_path / "a.json", **OPTIONS}
    annotate(tmp_path / "a.json", ["b/a.png"], [("red", 3)])
    errors = [outcome.error for outcome in explore_many(images[0], tmp_path, **options)]
    assert [bool(error and "no COCO results" in error) for error in errors] == [True, False, True]
    assert len(json.loads((tmp_path / "foveal.coco.json").read_text())) == 2
    annotate(tmp_path / "a.json", images[1], [("pedestrian", 1)])
    with pytest.raises(UsageError, match="pedestrian=red"):
        explore_many(images[0], tmp_path, **options)
    annotate(tmp_path / "a.json", ["other.png"])
    with pytest.raises(UsageError, match="lists none"):
        explore_many(images[0], tmp_path, **options)


def test_coco_with_no_annotations_has_an_index(tmp_path, images):
    for _ in range(2):  # the index must not pass for the user's annotations
        outcomes = explore_many(images[0], images[0], formats="coco", classes="blue", **OPTIONS)
        assert not any(outcome.error for outcome in outcomes)
    index = pytest.importorskip("pycocotools.coco").COCO(images[0] / "foveal.coco.index.json")
    results = index.loadRes(str(images[0] / "foveal.coco.json")).anns.values()
    places = {index.imgs[x["image_id"]]["file_name"]: round(x["bbox"][0], -1) for x in results}
    assert places == {"b/a.png": 380, "a.png": 390, "c/a.png": 400}
    assert read_labelled(images[0]) is None


def test_yolo_reads_back_as_a_labelled_set(tmp_path, images):
    spots.save(images[0] / "a.jpg", 40)
    explore_many(images[0], tmp_path, formats="yolo", classes="blue,red", **OPTIONS)
    folder = tmp_path / "foveal.yolo"
    files = {
        path.relative_to(folder / "labels").as_posix() for path in folder.rglob("labels/**/*.txt")
    }
    assert files == {"a.jpg.txt", "a.png.txt", "b/a.txt", "c/a.txt"}
    assert (folder / "classes.txt").read_text() == "blue\nred\n"
    # A later run adds to the list, and the files that stay keep their numbers.
    foveal.explore(spots.save(tmp_path / "d.png"), classes="red,x=blue", **OPTIONS).save(
        tmp_path, "yolo"
    )
    assert (folder / "classes.txt").read_text() == "blue\nred\nx\n"
    shutil.copytree(images[0], folder / "images")
    for image, shift in zip(read_labelled(folder).images, [40, 10, 0, 20], strict=True):
        overlap = boxes.iou(spots.SQUARES + shift, image.truth.xyxy)
        assert [image.truth.labels[i] for i in overlap.argmax(axis=1)] == spots.LABELS
        assert overlap.max(axis=1).min() > 0.9


def test_csv_keeps_names_as_text(tmp_path):
    classes = {"=1+1": "red", 'bouée, "bleue"': "blue"}
    result = foveal.explore(spots.save(tmp_path / "@a.png"), classes=classes, **OPTIONS)
    with result.save(tmp_path, "csv")[0].open(newline="", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert {row["label"] for row in rows} == {"'=1+1", 'bouée, "bleue"'}
    assert {row["image"] for row in rows} == {"'@a.png"}
    corners = [[float(row[key]) for key in ("x0", "y0", "x1", "y1")] for row in rows]
    np.testing.assert_allclose(corners, result.objects.xyxy, atol=0.01)


@pytest.mark.parametrize(("name", "content"), [("json", '{"title": "a"}'), ("csv", "x,y\n1,2")])
def test_a_file_of_the_users_is_never_replaced(tmp_path, name, content):
    result = foveal.explore(spots.save(tmp_path / "a.png"), **OPTIONS)
    assert result.save(tmp_path, name) == result.save(tmp_path, name)
    (tmp_path / f"a.png.{name}").write_text(content)
    with pytest.raises(InputError, match="in the way"):
        result.save(tmp_path, name)
    assert (tmp_path / f"a.png.{name}").read_text() == content
