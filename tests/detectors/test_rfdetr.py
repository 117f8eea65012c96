"""A random RF-DETR, built, run and exported by its own library."""

import pytest
from libraries import assert_holds, library, picture

import foveal

rfdetr = library("rfdetr")
pytestmark = pytest.mark.filterwarnings("ignore")


def test_an_export_agrees_with_the_library(tmp_path):
    library("torch").manual_seed(0)
    model = rfdetr.RFDETRNano(pretrain_weights=None, num_classes=3, resolution=320, device="cpu")
    model.model.class_names = ["ship", "buoy", "raft"]
    view = picture(320, 320)
    own = model.predict(view, threshold=0.002)
    own = own[own.class_id < 3]  # its last column is no class
    model.export(str(tmp_path), verbose=False)
    found = foveal.load_detector(next(tmp_path.glob("*.onnx")))(view)
    assert (found.names, found.exclusive) == (("ship", "buoy", "raft"), False)
    assert_holds(found, own.xyxy, own.confidence, own.class_id, view)
