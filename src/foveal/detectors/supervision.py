"""Functions that return `supervision.Detections`, such as the callback of its slicer."""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from foveal.core.detections import Detections
from foveal.detectors.names import LabelMap


class Callback:
    """Any function, as a detector. It is given BGR if it returns `supervision.Detections`.

    Only a result tells that for sure, so the first call is made again if its order was wrong.
    The function's own `names`, if it has any, are its classes by id.
    """

    def __init__(self, function: Callable[[np.ndarray], Any]) -> None:
        self._function = function
        self._bgr, self._sure = _uses_supervision(function), False
        names = getattr(function, "names", None)
        self._classes = None if names is None else LabelMap.of(names)
        self.names = self._classes and self._classes.names
        self.__name__ = getattr(function, "__name__", type(function).__name__)
        self.title = _title(function)

    def __getattr__(self, name: str) -> Any:
        """Whatever else the function declares."""
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._function, name)

    def __call__(self, pixels: np.ndarray) -> Detections:
        if not self._sure:
            found = self._call(pixels.copy())
            wrong = _is_supervision(found) != self._bgr
            self._bgr, self._sure = _is_supervision(found), True
            if not wrong:
                return self._convert(found)
        return self._convert(self._call(pixels))

    def _call(self, pixels: np.ndarray) -> Any:
        return self._function(pixels[..., ::-1].copy() if self._bgr else pixels)

    def _convert(self, found: Any) -> Detections:
        return from_supervision(found, self._classes) if _is_supervision(found) else found


def from_supervision(found: Any, classes: LabelMap | None = None) -> Detections:
    """Each box has its top class alone, named by `class_name`, by `classes` or by its id."""
    known = dict(zip(classes.columns, classes.names, strict=True)) if classes else {}
    if "class_name" in found.data:
        labels = list(map(str, found.data["class_name"]))
    elif found.class_id is None:
        labels = ["object"] * len(found)
    else:
        labels = [known.get(number, str(number)) for number in found.class_id.tolist()]
    names = list(dict.fromkeys([*known.values(), *sorted(set(labels))]))
    scores = np.zeros((len(labels), len(names)), np.float32)
    confidence = 1 if found.confidence is None else found.confidence
    scores[np.arange(len(labels)), [names.index(label) for label in labels]] = confidence
    shapes = {"corners": found.data.get("xyxyxyxy"), "masks": found.mask}
    return Detections(found.xyxy, scores, names, partial=not known, **shapes)


def _title(function: Any) -> str:
    for attribute in ("title", "name", "__name__"):
        if isinstance(title := getattr(function, attribute, None), str):
            return title
    if isinstance(function, functools.partial):
        return _title(function.func)
    return type(function).__name__


def _is_supervision(value: object) -> bool:
    return _package(type(value)) == "supervision"


def _package(value: object) -> str:
    name = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", "")
    return str(name).partition(".")[0]


def _uses_supervision(function: Any) -> bool:
    """A guess from the names in its code, which saves the repeated call when it is right."""
    if "supervision" not in sys.modules:
        return False
    routine = function if inspect.isroutine(function) else type(function).__call__
    try:
        scope = inspect.getclosurevars(routine)
    except (TypeError, ValueError):
        return False
    used = {_package(value) for value in (*scope.globals.values(), *scope.nonlocals.values())}
    used |= scope.unbound  # what it imports for itself
    return "supervision" in used and "foveal" not in used
