"""Small random networks, built, run and exported by Ultralytics itself."""

import subprocess
import sys

import numpy as np
import pytest
import yaml
from libraries import assert_holds, enliven, library, picture

import foveal
from foveal.errors import InputError
from foveal.geometry import outlines

ultralytics = library("ultralytics")
pytestmark = pytest.mark.filterwarnings("ignore")

SIDE = 160
HEADS = {
    "detect": ("Detect", ["nc"], "DetectionModel"),
    "end2end": ("v10Detect", ["nc"], "DetectionModel"),
    "segment": ("Segment", ["nc", 8, 16], "SegmentationModel"),
    "pose": ("Pose", ["nc", [2, 3]], "PoseModel"),
    "obb": ("OBB", ["nc", 1], "OBBModel"),
    "obb26": ("OBB26", ["nc", 1], "OBBModel"),
    "segment26": ("Segment26", ["nc", 8, 16], "SegmentationModel"),
    "rtdetr": ("RTDETRDecoder", ["nc", 32, 300, 4, 4, 1, 32], "RTDETRDetectionModel"),
}


def checkpoint(folder, kind, classes=2):
    import torch

    torch.manual_seed(0)
    head, arguments, model = HEADS[kind]
    layout = {
        "nc": classes,
        "end2end": kind in ("end2end", "obb26", "segment26"),
        "backbone": [[-1, 1, "Conv", [16, 3, 2]] for _ in range(5)],
        "head": [[[2, 3, 4], 1, head, arguments]],
    } | ({"kpt_shape": [2, 3]} if kind == "pose" else {})
    (folder / f"{kind}.yaml").write_text(yaml.safe_dump(layout))
    network = getattr(library("ultralytics.nn.tasks"), model)(
        str(folder / f"{kind}.yaml"), verbose=False
    )
    network.names = {number: f"kind {number}" for number in range(classes)}
    for name, values in network.model[-1].named_parameters():
        if name.endswith(".2.bias") and "cv3" in name:
            values.data.fill_(-2)
    task = kind.removesuffix("26")
    trained = {"imgsz": SIDE, "task": task if task in ("segment", "pose", "obb") else "detect"}
    torch.save({"model": enliven(network, SIDE), "train_args": trained}, folder / f"{kind}.pt")
    return (ultralytics.RTDETR if kind == "rtdetr" else ultralytics.YOLO)(folder / f"{kind}.pt")


def check(detector, model):
    views = [picture(SIDE, 96, seed=7), picture(128, SIDE, seed=8), picture(SIDE, SIDE, seed=9)]
    assert detector.input_size == (SIDE, SIDE)
    for view, found in zip(views, detector.batch(views), strict=True):
        options = {"conf": 0.002, "rect": False, "retina_masks": True, "verbose": False}
        result = model.predict(view[..., ::-1].copy(), **options)[0]
        own = result.boxes if result.obb is None else result.obb
        assert found.names == tuple(model.names.values())
        assert_holds(found, own.xyxy, own.conf, own.cls, view)
        assert (found.corners is None) == (result.obb is None)
        assert (found.polygons is None) == (result.masks is None)
        if found.shaped:
            check_shapes(found, result, own, view)


def check_shapes(found, result, own, view):
    """Of the library's ten best."""
    limit, size = np.tile(view.shape[1::-1], 2), view.shape[1::-1]
    shared = either = 0
    for row in own.conf.argsort(descending=True)[:10].tolist():
        apart = np.abs(found.xyxy.clip(0, limit) - own.xyxy[row].numpy().clip(0, limit))
        # Random boxes often cover the whole view, and then only their scores tell them apart.
        unlike = np.abs(found.scores[:, int(own.cls[row])] - float(own.conf[row]))
        ours = np.where(apart.max(axis=1) < 0.5, unlike, 1).argmin()
        if result.obb is None:
            mask = outlines.fill(found.polygons[ours], (0, 0, *size), size) > 127
            theirs = result.masks.data[row].numpy() > 0
            shared, either = shared + (mask & theirs).sum(), either + (mask | theirs).sum()
        else:
            corners = own.xyxyxyxy[row].numpy()
            assert (
                np.abs(found.corners[ours] - corners[:, None]).max(axis=2).min(axis=1).max() < 0.1
            )
    assert result.obb is not None or shared > 0.93 * either > 100


@pytest.mark.parametrize(
    "kind", ["detect", "end2end", "segment", "pose", "obb", "obb26", "segment26", "rtdetr"]
)
def test_an_object_and_its_file_agree_with_the_library(tmp_path, kind):
    model = checkpoint(tmp_path, kind)
    layers = len(list(model.modules()))
    of_object, of_file = foveal.load_detector(model), foveal.load_detector(model.ckpt_path)
    assert len(list(model.modules())) == layers  # the user's model isn't fused
    assert of_object.name == of_file.name
    assert of_object.title == of_file.title == f"{kind}.pt"
    check(of_object, model)
    check(of_file, model)


@pytest.mark.parametrize(
    ("kind", "classes", "options"),
    [
        ("detect", 2, {}),
        ("detect", 1, {"dynamic": True}),
        ("detect", 2, {"batch": 2}),
        ("detect", 2, {"nms": True, "conf": 0.002}),
        ("detect", 1, {"nms": True, "conf": 0.002, "dynamic": True, "batch": 2}),
        ("end2end", 2, {}),
        ("end2end", 2, {"nms": False}),
        ("segment", 2, {}),
        ("segment", 1, {"dynamic": True}),
        ("segment", 2, {"nms": True, "conf": 0.002}),
        ("segment26", 2, {}),
        ("obb", 2, {}),
        ("obb", 1, {"dynamic": True}),
        ("obb", 2, {"nms": True, "conf": 0.002}),
        ("obb26", 2, {}),
        ("rtdetr", 2, {}),
    ],
)
def test_an_export_agrees_with_the_library(tmp_path, kind, classes, options):
    model = checkpoint(tmp_path, kind, classes)
    exported = model.export(format="onnx", simplify=False, imgsz=SIDE, **options)
    if "nms" in options and kind == "end2end":
        model.overrides["nms"] = options["nms"]
    check(foveal.load_detector(exported), model)


def test_a_raw_network_keeps_every_class(tmp_path):
    result = foveal.explore(picture(400, 300), detector=checkpoint(tmp_path, "detect"), looks=2)
    assert np.all(result.looks[0].detections.scores > 0)


def test_a_file_that_is_no_checkpoint_is_refused(tmp_path):
    (tmp_path / "best.pt").write_text("not a model")
    with pytest.raises(InputError, match="not a checkpoint"):
        foveal.load_detector(tmp_path / "best.pt")


def test_nothing_is_sent_or_installed(tmp_path):
    model = checkpoint(tmp_path, "detect")
    script = f"""
import os, sys
for name in [name for name in os.environ if name.startswith(("YOLO_", "PYTEST", "CI"))]:
    del os.environ[name]
os.environ["YOLO_CONFIG_DIR"] = {str(tmp_path)!r}
def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo") or (
        event == "subprocess.Popen" and "install" in str(arguments[1])
    ):
        print(event, arguments, flush=True)
        os._exit(1)
sys.addaudithook(watch)
import foveal, numpy
foveal.explore(numpy.zeros((200, 200, 3), "uint8"), detector={str(model.ckpt_path)!r}, looks=1)
from ultralytics.utils import AUTOINSTALL, ONLINE
assert not (AUTOINSTALL or ONLINE)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr


@pytest.mark.parametrize("precision", ["float32", "float16"])
def test_a_model_on_a_gpu_takes_batches_and_agrees_with_the_cpu(tmp_path, precision):
    torch = library("torch")
    if not torch.cuda.is_available():
        pytest.skip("needs CUDA")
    model, view = checkpoint(tmp_path, "detect"), picture(SIDE, 96)
    on_cpu = foveal.load_detector(model)(view)
    detector = foveal.load_detector(model.to("cuda", getattr(torch, precision)))
    assert detector.batch_size == foveal.load_detector(model.ckpt_path).batch_size == 8
    best = on_cpu.scores.max(axis=1), on_cpu.scores.argmax(axis=1)
    assert_holds(detector.batch([view, view])[1], on_cpu.xyxy, *best, view, pixels=1, score=0.01)
    assert foveal.explore(picture(900, 700), detector=detector, looks=20).detector_calls == 20
