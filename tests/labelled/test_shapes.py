"""Labels that are masks or oriented boxes, and the scores by them."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from shaped import find_corners, find_masks, moored, paint

import foveal
from foveal.comparison.tiling import plain_objects
from foveal.core.masks import Masks
from foveal.errors import InputError
from foveal.evaluation.curves import evaluate
from foveal.evaluation.metrics import average_precision
from foveal.geometry import oriented, outlines, polygons
from foveal.labelled import read_labelled
from foveal.labelled.data import Truth

SIZE = (640, 480)
SHIPS = moored(3, gap=9, centre=(300, 240))


def words(values):
    return " ".join(map(str, np.ravel(values).tolist()))


def coco(annotations):
    labels = [{"id": n + 1, "image_id": 1, "category_id": 1} | x for n, x in enumerate(annotations)]
    image = {"id": 1, "file_name": "a.png", "width": SIZE[0], "height": SIZE[1]}
    content = {"images": [image], "categories": [{"id": 1, "name": "ship"}], "annotations": labels}
    return content | {"info": {}}


def bbox(ship):
    return [*ship.min(axis=0), *np.ptp(ship, axis=0)]


def runs(ship, compressed):
    mask = paint([[ship]], SIZE)[..., 0] > 0
    if compressed:
        encoded = pytest.importorskip("pycocotools.mask").encode(np.asfortranarray(mask))
        return encoded | {"counts": encoded["counts"].decode()}
    changes = np.flatnonzero(np.diff(mask.T.ravel())) + 1
    return {"size": SIZE[::-1], "counts": np.diff([0, *changes, mask.size]).tolist()}


def files(kind):
    if kind in ("polygons", "runs", "compressed runs"):
        shapes = [
            [x.ravel().tolist()] if kind == "polygons" else runs(x, kind != "runs") for x in SHIPS
        ]
        labels = [{"bbox": bbox(x), "segmentation": y} for x, y in zip(SHIPS, shapes, strict=True)]
        return {"annotations.json": json.dumps(coco(labels))}
    turned = {"attributes": {"rotation": 45}}
    upright = [{"bbox": [*(x.mean(axis=0) - (80, 12)), 160, 24]} | turned for x in SHIPS]
    dota = "imagesource:GoogleEarth\r\ngsd:null\r\n" + "".join(
        f"{words(x)} ship 0\r\n" for x in SHIPS
    )
    five = [np.vstack([x, (x[0] + x[3]) / 2]) for x in SHIPS]
    rows = [
        "".join(f"0 {words(x)}\n" for x in shapes)
        for shapes in (SHIPS / SIZE, np.divide(five, SIZE), SHIPS)
    ]
    return {
        "CVAT": {"annotations.json": json.dumps(coco(upright))},
        "DOTA": {"labelTxt/a.txt": dota},
        "DOTA in labels": {"labels/a.txt": "\ufeff" + dota.replace(" 0\r", "\r")},
        "YOLO OBB": {"labels/a.txt": rows[0], "data.yaml": "names: [ship]"},
        "YOLO segment": {"labels/a.txt": rows[1], "data.yaml": "names: [ship]"},
        "pixels": {"labels/a.txt": rows[2], "classes.yaml": "0: ship # of any size"},
    }[kind]


def write(folder, texts):
    (folder / "images").mkdir()
    Image.fromarray(paint(SHIPS[:, None], SIZE)).save(folder / "images" / "a.png")
    for name, text in texts.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


MASKED = ["polygons", "runs", "compressed runs", "YOLO segment"]


@pytest.mark.parametrize("kind", [*MASKED, "CVAT", "DOTA", "DOTA in labels", "YOLO OBB", "pixels"])
def test_every_layout_gives_the_same_ships(tmp_path, kind):
    truth = read_labelled(write(tmp_path, files(kind))).images[0].truth
    assert truth.labels == ["ship"] * 3
    assert (truth.polygons is not None, truth.corners is None) == (kind in MASKED,) * 2
    assert truth.xyxy == pytest.approx(oriented.to_boxes(SHIPS))
    shapes = polygons.of_rows(truth.xyxy, truth.corners, truth.polygons)
    assert polygons.iou(shapes, polygons.of_corners(SHIPS)).min() > 0.9


@pytest.mark.parametrize(
    ("kind", "detector", "by"),
    [
        ("DOTA", find_corners, "oriented boxes"),
        ("DOTA", find_masks, "oriented boxes"),
        ("polygons", find_corners, "oriented boxes"),
        ("polygons", find_masks, "masks"),
    ],
)
def test_evaluate_scores_by_the_shape(tmp_path, kind, detector, by):
    def mirrored(pixels):
        """The right upright boxes, with the shapes turned the other way in them."""
        found = detector(pixels)
        rings = found.corners if found.polygons is None else [x[0] for x in found.polygons]
        flipped = [
            x * (-1, 1) + (box[0] + box[2], 0) for x, box in zip(rings, found.xyxy, strict=True)
        ]
        key = "corners" if found.polygons is None else "polygons"
        return foveal.Detections(found.xyxy, found.scores, found.names, **{key: flipped})

    folder = write(tmp_path, files(kind))
    right, wrong = (evaluate(folder, detector=x, looks=1) for x in (detector, mirrored))
    assert (right.curves["ap50"]["value"], wrong.curves["ap50"]["value"]) == ([100], [0])
    assert right.compared_by == by
    assert str(right).endswith(f"{by}.")


def test_mask_ap_is_that_of_pycocotools():
    pytest.importorskip("pycocotools")
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    rng = np.random.default_rng(0)
    ships = moored(8, 45, 5200, 800, 40, (6000, 6000))  # large, as pycocotools counts pixels
    found, scores = ships + rng.normal(0, 140, (8, 1, 2)), np.linspace(0.9, 0.2, 8)
    crowd = np.arange(8) == 3

    def entry(ship):
        return {"bbox": bbox(ship), "segmentation": [ship.ravel().tolist()], "area": 9}

    labels = COCO()
    labels.dataset = coco(
        [entry(x) | {"iscrowd": int(c)} for x, c in zip(ships, crowd, strict=True)]
    )
    labels.dataset["images"][0] |= {"width": 12_000, "height": 12_000}
    labels.createIndex()
    results = coco([entry(x) | {"score": s} for x, s in zip(found, scores, strict=True)])
    theirs = COCOeval(labels, labels.loadRes(results["annotations"]), "segm")
    for step in (theirs.evaluate, theirs.accumulate, theirs.summarize):
        step()
    truth = Truth(oriented.to_boxes(ships), ["ship"] * 8, crowd, None, Masks([x] for x in ships))
    objects = plain_objects(oriented.to_boxes(found), ["ship"] * 8, scores)
    ours = average_precision([truth], [replace(objects, polygons=[[x] for x in found])])
    assert ours == pytest.approx(theirs.stats[:2], abs=1e-6)
    assert 0.2 < ours[0] < 0.8


def test_a_difficult_object_is_ignored(tmp_path):
    folder = write(
        tmp_path, {"labelTxt/a.txt": f"{words(SHIPS[0])} ship 1\n{words(SHIPS[1])} ship 0"}
    )
    assert read_labelled(folder).images[0].truth.crowd.tolist() == [True, False]


def test_damaged_shapes_name_their_file(tmp_path):
    folder = write(tmp_path, {"labelTxt/a.txt": f"{words(SHIPS[0])} ship 0\n1 2 3 ship 0"})
    with pytest.raises(InputError, match=r"a\.txt, line 2"):
        read_labelled(folder)
    label = {"bbox": bbox(SHIPS[0]), "segmentation": [[1, 2, 3]]}
    (folder / "annotations.json").write_text(json.dumps(coco([label])))
    with pytest.raises(InputError, match=r"annotations\.json, a segmentation"):
        evaluate(folder, detector=find_masks, looks=1)


@pytest.mark.parametrize(
    ("name", "count", "first"), [("dota", 911, "ship"), ("songdo", 201, "Car")]
)
def test_the_reference_sets(data, name, count, first):
    labelled = read_labelled(data / "oriented" / name)
    corners = np.vstack([image.truth.corners for image in labelled.images])
    assert len(corners) == count
    assert first in labelled.classes
    assert 1900 < outlines.bounds(corners).max() < 3900
