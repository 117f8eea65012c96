"""Result files. Each format is a module, imported when used, with one of these or both:

- `write(subject, path)`, for a file about one image. It is given a scratch path.
- `write_all(collection, path)`, for one about many. It replaces its files itself.
"""

import importlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePath
from types import ModuleType
from typing import TYPE_CHECKING

from foveal.errors import InputError, UsageError, check_option, require, unknown_name
from foveal.outputs.subject import Collection as Collection
from foveal.outputs.subject import Subject as Subject
from foveal.sources.listing import ANIMATION, PICTURE, kind_of
from foveal.storage.files import PARTIAL, replacing

if TYPE_CHECKING:
    from foveal.outputs.coco import CocoIds


@dataclass(frozen=True)
class Format:
    """
    Attributes:
        suffix: what one image's file adds to its name; None if even that goes in `together`.
        together: the name of the file about many images, if the format has one.
        opening: how its files begin. One that begins otherwise is the user's, and is kept.
        table: whether it has `write_all` alone.
        needs: an optional module, and the extra that installs it.
    """

    module: str
    suffix: str | None
    together: str | None = None
    opening: bytes = b""
    table: bool = False
    needs: tuple[str, str] | None = None

    def writer(self) -> ModuleType:
        return importlib.import_module(f"{__name__}.{self.module}")


FORMATS = {
    "json": Format("result_json", ".json", opening=b'{"format":'),
    "picture": Format("picture", PICTURE),
    "html": Format("replay", ".html", "index.html", b"<!doctypehtml><!--foveal-->"),
    "animation": Format("replay.movie", ANIMATION),
    "coco": Format("coco", ".coco.json", "foveal.coco.json", b"[", table=True),
    "yolo": Format("yolo", None, "foveal.yolo", table=True),
    "csv": Format("csv_table", ".csv", "foveal.csv", b'\xef\xbb\xbf"object",', table=True),
    "geojson": Format("geojson", ".geojson", opening=b'{"foveal":', needs=("rasterio", "geo")),
}
DEFAULT_FORMATS = ("json", "picture")


def parse_formats(formats: str | Iterable[str]) -> list[str]:
    """The checked names, from a list or from text such as "json,picture"."""
    check_option("formats", formats, isinstance(formats, Iterable), "names, as in 'json,csv'")
    given = formats.split(",") if isinstance(formats, str) else formats
    names = list(dict.fromkeys(str(name).strip().lower() for name in given))
    for name in names:
        if name not in FORMATS:
            raise unknown_name("format", name, FORMATS)
        if needs := FORMATS[name].needs:
            require(*needs)
    return names


def path_of(folder: Path, image: str, name: str) -> Path:
    """Where a format's file about one image goes."""
    if PurePath(image).anchor or ".." in PurePath(image).parts:
        raise UsageError(f"The name {image!r} would put a result outside {folder}.")
    form = FORMATS[name]
    return folder / (image + form.suffix if form.suffix else str(form.together))


def write(
    subject: Subject, folder: Path, formats: str | Iterable[str], ids: "CocoIds | None" = None
) -> list[Path]:
    """Write one image's files, each whole or not at all, and return the paths."""
    paths = {name: path_of(folder, subject.image, name) for name in parse_formats(formats)}
    for name, path in paths.items():
        check_replaceable(path, name)
        if FORMATS[name].table:
            alone = Collection({subject.image: subject.source}, lambda _: subject, ids)
            FORMATS[name].writer().write_all(alone, path)
        else:
            with replacing(path, PARTIAL) as scratch:
                FORMATS[name].writer().write(subject, scratch)
    return list(paths.values())


def write_together(collection: Collection, folder: Path, name: str) -> Path:
    """Write a format's file about many images."""
    path = folder / str(FORMATS[name].together)
    check_replaceable(path, name)
    FORMATS[name].writer().write_all(collection, path)
    return path


def check_replaceable(path: Path, name: str) -> None:
    """Refuse to write over a file that foveal didn't make, such as a photo's own JSON."""
    opening = FORMATS[name].opening
    if not (opening and path.is_file()):
        return
    with path.open("rb") as file:
        start = b"".join(file.read(200).split())
    if not (opening.startswith(start[: len(opening)]) or (name == "json" and _is_debris(path))):
        raise InputError(f"{path} is in the way, and foveal didn't write it. Use another folder.")


def _is_debris(path: Path) -> bool:
    """A result that a power cut or a failing disk has left as neither JSON nor an image."""
    try:
        json.loads(path.read_bytes())
    except ValueError:
        return kind_of(path) is None
    return False
