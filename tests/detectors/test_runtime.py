import importlib.util
import os
import subprocess
import sys

import numpy as np
import pytest
import spots
from onnx import helper

import foveal
from foveal.detectors import runtime
from foveal.detectors.runtime import open_session

needs_openvino = pytest.mark.skipif(
    not importlib.util.find_spec("openvino"), reason="OpenVINO isn't made for this processor"
)

#: Stops at Python's first step towards the network, and runs a model on each runtime.
SCRIPT = """
import os, sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "urllib.Request"):
        os._exit(9)
    if event == "import" and arguments[0] == "onnxruntime":
        assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
sys.addaudithook(watch)
import numpy
from foveal.detectors import load_detector, runtime
load_detector(sys.argv[1])(numpy.zeros((9, 9, 3), "uint8"))
runtime.open_session(sys.argv[1], quantised=True)({"images": numpy.zeros((1, 3, 240, 240), "f4")})
assert {"onnxruntime", "openvino"} <= set(sys.modules) and "onnx" not in sys.modules
assert runtime.import_quietly("huggingface_hub.constants").HF_HUB_DISABLE_TELEMETRY
assert not any(name.startswith("openvino_telemetry.") for name in sys.modules)
"""


@needs_openvino
def test_the_runtimes_report_nothing(tmp_path):
    (home := tmp_path / "home").mkdir()
    # With CI set, OpenVINO would be quiet by itself.
    bare = {k: v for k, v in os.environ.items() if k in ("PATH", "SYSTEMROOT", "PYTHONPATH")}
    command = [sys.executable, "-c", SCRIPT, spots.save_onnx(tmp_path / "a.onnx")]
    done = subprocess.run(command, env=bare | {"HOME": str(home)}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert not list(home.rglob("*"))  # they would keep an id and a queue of events there


@needs_openvino
def test_a_cached_compiled_model_gives_the_same_and_may_be_damaged(tmp_path):
    path = spots.save_onnx(tmp_path / "a.onnx")
    inputs = {"images": np.random.default_rng(0).random((1, 3, 240, 240), np.float32)}

    def run():
        return open_session(path, cache=True)(inputs)[0]

    first = run()
    (compiled,) = tmp_path.glob("openvino/*")
    made, whole = compiled.stat().st_mtime_ns, compiled.read_bytes()
    np.testing.assert_array_equal(run(), first)
    assert compiled.stat().st_mtime_ns == made
    for length in (0, len(whole) // 2):
        compiled.unlink()
        compiled.write_bytes(whole[:length])
        np.testing.assert_array_equal(run(), first)
    np.testing.assert_allclose(open_session(path, quantised=True)(inputs)[0], first, atol=1e-5)


@needs_openvino
def test_a_change_of_runtime_is_reported(tmp_path, caplog):
    node = helper.make_node("Det", ["x"], ["y"])  # OpenVINO has no determinant
    path = spots.save_graph(tmp_path / "a.onnx", [node], {"x": [1, 2, 2]}, {"y": [1]}, {})
    assert open_session(path)({"x": np.float32([[[2, 0], [0, 3]]])})[0] == pytest.approx([6])
    assert "a.onnx runs on ONNX Runtime, as OpenVINO can't load it" in caplog.text


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("failure", ["goes on without it", "raises", None])
def test_a_gpu_counts_only_if_it_starts(tmp_path, monkeypatch, request, caplog, capsys, failure):
    ort, providers = runtime.import_quietly("onnxruntime"), ["CUDAExecutionProvider"]

    class Session(ort.InferenceSession):
        def __init__(self, model, options=None, providers=()):
            if "CUDAExecutionProvider" in providers and failure:
                print("EP Error")
                if failure == "raises":
                    raise RuntimeError("CUDA driver version is insufficient")
            super().__init__(model, options, providers=["CPUExecutionProvider"])

        def get_providers(self):
            return super().get_providers() if failure else providers

    monkeypatch.setattr(ort, "get_available_providers", lambda: providers)
    monkeypatch.setattr(ort, "InferenceSession", Session)
    runtime.gpu_providers.cache_clear()
    request.addfinalizer(runtime.gpu_providers.cache_clear)
    detector = foveal.load_detector(spots.save_onnx(tmp_path / "a.onnx", batch="any"))
    assert len(detector(spots.picture()))
    assert detector.batch_size == (1 if failure else 8)
    assert caplog.text.count("Running on the CPU") == bool(failure)
    assert not capsys.readouterr().out
