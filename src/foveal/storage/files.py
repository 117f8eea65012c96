"""Where foveal keeps what it can rebuild, and how it writes a file whole or not at all."""

import itertools
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

#: A scratch file with this suffix is never taken for a result if a kill leaves it behind.
PARTIAL = ".partial"
#: The scratch files that this process is writing.
_unfinished: set[Path] = set()


def cache_folder() -> Path:
    """`$FOVEAL_CACHE`, or the user's cache folder. All of it is safe to delete."""
    return Path(os.environ.get("FOVEAL_CACHE") or platformdirs.user_cache_dir("foveal"))


@contextmanager
def replacing(path: Path, suffix: str | None = None) -> Iterator[Path]:
    """Yield a scratch path, which becomes `path` if the block succeeds.

    It has the same suffix unless another is given.
    """
    with scratch_for(path, suffix) as scratch:
        yield scratch
        scratch.replace(path)


@contextmanager
def scratch_for(path: Path, suffix: str | None = None) -> Iterator[Path]:
    """Yield a path beside `path`, which is deleted afterwards. A failure to write names `path`."""
    scratch = path.with_name(f".foveal-{uuid.uuid4().hex}{suffix or path.suffix}")
    _unfinished.add(scratch)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
    except OSError as error:
        if error.errno and str(error.filename or scratch) == str(scratch):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        with suppress(OSError):
            scratch.unlink()
        _unfinished.discard(scratch)


def abandon_writing() -> None:
    """Delete this process's scratch files, as it is about to end."""
    for scratch in list(_unfinished):
        with suppress(OSError):
            scratch.unlink()


def numbered(path: Path) -> Iterator[Path]:
    """`a.png`, then `a-2.png`, `a-3.png` and so on, from which to take a name that is free."""
    yield path
    for number in itertools.count(2):
        yield path.with_stem(f"{path.stem}-{number}")


def remove_partial(folders: Iterable[Path], before: float) -> None:
    """Delete the scratch files that were left in these folders by runs killed before a time."""
    for folder in folders:
        for path in folder.glob(f".foveal-*{PARTIAL}"):
            with suppress(OSError):
                if path.stat().st_mtime < before:
                    path.unlink()
