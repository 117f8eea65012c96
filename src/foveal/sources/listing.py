"""Telling which files are images, and finding those under a folder."""

import errno
import logging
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
    "jpeg2000": rb"\0\0\0\x0cjP  \r\n|\xff\x4f\xff\x51",
    "vrt": rb"(?:\xef\xbb\xbf)?\s*(?:<[?!][^>]*>\s*)*<VRTDataset",
}
_SIGNATURE = re.compile(
    b"|".join(b"(?P<%b>%b)" % (kind.encode(), start) for kind, start in SIGNATURES.items()), re.S
)
#: A file with one of these suffixes is meant to be an image, so it is an error if it isn't.
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".btf", ".webp", ".avif"}
    | {".heic", ".heif", ".hif", ".gif", ".bmp", ".pbm", ".pgm", ".ppm", ".pnm"}
    | {".jp2", ".j2k", ".j2c", ".jpx", ".jpf", ".vrt"}
)
#: Labels, which aren't worth opening, and the overviews, masks and thumbnails of other files.
COMPANIONS = frozenset({".json", ".txt", ".xml", ".csv", ".ovr", ".msk", ".thm"})
#: Cameras' raw files. Many begin as a TIFF does, and hold a small preview.
RAW = frozenset(
    {".dng", ".cr2", ".cr3", ".crw", ".nef", ".nrw", ".arw", ".sr2", ".srf", ".pef", ".srw"}
    | {".3fr", ".iiq", ".raf", ".rw2", ".orf", ".rwl", ".x3f", ".erf", ".mrw", ".gpr"}
)
#: Images that foveal doesn't read: pictures, then those of maps, microscopes and telescopes.
UNREAD = frozenset(
    {".jxl", ".jxr", ".wdp", ".psd", ".psb", ".xcf", ".exr", ".hdr", ".tga", ".pcx", ".qoi"}
    | {".dds", ".sgi", ".ras", ".pam", ".pfm", ".ico", ".dib", ".jls", ".bpg"}
    | {".ecw", ".sid", ".img", ".ntf", ".nitf", ".pix", ".bil", ".bip", ".bsq", ".mbtiles"}
    | {".dcm", ".czi", ".nd2", ".lif", ".mrxs", ".vsi", ".isyntax", ".fits", ".fit", ".fts"}
)
NOT_READ = "foveal doesn't read this kind of image. Export it as a TIFF or JPEG"
#: How the names of foveal's own pictures end.
PICTURE, ANIMATION = ".foveal.jpg", ".foveal.gif"

OnError = Callable[[OSError], None] | None

log = logging.getLogger(__name__)


def kind_of(path: Path) -> str | None:
    """A key of `SIGNATURES`, by the file's content alone."""
    with path.open("rb") as file:
        match = _SIGNATURE.match(file.read(1024))
    return match.lastgroup if match else None


def is_unread(path: Path, kind: str | None) -> bool:
    """Whether a file of this kind is an image that foveal can't read."""
    suffix = path.suffix.lower()
    return (suffix in UNREAD and kind is None) or (suffix in RAW and kind in (None, "tiff"))


def list_images(folder: str | os.PathLike[str], on_error: OnError = None) -> list[Path]:
    """The images under a folder, in order of their paths, less hidden files and our pictures.

    Links are followed, except back to a folder above. `on_error` hears of a folder that can't
    be read, which is otherwise an error, and of an image in a format that foveal doesn't read,
    which is otherwise a warning.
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
    images, unread = set(), []
    for entry in entries:
        if entry.name.startswith(".") or entry.name in ("__MACOSX", "@eaDir", "lost+found"):
            continue
        path = folder / entry.name
        if entry.is_dir():
            yield from _walk(path, above | {real}, on_error)
        elif _is_image(path):
            images.add(path.stem)
            yield path
        elif path.suffix.lower() in RAW | UNREAD:
            unread.append(path)
    _report(unread, images, on_error)


def _report(unread: list[Path], images: set[str], on_error: OnError) -> None:
    """One beside a readable image of its name, as a camera's raw file is, isn't a failure."""
    if twins := [path for path in unread if path.stem in images]:
        log.warning(
            "Left out %d file(s) in other formats beside images of the same name, such as %s.",
            *(len(twins), twins[0]),
        )
    for path in unread:
        if path.stem in images:
            continue
        if on_error:
            on_error(OSError(errno.EINVAL, NOT_READ, str(path)))
        else:
            log.warning("Left out %s: %s.", path, NOT_READ)


def _is_image(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix in SUFFIXES:
        return not path.name.endswith((PICTURE, ANIMATION))
    readable = suffix not in COMPANIONS | RAW and path.is_file() and os.access(path, os.R_OK)
    return readable and kind_of(path) is not None
