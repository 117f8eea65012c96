"""COCO results, with the ids of the user's annotation file, or else with an index of their own."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from foveal.core.record import Objects
from foveal.detectors.names import COCO_IDS
from foveal.errors import UsageError
from foveal.labelled.coco import CocoFile, find_files
from foveal.outputs import COCO_INDEX, COCO_INDEX_OPENING, FORMATS
from foveal.outputs.subject import Collection, Subject
from foveal.storage.text import composed


@dataclass(frozen=True)
class CocoIds:
    """An annotation file's ids: of images by their names here, and of categories by label."""

    path: Path
    images: dict[str, Any]
    categories: dict[str, Any]

    @classmethod
    def find(
        cls, sources: Mapping[str, Path | None], folder: Path | None, annotations: Path | None
    ) -> "CocoIds | None":
        """From the named file, or else the one in or near `folder` that lists these images."""
        names = {source or Path(name): name for name, source in sources.items()}
        paths = [annotations] if annotations else find_files(folder) if folder else []
        files = [(file, file.locate(list(names))) for file in map(CocoFile.read, paths)]
        files = [(file, entries) for file, entries in files if entries]
        if len(files) > 1:
            raise UsageError(
                f"Both {files[0][0].path} and {files[1][0].path} give ids to these images. "
                "Choose one with --annotations."
            )
        if not files:
            if annotations:
                raise UsageError(f"{annotations} lists none of these images.")
            return None
        ((file, entries),) = files
        pooled = {_key(k): c["id"] for c in file.categories for k in c.get("detector_classes", ())}
        named = {_key(c["name"]): c["id"] for c in file.categories}
        return cls(
            file.path, {names[p]: entry["id"] for p, entry in entries.items()}, pooled | named
        )

    def category(self, label: str) -> Any:
        return self.categories.get(_key(label))

    def check(self, subject: Subject) -> None:
        """Refuse classes of which the file has none, since every object would be left out."""
        labels, looks = subject.labels, subject.run.looks
        known = subject.settings.get("classes") or not any(x.detections.partial for x in looks)
        if known and labels and all(self.category(label) is None for label in labels):
            raise UsageError(
                f"No class that was searched for is a category of {self.path}. Name them as it "
                f"does, as in --classes '{next(iter(self.categories), 'name')}={labels[0]}'."
            )


def write_all(collection: Collection, path: Path) -> None:
    """An object whose image or class has no id in the user's file is left out."""
    index = _Index(list(collection.sources))
    with collection.writing(path, FORMATS["coco"].opening) as scratch, scratch.open("w") as file:
        file.write("[")
        for number, entry in enumerate(_entries(collection, index)):
            file.write(("," if number else "") + "\n" + json.dumps(entry))
        file.write("\n]\n")
    if not collection.ids:
        with collection.writing(path.with_suffix(COCO_INDEX), COCO_INDEX_OPENING) as scratch:
            scratch.write_text(json.dumps(index.dataset()) + "\n")


def _entries(collection: Collection, index: "_Index") -> Iterator[dict[str, Any]]:
    for subject in collection:
        ids = collection.ids or index.add(subject)
        if collection.ids:
            collection.ids.check(subject)
        rows = zip(subject.rows(), _segmentations(subject.run.objects), strict=True)
        for (label, confidence, (x0, y0, x1, y1)), segmentation in rows:
            image, category = ids.images.get(subject.image), ids.category(label)
            if image is not None and category is not None:
                bbox = [x0, y0, round(x1 - x0, 2), round(y1 - y0, 2)]
                yield {
                    "image_id": image,
                    "category_id": category,
                    "bbox": bbox,
                    "score": confidence,
                    **segmentation,
                }


def _segmentations(objects: Objects) -> Iterator[dict[str, Any]]:
    """COCO's polygons add up, so a hole is joined to the ring around it."""
    if not objects.shaped:
        yield from [{}] * len(objects)
        return
    from foveal.geometry import polygons

    for shape in polygons.of_rows(objects.xyxy, objects.corners, objects.polygons):
        rings = polygons.without_holes(shape)
        yield {"segmentation": [ring.round(2).ravel().tolist() for ring in rings]}


class _Index:
    """Ids as COCO's own where they can be: the numbers in the files' names, and its classes'."""

    def __init__(self, images: list[str]) -> None:
        stems = [PurePosixPath(image).stem for image in images]
        numbers = [int(stem) for stem in stems if stem.isdecimal() and len(stem) < 16]
        if len(set(numbers)) < len(images):
            numbers = list(range(1, len(images) + 1))
        self.images = dict(zip(images, numbers, strict=True))
        self._categories: dict[str, int] = {}
        self._sizes: dict[str, tuple[int, int]] = {}

    def add(self, subject: Subject) -> "_Index":
        self._sizes[subject.image] = subject.run.size
        official = {name: number for number, name in COCO_IDS.items()}
        if not self._categories and official.keys() >= set(subject.labels):
            self._categories = {label: official[label] for label in subject.labels}
        for label in subject.labels:
            if label not in self._categories:
                self._categories[label] = max(self._categories.values(), default=0) + 1
        return self

    def category(self, label: str) -> int:
        return self._categories[label]

    def dataset(self) -> dict[str, Any]:
        """An annotation file with no labels, against which the results load."""
        return {
            "info": {},
            "images": [
                {"id": self.images[image], "file_name": image, "width": width, "height": height}
                for image, (width, height) in self._sizes.items()
            ],
            "categories": [{"id": n, "name": name} for name, n in self._categories.items()],
            "annotations": [],
        }


def _key(name: str) -> str:
    return composed(name).casefold()
