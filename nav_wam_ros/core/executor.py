"""From goals, sensors and the policy's answers to velocity commands.

There is no I/O. Times are seconds on one clock that never goes back: a steady clock on a robot,
simulated time in the simulator and the benchmark.
"""

import math
from dataclasses import dataclass

import numpy as np

from nav_wam_ros.core import safety
from nav_wam_ros.core.controller import STILL, Velocity, track
from nav_wam_ros.core.gate import Gate, Request
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.odometry import OdometryTrack
from nav_wam_ros.core.plan import Answer, AnyTask, PhotoTask, Task
from nav_wam_ros.core.settings import ExecutorSettings
from nav_wam_ros.core.status import GoalRefusedError, Outcome, Reason, State


@dataclass(frozen=True)
class Command:
    """The velocity to send, with the state and the reason for any stop."""

    velocity: Velocity
    state: State
    reason: Reason


@dataclass
class Goal:
    """A goal that began with its first answer at `began`. It is over once it has an `outcome`.

    `max_duration` seconds later, following is complete, and driving to a photo has timed out.
    """

    gate: Gate
    patience: safety.Patience
    max_duration: float
    began: float | None = None
    outcome: Outcome | None = None

    def elapsed(self, now: float) -> float:
        """Seconds since the goal began."""
        return 0.0 if self.began is None else now - self.began


class Executor:
    """Follows the policy's chunks while that is safe. `goal` is the running goal, if any."""

    def __init__(self, settings: ExecutorSettings | None = None) -> None:
        self.settings = settings or ExecutorSettings()
        self.goal: Goal | None = None
        self._inputs = safety.Inputs()
        self._odometry = OdometryTrack()
        self._newest_stamp = -math.inf
        self._velocity = STILL
        self._last_end = Reason.NONE

    def start(self, task: AnyTask, now: float, timeout: float = 0.0) -> Goal:
        """Pre-empt any running goal with `task`, for at most `timeout` seconds (0: the default)."""
        if self._inputs.emergency_stop:
            raise GoalRefusedError(Reason.EMERGENCY_STOP, Reason.EMERGENCY_STOP.text)
        if not 0.0 <= timeout < math.inf:
            name = "max_duration" if isinstance(task, Task) else "timeout"
            raise GoalRefusedError(
                Reason.INVALID_GOAL, f"{name} must be finite and not negative, not {timeout}"
            )
        self.stop(Reason.PREEMPTED)
        gate = Gate(task)
        patience = safety.Patience(self.settings, gate, now)
        self.goal = Goal(gate, patience, timeout or self.settings.duration(task))
        return self.goal

    def stop(self, reason: Reason, message: str = "") -> None:
        """End the running goal, if there is one."""
        if self.goal:
            self.goal.outcome = Outcome(reason, message or reason.text)
            self.goal, self._velocity, self._last_end = None, STILL, reason

    def on_emergency_stop(self, pressed: bool) -> None:
        """While `pressed`, no goal runs."""
        self._inputs.emergency_stop = pressed
        if pressed:
            self.stop(Reason.EMERGENCY_STOP)

    def on_inference(self, ready: bool) -> None:
        """Say whether the policy can be reached. It can, unless told otherwise."""
        self._inputs.inference_ready = ready

    def on_odometry(self, pose: Array, now: float) -> None:
        """Take the pose (x, y, yaw) in the odometry frame. One that is not finite is ignored."""
        if np.isfinite(pose).all():
            self._odometry.add(pose, now)
            self._inputs.odometry_time = now

    def on_image(self, stamp: float, now: float) -> Request | None:
        """Take note of an image captured at `stamp`, and give the request to send with it, if any.

        An image that is no newer than the last one is ignored.
        """
        if not stamp > self._newest_stamp:
            return None
        self._newest_stamp = stamp = min(stamp, now)
        self._inputs.image_time = now
        if self.goal is None or safety.input_fault(self._inputs, self.settings, now):
            return None
        return self.goal.gate.ask(stamp, self._odometry.at(stamp))

    def on_answer(self, request: Request, answer: Answer, now: float) -> None:
        """Take the policy's answer. One that is repeated or for an earlier goal is dropped."""
        goal = self.goal
        if not (goal and goal.gate.take(request, answer)):
            return
        if goal.began is None:
            goal.began = now
        if isinstance(task := goal.gate.task, PhotoTask) and goal.gate.arrived:
            place = "the photo" if len(task.photos) == 1 else "the end of the route"
            self.stop(Reason.NONE, f"arrived at {place}")

    def on_failure(self, request: Request, message: str) -> None:
        """The policy could not answer `request`: its goal aborts."""
        if self.goal and request is self.goal.gate.open:
            self.stop(Reason.INFERENCE_FAILED, f"{Reason.INFERENCE_FAILED.text}: {message}")

    def supervise(self, now: float) -> Command:
        """The last command, less what is no longer safe. Call it often, between commands."""
        reason = self._judge(self.goal, now) if self.goal else Reason.NONE
        if self.goal is None:
            if self._inputs.emergency_stop:
                return Command(STILL, State.IDLE, Reason.EMERGENCY_STOP)
            return Command(STILL, State.IDLE, self._last_end)
        self._velocity = safety.restrict(self._velocity, reason)
        if self.goal.began is None:
            return Command(STILL, State.STARTING, reason)
        return Command(self._velocity, State.STOPPED if reason else State.DRIVING, reason)

    def command(self, now: float) -> Command:
        """The command for the next 1 / `command_rate` seconds."""
        verdict = self.supervise(now)
        if not (self.goal and self.goal.gate.chunk and safety.may_move(verdict.reason)):
            return verdict
        chunk = self.goal.gate.chunk
        velocity = track(
            chunk.path,
            now - chunk.stamp,
            self._odometry.latest,
            self._velocity,
            self.settings.limits(self.goal.gate.task),
            1 / self.settings.command_rate,
        )
        self._velocity = safety.restrict(velocity, verdict.reason)
        return Command(self._velocity, verdict.state, verdict.reason)

    def _judge(self, goal: Goal, now: float) -> Reason:
        """The reason to stand at `now`. Ends a goal that is complete or has waited too long."""
        reason = safety.input_fault(self._inputs, self.settings, now) or safety.plan_fault(
            goal.gate, self.settings, now
        )
        over = goal.elapsed(now) >= goal.max_duration
        if over and isinstance(goal.gate.task, PhotoTask):
            self.stop(Reason.TIMEOUT, f"the robot did not arrive within {goal.max_duration:g} s")
        elif over and goal.gate.target:
            self.stop(Reason.NONE, f"followed the person for {goal.max_duration:g} s")
        elif over or goal.patience.is_spent(reason, now):
            self.stop(Reason.PLAN_LATE if reason is Reason.SEARCHING else reason)
        return reason
