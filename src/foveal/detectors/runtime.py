"""Runs an ONNX file on the fastest runtime that this machine has, with usage reports off.

Import the runtimes only through this module: both report to their makers as they load.
"""

import contextlib
import functools
import importlib
import importlib.util
import io
import logging
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType

import numpy as np

from foveal.core.threads import usable_cores
from foveal.errors import require

log = logging.getLogger(__name__)

#: Named inputs to the model's outputs, in order.
Session = Callable[[Mapping[str, np.ndarray]], list[np.ndarray]]

GPU_PROVIDERS = ("CUDAExecutionProvider", "ROCMExecutionProvider", "DmlExecutionProvider")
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
    quantised: bool = False,
    reduced_precision: bool = False,
    threads: int | None = None,
    cache: bool = False,
) -> Session:
    """Load a model.

    The runtime is chosen by rule, since a race between them would make results depend on
    the machine's load: a GPU if ONNX Runtime has one, else OpenVINO where it is installed.

    Args:
        quantised: whether it has integer operators, which ONNX Runtime runs faster.
        reduced_precision: allows bfloat16 on processors that have it. Only for graphs checked
            with it: one that computes pixel coordinates would round them to 4 px.
        threads: the default is one for each core that this process may use.
        cache: has OpenVINO keep the compiled model beside the file, for a quicker next start.
    """
    if quantised or gpu_providers() or not importlib.util.find_spec("openvino"):
        return _onnxruntime(path, threads)
    try:
        return _openvino(path, reduced_precision, threads, cache)
    except RuntimeError as error:  # it lacks some operators
        session = _onnxruntime(path, threads)
        cause = " ".join(str(error).split())[-200:]
        log.warning("%s runs on ONNX Runtime, as OpenVINO can't load it: %s", path.name, cause)
        return session


@functools.cache
def gpu_providers() -> tuple[str, ...]:
    """Those that work here. A build lists its providers even with no device or driver for them."""
    built = import_quietly("onnxruntime").get_available_providers()
    listed = [name for name in GPU_PROVIDERS if name in built]
    working = tuple(filter(_starts, listed))
    if listed and not working:
        log.warning(
            "Running on the CPU: ONNX Runtime can't start its %s. To use a GPU, install the "
            "driver and the libraries that its version needs.",
            listed[0],
        )
    return working


def _starts(provider: str) -> bool:
    """Tried on the smallest of ONNX Runtime's own sample models."""
    ort = import_quietly("onnxruntime")
    sample = import_quietly("onnxruntime.datasets").get_example("sigmoid.onnx")
    try:
        # Where it fails, it says so on standard output and goes on without the provider.
        with contextlib.redirect_stdout(io.StringIO()):
            return provider in ort.InferenceSession(sample, providers=[provider]).get_providers()
    except Exception:  # its errors share no narrower base
        return False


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
    session.disable_fallback()  # a GPU's failure is an error, not a move to the CPU
    return lambda inputs: session.run(None, dict(inputs))


def _openvino(path: Path, reduced_precision: bool, threads: int | None, cache: bool) -> Session:
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "EXECUTION_MODE_HINT": "PERFORMANCE" if reduced_precision else "ACCURACY",
        "INFERENCE_NUM_THREADS": threads or 0,
        "ENABLE_CPU_PINNING": False,  # pinned, every process would crowd onto the same cores
    }
    core = import_quietly("openvino").Core()
    with contextlib.ExitStack() as held:
        if cache and os.access(path.parent, os.W_OK):
            from filelock import FileLock

            settings["CACHE_DIR"] = str(path.parent / "openvino")
            # It writes its cache in place, where another process could read half a file.
            held.enter_context(FileLock(path.with_suffix(".lock")))
        model = core.compile_model(path, "CPU", settings)
    # Some versions drop the inputs that a graph doesn't use.
    taken = {name for port in model.inputs for name in port.get_names()}

    def run(inputs: Mapping[str, np.ndarray]) -> list[np.ndarray]:
        request = model.create_infer_request()  # one for each call, so that threads can share this
        return list(request.infer({k: x for k, x in inputs.items() if k in taken}).to_tuple())

    return run
