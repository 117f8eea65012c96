"""Mistakes that a user can put right. The command prints each as one line, with no traceback."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType


class FovealError(Exception):
    """The base of every error that foveal raises on purpose."""


class UsageError(FovealError, ValueError):
    """A wrong call: an option, name or argument that can't be right. Exit status 2."""


class InputError(FovealError, ValueError):
    """A file or a detector's output that can't be used. Exit status 1."""


def unknown_name(kind: str, name: str, valid: Iterable[str]) -> UsageError:
    """The error for a name that isn't among `valid`, with the nearest as a suggestion."""
    names = list(valid)
    if len(names) <= 12:
        listing = f" Choose from: {', '.join(names)}."
        nearest = difflib.get_close_matches(name.lower(), names, n=1)
    else:
        listing = ""
        nearest = difflib.get_close_matches(name.lower(), names, n=1, cutoff=0)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return UsageError(f"Unknown {kind} {name!r}.{hint}{listing}")


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or name the extra that installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise UsageError(
            f"This needs {module.partition('.')[0]}. "
            f'In foveal\'s source folder, run: pip install ".[{extra}]"'
        ) from error
