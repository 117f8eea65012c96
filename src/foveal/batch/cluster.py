"""Running a job on a Dask cluster, whose workers see the same paths as this process does."""

import functools
import pickle
import threading
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from foveal.batch.inputs import Item
from foveal.batch.job import Job, Outcome
from foveal.batch.local import completed, died_on
from foveal.errors import FovealError, UsageError, require

#: Seconds to wait for the scheduler, and for its first worker.
CONNECTING, STAFFING = 10, 120
#: The images on offer for each thread, and the least in all, for workers that join later.
QUEUED, LEAST_QUEUED = 4, 64

_unpacking = threading.Lock()


def on_cluster(job: Job, items: Sequence[Item], address: str) -> Iterator[Outcome]:
    """The scheduler gives a lost worker's images to the others."""
    distributed = require("distributed", "dask")
    import cloudpickle

    with _connect(distributed, address) as client:
        threads: Counter[str] = Counter()
        for worker, count in client.nthreads().items():
            threads[worker.rpartition(":")[0]] += count
        job = replace(job, out=job.out.absolute(), sharing=max(threads.values(), default=1))
        # As a task's result, it is sent to each worker once, and made again if it is lost.
        packed = client.submit(bytes, cloudpickle.dumps(job), pure=False)
        pool = client.get_executor(pure=False)

        def submit(item: Item) -> Any:
            return pool.submit(_work, packed, item.name, str(item.path.absolute()))

        most = max(QUEUED * threads.total(), LEAST_QUEUED)
        for item, future in completed(submit, deque(items), most):
            try:
                yield future.result()
            except distributed.KilledWorker:
                yield died_on(item)
            except FovealError:
                raise
            except Exception as error:
                raise FovealError(
                    f"The cluster at {address} failed ({type(error).__name__}: {error}). "
                    "The same command will go on from here."
                ) from error


def _connect(distributed: Any, address: str) -> Any:
    try:
        client = distributed.Client(address, timeout=CONNECTING, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"No Dask scheduler answers at {address}.") from error
    try:
        client.wait_for_workers(1, timeout=STAFFING)
    except TimeoutError as error:
        client.close()
        raise FovealError(f"The scheduler at {address} has no workers.") from error
    return client


def _work(packed: bytes, name: str, path: str) -> Outcome:
    with _unpacking:  # a worker's threads share one model
        job = _unpacked(packed)
    return job(Item(name, Path(path)))


@functools.lru_cache(maxsize=1)
def _unpacked(packed: bytes) -> Job:
    job: Job = pickle.loads(packed)
    job.load()
    return job
