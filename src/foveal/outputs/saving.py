"""Putting results in a folder, with nothing lost and nothing left that contradicts them."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from foveal.errors import InputError
from foveal.geometry.boxes import Size
from foveal.outputs import (
    COCO_INDEX,
    COCO_INDEX_OPENING,
    FORMATS,
    parse_formats,
    path_of,
    result_json,
    yolo,
)
from foveal.outputs.subject import Collection, Subject
from foveal.storage import receipts
from foveal.storage.digests import ImageId
from foveal.storage.files import PARTIAL, replacing
from foveal.storage.receipts import Opening, refusal

if TYPE_CHECKING:
    from foveal.outputs.coco import CocoIds

RESULT_OPENING = b'{"format": 1, "image": "'


def save(
    subject: Subject, folder: Path, formats: str | Iterable[str], ids: "CocoIds | None" = None
) -> list[Path]:
    """Write one image's files, each whole or not at all, and return the paths."""
    paths = {name: path_of(folder, subject.image, name) for name in parse_formats(formats)}
    if "json" in paths:
        subject = save_result(subject, folder)
    elif subject.checksum is None:
        subject = replace(subject, checksum=result_json.encode(subject)[1])
    alone = Collection({subject.image: subject.source}, [subject.stamp], lambda _: subject, ids)
    for name, path in paths.items():
        form = FORMATS[name]
        if form.table:
            form.writer().write_all(alone, path)
        elif name != "json":
            with receipts.writing(path, [subject.stamp], opening=form.opening) as scratch:
                form.writer().write(subject, scratch)
    return list(paths.values())


def save_together(collection: Collection, folder: Path, name: str) -> Path:
    """Write a format's file about many images."""
    path = folder / str(FORMATS[name].together)
    FORMATS[name].writer().write_all(replace(collection, shared=True), path)
    return path


def save_result(subject: Subject, folder: Path) -> Subject:
    """Write the JSON, and delete what was made from an earlier one. Gives it its checksum."""
    path = path_of(folder, subject.image, "json")
    text, checksum = result_json.encode(subject)
    subject, earlier = replace(subject, checksum=checksum), earlier_result(path)
    if earlier and result_json.encode(earlier)[1] == checksum:
        if earlier.edited or subject.fingerprint in (None, earlier.fingerprint):
            return replace(subject, checksum=earlier.checksum)  # the file says the same already
    elif earlier:
        check_replaceable(earlier, path, subject.image_id, subject.run.size)
    with replacing(path, PARTIAL) as scratch:
        scratch.write_text(text)
        _remove_outdated(subject, earlier, folder)
        if earlier and not earlier.image_id.same_content(subject.image_id):
            receipts.back_up(path)  # the image was retouched, or else replaced by another
    return subject


def earlier_result(path: Path) -> Subject | None:
    """The result at a path, if there is one. Any other file there is refused, unless it is
    what a power cut leaves of a result."""
    if not os.path.lexists(path):
        return None
    try:
        return result_json.read(path)
    except InputError as error:
        if path.is_file() and _is_cut_short(path):
            return None
        cause = str(error).replace(str(path), "it").rstrip(".")
        raise refusal(path, f"foveal can't read it ({cause})") from error


def check_replaceable(earlier: Subject, path: Path, image: ImageId, size: Size) -> None:
    """Refuse to write the result for an image of this id and size over `earlier`."""
    unknown = None in (earlier.image_id.content, image.content)
    if earlier.image_id.is_another(image) or (unknown and earlier.run.size != size):
        raise refusal(path, "it is the result for another image of that name")
    if earlier.edited:
        raise refusal(path, receipts.EDITED)


def _is_cut_short(path: Path) -> bool:
    content = path.read_bytes().rstrip(b"\0")
    if not RESULT_OPENING.startswith(content[: len(RESULT_OPENING)]):
        return False
    try:
        msgspec.json.decode(content)
    except msgspec.DecodeError as error:
        return "truncated" in str(error)
    return False


def _remove_outdated(subject: Subject, earlier: Subject | None, folder: Path) -> None:
    for path, opening, shared in _derived_files(folder, subject.image):
        if earlier and receipts.lacks_receipt(path, opening):
            receipts.back_up(path)
        receipts.remove_outdated(path, subject.stamp, shared=shared)
    yolo.remove_outdated(path_of(folder, subject.image, "yolo"), subject, earlier)


def _derived_files(folder: Path, image: str) -> Iterator[tuple[Path, Opening, bool]]:
    """Each file that may show an image's result, how it begins, and whether it is a folder's."""
    for name, form in FORMATS.items():
        if name in ("json", "yolo"):
            continue
        places = [(path_of(folder, image, name), False)]
        if form.together:
            places.append((folder / form.together, True))
        for path, shared in places:
            yield path, form.opening, shared
            if name == "coco":
                yield path.with_suffix(COCO_INDEX), COCO_INDEX_OPENING, shared
