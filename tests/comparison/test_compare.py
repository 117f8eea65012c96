import json
import re

import blocks
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import foveal
from foveal.cli import app, options
from foveal.comparison import plot, settings, validation
from foveal.errors import InputError, UsageError
from foveal.evaluation.metrics import average_precision
from foveal.labelled import read_labelled

SIZE = (640, 480)
QUICK = {"detector": blocks.detect, "tile": 320, "looks": [1, 3], "cross_validate": False}
AWKWARD = "<script>alert(1)</script> $\\x$"


def write(folder, count, labelled=True):
    folder.mkdir(parents=True, exist_ok=True)
    images, annotations = [], []
    for number in range(count):
        pixels, xyxy, classes = blocks.picture(number, 6, SIZE)
        Image.fromarray(pixels).save(folder / f"<b>{number}.png")
        images.append({"id": number, "file_name": f"<b>{number}.png"})
        for (x, y, *_), k in zip(xyxy.tolist(), classes.tolist(), strict=True):
            annotations.append({"image_id": number, "category_id": k, "bbox": [x, y, 32, 32]})
    if labelled:
        categories = [{"id": k, "name": name} for k, name in enumerate(blocks.NAMES)]
        coco = {"images": images, "annotations": annotations, "categories": categories}
        (folder / "annotations.json").write_text(json.dumps(coco))
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write(tmp_path_factory.mktemp("blocks"), 4)


@pytest.fixture(scope="module")
def comparison(folder):
    return foveal.compare(folder, detector=blocks.detect)


@pytest.fixture
def command(monkeypatch):
    monkeypatch.setattr(options, "open_detector", lambda *_, **__: blocks.detect)
    return lambda *words: CliRunner().invoke(app, ["compare", *map(str, words)])


def test_every_method_is_run_and_charged_its_calls(comparison):
    methods = {(m["kind"], m["setting"]): m for m in comparison.as_dict()["methods"]}
    assert methods["one-pass", "whole image"]["calls"] == 1
    tiled = [methods["tiling", f"{side} px, NMS"]["calls"] for side in (512, 320, 208, 160)]
    assert tiled == [2 + 1, 6 + 1, 12 + 1, 20 + 1]
    assert methods["tiling", "320 px, greedy"]["ap50"] == 100
    assert methods["foveal", "--looks 2"]["calls"] == 2
    assert methods["foveal", "no option"]["calls"] >= 1
    for method in methods.values():
        assert sum(own["objects"] for own in method["classes"].values()) == 24
        by_class = [own["ap"] for own in method["classes"].values()]
        assert method["ap"] == pytest.approx(np.mean(by_class), abs=1e-3)
        assert method["seconds"] > 0


def test_a_budget_from_the_one_long_search_scores_as_a_search_of_its_own(comparison, folder):
    images = read_labelled(folder).images
    given = {"detector": blocks.detect, "looks": 2, "min_confidence": 0.001}
    found = [foveal.explore(one.path, classes=blocks.NAMES, **given).objects for one in images]
    (scores,) = (each for each in comparison.methods if each.method.looks == 2)
    for outcome, own in zip(scores.outcomes, found, strict=True):
        np.testing.assert_allclose(outcome.objects.confidence, own.confidence)
    ap, ap50 = average_precision([one.truth for one in images], found)
    assert (scores.overall.ap.value, scores.ap50) == pytest.approx((100 * ap, 100 * ap50))


def test_no_image_is_tested_with_a_calibration_that_was_fitted_on_it(comparison):
    assert comparison.as_dict()["calibration"]["images"] == 4
    assert "by cross-validation on 4 images" in str(comparison)
    assert validation.folds("abcde") == [("ab", "cde"), ("cde", "ab")]


def test_the_users_own_settings_replace_the_usual(folder):
    given = QUICK | {"overlap": 0, "merge": "greedy", "min_score": 0.6}
    methods = foveal.compare(folder, **given).methods
    assert [(each.method.setting, each.calls.value) for each in methods[:2]] == [
        ("whole image", 1),
        ("320 px, greedy", 5),
    ]
    assert [each.method.looks for each in methods[2:]] == [None, 1, 3]
    assert min(one.objects.confidence.min() for one in methods[1].outcomes) >= 0.6
    assert methods[1].threshold >= 0.6


def test_without_labels_it_gives_agreement_and_no_winner(tmp_path):
    comparison = foveal.compare(write(tmp_path / "in", 2, labelled=False), **QUICK)
    figures = comparison.as_dict()
    assert (figures["labelled"], figures["verdict"]["winner"]) == (False, None)
    assert all(method["ap50"] is None for method in figures["methods"])
    (thorough,) = (method for method in figures["methods"] if method["setting"] == "thorough")
    assert (thorough["agreement"]["ap50"], thorough["agreement"]["objects"]) == (100, 12)
    page = comparison.save(tmp_path / "out")[1].read_text()
    assert all("not accuracy" in text for text in (page, str(comparison)))


def test_the_report_shows_what_one_side_found_and_keeps_text_as_text(folder, tmp_path):
    def near_sighted(pixels):
        found = blocks.detect(pixels)
        return found[(found.xyxy[:, 2] - found.xyxy[:, 0]) > 24]

    near_sighted.names, near_sighted.input_size, near_sighted.title = blocks.NAMES, 320, AWKWARD
    comparison = foveal.compare(folder, **QUICK | {"detector": near_sighted, "looks": 1})
    ours = next(each for each in comparison.methods if each.method.looks == 1)
    object.__setattr__(comparison.verdict, "foveal", ours)
    page = comparison.save(tmp_path)[1].read_text()
    assert "Labelled objects found only by tiling: 24" in page
    assert "Labelled objects found only by foveal: 0" in page
    assert page.count("<figure>") == 24
    assert "<script" not in page and "<b>" not in page and "&lt;b&gt;0.png" in page
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)', page))


def test_saving_replaces_nothing(comparison, tmp_path, monkeypatch):
    monkeypatch.setattr(plot, "can_draw", lambda: False)
    (tmp_path / "comparison.svg").write_text("mine")
    (tmp_path / "comparison-2.html").symlink_to(tmp_path / "nowhere")
    assert [p.name for p in comparison.save(tmp_path)] == ["comparison-3.json", "comparison-3.html"]
    assert comparison.save(tmp_path)[0].name == "comparison-4.json"
    assert (tmp_path / "comparison.svg").read_text() == "mine"


def test_the_command_prints_json_and_goes_on_past_a_damaged_image(command, tmp_path):
    folder = write(tmp_path / "in", 3, labelled=False)
    (folder / "<b>1.png").write_bytes(b"no image")
    words = folder, "--json", "--tile", "320", "--looks", "2", "--out", folder / "out"
    for _ in range(2):  # its own files in the folder are neither images nor labels
        run = command(*words)
        assert (run.exit_code, json.loads(run.stdout)["images"]) == (1, 2)
        assert "<b>1.png" in run.stderr
    assert len(list((folder / "out").iterdir())) == 6


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--tile 640x480", "whole numbers"),
        ("--tile 8", "from 32"),
        ("--overlap 20", "share"),
        ("--overlap nan", "share"),
        ("--merge nmss", "Did you mean 'nms'"),
        ("--looks 0", "from 1"),
        ("--min-score 30", "at most 1"),
        ("--classes purple", "purple"),
        ("--out {}/annotations.json/out", "isn't a folder"),
    ],
)
def test_a_wrong_call_is_named(command, folder, words, message):
    run = command(folder, *words.format(folder).split())
    assert run.exit_code == 2 and message in run.stderr


def test_a_folder_with_nothing_to_compare_is_refused(tmp_path):
    with pytest.raises(InputError, match="no images"):
        foveal.compare(tmp_path, **QUICK)
    Image.new("RGB", SIZE).save(tmp_path / "black.png")
    with pytest.raises(InputError, match="found nothing"):
        foveal.compare(tmp_path, **QUICK)
    with pytest.raises(UsageError, match="'tile'"):
        foveal.compare(tmp_path, tiles=320)


def test_budgets_end_at_the_calls_to_beat():
    assert settings.budgets_up_to(19) == [1, 2, 3, 4, 6, 8, 12, 16, 19]
    assert settings.budgets_up_to(1) == [1, 2, 3, 4, 6, 8]
