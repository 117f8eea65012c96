import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import foveal
from foveal.core.threads import serial_algebra


def blas_threads():
    """Of NumPy's own library."""
    own = [x for x in threadpool_info() if x["user_api"] == "blas" and "numpy" in x["filepath"]]
    if not own:
        pytest.skip("this NumPy brings no BLAS of its own")
    return own[0]["num_threads"]


def test_the_belief_has_one_thread_and_the_detector_all_of_the_callers(monkeypatch):
    seen = {"belief": set(), "detector": set()}
    monkeypatch.setattr(
        "foveal.beliefs.statistics.DetectorTraits.note",
        lambda *_: seen["belief"].add(blas_threads()),
    )

    def detect(_):
        seen["detector"].add(blas_threads())
        return foveal.Detections([[9, 9, 40, 40]], [[0.9]], ["spot"])

    with threadpool_limits(3, "blas"):
        foveal.explore(np.zeros((900, 900, 3), np.uint8), detector=detect, looks=2)
        assert (seen, blas_threads()) == ({"belief": {1}, "detector": {3}}, 3)


def test_the_count_is_restored_after_an_error_and_overlapping_threads():
    entered, leave = threading.Event(), threading.Event()
    other = threading.Thread(target=serial_algebra()(lambda: (entered.set(), leave.wait())))
    with threadpool_limits(3, "blas"):
        with pytest.raises(ZeroDivisionError), serial_algebra():
            other.start()
            entered.wait()
            _ = 1 / 0
        leave.set()
        other.join()
        assert blas_threads() == 3
