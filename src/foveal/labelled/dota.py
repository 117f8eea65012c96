"""Oriented labels in pixels: DOTA's rows of eight coordinates, a class name and a difficulty."""

from pathlib import Path

import numpy as np

from foveal.errors import InputError
from foveal.geometry import oriented
from foveal.labelled.data import LabelledImage, LabelledSet, Truth
from foveal.labelled.yolo import label_file
from foveal.sources import list_images
from foveal.storage.text import composed, read_lines

#: DOTA's own names for its folder of labels, and MMRotate's.
FOLDERS = ("labelTxt", "labelTxt-v1.0", "labelTxt-v1.5", "annfiles")
HEADINGS = ("imagesource:", "gsd:", "acquisition dates:")


def read_folder(folder: Path) -> LabelledSet | None:
    """A difficult object is neither missed nor wrong to find, as in DOTA's own scoring."""
    images = list_images(folder)
    files = [_label_file(image) for image in images]
    first = next((fields for file in filter(None, files) for _, fields in _rows(file)), None)
    if not (first and _is_row(first)):
        return None
    labelled = [LabelledImage(x, _truth(file)) for x, file in zip(images, files, strict=True)]
    names = sorted({label for image in labelled for label in image.truth.labels})
    return LabelledSet(labelled, {name: [name] for name in names})


def _label_file(image: Path) -> Path | None:
    homes = image.absolute().parents[:2]
    files = (home / name / f"{image.stem}.txt" for home in homes for name in FOLDERS)
    return next((file for file in files if file.is_file()), None) or label_file(image)


def _rows(file: Path) -> list[tuple[int, list[str]]]:
    """Each with its line's number. Any text file may be tried, so its encoding isn't checked."""
    try:
        lines = enumerate(read_lines(file), 1)
    except InputError:
        if file.parent.name in FOLDERS:
            raise
        return []
    kept = ((number, line) for number, line in lines if not line.strip().startswith(HEADINGS))
    return [(number, line.replace(",", " ").split()) for number, line in kept if line.strip()]


def _is_row(fields: list[str]) -> bool:
    return len(fields) > 8 and all(map(_is_number, fields[:8])) and fields[8][0].isalpha()


def _is_number(text: str) -> bool:
    try:
        return bool(np.isfinite(float(text)))
    except ValueError:
        return False


def _truth(file: Path | None) -> Truth:
    points, labels, difficult = [], [], []
    for number, fields in _rows(file) if file else []:
        if not _is_row(fields):
            raise InputError(
                f"{file}, line {number}: a row of DOTA's needs the x and y of four corners, "
                "and then a class's name."
            )
        name, flag = fields[8:], fields[-1].isdecimal()
        points.append(fields[:8])
        labels.append(composed(" ".join(name[:-1] if flag else name)))
        difficult.append(flag and int(fields[-1]) > 0)
    corners = oriented.in_order(np.array(points, float).reshape(-1, 4, 2))
    return Truth(oriented.to_boxes(corners), labels, np.array(difficult, bool), corners)
