"""Running a job on this machine: in this process, or in several."""

import contextlib
import multiprocessing
import os
import pickle
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    wait,
)
from dataclasses import replace

from foveal.api import OnLook
from foveal.batch.inputs import Item
from foveal.batch.job import Job, Outcome
from foveal.core import logs
from foveal.errors import FovealError, UsageError
from foveal.storage.files import abandon_writing

#: If this many images in a row each kill a new worker, the images are not the cause.
MOST_CRASHES = 3

_job: Job


def in_this_process(job: Job, items: Sequence[Item], on_look: OnLook | None) -> Iterator[Outcome]:
    """Each image is decoded while the model loads, or works on the one before."""
    if needed := job.is_new(items[0]):
        job.check()
    with ThreadPoolExecutor(1) as reader:
        ahead = reader.submit(job.prepare, items[0])
        if needed:
            job.load()
        for following in (*items[1:], None):
            prepared = ahead.result()
            if following:
                ahead = reader.submit(job.prepare, following)
            outcome = job.finish(prepared, on_look)
            del prepared  # two images are in memory, never three
            yield outcome


def in_processes(job: Job, items: Sequence[Item], workers: int) -> Iterator[Outcome]:
    """When a worker dies, the images that were under way are tried again, one at a time."""
    workers = min(workers, len(items))
    try:
        packed = pickle.dumps(replace(job, sharing=workers))
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise UsageError(
            "Workers need a detector that they can load: a path, or a function that is defined "
            "at the top of a module."
        ) from error
    waiting, crashes = deque(items), 0
    while waiting:
        suspects: deque[Item] = deque()
        yield from _until_broken(packed, workers, waiting, suspects)
        while suspects:
            culprits: deque[Item] = deque()
            for outcome in _until_broken(packed, 1, suspects, culprits):
                crashes = 0
                yield outcome
            for item in culprits:
                if (crashes := crashes + 1) > MOST_CRASHES:
                    raise FovealError("The workers keep dying. Try fewer, or none to see why.")
                yield died_on(item)


def completed(
    submit: Callable[[Item], Future[Outcome]], waiting: deque[Item], most: int
) -> Iterator[tuple[Item, Future[Outcome]]]:
    """Keep up to `most` of the items under way, so that memory doesn't grow with their number."""
    running: dict[Future[Outcome], Item] = {}
    while True:
        with contextlib.suppress(BrokenExecutor):  # the running ones fail too, and say so
            while waiting and len(running) < most:
                future = submit(waiting[0])
                running[future] = waiting.popleft()
        if not running:
            return
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            yield running.pop(future), future


def died_on(item: Item) -> Outcome:
    return Outcome(item.name, f"{item.path}: each worker that took it died, perhaps out of memory.")


def _until_broken(
    packed: bytes, workers: int, waiting: deque[Item], lost: deque[Item]
) -> Iterator[Outcome]:
    # A fork would inherit the locks of the decoders' threads.
    spawning = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(workers, spawning, _start, (packed, logs.is_heard()))
    try:
        for item, future in completed(lambda x: pool.submit(_work, x), waiting, 2 * workers - 1):
            if isinstance(future.exception(), BrokenExecutor):
                lost.append(item)
            else:
                yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _start(packed: bytes, heard: bool) -> None:
    global _job
    if heard:
        logs.show_warnings()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it with no traceback
    signal.signal(signal.SIGTERM, _end)  # as the pool ends it when another worker has died
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _job = pickle.loads(packed)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        _end()


def _end(*_: object) -> None:
    abandon_writing()
    os._exit(1)


def _work(item: Item) -> Outcome:
    return _job(item)
