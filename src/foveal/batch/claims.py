"""Keeping two runs at once from writing different results to one place."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from foveal.errors import UsageError
from foveal.storage.files import PARTIAL, replacing


@contextmanager
def claiming(out: Path, claims: dict[str, str]) -> Iterator[None]:
    """Announce a run while it lasts, and refuse it if another is at odds with it.

    Args:
        claims: for each image's name, a hash of its path and the options.
    """
    made = [folder for folder in (out, *out.parents) if not folder.exists()]
    out.mkdir(parents=True, exist_ok=True)
    notice = out / f".foveal-{uuid.uuid4().hex}.run"
    try:
        with _lock(notice):
            with replacing(notice, PARTIAL) as scratch:
                scratch.write_text(json.dumps(claims))
            for other in set(out.glob(".foveal-*.run")) - {notice}:
                for name, claim in _claims_in(other).items():
                    if claims.get(name, claim) != claim:
                        raise UsageError(
                            f"Another run is writing a different result for {name} to {out}. "
                            "Let it finish, or use another output folder."
                        )
            yield
    finally:
        _withdraw(notice)
        with suppress(OSError):  # a run that wrote nothing leaves no folder
            for folder in made:
                folder.rmdir()


def _claims_in(notice: Path) -> dict[str, str]:
    """The system frees the lock of a run that was killed, whose notice then means nothing."""
    try:
        with _lock(notice):
            pass
    except (Timeout, PermissionError):
        with suppress(FileNotFoundError):
            return json.loads(notice.read_bytes())
    else:
        _withdraw(notice)
    return {}


def _lock(notice: Path) -> FileLock:
    return FileLock(notice.with_suffix(".lock"), timeout=0, thread_local=False)


def _withdraw(notice: Path) -> None:
    for path in (notice, notice.with_suffix(".lock")):
        path.unlink(missing_ok=True)
