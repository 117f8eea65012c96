import json

import numpy as np
import pytest
from PIL import Image

from foveal.errors import InputError
from foveal.labelled import read_labelled

BOX = [[20, 10, 60, 40]]
ROW = "1 0.4 0.5 0.4 0.6\n"
NAMES = "names:\n  0: no\n  1: bouée\n"
EDITORS = {
    "plain": lambda text: text.encode(),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "loose": lambda text: ("\n" + text.replace("\n", "  \n\n")).encode(),
    "decomposed": lambda text: text.replace("é", "e\u0301").rstrip().encode(),
}


def coco(file_name="é.png", size=(100, 50), **label):
    stored = {
        "images": [{"id": 4, "file_name": file_name, "width": size[0], "height": size[1]}],
        "categories": [
            {"id": 0, "name": "things"},
            {"id": 1, "name": "no"},
            {"id": 2, "name": "bouée", "supercategory": "things"},
        ],
        "annotations": [{"image_id": 4, "category_id": 2, "bbox": [20, 10, 40, 30]} | label],
    }
    return json.dumps(stored, indent=1, ensure_ascii=False)


def lay_out(folder, files, editor="plain"):
    """None stands for an image."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            Image.new("RGB", (100, 50)).save(folder / name)
        else:
            (folder / name).write_bytes(EDITORS[editor](text))
    return folder


SPLIT = {"data.yaml": NAMES, "images/val/é.png": None, "labels/val/é.txt": ROW}


@pytest.mark.parametrize("editor", EDITORS)
@pytest.mark.parametrize(
    ("start", "files"),
    [
        ("", {"annotations.json": coco(), "images/é.png": None}),
        ("images", {"annotations.json": coco(), "images/é.png": None}),
        ("", {"valid/_annotations.coco.json": coco(), "valid/é.png": None}),
        ("", {"result.json": coco("C:\\set\\images\\é.png", image_id="4"), "images/é.png": None}),
        ("val", {"annotations/instances_val.json": coco(), "val/é.png": None}),
        (
            "",
            {"annotations/instances_val.json": coco(), "annotations/captions_val.json": coco()}
            | {"annotations/instances_test.json": coco("z.png")}
            | {"val/é.png": None, "train/é.png": None},
        ),
        ("labels.json", {"labels.json": coco(bbox=[60, 40, -40, -30]), "data/é.png": None}),
        ("", SPLIT),
        ("images/val", SPLIT | {"images/train/b.png": None}),
        ("data.yaml", SPLIT | {"data.yaml": "val: images/val\n" + NAMES, "runs/plot.png": None}),
        ("", SPLIT | {"data.yaml": "val: val.txt\n" + NAMES, "val.txt": "./images/val/é.png"}),
        ("", SPLIT | {"labels/val/é.txt": "1 0.2 0.2 0.6 0.5 0.3 0.8\n"}),
        ("", SPLIT | {"labels/val/é.txt": "1.0\t0.4 0.5 0.4 0.6 0.93\n"}),
        (
            "",
            SPLIT
            | {"data.yaml": NAMES + "kpt_shape: [1, 2]", "labels/val/é.txt": ROW[:-1] + " 0 0"},
        ),
        (
            "",
            {"data.yaml": "val: ../valid/images\nnc: 2\nnames: [no, 'bouée']\n"}
            | {"valid/images/é.png": None, "valid/labels/é.txt": ROW},
        ),
        ("", {"classes.txt": "no\nbouée\n", "é.png": None, "é.txt": ROW}),
    ],
)
def test_layouts_and_editors(tmp_path, start, files, editor):
    labelled = read_labelled(lay_out(tmp_path, files, editor) / start)
    (image,) = labelled.images
    assert image.path.is_file()
    assert "train" not in image.path.parts
    assert (list(labelled.classes), image.truth.labels) == (["no", "bouée"], ["bouée"])
    np.testing.assert_allclose(image.truth.xyxy, BOX)


def test_yolo_shares_are_of_the_image_as_it_is_shown(tmp_path):
    lay_out(tmp_path, SPLIT | {"images/val/empty.png": None})
    exif = Image.Exif()
    exif[274] = 6
    Image.new("RGB", (50, 100)).save(tmp_path / "images/val/é.png", exif=exif)
    empty, turned = read_labelled(tmp_path).images
    np.testing.assert_allclose(turned.truth.xyxy, BOX)
    assert empty.truth.xyxy.shape == (0, 4)


def test_images_with_no_labels(tmp_path):
    assert (
        read_labelled(lay_out(tmp_path, {"a.png": None, "a.txt": "a caption", "b.json": "{}"}))
        is None
    )


def test_other_yaml_files_nearby_are_not_datasets(tmp_path):
    others = {"robot.yaml": "arm:\n  joint_names: [a]\n", "data.yaml": "rate: 5"}
    lay_out(tmp_path, others | {"photos/a.png": None, "photos/robot.yaml": others["robot.yaml"]})
    assert read_labelled(tmp_path / "photos") is None
    lay_out(tmp_path / "photos", {"a.txt": ROW, "mine.yaml": NAMES}, "windows")
    assert read_labelled(tmp_path / "photos").images[0].truth.labels == ["bouée"]


def test_a_split_that_is_not_there_is_reported(tmp_path, caplog):
    lay_out(tmp_path, SPLIT | {"data.yaml": "train: images/trian\nval: images/val\n" + NAMES})
    assert len(read_labelled(tmp_path).images) == 1
    assert "Left out images/trian" in caplog.text


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (SPLIT | {"data.yaml": "names:\n  0: a\n  1:\n"}, "class 1 has no name"),
        ({"classes.txt": "", "é.png": None, "é.txt": ROW}, "is empty"),
        (SPLIT | {"labels/val/é.txt": "\n1 0,4 0,5 0,4 0,6"}, "line 2.*not a row of numbers"),
        (SPLIT | {"labels/val/é.txt": "5 0.4 0.5 0.4 0.6"}, "no class has the number 5"),
        (SPLIT | {"labels/val/é.txt": "1 40 25 40 30"}, "not pixels"),
        (SPLIT | {"data.yaml": "nc: 2"}, "needs `names`"),
        (SPLIT | {"data.yaml": "names: [a,\n"}, "not YAML"),
        (SPLIT | {"dataset.yaml": "names: [a, b]"}, "differ"),
        ({"a.json": coco().replace('"no"', "null"), "é.png": None}, "has no name"),
        ({"images/a.png": None, "labels/a.txt": ROW}, "no data.yaml"),
        ({"a.json": coco()[:-20], "é.png": None}, "is not JSON"),
        ({"a.json": coco(category_id=9), "é.png": None}, "no category with the id 9"),
        ({"a.json": coco(bbox=[1, 2]), "é.png": None}, "not laid out"),
        ({"a.json": coco(size=(50, 100)), "é.png": None}, "before its EXIF rotation"),
        ({"a.json": coco(), "b.json": coco(), "é.png": None}, "labelled in both"),
        ({"a.json": coco(), "x/é.png": None, "y/é.png": None}, "could be"),
        ({"a.json": coco(), "other.png": None}, "None of the images"),
    ],
)
def test_a_fault_is_named(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read_labelled(lay_out(tmp_path, files))


def test_another_encoding_is_named(tmp_path):
    (lay_out(tmp_path, SPLIT) / "data.yaml").write_bytes(NAMES.encode("cp1252"))
    with pytest.raises(InputError, match="not UTF-8"):
        read_labelled(tmp_path)


LISTED = SPLIT | {"data.yaml": "path: .\nval: lists/val.txt\n" + NAMES}


@pytest.mark.parametrize("editor", EDITORS)
@pytest.mark.parametrize(
    "line",
    [
        "./../images/val/é.png",
        "set/images/val/é.png",  # from the working folder
        "{root}/set/images/val/é.png",
        "images/val/é.png",
        "data/images/val/é.png",
        "data\\images\\val\\é.png",
    ],
)
def test_the_lines_of_a_list_of_images(tmp_path, monkeypatch, line, editor):
    monkeypatch.chdir(tmp_path)
    listing = {"lists/val.txt": f"{line.format(root=tmp_path)}\n./gone.png\n"}
    labelled = read_labelled(lay_out(tmp_path / "set", LISTED | listing, editor))
    (image,) = labelled.images
    assert image.path.samefile(tmp_path / "set/images/val/é.png")
    np.testing.assert_allclose(image.truth.xyxy, BOX)
    assert labelled.missing == ("./gone.png",)


def test_a_line_that_could_name_two_images_or_names_none_is_refused(tmp_path, monkeypatch):
    folder = lay_out(tmp_path / "set", LISTED | {"lists/val.txt": "images/val/é.png"})
    monkeypatch.chdir(lay_out(tmp_path / "other", SPLIT))
    with pytest.raises(InputError, match=r"could be .*other.* or .*set"):
        read_labelled(folder)
    lay_out(folder, {"lists/val.txt": "/elsewhere/a.png"})
    with pytest.raises(InputError, match=r"None of the images .* such as /elsewhere/a\.png"):
        read_labelled(folder)
