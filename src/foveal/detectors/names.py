"""The names of a model's classes."""

import ast
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foveal.errors import InputError
from foveal.storage.text import read_json, read_names

COCO = (  # noqa: SIM905
    "person,bicycle,car,motorcycle,airplane,bus,train,truck,boat,traffic light,fire hydrant,"
    "stop sign,parking meter,bench,bird,cat,dog,horse,sheep,cow,elephant,bear,zebra,giraffe,"
    "backpack,umbrella,handbag,tie,suitcase,frisbee,skis,snowboard,sports ball,kite,baseball bat,"
    "baseball glove,skateboard,surfboard,tennis racket,bottle,wine glass,cup,fork,knife,spoon,bowl,"
    "banana,apple,sandwich,orange,broccoli,carrot,hot dog,pizza,donut,cake,chair,couch,"
    "potted plant,bed,dining table,toilet,tv,laptop,mouse,remote,keyboard,cell phone,microwave,"
    "oven,toaster,sink,refrigerator,book,clock,vase,scissors,teddy bear,hair drier,toothbrush"
).split(",")
#: The ids among COCO's 91 that have no labels, and so were never trained.
UNUSED_IDS = frozenset({0, 12, 26, 29, 30, 45, 66, 68, 69, 71, 83})
COCO_IDS = dict(zip((i for i in range(91) if i not in UNUSED_IDS), COCO, strict=True))


@dataclass(frozen=True)
class Vocabulary:
    """The columns of a model's output that are classes, and their names."""

    columns: list[int]
    names: tuple[str, ...]

    @classmethod
    def of(cls, labels: Mapping[Any, Any] | Iterable[Any]) -> "Vocabulary":
        """From a list of names, or names by column."""
        pairs = labels.items() if isinstance(labels, Mapping) else enumerate(labels)
        named = {int(column): str(name) for column, name in pairs}
        gaps = UNUSED_IDS if len(named) == 91 and named.get(1) == "person" else ()
        columns = [column for column in sorted(named) if column not in gaps]
        return cls(columns, tuple(named[column] for column in columns))

    @classmethod
    def unnamed(cls, count: int) -> "Vocabulary":
        """COCO's names for a model with its 80 classes or 91 ids, else the columns' numbers."""
        return cls.of(COCO if count == 80 else COCO_IDS if count == 91 else range(count))


def companion(model: Path, name: str) -> dict[str, Any]:
    """A JSON file beside an export, or above its `onnx` folder as on the hub; empty if none."""
    found = [path for path in companions(model) if path.name == name]
    settings = read_json(found[0]) if found else {}
    return settings if isinstance(settings, dict) else {}


def companions(model: Path) -> list[Path]:
    """The other files that an export's results may depend on."""
    folders = model.absolute().parents[: 1 + (model.absolute().parent.name == "onnx")]
    names = ("config.json", "preprocessor_config.json", f"{model.name}.data", f"{model.name}_data")
    paths = [*_name_lists(model), *(folder / name for folder in folders for name in names)]
    return [path for path in paths if path.is_file()]


def vocabulary_of(model: Path, metadata: Mapping[str, str]) -> Vocabulary | None:
    """From an export's metadata, or else from a file beside it."""
    try:
        if "names" in metadata:
            return Vocabulary.of(ast.literal_eval(metadata["names"]))
        if "rfdetr_inference" in metadata:
            return Vocabulary.of(json.loads(metadata["rfdetr_inference"])["class_id_to_name"])
    except (ValueError, SyntaxError, KeyError, TypeError) as error:
        raise InputError(f"The class names in the metadata of {model} are damaged.") from error
    if labels := companion(model, "config.json").get("id2label"):
        return Vocabulary.of(labels)
    lists = [path for path in _name_lists(model) if path.is_file()]
    return Vocabulary.of(read_names(lists[0])) if lists else None


def _name_lists(model: Path) -> list[Path]:
    return [model.with_suffix(".txt"), *map(model.with_name, ("classes.txt", "class_names.txt"))]
