"""Reading the text files that come with images and models."""

import json
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from foveal.errors import InputError


def composed(name: object) -> str:
    """One spelling for accents, which macOS stores as a letter and a separate mark."""
    return unicodedata.normalize("NFC", str(name)).strip()


def read_lines(path: Path) -> list[str]:
    with _decoding(path):
        return path.read_text("utf-8-sig").splitlines()


def read_names(path: Path) -> list[str]:
    """One name a line."""
    return [composed(line) for line in read_lines(path) if line.strip()]


def read_json(path: Path) -> Any:
    try:
        with _decoding(path):
            return json.loads(path.read_bytes())
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}, is not JSON: {error.msg}.") from error


def read_yaml(path: Path) -> Any:
    """Every value stays text, so that a class named `no` or `007` keeps its name."""
    import yaml

    try:
        return yaml.load(path.read_bytes(), yaml.BaseLoader)
    except yaml.reader.ReaderError as error:
        raise InputError(f"{path} is not UTF-8 text. Name a YAML file in that encoding.") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}, line {line}, is not YAML: {error.problem}.") from error


@contextmanager
def _decoding(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it with that encoding.") from error
