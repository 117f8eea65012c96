"""An image file that is given as its bytes, or open.

It is copied to a temporary file, so that every format, its metadata and reading by window work
as they do for a path.
"""

import io
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, TypeAlias, TypeGuard

from foveal.errors import InputError, UsageError
from foveal.protocols import Scene
from foveal.sources.listing import RAW, UNREAD, kind_of

Stream: TypeAlias = bytes | bytearray | memoryview | IO[bytes]


def is_stream(source: object) -> TypeGuard[Stream]:
    if isinstance(source, bytes | bytearray | memoryview):
        return True
    return callable(getattr(source, "read", None)) and not isinstance(source, Scene | os.PathLike)


def name_of(source: Stream) -> str | None:
    """That of an open file, less its folders. Pipes and nameless files have none."""
    name = getattr(source, "name", None)
    if not isinstance(name, str | bytes | os.PathLike):
        return None
    name = Path(os.fsdecode(name)).name
    return None if name in ("", "..") or name.startswith("<") else name


def open_stream(source: Stream, open_file: Callable[[Path], Scene]) -> tuple[Scene, Path]:
    """The scene, and the file that lasts as long as it does. `source` is left open."""
    name, folder = name_of(source) or "The data", Path(tempfile.mkdtemp(prefix="foveal-"))
    # Two folders deep, since labels and georeferencing are looked for beside a file and above it.
    # A camera's raw file is known only by its suffix.
    suffix = Path(name).suffix.lower()
    path = folder / "copy" / f"image{suffix if suffix in RAW | UNREAD else ''}"
    try:
        path.parent.mkdir()
        with path.open("wb") as file:
            _copy(source, file)
        if kind_of(path) == "vrt":  # an upload must not get to read this machine's files
            raise InputError(f"{name} is a VRT, which names other files. Give it by its path.")
        scene = open_file(path)
    except BaseException as error:
        shutil.rmtree(folder, ignore_errors=True)
        if isinstance(error, InputError):
            raise InputError(str(error).replace(str(path), name)) from error
        raise
    weakref.finalize(scene, _remove, folder, os.getpid())
    return scene, path


def _copy(source: Any, file: IO[bytes]) -> None:
    """A file that can seek is read from its start, as one that was just written needs."""
    if isinstance(source, bytes | bytearray | memoryview):
        source = io.BytesIO(bytes(source))
    if getattr(source, "closed", False):
        raise UsageError("The image's file is closed. Give it while it is open, or give its path.")
    if hasattr(source, "seekable") and source.seekable():
        source.seek(0)
    try:
        binary = isinstance(source.read(0), bytes)
    except (TypeError, io.UnsupportedOperation):
        binary = False
    if not binary:
        raise UsageError("An image's file must be open to read bytes, as by open(path, 'rb').")
    shutil.copyfileobj(source, file)


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # a fork leaves it to its parent
        shutil.rmtree(folder, ignore_errors=True)
