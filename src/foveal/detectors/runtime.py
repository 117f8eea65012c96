"""Runs an ONNX file on the fastest runtime that this machine has, with usage reports off.

Import the runtimes only through this module: both report to their makers as they load.
"""

import contextlib
import hashlib
import importlib
import importlib.util
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

import numpy as np

from foveal.core.threads import usable_cores
from foveal.errors import require
from foveal.storage.files import replacing

#: Named inputs to the model's outputs, in order.
Session = Callable[[Mapping[str, np.ndarray]], list[np.ndarray]]
Runtime = Literal["onnxruntime", "openvino"]

GPU_PROVIDERS = ("CUDAExecutionProvider", "ROCMExecutionProvider", "DmlExecutionProvider")
#: What a compiled model depends on.
PROCESSOR = ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")
#: Each is installed by the extra of its name.
OPTIONAL = ("ultralytics", "transformers")


def import_quietly(name: str) -> ModuleType:
    """Import a runtime or the hub's client so that it reports no usage and installs nothing."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    # OpenVINO has no switch, but falls back to a stub where this import fails.
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
    if name == "ultralytics":
        os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false"}
        os.environ.setdefault("YOLO_VERBOSE", "false")
    return require(name, name) if name in OPTIONAL else importlib.import_module(name)


def open_session(
    path: Path,
    *,
    runtime: Runtime | None = None,
    reduced_precision: bool = False,
    threads: int | None = None,
    keep_compiled: bool = False,
) -> Session:
    """Load a model.

    The runtime is chosen by rule, since a race between them would make results depend on
    the machine's load: a GPU if ONNX Runtime has one, else OpenVINO where it is installed.

    Args:
        runtime: overrides that choice.
        reduced_precision: allows bfloat16 on processors that have it. Only for graphs checked
            with it: one that computes pixel coordinates would round them to 4 px.
        threads: the default is one for each core that this process may use.
        keep_compiled: saves OpenVINO's compiled model beside the file, which halves the next
            start. Only for a file that never changes under its name.
    """
    if runtime is None and importlib.util.find_spec("openvino") and not gpu_providers():
        with contextlib.suppress(RuntimeError):  # it lacks some operators
            return _openvino(path, reduced_precision, threads, keep_compiled)
    if runtime == "openvino":
        return _openvino(path, reduced_precision, threads, keep_compiled)
    return _onnxruntime(path, threads)


def gpu_providers() -> list[str]:
    available = import_quietly("onnxruntime").get_available_providers()
    return [name for name in GPU_PROVIDERS if name in available]


def _onnxruntime(path: Path, threads: int | None) -> Session:
    ort = import_quietly("onnxruntime")
    ort.disable_telemetry_events()
    options = ort.SessionOptions()
    options.log_severity_level = 3
    # Left to itself it counts the machine's cores, whatever this process is confined to.
    if threads is None and usable_cores() != os.cpu_count():
        threads = usable_cores()
    options.intra_op_num_threads = threads or 0
    options.add_session_config_entry("session.force_spinning_stop", "1")
    providers = [*gpu_providers(), "CPUExecutionProvider"]
    session = ort.InferenceSession(path, options, providers=providers)
    return lambda inputs: session.run(None, dict(inputs))


def _openvino(path: Path, reduced_precision: bool, threads: int | None, keep: bool) -> Session:
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "EXECUTION_MODE_HINT": "PERFORMANCE" if reduced_precision else "ACCURACY",
        "INFERENCE_NUM_THREADS": threads or 0,
        "ENABLE_CPU_PINNING": False,  # pinned, every process would crowd onto the same cores
    }
    core = import_quietly("openvino").Core()
    model = _kept(core, path, settings) if keep else core.compile_model(path, "CPU", settings)
    # A request for each call, so that threads can share the session.
    return lambda inputs: list(model.create_infer_request().infer(dict(inputs)).to_tuple())


def _kept(core: Any, path: Path, settings: dict[str, Any]) -> Any:
    """OpenVINO's own cache writes in place, where another worker could read half a file."""
    openvino = import_quietly("openvino")
    processor = [core.get_property("CPU", key) for key in PROCESSOR]
    made_for = repr([openvino.__version__, processor, settings["EXECUTION_MODE_HINT"]])
    compiled = path.with_suffix(f".{hashlib.sha256(made_for.encode()).hexdigest()[:12]}.openvino")
    with contextlib.suppress(OSError, ValueError, RuntimeError):
        mapped = np.memmap(compiled, np.uint8, "c")
        model = core.import_model(openvino.Tensor(mapped, shared_memory=True), "CPU", settings)
        model.mapped = mapped  # its weights stay in there
        return model
    model = core.compile_model(path, "CPU", settings)
    with contextlib.suppress(OSError), replacing(compiled) as scratch:
        scratch.write_bytes(model.export_model().getbuffer())
    return model
