"""Detectors: functions from pixels to `Detections`."""

import functools
import os
from pathlib import Path
from typing import Any, TypeAlias

from foveal.detections import Detector
from foveal.errors import UsageError

DetectorSpec: TypeAlias = "str | os.PathLike[str] | Detector"


def load_detector(spec: DetectorSpec = "detr") -> Detector:
    """The detector for "detr", a folder of DETR weights, an ONNX file or a function.

    The latest model stays loaded, so that exploring image after image loads it once.
    """
    if callable(spec):
        return spec
    if not isinstance(spec, str | os.PathLike):
        raise UsageError(f"A detector is 'detr', a path or a function, not {type(spec).__name__}.")
    if spec == "detr":
        return _load(None, ())
    path = Path(spec)
    if not path.exists():
        raise UsageError(f"No detector at {path}. Name 'detr', a DETR folder or an ONNX file.")
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return _load(path.resolve(), tuple(file.stat().st_mtime_ns for file in files))


@functools.lru_cache(maxsize=1)
def _load(path: Path | None, _modified: tuple[int, ...]) -> Detector:
    if path is None or path.is_dir():
        from foveal.detectors.detr import Detr

        return Detr(path)
    from foveal.detectors.onnx_file import OnnxFile
    from foveal.detectors.yolo import Yolo

    return Yolo(OnnxFile.read(path))


def name_of(detector: Detector) -> str:
    """What a calibration knows a detector by."""
    return str(getattr(detector, "name", getattr(detector, "__name__", type(detector).__name__)))


def declared_input(detector: Detector) -> dict[str, Any]:
    """The arguments of `Explorer` that a detector sets by its attributes."""
    return {k: getattr(detector, k) for k in ("input_size", "any_shape") if hasattr(detector, k)}
