"""YOLO text: `classes.txt`, and under `labels` a file for each image, ready for training."""

import os
import re
from collections import Counter, defaultdict
from pathlib import Path, PurePosixPath

import numpy as np

from foveal.errors import InputError
from foveal.geometry import boxes, outlines
from foveal.outputs.subject import Collection, Subject
from foveal.sources.listing import SUFFIXES
from foveal.storage import receipts
from foveal.storage.files import PARTIAL, replacing
from foveal.storage.text import composed, read_names

LISTING = "classes.txt"
#: All that some reader takes for the end of a line.
LINE_BREAKS = re.compile("[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")


def write_all(collection: Collection, folder: Path) -> None:
    """A file that is in the way doesn't cost the other images theirs."""
    files = {image: folder / "labels" / name for image, name in _file_names(collection).items()}
    listing, refusals = folder / LISTING, []
    fixed = _numbers_are_fixed(folder, set(files.values()))
    names = read_names(listing) if fixed else []
    for stamp in collection.stamps:
        path = files[stamp.image]
        if fixed and receipts.stamps_of(path) == (stamp,):
            continue  # it is up to date, or was corrected by hand
        subject = collection.load(stamp.image)
        if new := [k for k in dict.fromkeys(map(_line, subject.labels)) if k not in names]:
            names += new
            _write_listing(listing, names)
        try:
            with receipts.writing(path, [stamp]) as scratch:
                scratch.write_text(_rows(subject, names), "utf-8")
        except InputError as error:
            refusals.append(str(error))
    if refusals:
        raise InputError("\n".join(refusals))


def remove_outdated(folder: Path, subject: Subject, earlier: Subject | None) -> None:
    """Delete the labels that were made from an earlier result, unless they were edited."""
    for name in {subject.image, _stem(subject.image)}:
        path = folder / "labels" / f"{name}.txt"
        if stamps := receipts.stamps_of(path):
            if stamps[0].image == subject.image:
                receipts.remove_outdated(path, subject.stamp)
        elif earlier and path.is_file() and _holds(path, earlier, folder / LISTING):
            path.unlink()


def _holds(path: Path, subject: Subject, listing: Path) -> bool:
    """Whether a file with no receipt has just this result's rows."""
    names = read_names(listing) if listing.is_file() else []
    if not set(map(_line, subject.labels)).issubset(names):
        return False
    return path.read_bytes().splitlines() == _rows(subject, names).encode().splitlines()


def _numbers_are_fixed(folder: Path, rewritten: set[Path]) -> bool:
    """They are if the list is the user's, or a file of labels that relies on it is to stay."""
    if not (listing := folder / LISTING).is_file():
        return False
    labels = list((folder / "labels").rglob("*.txt"))
    return not (rewritten.issuperset(labels) and all(map(receipts.is_unedited, [listing, *labels])))


def _write_listing(listing: Path, names: list[str]) -> None:
    """A list that the user has edited is only added to, and stays the user's."""
    ours = not listing.exists() or receipts.is_unedited(listing)
    with receipts.writing(listing, []) if ours else replacing(listing, PARTIAL) as scratch:
        scratch.write_text("".join(f"{name}\n" for name in names), "utf-8")


def _rows(subject: Subject, names: list[str]) -> str:
    numbers = {label: names.index(_line(label)) for label in set(subject.run.objects.labels)}
    lines = []
    for label, points in zip(subject.run.objects.labels, _points(subject), strict=True):
        lines.append(f"{numbers[label]} {' '.join(f'{x:.7f}' for x in points.ravel())}\n")
    return "".join(lines)


def _points(subject: Subject) -> list[np.ndarray]:
    """In shares of the image: each object's outline, its four corners, or its centre and size."""
    objects, size = subject.run.objects, subject.run.size
    if objects.polygons is not None:
        from foveal.geometry import polygons

        shapes = polygons.of_rows(objects.xyxy, objects.corners, objects.polygons)
        rings = [
            polygons.without_holes(x) or own
            for x, own in zip(shapes, objects.outlines(), strict=True)
        ]
        return [(outlines.single_ring(own) / size).clip(0, 1) for own in rings]
    if objects.corners is not None:  # trainers drop an image that has a corner outside it
        return list((objects.corners / size).clip(0, 1))
    shares = (np.divide(box, np.tile(size, 2)) for _, _, box in subject.rows())
    return [np.array([boxes.centres(box), boxes.sides(box)]) for box in shares]


def _line(label: str) -> str:
    """A class's name on one line that isn't blank, since its number is its place in the list."""
    name = LINE_BREAKS.sub(
        lambda found: found[0].encode("unicode_escape").decode(), composed(label)
    )
    return name.encode("utf-8", "backslashreplace").decode() or repr(label)


def _stem(image: str) -> str:
    return os.path.splitext(image)[0]  # noqa: PTH122


def _file_names(collection: Collection) -> dict[str, str]:
    """`a.txt` for `a.jpg`, as trainers expect, but `a.jpg.txt` if there is an `a.png` too."""
    neighbours: dict[PurePosixPath, set[str]] = defaultdict(set)
    for image, source in collection.sources.items():
        path = PurePosixPath(image)
        if source and path.parent not in neighbours and source.parent.is_dir():
            siblings = (name for name in source.parent.iterdir() if name.suffix.lower() in SUFFIXES)
            neighbours[path.parent] = {sibling.name for sibling in siblings}
        neighbours[path.parent].add(path.name)
    claims = Counter(
        str(folder / spelling).casefold()
        for folder, names in neighbours.items()
        for name in names
        for spelling in {name, PurePosixPath(name).stem}
    )
    return {
        image: f"{_stem(image) if claims[_stem(image).casefold()] == 1 else image}.txt"
        for image in collection.sources
    }
