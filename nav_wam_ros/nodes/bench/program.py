"""A graph or a server as a child process. No ROS is imported."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from nav_wam_ros.speed.timing import megabytes

PATIENT = ("sensor_timeout:=2", "plan_timeout:=2", "fault_timeout:=30", "start_timeout:=1800")
"""Arguments for a graph that shares two cores with others, and may have a model to export."""


def up(graph: str, *arguments: str) -> tuple[str, ...]:
    """The command that starts a graph, as users do."""
    return (sys.executable, "-m", "nav_wam_ros.cli", "up", graph, *arguments)


class Program:
    """A process in a group of its own, with its output in a file."""

    def __init__(self, command: Sequence[str], log: Path) -> None:
        self._log = log
        with log.open("w") as file:
            self.process = subprocess.Popen(
                command, stdout=file, stderr=file, start_new_session=True
            )

    @property
    def output(self) -> str:
        """All that it has written."""
        return self._log.read_text()

    @property
    def ended(self) -> bool:
        """Whether it has exited."""
        return self.process.poll() is not None

    def node_pid(self, name: str) -> int | None:
        """The process of one of its nodes."""
        for entry in Path("/proc").glob("[0-9]*"):
            with suppress(OSError, UnicodeError):
                words = (entry / "cmdline").read_text().split("\0")
                if name in words[3:4] and os.getpgid(int(entry.name)) == self.process.pid:
                    return int(entry.name)
        return None

    def megabytes(self, name: str, peak: bool = False) -> float:
        """The resident memory of one of its nodes."""
        return megabytes(self.node_pid(name), peak)

    def kill(self) -> None:
        """End the whole group. An interrupt comes first, to let DDS remove its shared memory."""
        for number in (signal.SIGINT, signal.SIGKILL):
            with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(self.process.pid, number)
                self.process.wait(10)
