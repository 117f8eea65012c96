"""Detectors: functions from pixels to `Detections`. Each adapter is imported when needed."""

import functools
import hashlib
import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from foveal.core.detections import Detections, Detector
from foveal.detectors.hub import NAME, PREFIX, HubModel
from foveal.detectors.model import Model
from foveal.detectors.sidecars import CONFIG, sidecars
from foveal.detectors.supervision import Callback
from foveal.errors import InputError, UsageError

#: "detr", a path, "owner/name", a function, or a model of Ultralytics or `transformers`.
DetectorSpec: TypeAlias = "str | os.PathLike[str] | Detector | Any"

_loading = threading.Lock()


def load_detector(spec: DetectorSpec = "detr", threads: int | None = None) -> Detector:
    """The detector for "detr", an ONNX or `.pt` file, a model's folder, a model or a function.

    Text of the form "owner/name" is a model on Hugging Face, unless it may be a path.
    The latest one from a file stays loaded, so that exploring image after image loads it once.

    Args:
        threads: for a model from a file; the default is one for each core.
    """
    if isinstance(spec, str | os.PathLike):
        with _loading:
            path = _locate(spec)
            stamps = tuple((file, file.stat().st_mtime_ns) for file in _files(path))
            model = _load(path and path.absolute(), stamps, threads)
        if named := HubModel.of(spec):
            model.title = str(named)
        return model
    if isinstance(spec, Model | Callback):
        return spec
    packages = {kind.__module__.partition(".")[0] for kind in type(spec).__mro__}
    if "ultralytics" in packages:
        if isinstance(exported := getattr(spec, "model", None), str | Path):
            return load_detector(exported, threads)
        from foveal.detectors.ultralytics import Ultralytics

        return Ultralytics(spec)
    if "transformers" in packages:
        from foveal.detectors.transformers import Transformers

        return Transformers(spec)
    if not callable(spec):
        raise UsageError(
            f"A detector is 'detr', a path, a model or a function, not {type(spec).__name__}."
        )
    return Callback(spec)


@functools.lru_cache(maxsize=1)
def _load(path: Path | None, _stamps: object, threads: int | None) -> Model:
    if path is None or path.is_dir():
        from foveal.detectors import detr

        if path is None or detr.reads(path):
            return detr.Detr(path, threads=threads)
        from foveal.detectors.transformers import Transformers

        return Transformers.from_folder(path, threads)
    if path.suffix.lower() == ".pt":
        from foveal.detectors.ultralytics import Ultralytics

        return Ultralytics.from_file(path, threads)
    from foveal.detectors import onnx_detr, onnx_file, yolo

    model = onnx_file.OnnxFile.read(path)
    family = onnx_detr.OnnxDetr if onnx_detr.outputs_of(model) else yolo.Yolo
    return family(model, threads=threads)


def anchored(spec: DetectorSpec) -> DetectorSpec:
    """The same detector, named so that it is the same in any working folder."""
    if named := HubModel.of(spec):
        return f"{PREFIX}{named}"
    if isinstance(spec, str | os.PathLike) and spec != "detr":
        return _checked(spec).absolute()
    return spec


def _locate(spec: str | os.PathLike[str]) -> Path | None:
    """A model's file or folder on this machine; None for the default."""
    if spec == "detr":
        return None
    if named := HubModel.of(spec):
        return named.fetch()
    return _checked(spec)


def _checked(spec: str | os.PathLike[str]) -> Path:
    if not ((path := Path(spec)).is_file() or (path / CONFIG).is_file()):
        on_hub = spec if isinstance(spec, str) and NAME.fullmatch(spec) else "owner/name"
        raise UsageError(
            f"No detector at {path}. Name 'detr', an ONNX or .pt file, a model's folder with its "
            f"config.json, or for a model on Hugging Face, {PREFIX}{on_hub}."
        )
    return path


def _files(path: Path | None) -> list[Path]:
    """Those that a detector is made from."""
    if path is None:
        return []
    if path.is_file():
        return [path, *sidecars(path)]
    weights = (file for file in path.iterdir() if file.suffix in (".safetensors", ".bin"))
    return [*sorted(weights), *sidecars(path / "model")]


def identity_of(spec: DetectorSpec) -> str | None:
    """Changes whenever the detector does. None for a function that declares no `name`."""
    if not isinstance(spec, str | os.PathLike):
        return getattr(load_detector(spec), "name", None)
    digests = []
    for path in _files(_locate(spec)):
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return " ".join(digests) or "detr"


def name_of(detector: Detector) -> str:
    """What a calibration knows a detector by."""
    return str(getattr(detector, "name", getattr(detector, "__name__", type(detector).__name__)))


def title_of(detector: Detector) -> str:
    """What people know a detector by: its file, folder, repository or function. It is no key."""
    title = getattr(detector, "title", None)
    return title if isinstance(title, str) else name_of(detector)


def declared_input(detector: Detector) -> dict[str, Any]:
    """The arguments of `Explorer` that a detector sets by its attributes."""
    return {k: getattr(detector, k) for k in ("input_size", "any_shape") if hasattr(detector, k)}


def detect_all(detector: Detector, views: Sequence[np.ndarray]) -> list[Detections]:
    """In one call, if the detector has a `batch` method."""
    if len(views) == 1 or not callable(batch := getattr(detector, "batch", None)):
        return [detector(view) for view in views]
    found = list(batch(views))
    if len(found) != len(views):
        raise InputError(f"The detector's batch gave {len(found)} results for {len(views)} views.")
    return found
