"""A folder stands in for the hub, behind the client's functions."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import spots
from click.testing import CliRunner
from PIL import Image

from foveal import load_detector
from foveal.cli import app
from foveal.detectors import hub, identity_of, name_of, title_of
from foveal.detectors.runtime import import_quietly
from foveal.errors import InputError, UsageError

DETECTOR = {"architectures": ["RTDetrForObjectDetection"], "transformers_version": "4.50"}


class Hub:
    def __init__(self, folder):
        self.folder, self.asked, self.fetched, self.online = folder, [], [], True

    def publish(self, *names, config=None):
        for name in names:
            (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            if name.endswith(".onnx"):
                spots.save_onnx(path)
            else:
                path.write_text(json.dumps(config or {}))

    def model_info(self, repository, revision):
        self.asked.append((repository, revision))
        if not self.online:
            raise ConnectionError
        if repository != "firm/finder":
            error = OSError()
            error.response = SimpleNamespace(status_code=401)
            raise error
        files = [p.relative_to(self.folder).as_posix() for p in self.folder.rglob("*.*")]
        return SimpleNamespace(sha="c0ffee", siblings=[SimpleNamespace(rfilename=f) for f in files])

    def hf_hub_download(self, _repository, name, revision, local_dir):
        assert revision == "c0ffee"
        self.fetched.append(name)
        (local_dir / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(self.folder / name, local_dir / name)

    def snapshot_download(self, _repository, revision, local_files_only):
        assert local_files_only
        raise FileNotFoundError


@pytest.fixture
def served(tmp_path, monkeypatch):
    fake, client = Hub(tmp_path / "hub"), import_quietly("huggingface_hub")
    for name in ("model_info", "hf_hub_download", "snapshot_download"):
        monkeypatch.setattr(client, name, getattr(fake, name))
    monkeypatch.setenv("FOVEAL_CACHE", str(tmp_path / "cache"))
    (tmp_path / "work" / "secret-project" / "tuned").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "work")
    return fake


def test_the_full_export_is_fetched_once_with_its_settings_and_no_code(served):
    exports = "onnx/model.onnx", "onnx/model_int8.onnx", "onnx/model.onnx_data"
    served.publish(*exports, "config.json", "model.safetensors", "best.pt", "modeling.py")
    detector = load_detector("firm/finder")
    assert served.fetched == ["config.json", "onnx/model.onnx_data", "onnx/model.onnx"]
    assert title_of(detector) == "firm/finder"
    assert name_of(detector) == name_of(load_detector(served.folder / exports[0]))
    served.online = False
    assert identity_of("firm/finder") == identity_of("hf:firm/finder")
    assert len(served.asked) == 1


def test_the_command_takes_a_name(served):
    served.publish("yolo.onnx", "yolo_fp16.onnx")
    Image.fromarray(np.zeros((64, 64, 3), np.uint8)).save("a.png")
    run = CliRunner().invoke(app, ["explore", "a.png", "--detector", "firm/finder@v2"])
    assert run.exit_code == 0, run.output
    assert json.loads(Path("out/a.png.json").read_text())["detector_title"] == "firm/finder@v2"
    assert (served.asked, served.fetched) == ([("firm/finder", "v2")], ["yolo.onnx"])


def test_one_of_several_exports_must_be_named(served):
    served.publish("small.onnx", "large.onnx")
    with pytest.raises(UsageError, match=r"hf:firm/finder/large\.onnx"):
        load_detector("firm/finder")
    load_detector("hf:firm/finder/small.onnx")
    assert served.fetched == ["small.onnx"]


def test_safetensors_are_fetched_where_there_is_no_export(served):
    served.publish("config.json", config={"model_type": "detr"})
    served.publish("model.safetensors", "pytorch_model.bin", "modeling.py")
    folder = hub.HubModel.of("firm/finder").fetch()
    assert sorted(path.name for path in folder.iterdir()) == ["config.json", "model.safetensors"]


@pytest.mark.parametrize("pickled", ["best.pt", "pytorch_model.bin"])
def test_pickles_are_never_fetched(served, pickled):
    served.publish(pickled, "config.json", config=DETECTOR)
    with pytest.raises(UsageError, match="can run code"):
        load_detector("firm/finder")
    assert not served.fetched


def test_another_kind_of_model_is_refused_before_its_weights_come(served):
    served.publish("config.json", "model.onnx", config=DETECTOR | {"architectures": ["BertModel"]})
    with pytest.raises(UsageError, match="BertModel, not an object detector"):
        load_detector("firm/finder")
    assert served.fetched == ["config.json"]


@pytest.mark.parametrize(
    "path",
    [
        "firm/finder.onnx",
        "firm/finder.onxx",
        "firm/finder.pt_old",
        "firm/finder/model.onnx",
        "firm/finder/",
        "./firm/finder",
        "../finder",
        "~/finder",
        "/firm/finder",
        "finder",
        "models/finder",
        "modles/finder",
        "secret-project/tunde",
        "secret-porject/tunde",
        "elsewhere/tuned",
        Path("firm/finder"),
    ],
    ids=str,
)
def test_what_may_be_a_mistyped_path_stays_on_this_machine(served, path):
    for read in (load_detector, identity_of):
        with pytest.raises(UsageError, match="No detector at"):
            read(path)
    assert not served.asked


@pytest.mark.parametrize(
    "name", ["facebook/detr-resnet-50", "onnx-community/dfine_n_coco-ONNX", "Xenova/yolos-v1.5"]
)
def test_usual_names_are_repositories(served, name):
    assert hub.HubModel.of(name).repository == name


def test_the_prefix_overrules_a_folder_of_the_owners_name(served):
    served.publish("model.onnx")
    Path("firm").mkdir()
    with pytest.raises(UsageError, match="hf:firm/finder"):
        load_detector("firm/finder")
    assert title_of(load_detector("hf:firm/finder")) == "firm/finder"


def test_failures_name_their_remedy(served):
    with pytest.raises(UsageError, match="Check the name"):
        load_detector("firm/other")
    with pytest.raises(UsageError, match="hf:owner/name"):
        load_detector("hf:finder")
    served.online = False
    with pytest.raises(InputError, match="Connect once"):
        load_detector("firm/finder")


def test_with_no_network_the_clients_own_cache_serves(served, monkeypatch):
    served.publish("onnx/model.onnx")
    served.online = False
    client = import_quietly("huggingface_hub")
    monkeypatch.setattr(client, "snapshot_download", lambda *_, **__: str(served.folder))
    assert hub.HubModel.of("firm/finder").fetch() == served.folder / "onnx/model.onnx"
