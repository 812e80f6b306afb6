"""Local processes and Dask clusters, both as executors of jobs."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any, NamedTuple

lazy import cloudpickle
lazy from distributed import Client, KilledWorker
lazy from threadpoolctl import threadpool_limits

from optuna_meta.studies.extras import require
from optuna_meta.studies.runs import Run
from optuna_meta.studies.worker import Job

_CONNECT_SECONDS = 10


class Pool(NamedTuple):
    """An executor, or ``None`` for this process, and how many jobs it runs at once."""

    executor: Executor | None
    size: int


class Parcel:
    """A job on its way to a worker. By cloudpickle, so that lambdas and closures get there."""

    def __init__(self, job: Job) -> None:
        self._job = job

    def __reduce__(self) -> tuple[Any, ...]:
        return bytes, (cloudpickle.dumps(self._job),)


def run_parcel(parcel: Any) -> list[Run | None]:
    job: Job = cloudpickle.loads(parcel)
    return [run for _, run in job.run()]


@contextmanager
def open_pool(workers: int, scheduler: str | None) -> Iterator[Pool]:
    if scheduler:
        with _cluster(scheduler, workers) as pool:
            yield pool
    elif workers > 1:
        with _processes(workers) as pool:
            yield pool
    else:
        yield Pool(None, 1)


@contextmanager
def _processes(workers: int) -> Iterator[Pool]:
    threads = max((os.process_cpu_count() or 1) // workers, 1)
    with ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(threads,)) as executor:
        try:
            yield Pool(executor, workers)
        except BrokenProcessPool as error:
            raise RuntimeError(
                "A worker died. It may have run out of memory, or a script may lack "
                "`if __name__ == '__main__':`. Finished trials are kept: run again to go on."
            ) from error
        except BaseException:
            executor.kill_workers()
            raise


def _start_worker(threads: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C does
    os.environ.setdefault("OMP_NUM_THREADS", str(threads))  # for libraries not yet loaded
    threadpool_limits(threads)
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@contextmanager
def _cluster(scheduler: str, workers: int) -> Iterator[Pool]:
    require("Dask clusters")
    with Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False) as client:
        size = workers if workers > 1 else max(sum(client.nthreads().values()), 1)
        try:
            yield Pool(client.get_executor(pure=False), size)
        except KilledWorker as error:
            raise RuntimeError(
                "One study has lost several workers. Finished trials are kept: run again to go on."
            ) from error
