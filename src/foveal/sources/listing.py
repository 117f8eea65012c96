"""Telling which files are images, and finding those under a folder."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

#: How each format's files begin.
SIGNATURES = {
    "jpeg": rb"\xff\xd8\xff",
    "png": rb"\x89PNG\r\n",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "webp": rb"RIFF....WEBP",
    "avif": rb"....ftyp(?:avi[fs]|m(?:if1|sf1)(?:....){1,8}avi[fs])",
    "heic": rb"....ftyp(?:he[iv][cxms]|mif1|msf1)",
    "gif": rb"GIF8[79]a",
    "bmp": rb"BM....\0\0\0\0",
    "pnm": rb"P[1-6]\s+[#\d]",
}
_SIGNATURE = re.compile(
    b"|".join(b"(?P<%b>%b)" % (kind.encode(), start) for kind, start in SIGNATURES.items()), re.S
)
#: A file with one of these suffixes is meant to be an image, so it is an error if it isn't.
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".btf", ".webp", ".avif"}
    | {".heic", ".heif", ".hif", ".gif", ".bmp", ".pbm", ".pgm", ".ppm", ".pnm"}
)
#: Labels, which aren't worth opening, and the overviews, masks, thumbnails and camera raw files
#: that begin as a TIFF or JPEG does.
COMPANIONS = frozenset(
    {".json", ".txt", ".xml", ".csv", ".ovr", ".msk", ".thm", ".dng", ".cr2", ".nef", ".nrw"}
    | {".arw", ".sr2", ".pef", ".srw", ".3fr", ".iiq"}
)
#: How the names of foveal's own pictures end.
PICTURE, ANIMATION = ".foveal.jpg", ".foveal.gif"

OnError = Callable[[OSError], None] | None


def kind_of(path: Path) -> str | None:
    """A key of `SIGNATURES`, by the file's content alone."""
    with path.open("rb") as file:
        match = _SIGNATURE.match(file.read(64))
    return match.lastgroup if match else None


def list_images(folder: str | os.PathLike[str], on_error: OnError = None) -> list[Path]:
    """The images under a folder, in order of their paths, less hidden files and our pictures.

    Links are followed, except back to a folder above. `on_error` hears of a folder that can't
    be read, which is otherwise an error.
    """
    return list(_walk(Path(folder), frozenset(), on_error))


def _walk(folder: Path, above: frozenset[Path], on_error: OnError) -> Iterator[Path]:
    if (real := folder.resolve()) in above:
        return
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError as error:
        if on_error is None:
            raise
        on_error(error)
        return
    for entry in entries:
        if entry.name.startswith(".") or entry.name in ("__MACOSX", "@eaDir", "lost+found"):
            continue
        path = folder / entry.name
        if entry.is_dir():
            yield from _walk(path, above | {real}, on_error)
        elif _is_image(path):
            yield path


def _is_image(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix in SUFFIXES:
        return not path.name.endswith((PICTURE, ANIMATION))
    readable = suffix not in COMPANIONS and path.is_file() and os.access(path, os.R_OK)
    return readable and kind_of(path) is not None
