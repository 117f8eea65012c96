import functools

import spots

from foveal import load_detector
from foveal.detectors import name_of, title_of


def test_a_file_keeps_its_name_and_changes_its_title_when_it_is_renamed(tmp_path):
    first, second = (load_detector(spots.save_onnx(tmp_path / f"{n}.onnx")) for n in ("a", "été"))
    assert (title_of(first), title_of(second)) == ("a.onnx", "été.onnx")
    assert name_of(first) == name_of(second)


def test_the_default_is_titled_by_its_repository():
    assert title_of(load_detector()) == "facebook/detr-resnet-50"


def test_a_function_is_titled_by_what_it_declares_or_else_by_its_own_name():
    def ships(pixels):
        return spots.find(pixels)

    assert title_of(ships) == title_of(load_detector(functools.partial(ships))) == "ships"
    ships.name = "ships-2"
    assert title_of(load_detector(ships)) == "ships-2"
    ships.title = "Our ship finder"
    assert title_of(load_detector(ships)) == "Our ship finder"
