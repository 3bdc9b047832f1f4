"""The safety state machine: from goals, sensors and the policy's answers to velocity commands.

There is no I/O. Times are seconds on one clock that never goes back: a steady clock on a robot,
simulated time in the simulator and the benchmark.
"""

import math
from dataclasses import dataclass, field

from nav_wam_ros.core import obstacles, safety
from nav_wam_ros.core.controller import STILL, Velocity, track
from nav_wam_ros.core.gate import Gate, Request
from nav_wam_ros.core.geometry import Array, relative
from nav_wam_ros.core.inputs import Inputs
from nav_wam_ros.core.pictures import Picture
from nav_wam_ros.core.plan import Answer, AnyTask, Directions, Landmark, PhotoTask, Target, Task
from nav_wam_ros.core.progress import Lag, Progress
from nav_wam_ros.core.settings import ExecutorSettings
from nav_wam_ros.core.status import GoalRefusedError, Outcome, Reason, State

_STILL_WATCHING = {Reason.SCAN_STALE, Reason.WRONG_COMMAND_TYPE}
"""Through these faults the policy still gets images, and so keeps its person."""

_STILL_HELD = 2.0
"""Following succeeds if the person was in an image at most this many seconds before its end."""


@dataclass(frozen=True)
class Command:
    """The velocity to send, with the state and the reason for any stop."""

    velocity: Velocity
    state: State
    reason: Reason


@dataclass
class Goal:
    """A goal that began with its first answer at `began`. It is over once it has an `outcome`.

    `max_duration` seconds later, following is complete, and any other task has timed out.
    `blocked` says that the scan has stopped what the policy last wanted.
    """

    gate: Gate
    patience: safety.Patience
    max_duration: float
    progress: Progress = field(default_factory=Progress)
    lag: Lag = field(default_factory=Lag)
    blocked: bool = False
    began: float | None = None
    outcome: Outcome | None = None

    def elapsed(self, now: float) -> float:
        """Seconds since the goal began."""
        return 0.0 if self.began is None else now - self.began


class Executor:
    """Follows the policy's chunks while that is safe. `goal` is the running goal, if any.

    The clock, the scan and the deadman go straight to `inputs`. Without `obeyed`, as in a preview,
    the commands move nothing, and no progress is expected.
    """

    def __init__(self, settings: ExecutorSettings | None = None, obeyed: bool = True) -> None:
        self.settings = settings or ExecutorSettings()
        self.goal: Goal | None = None
        self.inputs = Inputs()
        self._obeyed = obeyed
        self._newest_stamp = -math.inf
        self._velocity = STILL
        self._last_end = Reason.NONE

    def start(self, task: AnyTask, now: float, timeout: float = 0.0) -> Goal:
        """Pre-empt any running goal with `task`, for at most `timeout` seconds (0: the default)."""
        if self.inputs.emergency_stop:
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
            self.goal.outcome = Outcome(reason, message or self.explain(reason))
            self.goal, self._velocity, self._last_end = None, STILL, reason

    def on_emergency_stop(self, pressed: bool) -> None:
        """While `pressed`, no goal runs."""
        self.inputs.emergency_stop = pressed
        if pressed:
            self.stop(Reason.EMERGENCY_STOP)

    def on_inference(self, ready: bool) -> None:
        """Say whether the policy can be reached. It can, unless told otherwise."""
        self.inputs.inference_ready = ready

    def on_odometry(self, pose: Array, now: float, interval: float = 0.0) -> None:
        """Take the pose (x, y, yaw), stamped `interval` after the last. NaN is ignored."""
        if self.inputs.on_odometry(pose, now, interval) and self.goal:
            self.goal.gate.forget_poses()
            self.goal.progress.rebase()

    def on_image(self, stamp: float, now: float, picture: Picture | None = None) -> Request | None:
        """Take note of an image captured at `stamp`, and give the request to send with it, if any.

        An image that is no newer than the last one is ignored. A live camera's has a `picture`.
        """
        if not stamp > self._newest_stamp:
            return None
        self._newest_stamp = stamp = min(stamp, now)
        self.inputs.on_image(picture, now)
        if self.goal is None or set(self.faults(now)) - _STILL_WATCHING:
            return None
        return self.goal.gate.ask(stamp, self.inputs.odometry.at(stamp))

    def on_answer(
        self, request: Request, answer: Answer, now: float, basis: int | None = None
    ) -> None:
        """Take an answer, as `Gate.take` does: not a repeated, overtaken or earlier goal's one."""
        goal = self.goal
        if not (goal and goal.gate.take(request, answer, now, basis)):
            return
        if goal.began is None:
            goal.began = now
        task, target = goal.gate.task, goal.gate.target
        if isinstance(task, Task):
            goal.lag.note(target.distance - task.distance if target else None, request.stamp)
        elif goal.gate.arrived:
            self.stop(Reason.NONE, f"arrived at {_destination(task, target)}")

    def on_failure(
        self, request: Request, message: str, reason: Reason = Reason.INFERENCE_FAILED
    ) -> None:
        """The policy could not answer `request`: its goal aborts."""
        if self.goal and request in self.goal.gate.open:
            self.stop(reason, f"{reason.text}: {message}")

    def explain(self, reason: Reason) -> str:
        """`reason` in words, with what the running goal knows of it."""
        return self.goal.gate.explain(reason) if self.goal else reason.text

    def faults(self, now: float) -> list[Reason]:
        """The inputs that have failed, whether or not a goal runs."""
        return self.inputs.faults(now, self.settings.sensor_timeout)

    def supervise(self, now: float) -> Command:
        """The last command, less what is no longer safe. Call it often, between commands."""
        return self._decide(now, None)

    def command(self, now: float, since: float = math.inf) -> Command:
        """The command for the next 1 / `command_rate` seconds.

        One that comes early, only so many seconds `since` the last, may differ less from it.
        """
        return self._decide(now, since)

    def _decide(self, now: float, since: float | None) -> Command:
        """Every command is made here. Without `since` it does not steer."""
        goal, reason = self.goal, Reason.NONE
        if goal:
            held, reason = self._velocity, self._reason(goal, now)
            if reason:
                self._velocity = STILL
            else:
                reason = self._move(goal, now, since)
            self._end_if_over(goal, reason, held, now)
        if self.goal is None:
            pressed = self.inputs.emergency_stop
            return Command(STILL, State.IDLE, Reason.EMERGENCY_STOP if pressed else self._last_end)
        if self.goal.began is None:
            return Command(STILL, State.STARTING, reason)
        return Command(self._velocity, State.STOPPED if reason else State.DRIVING, reason)

    def _reason(self, goal: Goal, now: float) -> Reason:
        """Why the robot must stand, whatever is around it."""
        reason = next(iter(self.faults(now)), safety.plan_fault(goal.gate, self.settings, now))
        released = not self.inputs.is_held(now, self.settings.sensor_timeout)
        return Reason.DEADMAN_RELEASED if released and safety.is_well(reason) else reason

    def _move(self, goal: Goal, now: float, since: float | None) -> Reason:
        """Set the velocity to what the scan allows, and say if that is a stop."""
        chunk, pose, wanted = goal.gate.chunk, self.inputs.odometry.latest, self._velocity
        if since is not None and chunk:
            limits, period = self.settings.limits(goal.gate.task), 1 / self.settings.command_rate
            wanted = track(chunk.path, now - chunk.stamp, pose, wanted, limits, period)
            if since < period:
                wanted = limits.approach(self._velocity, wanted, since)
            goal.blocked = False
        self._velocity = wanted
        if len(self.inputs.obstacles):
            points = relative(pose, self.inputs.obstacles)[:, :2]
            self._velocity = allowed = obstacles.limit(wanted, points, self.settings)
            goal.blocked |= allowed != wanted and not allowed.linear
            goal.blocked |= obstacles.touches(points, self.settings)
        return Reason.OBSTACLE if goal.blocked else Reason.NONE

    def _end_if_over(self, goal: Goal, reason: Reason, held: Velocity, now: float) -> None:
        """End a goal that is complete, has waited too long, or got nowhere at `held`."""
        gate, over = goal.gate, goal.elapsed(now) >= goal.max_duration
        seen = gate.target and gate.answered and now - gate.answered.stamp <= _STILL_HELD
        if over and not isinstance(gate.task, Task):
            self.stop(Reason.TIMEOUT, f"the robot did not arrive within {goal.max_duration:g} s")
        elif over and (seen or safety.is_well(reason)):
            self.stop(Reason.NONE, f"followed the person for {goal.max_duration:g} s")
        elif over or goal.patience.is_spent(reason, now):
            self.stop(Reason.PLAN_LATE if reason is Reason.SEARCHING else reason)
        elif self._obeyed and goal.began is not None:
            free, pose = safety.is_well(reason), self.inputs.odometry.latest
            if stuck := goal.progress.check(held, free, pose, now, self.settings):
                self.stop(stuck)


def _destination(task: Directions | PhotoTask, target: Target | None) -> str:
    if isinstance(task, PhotoTask):
        return "the photo" if len(task.photos) == 1 else "the end of the route"
    return f"the {target.name}" if isinstance(target, Landmark) and target.name else "the end"
