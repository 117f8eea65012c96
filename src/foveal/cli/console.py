"""Messages and progress, on standard error."""

import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from tqdm import tqdm

T = TypeVar("T")


def say(message: str) -> None:
    """Print a message above any progress bar."""
    from tqdm import tqdm

    tqdm.write(message, file=sys.stderr)


def bar(description: str, total: int | None, items: Iterable[Any] = ()) -> "tqdm[Any]":
    """A progress bar with a count and the time left, drawn on a terminal only."""
    from tqdm import tqdm

    return tqdm(items, description, total, leave=False, disable=None, unit="")


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield `items` under a progress bar."""
    with bar(description, total, items) as counted:
        yield from counted
