"""From a frame on the camera's topic to the first command that its plan has shaped."""

import itertools
import time
from bisect import bisect
from statistics import fmean

from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Path

from nav_wam_ros.camera.images import encode_jpeg
from nav_wam_ros.core.plan import TICK
from nav_wam_ros.core.projection import shrink
from nav_wam_ros.nodes.bench.program import PATIENT, up
from nav_wam_ros.nodes.bench.stand import Robot, Stand
from nav_wam_ros.nodes.bench.tripod import film_from_tripod
from nav_wam_ros.nodes.messages import seconds
from nav_wam_ros.speed.timing import Row, row

_WIDTHS = (1024, 2880)
_PERIOD = 3 * TICK
"""Between frames, so that on a slow machine none waits for the one before."""
_SETTLING = 5
_AT_ONCE = 0.005
"""Seconds by which a plan's command may be stamped before the plan's own message."""


class _Timer(Robot):
    """Notes when frames go, plans are made, and commands are made and heard."""

    def __init__(self, stand: Stand) -> None:
        super().__init__(stand)
        self.film = itertools.cycle([b""])
        self.shown: list[float] = []
        self.planned: list[float] = []
        self.commanded: list[float] = []
        self.heard: list[float] = []
        self.policy_times: dict[float, float] = {}
        self.image_ages: list[float] = []
        self.on_status = self._note_status
        stand.node.create_timer(_PERIOD, self._show_next)
        stand.node.create_subscription(Path, "plan", self._note_plan, 10)
        stand.node.create_subscription(TwistStamped, "preview/cmd_vel", self._note_command, 10)

    def await_plans(self, count: int) -> None:
        """Forget the plans so far, and wait for `count` more. The model may have to load."""
        self.planned.clear()
        self.policy_times.clear()
        self.image_ages.clear()
        self._stand.until("plans", lambda: len(self.planned) >= count, 1800.0)

    def latencies(self) -> list[float]:
        """For each plan that a command has followed."""
        commands = (bisect(self.commanded, planned - _AT_ONCE) for planned in self.planned)
        return [
            self.heard[command] - self.shown[bisect(self.shown, planned) - 1]
            for planned, command in zip(self.planned, commands, strict=True)
            if command < len(self.heard)
        ]

    def _show_next(self) -> None:
        self.shown.append(time.time())
        self.show(next(self.film))

    def _note_plan(self, plan: Path) -> None:
        if plan.poses:
            self.planned.append(seconds(plan.header.stamp))

    def _note_command(self, command: TwistStamped) -> None:
        self.commanded.append(seconds(command.header.stamp))
        self.heard.append(time.time())

    def _note_status(self) -> None:
        if self.status.replanned:
            self.policy_times[self.status.round_trip] = self.status.inference_time
            self.image_ages.append(self.status.image_age)


def run(repeats: int, model: str) -> list[Row]:
    """A row for each size of frame. Its baseline is the policy's share of the time.

    `overhead_ms` is the mean of the rest, of which `capture_ms` pass until the executor has views.
    """
    footage, rows = film_from_tripod(1.2), []
    settings = (f"model:={model}", f"camera_height:={footage.camera_height}", *PATIENT)
    with Stand() as stand:
        timer = _Timer(stand)
        graph = stand.start(*up("follow_person", "source:=topic", "preview:=true", *settings))
        for width in _WIDTHS:
            frames = (shrink(one, width, width // 2) for one in footage.panoramas)
            timer.film = itertools.cycle([encode_jpeg(frame, 75) for frame in frames])
            timer.send_goal(instruction=footage.instruction)
            timer.await_plans(_SETTLING)
            timer.await_plans(repeats + 1)
            memory = sum(map(graph.megabytes, ("capture", "executor", "inference", "display")))
            policy = [*timer.policy_times.values()]
            latencies = timer.latencies()
            more = {
                "overhead_ms": 1e3 * (fmean(latencies) - fmean(policy)),
                "capture_ms": 1e3 * fmean(timer.image_ages),
                "memory_mb": memory,
            }
            rows.append(row(f"ros_{width}", latencies, policy, **more))
    return rows
