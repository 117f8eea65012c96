"""The names of a model's classes, and which column of its head each belongs to."""

import ast
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from foveal.detectors.sidecars import CONFIG, name_lists, read_sidecar
from foveal.errors import InputError
from foveal.storage.text import read_names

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
#: What lists of names put where there is no class, in lower case and with spaces for underscores.
PLACEHOLDERS = frozenset({"background", "n/a", "none", "no object", "no-object", "???"})
#: Where a head may have one column that is no class: nowhere; first, as the unused id 0 of a data
#: set whose ids begin at 1; or at either end, so that only the ids can tell.
Spare = Literal["none", "first", "either"]


@dataclass(frozen=True)
class LabelMap:
    """The columns of a model's output that are classes, and their names."""

    columns: list[int]
    names: tuple[str, ...]

    @classmethod
    def of(cls, labels: Mapping[Any, Any] | Iterable[Any]) -> "LabelMap":
        """From a list of names, or names by column."""
        named = _by_id(labels)
        gaps = UNUSED_IDS if len(named) == 91 and named.get(1) == "person" else ()
        columns = [column for column in sorted(named) if column not in gaps]
        return cls(columns, tuple(named[column] for column in columns))

    @classmethod
    def unnamed(cls, count: int) -> "LabelMap":
        """COCO's names for a model with its 80 classes or 91 ids, else the columns' numbers."""
        return cls.of(COCO if count == 80 else COCO_IDS if count == 91 else range(count))


@dataclass(frozen=True)
class ClassNames:
    """Names as a file states them, which needn't be one for each column of the head.

    Attributes:
        numbered: whether the file gave the ids. Otherwise they only count its lines.
        source: where they are from, for messages.
        exact: whether the exporter wrote them by column, so that other columns are unused.
    """

    by_id: dict[int, str]
    numbered: bool
    source: str
    exact: bool = False

    @classmethod
    def of(cls, labels: Mapping[Any, Any] | Iterable[Any], source: object) -> "ClassNames":
        """From a list of names, or names by id."""
        try:
            by_id = _by_id(labels)
        except (ValueError, TypeError) as error:
            raise InputError(f"The class names in {source} are damaged.") from error
        if not by_id or min(by_id) < 0:
            raise InputError(f"{source} must name the classes, with ids from 0 or 1.")
        return cls(by_id, isinstance(labels, Mapping), str(source))

    @classmethod
    def of_export(cls, model: Path, metadata: Mapping[str, str]) -> "ClassNames | None":
        """From an export's metadata, or else from a file beside it."""
        own = f"the metadata of {model}"
        try:
            if "names" in metadata:
                return cls.of(ast.literal_eval(metadata["names"]), own)
            if "rfdetr_inference" in metadata:
                labels = json.loads(metadata["rfdetr_inference"])["class_id_to_name"]
                return replace(cls.of(labels, own), exact=True)
        except (ValueError, SyntaxError, KeyError, TypeError) as error:
            raise InputError(f"The class names in {own} are damaged.") from error
        if labels := read_sidecar(model, CONFIG).get("id2label"):
            return cls.of(labels, f"the {CONFIG} of {model}")
        lists = name_lists(model)
        return cls.of(read_names(lists[0]), lists[0]) if lists else None

    def __len__(self) -> int:
        return len(self.by_id)

    @property
    def ends_in_placeholder(self) -> bool:
        return _is_placeholder(self.by_id[max(self.by_id)])

    def matched(self, count: int | None, spare: Spare = "none") -> LabelMap:
        """For a head with this many columns of classes, if that is known."""
        if count is None:
            return LabelMap.of(self.by_id)
        names, last_id = list(self.by_id.values()), max(self.by_id)
        fills_all_but_spare = spare != "none" and len(names) == count - 1
        has_gaps = last_id > len(names)
        if self.numbered and last_id < count and (self.exact or has_gaps or fills_all_but_spare):
            return LabelMap.of(self.by_id)
        if count in (80, 91) and (coco := self.coco_classes):
            return LabelMap(list(COCO_IDS if count == 91 else range(80)), coco)
        if len(names) == count:
            return LabelMap.of(names)
        if fills_all_but_spare and spare == "first" and not _is_placeholder(names[0]):
            return LabelMap.of(dict(enumerate(names, 1)))
        if len(names) == count + 1 and self.ends_in_placeholder:
            return LabelMap.of(names[:-1])
        if len(names) == count + 1 and _is_placeholder(names[0]):
            return LabelMap.of(names[1:])
        raise InputError(
            f"The model scores {count} classes, but {self.source} names {len(names)}. Name each "
            "in the order of its id, with 'background' for an unused one: that comes first if "
            "the model was trained on ids from 1, and else last."
        )

    @property
    def coco_classes(self) -> tuple[str, ...] | None:
        """The names of COCO's 80 classes, if these are they, listed densely or by its 91 ids."""
        names = list(self.by_id.values())
        if len(names) == 81 and _is_placeholder(names[0]):
            names = names[1:]
        elif len(names) in (90, 91, 92) and "person" in names[:2]:
            by_id = dict(enumerate(names, 1 - names.index("person")))
            names = [by_id[i] for i in COCO_IDS if i in by_id]
        # Synonyms and translations will do, but not another order.
        in_order = all(name not in COCO or COCO.index(name) == k for k, name in enumerate(names))
        return tuple(names) if len(names) == 80 and in_order else None


def _by_id(labels: Mapping[Any, Any] | Iterable[Any]) -> dict[int, str]:
    pairs = labels.items() if isinstance(labels, Mapping) else enumerate(labels)
    return dict(sorted((int(number), str(name)) for number, name in pairs))


def _is_placeholder(name: str) -> bool:
    return name.lower().replace("_", " ").strip() in PLACEHOLDERS
