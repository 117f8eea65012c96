"""Calibration files: released ones, missing ones and damaged ones."""

import codecs
import copy
import json
import random
import re
import sys

import blocks
import numpy as np
import pytest
import spots

import foveal
from foveal import Calibration, FovealError
from foveal.cli import main
from foveal.errors import UsageError
from foveal.models.calibration import SHIPPED
from foveal.models.regression import predict

PIXELS = blocks.picture(1)[0]
EARLIER = json.loads((SHIPPED / "format-1.json").read_text())
TABLES = ("low", "high", "first", "second")
SEEDS = 150
WRONG = [None, True, "", "7", [], {}, [[]], [1, "a"], {"a": 1}, 0, -1, 0.5, 9999, -9999, 10**30]
WRONG += [1e-30, 1e308, float("nan"), float("inf")]


def layers(tables, x):
    """A regression of format 1, on features that are already scaled."""
    inner, second = np.array(tables["first"]) @ np.append(x, 1), np.array(tables["second"])
    return inner[: len(second)] + second @ np.tanh(inner[len(second) :])


@pytest.mark.parametrize(("retina", "kind"), [("zoom", "objects"), ("laplacian", "glimpses")])
def test_a_released_calibration_opens_whole_and_serves_its_detector(data, tmp_path, retina, kind):
    paths = sorted(data.glob(f"released/*/calibration_{retina}.json"))
    yolo = foveal.load_detector(data / "detectors/yolov8n_int8_640.onnx")
    assert paths
    for path in paths:
        stored, opened = json.loads(path.read_text()), Calibration.load(path)
        opened.save(tmp_path / "again.json")
        again = Calibration.load(tmp_path / "again.json")
        assert again.as_dict() == opened.as_dict()
        assert all(vars(again)[key] == stored[key] for key in ("detector", "retina", "source"))
        assert again.as_dict()["models"].get("scores") == stored["models"].get("scores")
        if stored["format"] == 1:
            assert_corrects_by_what_was_learnt(again, stored["models"][kind], EARLIER[kind])
        image = min((data / "scenes/airport/images").iterdir())
        result = foveal.explore(image, detector=yolo, retina=retina, calibration=path, looks=2)
        assert_sound(result)


def assert_corrects_by_what_was_learnt(calibration, fitted, earlier):
    assert vars(calibration.corrections.detection) == fitted.get("detection", earlier["detection"])
    rng, parts = np.random.default_rng(0), earlier["parts"]
    features = {name: rng.normal() for part in parts.values() for name in part["inputs"]}

    def level(tables, inputs):
        spans = zip(inputs, tables["low"], tables["high"], strict=True)
        return layers(tables, [np.interp(features[k], (a, b), (-1, 1)) for k, a, b in spans])[0]

    for successor in ("existence", "track_gain", "cell_gain", "missed"):
        learnt = sum(
            level(fitted[name], part["inputs"]) - level(part, part["inputs"])
            for name, part in parts.items()
            if successor in part["successors"]
        )
        terms = vars(calibration.corrections)[successor]
        assert predict(terms, features, 1)["level"] == pytest.approx([learnt], abs=1e-3)


def assert_sound(result):
    objects = result.objects
    assert np.isfinite(objects.xyxy).all() and np.isfinite(objects.distribution).all()
    assert ((objects.confidence >= 0) & (objects.confidence <= 1)).all()
    assert result.detector_calls and 0 <= result.seen_sharply <= 1
    if result.expected_missed is not None:
        low, high = result.missed_interval
        assert 0 <= low <= result.expected_missed <= high < 1e12


@pytest.mark.parametrize("name", ["absent.json", "."])
def test_a_file_that_is_not_there_is_a_wrong_call(tmp_path, name):
    with pytest.raises(UsageError, match=f"calibration {re.escape(str(tmp_path))}.* can't be read"):
        foveal.explore(PIXELS, detector=blocks.detect, calibration=tmp_path / name)


def test_another_detector_is_refused_by_its_title(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    spots.save(tmp_path / "in/a.png")
    spots.save_onnx("mine.onnx")
    spots.save_onnx("other.onnx", strength=1.1)
    command = "foveal calibrate in --detector mine.onnx --retina laplacian --out fit.json"
    monkeypatch.setattr(sys, "argv", command.split())
    with pytest.raises(SystemExit, match="0"):
        main()
    assert "for mine.onnx and the retina" in capsys.readouterr().err
    options = {"calibration": "fit.json", "retina": "laplacian"}
    with pytest.raises(UsageError, match=r"detector 'mine\.onnx', not 'other\.onnx'"):
        foveal.explore(PIXELS, detector="other.onnx", **options)
    spots.save_onnx("mine.onnx", strength=1.1)
    with pytest.raises(UsageError, match=r"another version of the detector 'mine\.onnx'"):
        foveal.explore(PIXELS, detector="mine.onnx", **options)


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """The contents of a file, by its format and retina."""
    folder, contents = blocks.write_folder(tmp_path_factory.mktemp("set"), 2), {}
    for retina, kind in (("zoom", "objects"), ("laplacian", "glimpses")):
        fitted = foveal.calibrate(folder, detector=blocks.detect, retina=retina).as_dict()
        fitted["models"]["aliases"] = {"red": {"blue": 0.2}}
        contents[2, retina] = fitted
        parts = EARLIER[kind]["parts"]
        model = {name: {key: part[key] for key in TABLES} for name, part in parts.items()}
        models = {kind: model}
        if retina == "zoom":
            model["detection"] = EARLIER[kind]["detection"]
        else:
            models["scores"] = fitted["models"]["scores"]
        contents[1, retina] = fitted | {"format": 1, "models": models}
    return contents


def damage(content, rng):
    """Change one value, at any depth. Returns what was done."""
    holder, place = content, []
    while True:
        key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        key = "models" if holder is content and rng.random() < 0.85 else key
        value, place = holder[key], [*place, key]
        if not (value and isinstance(value, dict | list)) or rng.random() < 0.15:
            break
        holder = value
    if (kind := rng.choice(["lose", "wrap", "repeat", *["replace"] * 4])) == "lose":
        del holder[key]
    elif kind == "repeat" and isinstance(value, list):
        value += value[:1]
    else:
        holder[key] = [value] if kind == "wrap" else copy.deepcopy(rng.choice(WRONG))
    return place, kind


def explore(path, retina, **options):
    options |= {"detector": blocks.detect, "retina": retina, "min_confidence": 0}
    return foveal.explore(PIXELS, calibration=path, looks=2, **options)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("retina", ["zoom", "laplacian"])
@pytest.mark.parametrize("version", [1, 2])
def test_a_damaged_file_is_refused_clearly_or_gives_a_sound_run(sound, tmp_path, version, retina):
    path, refused, text = tmp_path / "fit.json", 0, json.dumps(sound[version, retina])
    for seed in range(SEEDS):
        place, kind = damage(content := json.loads(text), random.Random(seed))
        path.write_text(json.dumps(content))
        try:
            assert_sound(explore(path, retina, preset="thesis" if "scores" in place else None))
        except FovealError as error:
            assert re.search(r"fit\.json|calibration|observation model", str(error)), (place, kind)
            refused += 1
        except Exception as error:
            error.add_note(f"Seed {seed}: {kind} {place}")
            raise
    assert SEEDS / 2 < refused < SEEDS


@pytest.mark.parametrize("version", [1, 2])
def test_a_file_that_an_editor_saved_again_gives_the_same_run(sound, tmp_path, version):
    path, content, runs = tmp_path / "fit.json", sound[version, "laplacian"], []
    pretty = json.dumps(content, indent=2, sort_keys=True).replace("\n", "\r\n")
    for raw in (
        json.dumps(content).encode(),
        codecs.BOM_UTF8 + pretty.encode(),
        pretty.encode("utf-16"),
    ):
        path.write_bytes(raw)
        runs.append(explore(path, "laplacian").objects.confidence.tolist())
    assert runs[0] and runs == [runs[0]] * 3


@pytest.mark.parametrize("raw", [b"", b"{", b"[]", b"7", b"null", b"\x89PNG\r\n", b'{"format": 2}'])
def test_another_kind_of_file_is_refused_by_name(tmp_path, raw):
    (tmp_path / "fit.json").write_bytes(raw)
    with pytest.raises(UsageError, match=r"fit\.json is not a calibration"):
        explore(tmp_path / "fit.json", "zoom")
