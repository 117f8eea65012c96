"""Mistakes that a user can put right. The command prints each as one line, with no traceback."""

import difflib
import importlib
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral
from types import ModuleType

#: An error lists up to this many valid names beside a suggestion, and this many with none.
FEW_NAMES, MOST_NAMES = 12, 100


class FovealError(Exception):
    """The base of every error that foveal raises on purpose."""


class UsageError(FovealError, ValueError):
    """A wrong call: an option, name or argument that can't be right. Exit status 2."""


class InputError(FovealError, ValueError):
    """A file or a detector's output that can't be used. Exit status 1."""


def unknown_name(kind: str, name: str, valid: Iterable[str]) -> UsageError:
    """The error for a name that isn't among `valid`, with the nearest as a suggestion."""
    names = list(valid)
    folded = {known.casefold(): known for known in names}
    cutoff = 0.6 if len(names) <= MOST_NAMES else 0
    nearest = difflib.get_close_matches(name.casefold(), folded, n=1, cutoff=cutoff)
    hint = f" Did you mean {folded[nearest[0]]!r}?" if nearest else ""
    listing = "" if nearest and len(names) > FEW_NAMES else f" Choose from: {', '.join(names)}."
    return UsageError(f"Unknown {kind} {name!r}.{hint}{listing}")


@contextmanager
def as_wrong_call() -> Iterator[None]:
    """An option's file that can't be used is no one image's fault: the whole call is wrong."""
    try:
        yield
    except InputError as error:
        raise UsageError(str(error)) from error
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}." if error.filename else str(error)
        raise UsageError(cause) from error


def whole_number(name: str, value: int, least: int, most: float = math.inf) -> int:
    """A setting that must be a whole number within limits."""
    if not (isinstance(value, Integral) and least <= value <= most):
        limits = f"from {least} " + ("up" if most == math.inf else f"to {most}")
        raise UsageError(f"{name} must be a whole number {limits}, not {value!r}.")
    return int(value)


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or name the extra that installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise UsageError(
            f"This needs {module.partition('.')[0]}. "
            f'In foveal\'s source folder, run: pip install ".[{extra}]"'
        ) from error
