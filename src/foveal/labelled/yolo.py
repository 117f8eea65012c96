"""YOLO labels: a text file for each image, and a `data.yaml` or `classes.txt` with the names."""

import logging
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from foveal.core.masks import Masks
from foveal.errors import InputError
from foveal.geometry import boxes, oriented, outlines
from foveal.labelled.data import LabelledImage, LabelledSet, Truth
from foveal.sources import list_images
from foveal.sources.file import image_size
from foveal.storage.text import composed, read_lines, read_names, read_yaml

YAML = (".yaml", ".yml")
NAME_LISTS = ("classes.txt", "obj.names", "labels/classes.txt")
#: What tells a dataset's YAML file from the others, whatever it is called.
NAMES_KEY = re.compile(rb"(?:^(?:\xef\xbb\xbf)?|[\r\n])names *:")

log = logging.getLogger(__name__)


class Row(NamedTuple):
    """`points` are a centre and a size, or an outline. `place` is its file and line."""

    label: str
    points: np.ndarray
    place: str


def read_folder(folder: Path, description: Path | None = None) -> LabelledSet | None:
    """An image with no label file is one with nothing in it, as in training."""
    description = description or _description_in(folder)
    images, missing = _splits(description) if description else ([], [])
    if missing and not images:
        raise InputError(
            f"None of the images that {description} lists exists, such as {missing[0]}. "
            "A line that begins with ./ is looked for beside its list."
        )
    images = images or list_images(folder)
    files = [label_file(image) for image in images]
    if not any(files):
        if description and description.suffix.lower() in YAML:
            raise InputError(f"{description} names classes, but no image has a file of labels.")
        return None
    # `images/val` and `valid/images` have theirs two folders up.
    above = Path(os.path.normpath(folder.absolute())).parents[:2]
    description = description or next(filter(None, map(_description_in, above)), None)
    if not description:
        if not any(file and "labels" in file.parts for file in files):
            return None  # captions or notes
        raise InputError(f"{folder} has YOLO labels, but no data.yaml or classes.txt names them.")
    names, keypoints = class_names(description), "kpt_shape" in _settings(description)
    rows = [_rows(file, names, keypoints) if file else [] for file in files]
    every = [row for own in rows for row in own]
    four_corners = bool(every) and all(len(row.points) == 4 for row in every)
    # Pixels are told from shares by the whole set, and are known only for oriented boxes.
    in_pixels = four_corners and np.median([row.points.max() for row in every]) > 2
    for row in [] if in_pixels else every:
        if not (np.abs(row.points - 0.5) <= 1).all():
            raise InputError(
                f"{row.place}: coordinates must be shares of the image, 0..1, not pixels."
            )
    labelled = [
        LabelledImage(
            image, _truth(own, (1, 1) if in_pixels or not own else _size(image), four_corners)
        )
        for image, own in zip(images, rows, strict=True)
    ]
    return LabelledSet(labelled, {name: [name] for name in names.values()}, tuple(missing))


def class_names(description: Path) -> dict[int, str]:
    """By id, from a `data.yaml` or a list of names."""
    names = _settings(description).get("names")
    if names == [] and description.suffix.lower() not in YAML:
        raise InputError(f"{description} is empty. It should list the classes, one a line.")
    by_id = dict(enumerate(names)) if isinstance(names, list) else names
    if not (by_id and isinstance(by_id, dict) and all(str(key).isdecimal() for key in by_id)):
        raise InputError(
            f"{description} needs `names`: a list of classes, or `number: class` lines."
        )
    for number, name in by_id.items():
        if not (name and isinstance(name, str)):
            raise InputError(f"In {description}, the class {number} has no name.")
    return {int(number): composed(name) for number, name in by_id.items()}


def label_file(image: Path) -> Path | None:
    """In `labels` where the path last has `images`, or beside the image."""
    parts = list(image.absolute().parts)
    places = [image, image.parent / "labels" / image.name]
    if folders := [i for i, part in enumerate(parts[:-1]) if part.lower() == "images"]:
        parts[folders[-1]] = "labels" if parts[folders[-1]].islower() else "Labels"
        places.insert(0, Path(*parts))
    files = (file for place in places for file in (Path(f"{place}.txt"), place.with_suffix(".txt")))
    return next((file for file in files if file.is_file()), None)


def _description_in(folder: Path) -> Path | None:
    files = sorted(file for suffix in YAML for file in folder.glob(f"[!.]*{suffix}"))
    named = [file for file in files if file.stem in ("data", "dataset")]
    named = named or [file for file in files if NAMES_KEY.search(file.read_bytes())]
    if len({tuple(class_names(file).items()) for file in named}) > 1:
        raise InputError(f"{named[0]} and {named[1]} differ. Name one in place of the folder.")
    named += [folder / name for name in NAME_LISTS if (folder / name).is_file()]
    named += [file for file in files if file.stem == "classes"]
    return next(iter(named), None)


def _settings(description: Path) -> dict[str, Any]:
    if description.suffix.lower() not in YAML:
        return {"names": read_names(description)}
    settings = read_yaml(description)
    if description.stem == "classes" and not (isinstance(settings, dict) and "names" in settings):
        return {"names": settings}
    return settings if isinstance(settings, dict) else {}


def _splits(description: Path) -> tuple[list[Path], list[str]]:
    """The images of `train`, `val` and `test`, each a folder, a list in a file, or several;
    and the lines of those lists that name no file."""
    folder, settings = description.parent, _settings(description)
    images: list[Path] = []
    absent, missing = [], []
    roots = (folder / str(settings.get("path", "")).strip(), folder)
    for split in ("train", "val", "test"):
        entries = settings.get(split) or []
        for entry in [entries] if isinstance(entries, str) else entries:
            name = str(entry).replace("\\", "/")
            # Roboflow writes ../train/images for a folder that lies beside the file.
            places = (root / tail for root in roots for tail in (name.removeprefix("../"), name))
            place = next((place for place in places if place.exists()), None)
            if place and place.is_dir():
                images += list_images(place)
            elif place:
                for line in filter(None, map(str.strip, read_lines(place))):
                    if image := _listed_image(line, place, roots):
                        images.append(image)
                    else:
                        missing.append(line)
            else:
                absent.append(name)
    if images and absent:  # with none found, every image under the folder is used
        log.warning(
            "Left out %s, which %s names and %s lacks.", ", ".join(absent), description, folder
        )
    # A split's folder and a list may name one image in two ways.
    return list({os.path.abspath(image): image for image in images}.values()), missing  # noqa: PTH100


def _listed_image(line: str, listing: Path, roots: tuple[Path, ...]) -> Path | None:
    """The file that a line of a list such as `train.txt` names.

    Ultralytics reads `./a.jpg` from the list's folder, and `a.jpg` from the working folder. Other
    tools read that from the dataset's, which Datumaro and CVAT write as `data/`.
    """
    name = line.replace("\\", "/")
    if name.startswith("./"):
        return _first_file([listing.parent], [name])
    usual = _first_file([Path()], [name])
    in_dataset = _first_file([listing.parent, *roots], [name, name.removeprefix("data/")])
    if usual and in_dataset and not usual.samefile(in_dataset):
        raise InputError(
            f"In {listing}, {line!r} could be {usual.absolute()} or {in_dataset.absolute()}. "
            "Begin the lines with ./ for the list's own folder, or write whole paths."
        )
    return in_dataset or usual


def _first_file(folders: list[Path], names: list[str]) -> Path | None:
    spellings = [spelling for name in names for spelling in (name, composed(name))]
    return next((f / name for name in spellings for f in folders if (f / name).is_file()), None)


def _rows(file: Path, names: dict[int, str], keypoints: bool) -> list[Row]:
    rows = []
    for number, line in enumerate(read_lines(file), 1):
        if fields := line.partition("#")[0].split():
            place = f"{file}, line {number}"
            try:
                rows.append(Row(*_row(fields[:5] if keypoints else fields, names), place))
            except ValueError as error:
                raise InputError(f"{place}: {error}.") from error
    return rows


def _row(fields: list[str], names: dict[int, str]) -> tuple[str, np.ndarray]:
    """A class and its points, less any score after them."""
    try:
        kind, *numbers = map(float, fields)
    except ValueError:
        raise ValueError(f"{' '.join(fields)[:60]!r} is not a row of numbers") from None
    if kind not in names:
        raise ValueError(f"no class has the number {fields[0]}")
    if not np.isfinite(numbers).all():
        raise ValueError(f"{' '.join(fields)[:60]!r} is not a row of numbers")
    if len(numbers) < 4:
        raise ValueError("a row needs a class, the centre's x and y, a width and a height")
    return names[int(kind)], np.reshape(numbers[: len(numbers) // 2 * 2], (-1, 2))


def _size(image: Path) -> tuple[int, int]:
    try:
        return image_size(image)
    except InputError:  # it is reported by whoever reads its pixels
        return 1, 1


def _truth(rows: list[Row], size: tuple[int, int], four_corners: bool) -> Truth:
    shapes = [row.points * size for row in rows]
    xyxy = [
        outlines.bounds([x]) if len(x) > 2 else boxes.from_centres(x[0], abs(x[1])) for x in shapes
    ]
    truth = Truth(np.reshape(xyxy, (-1, 4)), [row.label for row in rows], np.zeros(len(rows), bool))
    if four_corners:
        return replace(truth, corners=oriented.in_order(np.reshape(shapes, (-1, 4, 2))))
    if any(len(shape) > 2 for shape in shapes):
        return replace(truth, polygons=Masks([x] if len(x) > 2 else [] for x in shapes))
    return truth
