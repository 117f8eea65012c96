"""YOLO text: `classes.txt`, and under `labels` a file for each image, ready for training."""

import os
from collections import Counter, defaultdict
from pathlib import Path, PurePosixPath

import numpy as np

from foveal.geometry import boxes
from foveal.outputs.subject import Collection
from foveal.sources.listing import SUFFIXES
from foveal.storage.files import PARTIAL, replacing
from foveal.storage.text import composed, read_names


def write_all(collection: Collection, folder: Path) -> None:
    files = {image: folder / "labels" / name for image, name in _file_names(collection).items()}
    listing, rewritten = folder / "classes.txt", set(files.values())
    # The files of an earlier run that stay here must keep their numbers.
    others = any(path not in rewritten for path in (folder / "labels").rglob("*.txt"))
    earlier = read_names(listing) if others and listing.is_file() else []
    numbers = {name: number for number, name in enumerate(earlier)}
    listed = None
    for subject in collection:
        for label in subject.labels:
            numbers.setdefault(composed(label), len(numbers))
        if listed != len(numbers):
            _write(listing, list(numbers))
            listed = len(numbers)
        lines = []
        for label, _, box in subject.rows():
            shares = np.divide(box, np.tile(subject.run.size, 2))
            shape = " ".join(f"{x:.7f}" for x in (*boxes.centres(shares), *boxes.sides(shares)))
            lines.append(f"{numbers[composed(label)]} {shape}")
        _write(files[subject.image], lines)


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
    stems = {image: os.path.splitext(image)[0] for image in collection.sources}  # noqa: PTH122
    return {
        image: f"{stem if claims[stem.casefold()] == 1 else image}.txt"
        for image, stem in stems.items()
    }


def _write(path: Path, lines: list[str]) -> None:
    with replacing(path, PARTIAL) as scratch:
        scratch.write_text("".join(f"{line}\n" for line in lines), "utf-8")
