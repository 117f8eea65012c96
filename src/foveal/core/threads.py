"""How the processor's cores are shared between foveal and the detector."""

import contextlib
import functools
import os
import threading
from collections.abc import Iterator
from typing import Any

_limiting = threading.Lock()


def usable_cores() -> int:
    """Those that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextlib.contextmanager
def serial_algebra() -> Iterator[None]:
    """Keep NumPy's matrix products on the calling thread meanwhile.

    After a product that they shared, BLAS's threads spin for a tenth of a second. That takes the
    cores from the detector's next call, which then runs at half its speed.
    """
    with contextlib.ExitStack() as held:
        # The limit is the whole process's, so only one thread may set it and put it back.
        if _limiting.acquire(blocking=False):
            held.callback(_limiting.release)
            held.enter_context(_blas().limit(limits=1))
        yield


@functools.cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
