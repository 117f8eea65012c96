"""Where foveal keeps what it can rebuild, and how it writes a file whole or not at all."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

#: A scratch file with this suffix is never taken for a result if a kill leaves it behind.
PARTIAL = ".partial"


def cache_folder() -> Path:
    """`$FOVEAL_CACHE`, or the user's cache folder. All of it is safe to delete."""
    return Path(os.environ.get("FOVEAL_CACHE") or platformdirs.user_cache_dir("foveal"))


@contextmanager
def replacing(path: Path, suffix: str | None = None) -> Iterator[Path]:
    """Yield a scratch path, which becomes `path` if the block succeeds.

    It has the same suffix unless another is given.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".foveal-{uuid.uuid4().hex}{suffix or path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def remove_partial(folders: Iterable[Path], before: float) -> None:
    """Delete the scratch files that were left in these folders by runs killed before a time."""
    for folder in folders:
        for path in folder.glob(f".foveal-*{PARTIAL}"):
            with suppress(OSError):
                if path.stat().st_mtime < before:
                    path.unlink()
