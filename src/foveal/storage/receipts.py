"""Replacing only the files that foveal wrote and nobody has edited since.

A picture, table or label file has no room to say where it came from. So each gets a receipt, in a
hidden folder beside it, with the hash of its bytes and the results that it was made from.
"""

import functools
import itertools
import json
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec

from foveal.errors import InputError
from foveal.storage.digests import ImageId, digest, file_digest
from foveal.storage.files import PARTIAL, scratch_for

FOLDER = ".foveal"
EDITED = "it was edited after foveal wrote it"

#: How the files of a kind begin: in one way, or in one of several.
Opening = bytes | tuple[bytes, ...]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Stamp:
    """One result: its image's name and id, and its checksum."""

    image: str
    image_id: ImageId
    checksum: str


@dataclass(frozen=True)
class Receipt:
    digest: str
    stamps: tuple[Stamp, ...]


@contextmanager
def writing(
    path: Path, stamps: Iterable[Stamp], *, opening: Opening = b"", shared: bool = False
) -> Iterator[Path]:
    """Yield a scratch path, which becomes `path` unless that would lose something.

    Args:
        stamps: the results that the file is made from.
        opening: how such files begin. One that has no receipt but begins so, as those of
            foveal 0.1.0 do, is backed up. Any other is the user's.
        shared: whether the file is about whichever images came last, as a folder's table is.
    """
    with scratch_for(path, PARTIAL) as scratch:
        yield scratch
        new = Receipt(file_digest(scratch), tuple(stamps))
        if path.is_file() and file_digest(path) == new.digest:
            _write_receipt(path, new)
            return
        if lacks_receipt(path, opening):
            back_up(path)
        elif os.path.lexists(path):
            _check_replaceable(path, new, shared)
            path.unlink(missing_ok=True)
        # In this order, a kill never leaves a file of ours beside the wrong receipt.
        _write_receipt(path, new)
        scratch.replace(path)


def stamps_of(path: Path) -> tuple[Stamp, ...]:
    """The results that a file was made from; none if it is absent, or not foveal's."""
    receipt = _read_receipt(path)
    return receipt.stamps if receipt else ()


def is_unedited(path: Path) -> bool:
    """Whether foveal wrote the file, exactly as it is now."""
    receipt = _read_receipt(path)
    return receipt is not None and receipt.digest == file_digest(path)


def remove_outdated(path: Path, new: Stamp, *, shared: bool = False) -> None:
    """Delete a file that was made from an earlier result of this image, unless it was edited."""
    for old in stamps_of(path):
        same_image = old.image == new.image if shared else not old.image_id.is_another(new.image_id)
        if same_image and old.checksum != new.checksum:
            if is_unedited(path):
                path.unlink(missing_ok=True)
                _receipt_path(path).unlink(missing_ok=True)
            else:
                log.warning("Kept %s, which was edited. It is from an earlier search.", path)
            return


def lacks_receipt(path: Path, opening: Opening) -> bool:
    """Whether it begins as a file of foveal's does, with no receipt to say more."""
    if not (opening and path.is_file()) or _read_receipt(path):
        return False
    with path.open("rb") as file:
        return file.read(100).startswith(opening)


def back_up(path: Path) -> None:
    """Move aside a file that may be worth keeping."""
    folder = path.parent / FOLDER / "backups"
    folder.mkdir(parents=True, exist_ok=True)
    places = (folder / f"{path.name}.{number}" for number in itertools.count(1))
    path.rename(next(place for place in places if not place.exists()))
    _announce_backups(folder)


def refusal(path: Path, reason: str) -> InputError:
    return InputError(
        f"{path} is in the way: {reason}, so it is kept. Move it, or use another output folder."
    )


def _check_replaceable(path: Path, new: Receipt, shared: bool) -> None:
    if not (old := _read_receipt(path)):
        raise refusal(path, "foveal has no record of writing it")
    if old.digest != file_digest(path):
        raise refusal(path, EDITED)
    pairs = zip(old.stamps, new.stamps, strict=False)
    if not shared and any(a.image_id.is_another(b.image_id) for a, b in pairs):
        raise refusal(path, "it belongs to another image")


def _receipt_path(path: Path) -> Path:
    return path.parent / FOLDER / digest(os.fsencode(path.name))


def _read_receipt(path: Path) -> Receipt | None:
    if not path.is_file():
        return None
    try:
        return msgspec.convert(json.loads(_receipt_path(path).read_bytes()), Receipt)
    except (FileNotFoundError, ValueError, msgspec.ValidationError):
        return None


def _write_receipt(path: Path, receipt: Receipt) -> None:
    if receipt != _read_receipt(path):
        (path.parent / FOLDER).mkdir(exist_ok=True)
        _receipt_path(path).write_text(json.dumps(msgspec.to_builtins(receipt)))


@functools.cache
def _announce_backups(folder: Path) -> None:
    log.warning("Earlier files that may be worth keeping were moved to %s.", folder)
