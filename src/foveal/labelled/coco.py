"""COCO annotation files, wherever the usual labelling tools put them and their images."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from foveal.errors import InputError
from foveal.geometry import oriented
from foveal.labelled import coco_shapes
from foveal.labelled.data import LabelledImage, LabelledSet, Truth
from foveal.sources import list_images
from foveal.sources.file import image_size
from foveal.sources.listing import SUFFIXES
from foveal.storage.text import composed, read_json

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
            if not all(x["name"] or x["name"] == 0 for x in categories):
                raise InputError(f"In {path}, a category has no name.")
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

    def locate(self, paths: Sequence[Path]) -> dict[Path, dict[str, Any]]:
        """The entries of those images that it lists, matched by how their paths end."""
        endings: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        for path in paths:
            for ending in _endings(path.absolute()):
                endings[ending].append(path)
        claims: dict[Path, list[tuple[int, dict[str, Any]]]] = defaultdict(list)
        for entry in self.images:
            if shared := next((e for e in _endings(entry["file_name"]) if e in endings), None):
                claims[self._choose(entry["file_name"], endings[shared])].append(
                    (len(shared), entry)
                )
        entries = {}
        for path, rivals in claims.items():
            longest = max(length for length, _ in rivals)
            entries[path], *tied = (entry for length, entry in rivals if length == longest)
            if tied:
                raise InputError(f"{self.path} has several images that could be {path}.")
        return entries

    def _choose(self, name: str, paths: list[Path]) -> Path:
        """Of images of one name, that beside the labels, in their split, or highest up."""
        if len(paths) > 1:
            home, split = self.path.absolute().parent, self.path.stem.rpartition("_")[2]
            beside = {(home / sub).joinpath(*_endings(name)[0]) for sub in ("", *IMAGE_FOLDERS)}
            top = min(len(path.absolute().parts) for path in paths)
            paths = (
                [path for path in paths if path.absolute() in beside]
                or [path for path in paths if split in path.parts]
                or [path for path in paths if len(path.absolute().parts) == top]
            )
        if len(paths) > 1:
            raise InputError(
                f"In {self.path}, {name!r} could be {paths[0]} or {paths[1]}. "
                "Put the folder in its file_name."
            )
        return paths[0]


def read_file(path: Path) -> LabelledSet:
    nested = path.absolute().parent.name.lower() == "annotations"
    folder = path.absolute().parents[1] if nested else path.parent
    if labelled := _merge([CocoFile.read(path)], folder):
        return labelled
    raise _no_images(path, folder)


def read_folder(folder: Path) -> LabelledSet | None:
    paths = find_files(folder)
    labelled = _merge(list(map(CocoFile.read, paths)), folder) if paths else None
    if paths and not labelled and paths[0].is_relative_to(folder):
        raise _no_images(paths[0], folder)
    return labelled


def find_files(folder: Path) -> list[Path]:
    """Annotation files in a folder, in its splits' folders, or just above a folder of images."""
    above = folder.absolute().parent
    places = [(folder, "*"), (folder, "*/*"), (above, "annotations/*")]
    if folder.absolute().name in IMAGE_FOLDERS:
        places.append((above, "*"))
    if above.name in IMAGE_FOLDERS:
        places.append((above.parent, "annotations/*"))
    for root, pattern in places:
        if files := [file for file in sorted(root.glob(f"{pattern}.json")) if _is_coco(file)]:
            # COCO's own download has keypoints and captions for the same images.
            return [file for file in files if file.name.startswith("instances")] or files
    return []


def _is_coco(path: Path) -> bool:
    """A damaged annotation file must count, or its folder would pass for unlabelled."""
    of_one_image = any(suffix.lower() in SUFFIXES for suffix in path.suffixes)
    if of_one_image or path.name.startswith((".", "foveal.")) or not path.is_file():
        return False
    content = path.read_bytes().replace(b"\0", b"")  # as in UTF-16
    listed = b'"images"' in content and b'"file_name"' in content
    return listed or b'"annotations"' in content or path.stem == "annotations"


def _merge(files: list[CocoFile], folder: Path) -> LabelledSet | None:
    present = list_images(folder)
    images: dict[Path, LabelledImage] = {}
    owners: dict[Path, Path] = {}
    classes: dict[str, list[str]] = {}
    missing: list[str] = []
    for file in files:
        entries = file.locate(present)
        if not entries:  # it is for a split that isn't here
            continue
        with _reading(file.path):
            truths = _truths(file)
        for path, entry in entries.items():
            if owners.setdefault(path, file.path) != file.path:
                raise InputError(
                    f"{path} is labelled in both {owners[path]} and {file.path}. "
                    "Name one of those in place of the folder."
                )
            _check_size(path, entry, file)
            images[path] = LabelledImage(path, truths[str(entry["id"])])
        classes |= file.classes()
        located = {entry["id"] for entry in entries.values()}
        missing += [entry["file_name"] for entry in file.images if entry["id"] not in located]
    return LabelledSet(list(images.values()), classes, tuple(missing)) if images else None


def _no_images(path: Path, folder: Path) -> InputError:
    return InputError(f"None of the images that {path} names is under {folder}.")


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
    rotated = any(map(coco_shapes.rotation, file.annotations))
    for image, labels in by_image.items():
        xywh = np.array([label["bbox"] for label in labels], float).reshape(len(labels), 4)
        if not np.isfinite(xywh).all():
            raise InputError(f"In {file.path}, a bbox of the image {image} isn't four numbers.")
        ends = xywh[:, :2], xywh[:, :2] + xywh[:, 2:]  # a box drawn backwards has negative sides
        xyxy = np.hstack([np.minimum(*ends), np.maximum(*ends)])
        corners = coco_shapes.corners_of(labels, xyxy) if rotated else None
        truths[image] = Truth(
            xyxy if corners is None else oriented.to_boxes(corners),
            [names[str(label["category_id"])] for label in labels],
            np.array([int(label.get("iscrowd") or 0) for label in labels], bool),
            corners,
            coco_shapes.masks_of(labels, file.path),
        )
    return truths


def _check_size(path: Path, entry: dict[str, Any], file: CocoFile) -> None:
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


def _endings(path: str | PurePath) -> list[tuple[str, ...]]:
    """The path's last parts, from all of them down to one, whichever system wrote it."""
    parts = [p for p in composed(path).replace("\\", "/").split("/") if p not in ("", ".", "..")]
    return [tuple(parts[start:]) for start in range(len(parts))]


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
