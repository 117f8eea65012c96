"""Find objects by choosing where to look.

Names are imported when first used, which keeps `foveal --help` quick.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from foveal.api import Result as Result
    from foveal.api import explore as explore
    from foveal.detections import Detections as Detections
    from foveal.detectors import load_detector as load_detector
    from foveal.errors import FovealError as FovealError
    from foveal.explorer import Explorer as Explorer
    from foveal.observation.stored import Calibration as Calibration
    from foveal.record import Gaze as Gaze
    from foveal.record import Look as Look
    from foveal.record import Objects as Objects

_MODULES = {
    "Calibration": "observation.stored",
    "Detections": "detections",
    "Explorer": "explorer",
    "FovealError": "errors",
    "Gaze": "record",
    "Look": "record",
    "Objects": "record",
    "Result": "api",
    "explore": "api",
    "load_detector": "detectors",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'foveal' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(f"foveal.{_MODULES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
