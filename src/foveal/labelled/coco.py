"""COCO annotation files, wherever the usual labelling tools put them and their images."""

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from foveal.errors import InputError
from foveal.labelled.data import LabelledImage, LabelledSet, Truth
from foveal.labelled.text import composed, read_json
from foveal.scenes import list_images

#: Folders of images whose labels lie in the folder above.
IMAGE_FOLDERS = ("images", "data")


@dataclass(frozen=True)
class CocoFile:
    """The three tables of an annotation file, with every name in one spelling."""

    path: Path
    images: list[dict[str, Any]]
    categories: list[dict[str, Any]]
    annotations: list[dict[str, Any]]

    @classmethod
    def read(cls, path: Path) -> "CocoFile":
        stored = read_json(path)
        with _reading(path):
            images, categories = stored["images"], stored["categories"]
            return cls(
                path,
                [x | {"id": x["id"], "file_name": composed(x["file_name"])} for x in images],
                [x | {"id": x["id"], "name": composed(x["name"])} for x in categories],
                list(stored.get("annotations") or []),
            )

    def classes(self) -> dict[str, list[str]]:
        """See `LabelledSet.classes`. Roboflow adds a root category, which is no class."""
        used = {str(label.get("category_id")) for label in self.annotations}
        parents = {c.get("supercategory") for c in self.categories if str(c["id"]) in used}
        return {
            c["name"]: c.get("detector_classes", [c["name"]])
            for c in self.categories
            if str(c["id"]) in used or c["name"] not in parents
        }


class Paths:
    """Finds the paths that end most like a given one, whichever system wrote them."""

    def __init__(self, paths: Iterable[str | PurePath]) -> None:
        self._ending: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for index, path in enumerate(paths):
            parts = _parts(path)
            for start in range(len(parts)):
                self._ending[parts[start:]].append(index)

    def nearest(self, path: str | PurePath) -> list[int]:
        """Their places in the list; none if no path has this file name."""
        parts = _parts(path)
        endings = (self._ending.get(parts[start:]) for start in range(len(parts)))
        return next(filter(None, endings), [])


def read_file(path: Path) -> LabelledSet:
    nested = path.absolute().parent.name.lower() == "annotations"
    return _merge([CocoFile.read(path)], path.absolute().parents[1] if nested else path.parent)


def read_folder(folder: Path) -> LabelledSet | None:
    """The labels in the folder, in its splits' folders, or just above a folder of images."""
    above = folder.absolute().parent
    places = [(folder, "*"), (folder, "*/*"), (above, "annotations/*")]
    if folder.absolute().name in IMAGE_FOLDERS:
        places.append((above, "*"))
    for root, pattern in places:
        files = [file for file in sorted(root.glob(f"{pattern}.json")) if _is_coco(file)]
        # COCO's own download has keypoints and captions for the same images.
        files = [file for file in files if file.name.startswith("instances")] or files
        if files:
            return _merge(list(map(CocoFile.read, files)), folder, must_match=root == folder)
    return None


def _is_coco(path: Path) -> bool:
    """A damaged annotation file must count, or its folder would pass for unlabelled."""
    if path.name.startswith(".") or not path.is_file():
        return False
    content = path.read_bytes().replace(b"\0", b"")
    return b'"file_name"' in content or b'"categories"' in content or path.stem == "annotations"


def _merge(files: list[CocoFile], folder: Path, must_match: bool = True) -> Any:
    present = list_images(folder)
    paths = Paths(present)
    images: dict[Path, LabelledImage] = {}
    classes: dict[str, list[str]] = {}
    owners: dict[Path, Path] = {}
    missing: list[str] = []
    for file in files:
        with _reading(file.path):
            truths = _truths(file)
        absent = []
        for entry in file.images:
            path = _locate(entry, file, [present[i] for i in paths.nearest(entry["file_name"])])
            if path is None:
                absent.append(entry["file_name"])
                continue
            if path in owners:
                both = " and ".join(map(str, dict.fromkeys([owners[path], file.path])))
                raise InputError(
                    f"{path} is labelled twice, in {both}. Name one file that lists it once."
                )
            _check_size(path, entry, file)
            owners[path], images[path] = file.path, LabelledImage(path, truths[str(entry["id"])])
        if len(absent) < len(file.images):  # else it is for a split that isn't here
            classes |= file.classes()
            missing += absent
    if not images and must_match:
        raise InputError(f"None of the images that {files[0].path} names is under {folder}.")
    return LabelledSet(list(images.values()), classes, tuple(missing)) if images else None


def _locate(entry: dict[str, Any], file: CocoFile, candidates: list[Path]) -> Path | None:
    """Of several images of one name, that beside the labels, or in the folder of their split."""
    if len(candidates) > 1:
        home, split = file.path.parent, file.path.stem.rpartition("_")[2]
        for root in (home, *(home / name for name in IMAGE_FOLDERS)):
            if (path := root.joinpath(*_parts(entry["file_name"]))) in candidates:
                return path
        candidates = [path for path in candidates if split in path.parts] or candidates
    if len(candidates) > 1:
        raise InputError(
            f"In {file.path}, {entry['file_name']!r} could be {candidates[0]} or {candidates[1]}. "
            "Put the folder in its file_name."
        )
    return candidates[0] if candidates else None


def _truths(file: CocoFile) -> dict[str, Truth]:
    """By image id. Ids are compared as text, since some tools quote them in one table only."""
    names = {str(category["id"]): category["name"] for category in file.categories}
    by_image: dict[str, list[dict[str, Any]]] = {str(image["id"]): [] for image in file.images}
    if len(by_image) < len(file.images):
        raise InputError(f"In {file.path}, two images have the same id.")
    for label in file.annotations:
        if str(label["category_id"]) not in names:
            raise InputError(f"{file.path} lists no category with the id {label['category_id']}.")
        by_image.get(str(label["image_id"]), []).append(label)
    truths = {}
    for image, labels in by_image.items():
        xywh = np.array([label["bbox"] for label in labels], float).reshape(len(labels), 4)
        if not np.isfinite(xywh).all():
            raise InputError(f"In {file.path}, a bbox of the image {image} isn't four numbers.")
        ends = xywh[:, :2], xywh[:, :2] + xywh[:, 2:]  # a box drawn backwards has negative sides
        truths[image] = Truth(
            np.hstack([np.minimum(*ends), np.maximum(*ends)]),
            [names[str(label["category_id"])] for label in labels],
            np.array([int(label.get("iscrowd") or 0) for label in labels], bool),
        )
    return truths


def _check_size(path: Path, entry: dict[str, Any], file: CocoFile) -> None:
    from foveal.scenes.file import image_size

    size = stated = None
    # A bad image is reported by whoever reads its pixels, and the size is optional.
    with contextlib.suppress(ValueError, KeyError, TypeError):
        stated = int(entry["width"]), int(entry["height"])
        size = image_size(path)
    if size and stated and all(stated) and size != stated:
        cause = "before its EXIF rotation" if size == stated[::-1] else "at another size"
        raise InputError(
            f"{path} is {size[0]}×{size[1]}, but {file.path} has it as {stated[0]}×{stated[1]}: "
            f"it was labelled {cause}."
        )


def _parts(path: str | PurePath) -> tuple[str, ...]:
    parts = composed(path).replace("\\", "/").split("/")
    return tuple(part for part in parts if part not in ("", ".", ".."))


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{path} is not a whole COCO file: {error} is missing.") from error
    except (TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{path} is not laid out as a COCO annotation file is.") from error
