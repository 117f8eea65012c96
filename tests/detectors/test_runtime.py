import importlib.util
import os
import subprocess
import sys

import numpy as np
import pytest
import spots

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
from foveal.detectors import onnx_file, runtime, yolo
for name in ("onnxruntime", "openvino"):
    yolo.Yolo(onnx_file.OnnxFile.read(sys.argv[1]), runtime=name)(numpy.zeros((9, 9, 3), "uint8"))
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
def test_a_kept_compiled_model_gives_the_same_and_may_be_damaged(tmp_path):
    path = spots.save_onnx(tmp_path / "a.onnx")
    inputs = {"images": np.random.default_rng(0).random((1, 3, 240, 240), np.float32)}

    def run():
        return open_session(path, runtime="openvino", keep_compiled=True)(inputs)[0]

    first = run()
    (compiled,) = tmp_path.glob("*.openvino")
    made = compiled.stat().st_mtime_ns
    np.testing.assert_array_equal(run(), first)
    assert compiled.stat().st_mtime_ns == made
    compiled.unlink()
    compiled.write_bytes(b"")
    np.testing.assert_array_equal(run(), first)
    np.testing.assert_allclose(
        open_session(path, runtime="onnxruntime")(inputs)[0], first, atol=1e-5
    )
