"""Checks on numbers and small YAML files that users supply."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from foveal.errors import InputError, UsageError, unknown_name
from foveal.storage.text import read_json, read_yaml

MAX_YAML_BYTES = 1_000_000


def within(name: str, value: float, low: float, high: float) -> None:
    """Refuse a setting outside low..high, or NaN."""
    if not low <= value <= high:
        raise UsageError(f"{name} must be between {low:g} and {high:g}, not {value:g}.")


def read_mapping(path: Path, kind: str) -> dict[str, Any]:
    """A YAML or JSON file of keys and values. Read its numbers with `number`."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    if path.stat().st_size > MAX_YAML_BYTES:
        raise InputError(f"{path} is over 1 MB, too large to be {kind}.")
    content = read_json(path) if path.suffix.lower() == ".json" else read_yaml(path)
    if not isinstance(content, dict):
        raise InputError(f"{path} isn't {kind}: it has no `key: value` lines.")
    return content


def number(value: Any, where: str) -> float:
    """A finite number from a file, or an error that begins with `where`."""
    if value is None:
        raise InputError(f"{where} is missing.")
    try:
        result = float(value)
    except (TypeError, ValueError):
        result = math.nan
    if not math.isfinite(result):
        raise InputError(f"{where} must be a number such as 0.5, not {value!r}.")
    return result


def numbers(value: Any, count: int, where: str) -> list[float]:
    """A list of exactly `count` finite numbers from a file."""
    if value is None:
        raise InputError(f"{where} is missing.")
    if not isinstance(value, list) or len(value) != count:
        raise InputError(f"{where} must be a list of {count} numbers in brackets, not {value!r}.")
    return [number(item, where) for item in value]


def check_format(content: dict[str, Any], path: Path, keys: Sequence[str] = ()) -> None:
    """Refuse one of foveal's own files if it was written for another version of the format.

    With `keys`, refuse any other, since a misspelt one would leave its default in force.
    """
    if str(content.get("format", 1)) != "1":
        raise InputError(f"{path} has format {content['format']}; this foveal reads format 1.")
    for key in content if keys else ():
        if key not in ("format", *keys):
            raise InputError(f"{path}: {unknown_name('key', key, ('format', *keys))}")
