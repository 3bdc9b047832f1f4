"""Runs a graph's processes without `ros2 launch`. When one ends for good, all do."""

import os
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from importlib.util import find_spec

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.nodes.commands import Process

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

_GRACE = 5.0
"""Seconds that a node has to stop before it is killed."""


def has_ros() -> bool:
    """Whether rclpy and this package's built interfaces can be imported."""
    return all(find_spec(name) for name in ("rclpy", "nav_wam_ros.action"))


def require_ros() -> None:
    """Refuse a command that cannot do without them."""
    if not has_ros():
        raise NavWamError("this command needs ROS 2 and the built package: use scripts/run")


def run_graph(processes: Sequence[Process], environment: Mapping[str, str] | None = None) -> int:
    """Run until a signal comes or a node ends for good. The status is 0 unless that node failed.

    The nodes write to stderr only.
    """
    ended: queue.SimpleQueue[tuple[Process | None, int]] = queue.SimpleQueue()
    children: list[subprocess.Popen[bytes]] = []

    def start(process: Process) -> None:
        changed = {**(environment or os.environ), **process.environment}
        child = subprocess.Popen(process.command, env=changed, stdout=sys.__stderr__)
        children.append(child)
        threading.Thread(target=lambda: ended.put((process, child.wait())), daemon=True).start()

    handlers = {n: signal.signal(n, lambda *_: ended.put((None, 0))) for n in STOP_SIGNALS}
    try:
        for process in processes:
            start(process)
        while True:
            last, status = ended.get()
            if last and status < 0:
                died = f"the {last.name} node died: {signal.strsignal(-status)}"
                print("nav-wam:", died, file=sys.stderr)
            if not (successor := last and successor_of(last, status)):
                return 1 if status else 0
            start(successor)
    finally:
        _stop(children)
        for number, handler in handlers.items():
            signal.signal(number, handler)


def successor_of(process: Process, status: int) -> Process | None:
    """What takes over from a process that ended with `status`, unless it was asked to end."""
    return process.successor if status < 0 and -status not in STOP_SIGNALS else None


def _stop(children: Sequence["subprocess.Popen[bytes]"]) -> None:
    for child in children:
        child.send_signal(signal.SIGINT)
    for child in children:
        try:
            child.wait(_GRACE)
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()
