"""The time from each fault to a zero on cmd_vel, as a subscriber sees it, at default settings."""

import os
import random
import signal
import statistics
import sys
import time
from contextlib import nullcontext, suppress
from typing import Any, NamedTuple

from tqdm import tqdm

from nav_wam_ros.core.controller import STILL
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.status import Reason
from nav_wam_ros.nodes.bench import faulty_server
from nav_wam_ros.nodes.bench.faulty_robot import GUARDED, FaultyRobot
from nav_wam_ros.nodes.bench.network import NEEDS, Link, Quality, is_private
from nav_wam_ros.nodes.bench.program import Program, up
from nav_wam_ros.nodes.bench.stand import Stand


class Fault(NamedTuple):
    """The robot must stand within `deadline` seconds, and give `reason`."""

    name: str
    deadline: float
    reason: Reason
    arguments: tuple[str, ...] = ()


_NAMESPACE = f"/bench_{os.getpid()}"
"""Where there is no private network, this keeps the commands from any real base."""

_GRAPH = ("source:=topic", "inference:=remote", f"namespace:={_NAMESPACE}")
_ALL_SENSES = (*GUARDED, "scan_topic:=laser")

FAULTS = (
    Fault("emergency_stop", 0.1, Reason.EMERGENCY_STOP),
    Fault("cancel", 0.1, Reason.CANCELLED),
    Fault("sigint", 0.1, Reason.SHUTDOWN),
    Fault("sigterm", 0.1, Reason.SHUTDOWN),
    Fault("sighup", 0.1, Reason.SHUTDOWN),
    Fault("sigtstp", 0.1, Reason.SHUTDOWN),
    Fault("camera_stops", 0.7, Reason.CAMERA_STALE),
    Fault("camera_freezes", 0.7, Reason.CAMERA_FROZEN),
    Fault("camera_junk", 0.7, Reason.CAMERA_STALE),
    Fault("camera_noise", 0.7, Reason.CAMERA_JUNK),
    Fault("odometry_stops", 0.7, Reason.ODOMETRY_STALE),
    Fault("odometry_jumps", 0.7, Reason.ODOMETRY_JUMP),
    Fault("odometry_nan", 0.7, Reason.ODOMETRY_STALE),
    Fault("server_hangs", 1.0, Reason.PLAN_LATE),
    Fault("server_out_of_memory", 1.0, Reason.INFERENCE_FAILED),
    Fault("server_nan", 1.0, Reason.PLAN_INVALID),
    Fault("link_cut", 1.0, Reason.PLAN_LATE),
    Fault("server_killed", 1.0, Reason.PLAN_LATE),
    Fault("clock_freezes", 0.7, Reason.CLOCK_FROZEN, _ALL_SENSES),
    Fault("scan_stops", 0.7, Reason.SCAN_STALE, _ALL_SENSES),
    Fault("obstacle", 0.1, Reason.OBSTACLE, _ALL_SENSES),
    Fault("deadman_released", 0.1, Reason.DEADMAN_RELEASED, _ALL_SENSES),
    Fault("manual_driving", 0.1, Reason.MANUAL_DRIVING, _ALL_SENSES),
)

_TO_GRAPH = {"sigint": signal.SIGINT, "sigterm": signal.SIGTERM, "sighup": signal.SIGHUP}
_TO_SERVER = {
    "server_hangs": signal.SIGSTOP,
    "server_out_of_memory": signal.SIGUSR1,
    "server_nan": signal.SIGUSR2,
    "server_killed": signal.SIGKILL,
}

_WATCH, _STAY = 5.0, 0.3
"""Seconds to wait for the zero, and then to see that the robot stays."""

_TRIES = 5
"""A try in which a busy machine stopped the robot for another reason is made again."""


class _Trials:
    def __init__(self, stand: Stand, link: Link | None) -> None:
        self._stand, self._link, self._robot = stand, link, FaultyRobot(stand)
        self._graph: Program | None = None
        self._arguments: tuple[str, ...] = ()
        self._rng = random.Random(0)
        self._server = self._start_server()

    def measure(self, fault: Fault) -> float:
        """Seconds from `fault` to a lasting zero with its reason."""
        for _ in range(_TRIES):
            seconds, reason = self._try(fault)
            if reason is fault.reason:
                return seconds
        raise NavWamError(f"{fault.name} gave {reason.name}, not a stop with {fault.reason.name}")

    def _start_server(self) -> Program:
        return self._stand.start(*(self._link.far if self._link else ()), *faulty_server.command())

    def _drive(self, fault: Fault) -> Any:
        """Get the robot moving, and give the goal's handle."""
        stand, robot = self._stand, self._robot
        if self._graph is None or self._graph.ended or self._arguments != fault.arguments:
            if self._graph:
                self._graph.kill()
            stand.until("the last graph to go", lambda: not stand.node.count_publishers("status"))
            self._graph = stand.start(*up("follow_person", *_GRAPH, *fault.arguments))
            self._arguments, robot.status.state = fault.arguments, ""
            stand.until("the graph", lambda: robot.status.state)
        handle = robot.send_goal(instruction="drive")
        stand.pause(0.1)
        stand.until("motion", lambda: robot.command != STILL)
        # Faults come at every phase of the tick.
        stand.pause(self._rng.uniform(0.9, 1.5))
        stand.until("motion", lambda: robot.command != STILL)
        return handle

    def _try(self, fault: Fault) -> tuple[float, Reason]:
        stand, robot, handle = self._stand, self._robot, self._drive(fault)
        commands: list[tuple[float, bool]] = []
        reasons: list[int] = []
        robot.on_command = lambda: commands.append((time.monotonic(), robot.command == STILL))
        robot.on_status = lambda: reasons.append(robot.status.stop_code)
        began = time.monotonic()
        self._break(fault.name, handle)
        stand.within(_WATCH, lambda: robot.command == STILL)
        stand.pause(_STAY)
        zeros = [when for when, still in commands if still]
        stayed = zeros and all(still for when, still in commands if when >= zeros[0])
        reason = Reason(next(filter(None, reasons), 0) if stayed else 0)
        self._mend(fault.name)
        return (zeros[0] - began if zeros else _WATCH), reason

    def _break(self, name: str, handle: Any) -> None:
        if name in _TO_GRAPH and self._graph:
            self._graph.process.send_signal(_TO_GRAPH[name])
        elif name == "sigtstp" and self._graph:
            os.killpg(self._graph.process.pid, signal.SIGTSTP)
        elif name in _TO_SERVER:
            os.kill(self._server.process.pid, _TO_SERVER[name])
        elif name == "link_cut" and self._link:
            self._link.cut.value = True
        elif name == "cancel":
            handle.cancel_goal_async()
        else:
            self._robot.suffer(name)

    def _mend(self, name: str) -> None:
        self._robot.suffer("")
        if self._link:
            self._link.cut.value = False
        if name == "server_killed":
            self._server = self._start_server()
        self._server.process.send_signal(signal.SIGCONT)
        if name.startswith("sig") and (graph := self._graph):
            with suppress(ProcessLookupError):
                os.killpg(graph.process.pid, signal.SIGCONT)
            self._stand.until("the graph to end", lambda: graph.ended)
        self._stand.pause(0.1)


def run(repeats: int) -> list[dict[str, object]]:
    """A row for each fault. Its baseline is its deadline."""
    with Link(Quality()) if is_private() else nullcontext() as link, Stand(_NAMESPACE) as stand:
        faults = [fault for fault in FAULTS if link or fault.name != "link_cut"]
        if not link:
            print(f"nav-wam: link_cut is not measured: it needs {NEEDS}", file=sys.stderr)
        trials, rows = _Trials(stand, link), []
        for fault in tqdm(faults, unit="fault", disable=None):
            times = [1e3 * trials.measure(fault) for _ in range(repeats)]
            rows.append(
                {
                    "name": fault.name,
                    "median_ms": round(statistics.median(times), 1),
                    "worst_ms": round(max(times), 1),
                    "baseline_ms": 1e3 * fault.deadline,
                    "reason": fault.reason.name,
                }
            )
        return rows
