"""Work spread over processes of one thread each, which never outlive their parent."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection
from typing import TypeVar

import cv2

from nav_wam_ros.core.errors import NavWamError

Job = TypeVar("Job")
Result = TypeVar("Result")


def map_unordered(
    work: Callable[[Job], Result], jobs: Sequence[Job], workers: int
) -> Iterator[Result]:
    """The results as they come. An error, Ctrl-C or closing the iterator ends the workers at once.

    Even a single worker is a process of one thread, so that sums are always taken in one order.
    """
    context = multiprocessing.get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(workers, context, _prepare, (lifeline,))
    with lifeline, pool, held:
        # The workers inherit the mask, so Ctrl-C reaches only this process.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            futures = [pool.submit(work, job) for job in jobs]
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        try:
            for future in as_completed(futures):
                yield future.result()
        except BrokenProcessPool as error:
            raise NavWamError(
                "a worker process died: if memory ran out, try fewer --workers"
            ) from error


def _prepare(lifeline: Connection) -> None:
    # These are read by torch and by Mesa's software renderer, neither of which is loaded yet.
    os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1", LP_NUM_THREADS="0")
    cv2.setNumThreads(0)
    threading.Thread(target=_exit_when_closed, args=(lifeline,), daemon=True).start()


def _exit_when_closed(lifeline: Connection) -> None:
    lifeline.poll(None)
    os._exit(0)
