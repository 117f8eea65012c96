"""Folders of labelled images, in the layout of COCO, YOLO or DOTA."""

import os
from pathlib import Path

from foveal.errors import InputError
from foveal.labelled import coco, dota, yolo
from foveal.labelled.data import LabelledSet


def read_labelled(source: str | os.PathLike[str]) -> LabelledSet | None:
    """The labels of a folder's images, or None if it has none.

    `source` may also be one split's folder, a COCO file or a `data.yaml`.
    """
    path = Path(source)
    if path.is_dir():
        return coco.read_folder(path) or dota.read_folder(path) or yolo.read_folder(path)
    if not path.exists():
        raise InputError(f"{path}: no such folder.")
    if path.suffix.lower() == ".json":
        return coco.read_file(path)
    if path.suffix.lower() in yolo.YAML:
        return yolo.read_folder(path.parent, path)
    raise InputError(f"{path} is not a folder, a COCO JSON file or a YOLO data.yaml.")
