"""Real worker processes, and a real Dask scheduler on this machine's loopback address."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
import spots
from faulty import Faulty

import foveal
from foveal.batch import explore_many
from foveal.errors import UsageError

OPTIONS = {"looks": 1, "formats": "csv"}


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture
def expected(tmp_path, monkeypatch):
    """What one process writes for eight images, of which the fourth kills a worker."""
    monkeypatch.chdir(tmp_path)
    for number in range(8):
        spots.save(Path(f"in/{number}.png"), number)
    spots.Image.fromarray(spots.picture()[:, :480]).save("in/3.png")
    explore_many("in", "alone", detector=spots.find, **OPTIONS)
    return contents(Path("alone"))


def assert_each_process_loaded_once(folder):
    loads = (folder / "loads").read_text().split()
    assert len(loads) == len(set(loads)) >= 2
    assert (folder / "died").exists()


def test_local_workers_outlive_a_crash_and_name_the_image_that_always_crashes(tmp_path, expected):
    spots.Image.new("RGB", (64, 64)).save("in/4 square.png")
    outcomes = explore_many("in", "out", detector=Faulty(tmp_path), workers=2, **OPTIONS)
    assert [outcome.name for outcome in outcomes if outcome.error] == ["4 square.png"]
    assert len(outcomes) == 9
    assert contents(Path("out")) == expected
    assert_each_process_loaded_once(tmp_path)


@pytest.fixture
def scheduler(tmp_path):
    distributed = pytest.importorskip("distributed")
    (elsewhere := tmp_path / "cluster").mkdir()
    sources = Path(spots.__file__).parent, Path(foveal.__file__).parents[1]
    settings = {
        "cwd": elsewhere,
        "env": os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sources))},
        "stderr": subprocess.DEVNULL,
    }
    common = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    common.append(f"--scheduler-file={(contact := elsewhere / 'scheduler.json')}")
    worker = ["distributed.cli.dask_worker", "--no-nanny", "--nthreads=2"]
    roles = [["distributed.cli.dask_scheduler", "--port=0"], worker, worker]
    processes = [subprocess.Popen([sys.executable, "-m", *x, *common], **settings) for x in roles]
    try:
        deadline = time.monotonic() + 120
        while not (contact.exists() and contact.read_text().strip().endswith("}")):
            assert time.monotonic() < deadline and processes[0].poll() is None
            time.sleep(0.1)
        address = json.loads(contact.read_text())["address"]
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_outlives_a_workers_death(tmp_path, expected, scheduler):
    outcomes = explore_many("in", "out", detector=Faulty(tmp_path), scheduler=scheduler, **OPTIONS)
    assert not any(outcome.error for outcome in outcomes)
    assert contents(Path("out")) == expected
    assert_each_process_loaded_once(tmp_path)
    model = spots.save_onnx(Path("a.onnx"))
    with pytest.raises(UsageError, match="Unknown class 'green'"):
        explore_many("in", "out", detector=model, classes="green", scheduler=scheduler)
