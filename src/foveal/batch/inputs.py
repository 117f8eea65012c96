"""From the files and folders that the user names to images, each with a name of its own."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from foveal.errors import UsageError, check_option
from foveal.outputs import FORMATS
from foveal.sources.listing import PICTURE, list_images
from foveal.storage import receipts


class Item(NamedTuple):
    """`name` is the image's path below the inputs' common folder."""

    name: str
    path: Path


@dataclass(frozen=True)
class Inputs:
    """
    Attributes:
        root: their common folder.
        faults: a line for each input that gave no image.
        single: whether one file was named, and nothing else.
    """

    items: list[Item]
    root: Path
    faults: list[str]
    single: bool

    @classmethod
    def gather(cls, given: Iterable[str | os.PathLike[str]], out: Path) -> "Inputs":
        paths = []
        for entry in given:
            right = isinstance(entry, str | os.PathLike)
            check_option("Each input", entry, right, "the path of an image or a folder")
            paths.append(Path(entry))
        if not paths:
            raise UsageError("No image or folder is named.")
        images: list[Path] = []
        folders: list[Path] = []
        faults: list[str] = []
        for path in paths:
            if len(paths) > 1 and _is_own_output(path):
                continue
            if os.path.isdir(path):  # noqa: PTH112
                known = len(faults)
                found = list_images(path, lambda e: faults.append(f"{e.filename}: {e.strerror}."))
                if not found and len(paths) > 1 and _absolute(path) == _absolute(out):
                    continue
                if not found and len(faults) == known:
                    faults.append(f"{path} holds no images.")
                images += found
                folders.append(_absolute(path))
            else:
                images.append(path)
                folders.append(_absolute(path).parent)
        # A misspelt path must not move the other images' results.
        present = [folder for folder in folders if os.path.isdir(folder)]  # noqa: PTH112
        try:
            root = Path(os.path.commonpath(present or [Path.cwd()]))
        except ValueError as error:
            raise UsageError("The inputs are on different drives. Run each by itself.") from error
        named: dict[str, Path] = {}
        for path in images:
            if (place := _absolute(path)).is_relative_to(root):
                named.setdefault(place.relative_to(root).as_posix(), path)
            else:
                faults.append(f"{path}: no such file.")
        items = [Item(name, path) for name, path in named.items()]
        return cls(items, root, faults, single=images == paths and len(paths) == 1)


def _is_own_output(path: Path) -> bool:
    """As a `*` names it when the results lie beside the images."""
    name = path.name
    derived = (
        form.suffix for form in FORMATS.values() if form.suffix and name.endswith(form.suffix)
    )
    return (
        name.startswith(receipts.FOLDER)
        or name.endswith((PICTURE, ".coco.index.json"))
        or any(name == form.together for form in FORMATS.values())
        or any(path.with_name(name.removesuffix(suffix) or name).is_file() for suffix in derived)
    )


def _absolute(path: Path) -> Path:
    """Links are not followed, so that an image keeps the name that the user knows."""
    return Path(os.path.abspath(path))  # noqa: PTH100
