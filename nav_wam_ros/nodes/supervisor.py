"""Runs a graph's processes without `ros2 launch`. When one ends, all do."""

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


def isolated_environment(domain: int) -> dict[str, str]:
    """This environment, but with ROS in `domain` and kept to this machine."""
    elsewhere = ("ROS_DISCOVERY_SERVER", "ROS_STATIC_PEERS")
    environment = {name: value for name, value in os.environ.items() if name not in elsewhere}
    environment |= {"ROS_DOMAIN_ID": str(domain), "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    if environment.get("ROS_DISTRO") == "humble":
        environment["ROS_LOCALHOST_ONLY"] = "1"
    return environment


def run_graph(processes: Sequence[Process], environment: Mapping[str, str] | None = None) -> int:
    """Run until a signal comes or a node ends. The status is 0 unless that node failed.

    The nodes write to stderr only.
    """
    ended: queue.SimpleQueue[tuple[str, int]] = queue.SimpleQueue()
    children: list[subprocess.Popen[bytes]] = []

    def watch(name: str, child: "subprocess.Popen[bytes]") -> None:
        ended.put((name, child.wait()))

    handlers = {n: signal.signal(n, lambda *_: ended.put(("", 0))) for n in STOP_SIGNALS}
    try:
        for process in processes:
            child = subprocess.Popen(process.command, env=environment, stdout=sys.__stderr__)
            children.append(child)
            threading.Thread(target=watch, args=(process.name, child), daemon=True).start()
        name, status = ended.get()
    finally:
        _stop(children)
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if status < 0:
        print(f"nav-wam: the {name} node died: {signal.strsignal(-status)}", file=sys.stderr)
    return 1 if status else 0


def _stop(children: Sequence["subprocess.Popen[bytes]"]) -> None:
    for child in children:
        child.send_signal(signal.SIGINT)
    for child in children:
        try:
            child.wait(_GRACE)
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()
