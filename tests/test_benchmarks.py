"""The benchmarks are too slow to run here, but they must keep up with the library's names."""

import sys
from importlib.util import find_spec
from unittest.mock import MagicMock

import pytest

from benchmarks import ROOT
from benchmarks.__main__ import BENCHMARKS, main

COMMANDS = [(subject, name) for subject, names in BENCHMARKS.items() for name in names]
#: What only the benchmarks' own environments have.
OPTIONAL = {"sahi": ["sahi.models.base", "sahi.predict", "sahi.prediction"], "torch": ["torch"]}


@pytest.fixture
def stand_ins(monkeypatch):
    absent = [modules for package, modules in OPTIONAL.items() if find_spec(package) is None]
    for modules in absent:
        for module in modules:
            monkeypatch.setitem(sys.modules, module, MagicMock(DetectionModel=object, Tensor=type))


def help_of(words, capsys):
    with pytest.raises(SystemExit) as ending:
        main([*words, "--help"])
    assert ending.value.code == 0
    return capsys.readouterr().out


@pytest.mark.parametrize(("subject", "name"), COMMANDS)
def test_each_benchmark_imports_and_prints_its_help(subject, name, stand_ins, capsys):
    assert help_of([subject, name], capsys).startswith(
        f"usage: python -m benchmarks {subject} {name}"
    )


def test_the_help_lists_every_module_that_can_be_run(capsys):
    modules = [p for p in ROOT.glob("benchmarks/*/*.py") if "\ndef main(" in p.read_text("utf-8")]
    assert {(path.parent.name, path.stem) for path in modules} == set(COMMANDS)
    listed = help_of([], capsys)
    assert all(f"  {subject} {name} " in listed for subject, name in COMMANDS)


def test_an_unknown_benchmark_is_answered_with_the_known_ones(capsys):
    with pytest.raises(SystemExit):
        main(["search", "caves"])
    assert "flatland, buildings" in capsys.readouterr().err
