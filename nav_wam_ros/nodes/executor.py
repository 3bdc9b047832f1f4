"""The executor node: the executor logic in real time, or in step with the simulator."""

import math
import signal
import time

import numpy as np
from builtin_interfaces.msg import Time
from nav_msgs.msg import Odometry

from nav_wam_ros.core.controller import STILL
from nav_wam_ros.core.gate import Request
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.lockstep import LockStep
from nav_wam_ros.core.pictures import Picture
from nav_wam_ros.core.plan import TICK, Answer, Task
from nav_wam_ros.core.status import Reason, State
from nav_wam_ros.msg import Capture, Pace
from nav_wam_ros.nodes.driver import Driver
from nav_wam_ros.nodes.messages import (
    ODOMETRY_FRAME,
    read_pose,
    seconds,
    stamp_message,
    twist_message,
)
from nav_wam_ros.nodes.process import NEWEST, GraphNode
from nav_wam_ros.nodes.scanner import Scanner
from nav_wam_ros.nodes.settings import SourceSettings, goal_fields

_LOCK_STEP_PATIENCE = 60.0
"""Seconds of wall time that the simulator is held for one answer."""

_BASE_CHECK_PERIOD = 0.5

_ANSWER_SLACK = 0.15
"""Each answer is acted on at once. The next command then waits this share of its period longer, so
that it seldom goes out just before the next answer."""

_DESERTED = "there is nobody in this simulated scene: start the graph with scene:=single or crowd"


class RealTimeDriver(Driver):
    """For cameras and recordings. Watchdogs run on a steady clock; stamps are in ROS time."""

    def __init__(self, node: GraphNode, source: SourceSettings) -> None:
        super().__init__(node, source)
        self.first_goal = self.robot.first_goal
        self._pose: Array = np.zeros(3)
        self._pose_time = -math.inf
        self._pose_stamp = 0.0
        self._playing: bool | None = None
        self._sim_time = node.get_parameter("use_sim_time").value
        # A recording stands still, and so does a previewed camera until odometry is heard.
        self._standing = not source.live or self.robot.preview
        if source.live:
            node.create_subscription(Odometry, "odom", self._on_odometry, NEWEST)
            Scanner(node, self.core.inputs, self.robot.base_frame, self.now, self.settle)
        if source.live and not self.robot.preview:
            node.every(_BASE_CHECK_PERIOD, self._check_base)
        self._period, self._driven = 1 / self.core.settings.command_rate, -math.inf
        self._timer = node.every(self._period, self._drive)

    def now(self) -> float:
        # Unlike the monotonic clock, this one runs on while the computer is suspended.
        return time.clock_gettime(time.CLOCK_BOOTTIME)

    def stamp(self) -> Time:
        return self.node.get_clock().now().to_msg()

    def take_capture(self, capture: Capture) -> None:
        now = self.now()
        if self._standing:
            self.core.on_odometry(self._pose, now)
        age = max(seconds(self.stamp()) - seconds(capture.views.image.header.stamp), 0.0)
        self.reporter.image_age = age
        fresh = now - self._pose_time <= self.core.settings.sensor_timeout
        self.reporter.has_odometry = fresh and bool(np.isfinite(self._pose).all())
        picture = Picture(capture.checksum, capture.junk) if self.source.live else None
        request = self.core.on_image(now - age, now, picture)
        self.forward(request, capture, self._pose)
        self.settle()

    def take_answer(self, request: Request, answer: Answer, basis: int) -> None:
        self.core.on_answer(request, answer, self.now(), basis)
        if self.core.goal and self.core.goal.gate.answered is request:
            self._drive(_ANSWER_SLACK)

    def take_status(self) -> None:
        self.core.on_inference(self.policy.ready and self.policy.reachable)
        if self._sim_time:
            self.core.inputs.on_clock(seconds(self.stamp()), self.now())

    def pace_source(self) -> None:
        playing = self.command.state in (State.DRIVING, State.STOPPED)
        if playing != self._playing:
            self._playing = playing
            self.pace.publish(Pace(playing=playing, stop_code=int(self.command.reason)))

    def _on_odometry(self, odometry: Odometry) -> None:
        last, self._pose_stamp = self._pose_stamp, seconds(odometry.header.stamp)
        if self._pose_stamp == last != 0.0:
            return
        self._standing = False
        self._pose, self._pose_time = read_pose(odometry.pose.pose), self.now()
        self.reporter.frame = odometry.header.frame_id or ODOMETRY_FRAME
        self.core.on_odometry(self._pose, self._pose_time, self._pose_stamp - last)

    def _check_base(self) -> None:
        inputs, wrong = self.core.inputs, self.base.takes_other_type()
        if wrong and not inputs.wrong_command_type:
            self.node.get_logger().error(f"on {self.base.topic}, {Reason.WRONG_COMMAND_TYPE.text}")
        inputs.wrong_command_type = wrong

    def _drive(self, slack: float = 0.0) -> None:
        last, self._driven = self._driven, self.now()
        self.base.send(self.core.command(self._driven, self._driven - last), self.stamp())
        self._timer.timer_period_ns = round(1e9 * self._period * (1 + slack))
        self._timer.reset()


class LockStepDriver(Driver):
    """For the simulator, which waits at each tick until the policy has answered."""

    def __init__(self, node: GraphNode, source: SourceSettings) -> None:
        super().__init__(node, source)
        self._loop = LockStep(self.core)
        self._time = 0.0
        self._holding = self._waiting = self._deserted = False

    def now(self) -> float:
        return self._time

    def stamp(self) -> Time:
        return stamp_message(self._time)

    def take_capture(self, capture: Capture) -> None:
        self._time = round(seconds(capture.views.image.header.stamp) / TICK) * TICK
        # The start-up goal waits for an image, by when the scene's photo has been saved.
        self.first_goal = self.robot.first_goal or goal_fields(capture)
        self._deserted = capture.deserted
        self.reporter.image_age, self.reporter.has_odometry = 0.0, True
        self.vet_goal()
        pose = read_pose(capture.odometry.pose.pose)
        command, request = self._loop.tick(pose, self._time)
        self.base.send(command, self.stamp())
        self._holding, self._waiting = True, request is not None
        self.forward(request, capture, pose)
        self.settle()

    def take_answer(self, request: Request, answer: Answer, basis: int) -> None:
        self._loop.hold(request, answer)
        self._waiting = False

    def take_status(self) -> None:
        self.core.on_inference(self.policy.ready)

    def vet_goal(self) -> None:
        if self._deserted and self._following:
            self.core.stop(Reason.PERSON_NOT_FOUND, _DESERTED)

    @property
    def _following(self) -> bool:
        return self.core.goal is not None and isinstance(self.core.goal.gate.task, Task)

    def pace_source(self) -> None:
        goal = self.core.goal
        if self._waiting and goal:
            if not self.policy.ready:
                self.core.stop(Reason.INFERENCE_UNAVAILABLE)
            elif self.policy.waited > _LOCK_STEP_PATIENCE:
                self.core.stop(Reason.PLAN_LATE)
        elif self._holding:
            self._holding = self._waiting = False
            pace = Pace(
                playing=bool(goal and (goal.gate.open or goal.began is not None)),
                following=self._following,
                stop_code=int(self.command.reason),
                tick=self.stamp(),
                command=twist_message(STILL if self.robot.preview else self.base.velocity),
            )
            self.pace.publish(pace)


def create() -> GraphNode:
    """The executor node, on the clock that suits its source."""
    node = GraphNode("executor")
    # Ctrl-Z and Ctrl-\ would otherwise leave the base with its last command.
    node.stop_signals += (signal.SIGTSTP, signal.SIGQUIT)
    source = node.settings(SourceSettings)
    (LockStepDriver if source.simulated else RealTimeDriver)(node, source)
    return node
