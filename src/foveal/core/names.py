"""A part's name with its settings, such as `laplacian:fovea=40x30,levels=4`."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from foveal.errors import UsageError, check_option, unknown_name

#: Each setting's name, and how to read its value.
Readers = Mapping[str, Callable[[str], Any]]


def kind_of(name: str) -> str:
    return name.partition(":")[0]


def settings_of(name: str, readers: Readers) -> dict[str, Any]:
    """The values that follow the colon."""
    kind, _, listed = name.partition(":")
    settings = {}
    for entry in filter(None, listed.split(",")):
        key, _, value = (part.strip() for part in entry.partition("="))
        if not readers:
            raise UsageError(f"{kind!r} takes no settings.")
        if key not in readers:
            raise unknown_name(f"setting of {kind!r}:", key, readers)
        try:
            settings[key] = readers[key](value)
        except ValueError as error:
            raise UsageError(f"{key!r} of {kind!r} can't be {value!r}.") from error
    return settings


def known(what: str, name: str, kinds: Iterable[str]) -> str:
    """A name's kind, which must be one of `kinds`."""
    check_option(what, name, isinstance(name, str), "a name")
    if kind_of(name) not in (valid := list(kinds)):
        raise unknown_name(what, kind_of(name), valid)
    return kind_of(name)


def pair(read: Callable[[str], Any]) -> Callable[[str], tuple[Any, Any]]:
    """A reader of `AxB`, or of `A` for both."""

    def both(text: str) -> tuple[Any, Any]:
        first, *rest = text.split("x", 1)
        return read(first), read(rest[0] if rest else first)

    return both
