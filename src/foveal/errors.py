"""Mistakes that a user can put right. The command prints each as one line, with no traceback."""

import difflib
import functools
import importlib
import inspect
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from types import ModuleType
from typing import Any, ParamSpec, TypeVar

#: An error lists up to this many valid names beside a suggestion, and this many with none.
FEW_NAMES, MOST_NAMES = 12, 100

P = ParamSpec("P")
R = TypeVar("R")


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
        raise UsageError(describe(error)) from error


def describe(error: Exception) -> str:
    """The message, which for the system's errors is the file and the cause."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error)


def whole_number(name: str, value: int, least: int, most: float = math.inf) -> int:
    """A setting that must be a whole number within limits."""
    if isinstance(value, bool) or not (isinstance(value, Integral) and least <= value <= most):
        limits = f"from {least} " + ("up" if most == math.inf else f"to {most}")
        raise UsageError(f"{name} must be a whole number {limits}, not {value!r}.")
    return int(value)


def is_number(value: object) -> bool:
    """Whether it is a real number, and not text or a truth value."""
    return isinstance(value, Real) and not isinstance(value, bool)


def check_option(name: str, value: object, right: bool, wanted: str) -> None:
    """Refuse a value that isn't `right`. `wanted` describes those that are."""
    if not right:
        raise UsageError(f"{name} must be {wanted}, not {value!r:.80}.")


def check_flag(name: str, value: object) -> None:
    """Text such as "false" would count as true."""
    right = getattr(value, "ndim", 0) == 0 and value in (True, False)
    check_option(name, value, right, "True or False")


def known_options(*receivers: Callable[..., Any]) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Make a function refuse a misspelt keyword, and suggest the right one.

    Args:
        receivers: those that it hands its `**options` to. Their keyword-only arguments count too.
    """

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        own = inspect.signature(function).parameters.values()
        names = [p.name for p in own if p.kind is not p.VAR_KEYWORD and p.name != "self"]
        for receiver in receivers:
            passed = inspect.signature(receiver).parameters.values()
            names += [p.name for p in passed if p.kind is p.KEYWORD_ONLY and p.name not in names]

        @functools.wraps(function)
        def checked(*arguments: P.args, **options: P.kwargs) -> R:
            for name in options:
                if name not in names:
                    raise unknown_name("option", name, names)
            return function(*arguments, **options)

        return checked

    return decorate


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or name the extra that installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise UsageError(
            f"This needs {module.partition('.')[0]}. "
            f'In foveal\'s source folder, run: pip install ".[{extra}]"'
        ) from error
