"""The files beside a model that say how to read it."""

from pathlib import Path
from typing import Any

from foveal.storage.text import read_json

CONFIG, PROCESSOR = "config.json", "preprocessor_config.json"
NAME_LISTS = ("classes.txt", "class_names.txt")


def sidecars(model: Path) -> list[Path]:
    """The other files that an export's results may depend on."""
    folders = model.absolute().parents[: 1 + (model.absolute().parent.name == "onnx")]
    names = (CONFIG, PROCESSOR, f"{model.name}.data", f"{model.name}_data")
    paths = (folder / name for folder in folders for name in names)
    return [*name_lists(model), *(path for path in paths if path.is_file())]


def name_lists(model: Path) -> list[Path]:
    """The text files of class names, the most particular first."""
    paths = [model.with_suffix(".txt"), *map(model.with_name, NAME_LISTS)]
    return [path for path in paths if path.is_file()]


def read_sidecar(model: Path, name: str) -> dict[str, Any]:
    """A JSON file beside an export, or above its `onnx` folder as on the hub; empty if none."""
    found = [path for path in sidecars(model) if path.name == name]
    settings = read_json(found[0]) if found else {}
    return settings if isinstance(settings, dict) else {}
