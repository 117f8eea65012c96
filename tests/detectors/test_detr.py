import numpy as np
import pytest

import foveal
from foveal.core.pixels import resize
from foveal.detectors import detr
from foveal.errors import InputError
from foveal.sources import open_scene

#: What the model card of facebook/detr-resnet-50 lists for its photo, seen at 1066×800.
CARD = [
    ("remote", 0.998, [40.16, 70.81, 175.55, 117.98]),
    ("remote", 0.996, [333.24, 72.55, 368.33, 187.66]),
    ("couch", 0.995, [-0.02, 1.15, 639.73, 473.76]),
    ("cat", 0.999, [13.24, 52.05, 314.02, 470.93]),
    ("cat", 0.999, [345.4, 23.85, 640.37, 368.72]),
]


def test_the_five_boxes_of_the_model_card(data):
    photo = open_scene(data / "detectors/000000039769.png").read((0, 0, 640, 480), (640, 480))
    found = foveal.load_detector()(resize(photo, (1066, 800)))
    found = found[found.scores.max(axis=1) > 0.9]
    assert len(found) == len(CARD)
    for label, score, box in CARD:
        gaps = np.abs(found.xyxy * 0.6 - box).max(axis=1)
        assert gaps.min() < 2
        assert found.scores[gaps.argmin(), found.names.index(label)] == pytest.approx(
            score, abs=0.01
        )


def test_a_wrong_class_is_refused_before_any_download(monkeypatch):
    monkeypatch.setattr(detr.Detr, "load", lambda _: pytest.fail("it was loaded"))
    with pytest.raises(foveal.FovealError, match="Did you mean 'person'"):
        foveal.explore(np.zeros((9, 9)), classes="persn")


def test_a_folder_without_weights_is_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "detr"}')
    with pytest.raises(InputError, match=r"no model\.safetensors"):
        foveal.load_detector(tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"cut")
    with pytest.raises(InputError, match="damaged"):
        foveal.load_detector(tmp_path)
