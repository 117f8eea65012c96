"""What a VRT refers to. GDAL would follow a URL in one, so it is read here first."""

import os
import re
from collections.abc import Container, Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from foveal.errors import InputError
from foveal.sources.listing import kind_of
from foveal.sources.raster import damaged

#: GDAL ignores the case of names, so they are all in lower case here.
SOURCES = ("sourcefilename", "sourcedataset")
#: Names and values by which GDAL opens further files, or looks for the sources elsewhere.
INDIRECT = frozenset(
    {"dempath", "geoloctransformer", "verticalshiftgrids", "processingsteps"}
    | {"overview_file", "root_path", "rpc_dem", "x_dataset", "y_dataset"}
)
#: What may hold a URL as mere text.
REMARKS = ("mdi", "description")
#: A URL, one of GDAL's virtual files, or a share on another machine.
REMOTE = re.compile(r"^\s*(\w+://|/vsi|[/\\]{2})", re.I)
#: A source that names a driver, holds a URL, or is itself a description.
NOT_A_PATH = re.compile(r"^\w\w+:|://|/vsi|<", re.I)


def local_sources(path: Path, kinds: Container[str]) -> dict[Path, str]:
    """The image files that it reads, with their kinds, through any VRTs among them.

    Raises an error if it names anything else, or a kind that isn't among `kinds`.
    """
    images: dict[Path, str] = {}
    waiting, seen = [path], {path.resolve()}
    while waiting:
        for source, raw in _sources(holder := waiting.pop()):
            if not source.is_file():
                raise InputError(f"{holder} refers to {source}, which isn't there.")
            if raw:
                continue
            kind = kind_of(source)
            if kind == "vrt" and source.resolve() not in seen:
                seen.add(source.resolve())
                waiting.append(source)
            elif kind is None or kind not in kinds or (kind != "vrt" and _has_markup(source)):
                raise InputError(
                    f"{holder} refers to {source}, which foveal doesn't read through a VRT. "
                    "Convert it to a GeoTIFF."
                )
            elif kind != "vrt":
                images[source] = kind
    return images


def footprints(path: Path) -> np.ndarray | None:
    """The boxes that a mosaic's sources fill, (N, 4); None unless every source has one."""
    root = _parsed(path)
    sources = [part for part in root.iter() if part.tag in SOURCES]
    try:
        keys = "xoff", "yoff", "xsize", "ysize"
        places = [[float(part.attrib[key]) for key in keys] for part in root.iter("dstrect")]
    except (KeyError, ValueError):
        return None
    if not places or len(places) != len(sources):
        return None
    x, y, width, height = np.unique(places, axis=0).T
    return np.column_stack([x - 1, y - 1, x + width + 1, y + height + 1])


def not_local(path: Path, name: str) -> InputError:
    return InputError(
        f"{path} refers to {name.strip()[:200]}, which isn't a plain file on this machine. "
        "foveal fetches nothing: make a GeoTIFF of it with gdal_translate."
    )


def _sources(path: Path) -> Iterator[tuple[Path, bool]]:
    """Each file that one VRT names, and whether it is read as raw bytes."""
    root = _parsed(path)
    for parent in root.iter():
        _check(path, parent)
        raw = parent.tag == "vrtrasterband" and parent.get("subclass") == "VRTRawRasterBand"
        for part in parent:
            if part.tag in SOURCES:
                if NOT_A_PATH.search(name := (part.text or "").lstrip()):
                    raise not_local(path, name)
                relative = part.get("relativetovrt", "1" if raw else "0").strip() == "1"
                yield (path.resolve().parent / name if relative else Path(name)), raw


def _check(path: Path, part: Element) -> None:
    """GDAL takes an attribute for an element of the same name, so both count."""
    texts = [part.text or "", *part.attrib.values()]
    names = {part.tag, *part.attrib, *(value.lower() for value in part.attrib.values())}
    if indirect := (names & INDIRECT) | (part.attrib.keys() & SOURCES):
        raise not_local(path, f"more files by {min(indirect).upper()}")
    for text in () if part.tag in REMARKS else texts:
        if REMOTE.match(text):
            raise not_local(path, text)


def _parsed(path: Path) -> Element:
    try:
        root = ElementTree.parse(os.fspath(path)).getroot()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise damaged(path) from error
    for part in root.iter():
        part.tag = part.tag.rpartition("}")[2].lower()
        part.attrib = {key.lower(): value for key, value in part.attrib.items() if "}" not in key}
    return root


def _has_markup(path: Path) -> bool:
    """GDAL takes any file for a VRT or a web service if its first text has their tags."""
    with path.open("rb") as file:
        text = file.read(1024).partition(b"\0")[0]
    return re.search(rb"<[A-Za-z_]{4}", text) is not None
