"""Find objects by choosing where to look.

Names are imported when first used, which keeps `foveal --help` quick.
"""

import importlib
import logging
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from foveal.api import Result as Result
    from foveal.api import explore as explore
    from foveal.batch import explore_many as explore_many
    from foveal.beliefs.fusion import fuse as fuse
    from foveal.beliefs.semantic import SemanticMap as SemanticMap
    from foveal.calibration import calibrate as calibrate
    from foveal.calibration.dirichlet import fit_dirichlet as fit_dirichlet
    from foveal.comparison.study import compare as compare
    from foveal.core.camera import Camera as Camera
    from foveal.core.detections import Detections as Detections
    from foveal.core.gazes import FixatedGaze as FixatedGaze
    from foveal.core.gazes import Gaze as Gaze
    from foveal.core.gazes import SphereGaze as SphereGaze
    from foveal.core.packs import Pack as Pack
    from foveal.core.record import Look as Look
    from foveal.core.record import Objects as Objects
    from foveal.core.record import Progress as Progress
    from foveal.detectors import load_detector as load_detector
    from foveal.errors import FovealError as FovealError
    from foveal.evaluation.curves import evaluate as evaluate
    from foveal.explorer import Explorer as Explorer
    from foveal.models.calibration import Calibration as Calibration
    from foveal.protocols import Belief as Belief
    from foveal.protocols import Choice as Choice
    from foveal.protocols import Policy as Policy
    from foveal.protocols import Retina as Retina
    from foveal.retinas.fixating import FixatingRetina as FixatingRetina
    from foveal.retinas.foveation import foveate as foveate
    from foveal.retinas.simulated_camera import SimulatedCamera as SimulatedCamera

__version__ = "0.2.0"

logging.getLogger(__name__).addHandler(logging.NullHandler())

_MODULES = {
    "Belief": "protocols",
    "Calibration": "models.calibration",
    "Camera": "core.camera",
    "Choice": "protocols",
    "Detections": "core.detections",
    "Explorer": "explorer",
    "FixatedGaze": "core.gazes",
    "FixatingRetina": "retinas.fixating",
    "FovealError": "errors",
    "Gaze": "core.gazes",
    "Look": "core.record",
    "Objects": "core.record",
    "Pack": "core.packs",
    "Policy": "protocols",
    "Progress": "core.record",
    "Result": "api",
    "Retina": "protocols",
    "SemanticMap": "beliefs.semantic",
    "SimulatedCamera": "retinas.simulated_camera",
    "SphereGaze": "core.gazes",
    "calibrate": "calibration",
    "compare": "comparison.study",
    "evaluate": "evaluation.curves",
    "explore": "api",
    "explore_many": "batch",
    "fit_dirichlet": "calibration.dirichlet",
    "foveate": "retinas.foveation",
    "fuse": "beliefs.fusion",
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
