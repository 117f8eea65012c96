"""Where foveal keeps what it can rebuild, and how it writes a file whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """`$FOVEAL_CACHE`, or the user's cache folder. All of it is safe to delete."""
    return Path(os.environ.get("FOVEAL_CACHE") or platformdirs.user_cache_dir("foveal"))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".foveal-{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
