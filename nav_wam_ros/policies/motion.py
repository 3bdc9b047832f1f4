"""A policy's belief about its own motion.

A policy gets no odometry. It assumes that the robot drives its plans, and corrects nothing: where
that is wrong, as with a camera on a tripod, the next sighting overrules it.
"""

import math

import numpy as np

from nav_wam_ros.core.controller import STILL, Limits, Velocity, track
from nav_wam_ros.core.geometry import Array, compose
from nav_wam_ros.core.plan import TICK

_TURN_KEPT = 0.85


class Motion:
    """Call `advance` on each tick, and `adopt` when there is a new plan."""

    def __init__(self, max_speed: float) -> None:
        self._limits = Limits(max_speed=max_speed)
        self._path: Array | None = None
        self._age = 0
        self._imposed: Velocity | None = None
        self.pose: Array = np.zeros(3)
        """From where it began. Yaw is not wrapped."""
        self.turned = 0.0
        """The recent turns (rad), which a stabilised camera's heading trails."""
        self.previous = self.running = STILL
        """The commands of the tick that has ended and of the one that begins."""

    def advance(self, command: Velocity = STILL) -> None:
        """Let one tick pass. `command` begins, unless a plan has been adopted."""
        # The base ramps to each command, so part of the previous one is still felt.
        speed, turn = (0.75 * np.array(self.running) + 0.25 * np.array(self.previous)) * TICK
        step = np.array([speed * math.cos(turn / 2), speed * math.sin(turn / 2), turn])
        self.pose = compose(self.pose, step)
        self.turned = _TURN_KEPT * self.turned + turn
        self._age += 1
        self.previous, self.running = self.running, command
        if self._imposed is not None:
            self.running, self._imposed = self._imposed, None
        elif self._path is not None:
            elapsed = self._age * TICK
            self.running = track(self._path, elapsed, self.pose, self.previous, self._limits, TICK)

    def impose(self, command: Velocity) -> None:
        """On the next tick `command` begins, whatever has been adopted."""
        self._imposed = command

    def adopt(self, waypoints: Array | None) -> None:
        """Drive `waypoints` from the next tick on; None stops."""
        self._age, self._path = 0, None
        if waypoints is not None:
            self._path = compose(self.pose, np.vstack([np.zeros(3), waypoints]))
