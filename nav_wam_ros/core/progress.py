"""Whether a robot that is told to move gets anywhere, and keeps up."""

import math
from collections import deque

from nav_wam_ros.core.controller import Velocity
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.settings import ExecutorSettings
from nav_wam_ros.core.status import Reason

STRIDE = 0.25
"""Metres that count as having got somewhere."""

LAPS, RING = 3, 3.0
"""So many turns to one side, within so many metres of where they began, are endless."""

_IDLE = Velocity(0.05, 0.09)
"""Slower commands, which many bases ignore, count as rest."""

_TOO_FAR, _LAG_TIME = 1.5, 2.0

_REST = 1.0
"""Seconds for which the policy must choose to stand, to show that it is not stuck."""


class Progress:
    """The efforts of one goal. A stop that was forced on the robot neither counts nor forgives."""

    def __init__(self) -> None:
        self._last: tuple[float, Array] | None = None
        self._effort = self._rest = self._turned = 0.0

    def check(
        self, velocity: Velocity, free: bool, pose: Array, now: float, settings: ExecutorSettings
    ) -> Reason:
        """Note that `velocity` has held since the last call, by the policy's choice if `free`."""
        if self._last is None:
            self._last, self._anchor, self._centre = (now, pose), pose, pose
        (then, before), self._last = self._last, (now, pose)
        if velocity.linear >= _IDLE.linear or abs(velocity.angular) >= _IDLE.angular:
            self._effort, self._rest = self._effort + now - then, 0.0
            self._turned += abs(pose[2] - before[2])
        elif free:
            self._rest += now - then
        rested = self._rest >= _REST
        if rested or math.dist(pose[:2], self._anchor[:2]) >= STRIDE:
            self._anchor, self._effort, self._turned = pose, 0.0, 0.0
        if rested or math.dist(pose[:2], self._centre[:2]) >= RING:
            self._centre = pose

        if abs(pose[2] - self._centre[2]) >= LAPS * math.tau:
            return Reason.ENDLESS_TURNING
        # Turning round is work too, so up to one turn earns the time that it takes.
        earned = min(self._turned, math.tau) / settings.max_turn_rate
        if self._effort <= settings.progress_timeout + earned:
            return Reason.NONE
        return Reason.ENDLESS_TURNING if self._turned > math.pi else Reason.NO_PROGRESS

    def rebase(self) -> None:
        """The odometry has jumped: measure from the next pose on."""
        self._last = None


class Lag:
    """Whether the robot is `behind`: its person has been too far for a while, and is no nearer."""

    def __init__(self) -> None:
        self.behind = False
        self._gaps: deque[tuple[float, float]] = deque()

    def note(self, excess: float | None, stamp: float) -> None:
        """Note how many metres more than asked the person is away. None if nobody is held."""
        if excess is None or excess <= _TOO_FAR:
            self._gaps.clear()
            self.behind = False
            return
        self._gaps.append((stamp, excess))
        while len(self._gaps) > 1 and stamp - self._gaps[1][0] >= _LAG_TIME:
            self._gaps.popleft()
        then, before = self._gaps[0]
        self.behind |= stamp - then >= _LAG_TIME and excess > before - 0.1
