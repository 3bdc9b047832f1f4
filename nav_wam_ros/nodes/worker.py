"""Slow work on a thread of its own, so that a node's callbacks never wait for it."""

import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")

_UNFINISHED: set[Future[Any]] = set()


class Worker:
    """Does one job at a time, in order. Its thread is `niceness` lower in priority."""

    def __init__(self, niceness: int = 0) -> None:
        self._pool = ThreadPoolExecutor(1, initializer=_give_way, initargs=(niceness,))

    def submit(self, work: Callable[[], Result]) -> Future[Result]:
        """The future to poll. `work` must not touch the node."""
        future = self._pool.submit(work)
        _UNFINISHED.add(future)
        future.add_done_callback(_UNFINISHED.discard)
        return future


def _give_way(niceness: int) -> None:
    # Only on Linux does a thread have a priority of its own.
    if niceness and sys.platform == "linux":
        thread = threading.get_native_id()
        os.setpriority(os.PRIO_PROCESS, thread, os.getpriority(os.PRIO_PROCESS, thread) + niceness)


def exit_if_working(status: int) -> None:
    """End the process now if a job is unfinished, as Python would wait for it."""
    if _UNFINISHED:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)
