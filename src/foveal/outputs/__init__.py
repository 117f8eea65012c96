"""Result files. Each format is a module, imported when used, with one of these or both:

- `write(subject, path)`, for a file about one image. It is given a scratch path.
- `write_all(collection, path)`, for one about many. It writes through `collection.writing`.

`saving` calls them, and writes the JSON result itself.
"""

import importlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePath
from types import ModuleType

from foveal.errors import UsageError, check_option, require, unknown_name
from foveal.outputs.subject import Collection as Collection
from foveal.outputs.subject import Subject as Subject
from foveal.sources.listing import ANIMATION, PICTURE
from foveal.storage.receipts import Opening


@dataclass(frozen=True)
class Format:
    """
    Attributes:
        suffix: what one image's file adds to its name; None if even that goes in `together`.
        together: the name of the file about many images, if the format has one.
        opening: how its files begin. See `receipts.writing`.
        table: whether it has `write_all` alone.
        needs: an optional module, and the extra that installs it.
    """

    module: str
    suffix: str | None
    together: str | None = None
    opening: Opening = b""
    table: bool = False
    needs: tuple[str, str] | None = None

    def writer(self) -> ModuleType:
        return importlib.import_module(f"{__name__}.{self.module}")


#: A list of results, and an empty one.
COCO_OPENING = b'[\n{"image_id": ', b"[\n]\n"
FORMATS = {
    "json": Format("result_json", ".json"),
    "picture": Format("picture", PICTURE, opening=b"\xff\xd8"),
    "windows": Format("windows", ".windows" + PICTURE, opening=b"\xff\xd8"),
    "html": Format("replay", ".html", "index.html", b"<!doctype html><!--foveal-->"),
    "animation": Format("replay.movie", ANIMATION, opening=b"GIF8"),
    "coco": Format("coco", ".coco.json", "foveal.coco.json", COCO_OPENING, table=True),
    "yolo": Format("yolo", None, "foveal.yolo", table=True),
    "csv": Format("csv_table", ".csv", "foveal.csv", b'\xef\xbb\xbf"object",', table=True),
    "geojson": Format("geojson", ".geojson", opening=b'{"foveal":', needs=("rasterio", "geo")),
}
#: What a COCO file's name ends in when it lists the ids of a file of results, and how it begins.
COCO_INDEX, COCO_INDEX_OPENING = ".index.json", b'{"info": {}, "images": [{"id": '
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
