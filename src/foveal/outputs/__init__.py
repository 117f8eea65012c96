"""Result files. Each format is a module with `write(subject, path)`, imported when used."""

import importlib
from collections.abc import Iterable
from pathlib import Path

from foveal.errors import unknown_name
from foveal.files import replacing
from foveal.outputs.subject import Subject

#: Each format's module, and what it adds to the image's name.
FORMATS = {
    "json": ("result_json", ".json"),
    "picture": ("picture", ".foveal.jpg"),
}
DEFAULT_FORMATS = ("json", "picture")


def parse_formats(formats: str | Iterable[str]) -> list[str]:
    """The checked names, from a list or from text such as "json,picture"."""
    given = formats.split(",") if isinstance(formats, str) else formats
    names = list(dict.fromkeys(name.strip().lower() for name in given))
    for name in names:
        if name not in FORMATS:
            raise unknown_name("format", name, FORMATS)
    return names


def write(subject: Subject, folder: Path, formats: str | Iterable[str]) -> list[Path]:
    """Write each format, whole or not at all, and return the paths."""
    paths = []
    for name in parse_formats(formats):
        module, suffix = FORMATS[name]
        paths.append(folder / (subject.image + suffix))
        with replacing(paths[-1]) as scratch:
            importlib.import_module(f"{__name__}.{module}").write(subject, scratch)
    return paths
