"""What the policy remembers on its way to a place, and how the network is shown it."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np
from torch import Tensor

from nav_wam_ros.core.controller import Velocity
from nav_wam_ros.core.geometry import Array, wrap_angle
from nav_wam_ros.policies.motion import Motion
from nav_wam_ros.policies.rays import RAYS

SETTLE, UNSETTLE = 0.3, 0.36
"""Metres. Within the first the robot only stops and turns, until the goal is beyond the second."""

# What a mirror does to each entry of `describe`.
CONTEXT_MIRROR = (1, -1) * 3 + (1,) + (1, -1, -1, -1) + (1, -1) * 2 + (-1, 1, 1, 1)
COMMANDS = 5

_FURTHEST = 7.0


class Surroundings(NamedTuple):
    """A batch of ticks.

    `ranges` and `people` are (B, frames, RAYS), newest first: metres to the nearest fixed thing and
    person, turned to the present heading. `context` is a batch of `describe`.
    """

    ranges: Tensor
    people: Tensor
    context: Tensor

    @property
    def goal(self) -> Tensor:
        """The goal's (B, 2) position in metres."""
        return self.context[:, :2] * 3

    @property
    def heading(self) -> Tensor:
        """The heading (B,) that is wanted there."""
        return self.context[:, 9] * 2

    @property
    def commands(self) -> Tensor:
        """The running and previous commands and the recent turn, (B, COMMANDS)."""
        return self.context[:, 11 : 11 + COMMANDS]

    @property
    def settled(self) -> Tensor:
        """Whether (B,) all that is left is to stop and turn."""
        return self.context[:, -1] > 0.5

    def confine(self, chunks: Tensor) -> Tensor:
        """`chunks` (B, K, 3), of which the settled ones only turn."""
        return chunks * (1 - self.settled[:, None, None] * chunks.new_tensor([1.0, 1.0, 0.0]))


def describe(
    goal: Array,
    commands: tuple[Velocity, Velocity],
    turned: float,
    max_speed: float,
    *,
    passing: bool,
    settled: bool,
) -> Array:
    """The goal (x, y, heading), the running and previous commands and the rest, of order one."""
    x, y, heading = goal.tolist()
    distance, heading = math.hypot(x, y), wrap_angle(heading)
    far, unit = 3 * max(distance / _FURTHEST, 1.0), max(distance, SETTLE)
    place = (x / far, y / far, x / unit, y / unit, math.tanh(2 * x), math.tanh(2 * y))
    facing = (math.cos(heading), math.sin(heading), heading / 2, math.tanh(4 * heading))
    motion = (*commands[0], *commands[1], math.tanh(turned), max_speed - 1.0)
    return np.array(
        [*place, 2 * math.tanh(distance) - 1, *facing, *motion, passing, settled], np.float32
    )


class Course:
    """Call `motion.advance`, then `see`, on each tick, and `motion.adopt` with each new plan."""

    def __init__(self, max_speed: float, history: int) -> None:
        self.motion = Motion(max_speed)
        self.settled = False
        self._max_speed, self._history = max_speed, history
        self._frames: deque[tuple[Array, float]] = deque(maxlen=history)

    def forget(self) -> None:
        """Drop the past frames."""
        self._frames.clear()
        self.settled = False

    def see(
        self, ranges: Array, people: Array, goal: Array, passing: bool
    ) -> tuple[Array, Array, Array]:
        """Take in a frame, and give one row of `Surroundings`."""
        motion = self.motion
        yaw = float(motion.pose[2])
        frame = np.array([ranges, people], np.float32), yaw
        self._frames.extendleft([frame] * (1 if self._frames else self._history))
        rays = np.stack(
            [np.roll(old, round((yaw - then) / math.tau * RAYS), 1) for old, then in self._frames],
            axis=1,
        )
        gap = math.hypot(*goal[:2])
        # A goal that is in doubt for a tick does not send a settled robot on its way again.
        self.settled = gap <= UNSETTLE if self.settled else gap <= SETTLE and not passing
        passing = passing and not self.settled
        commands = motion.running, motion.previous
        context = describe(
            goal, commands, motion.turned, self._max_speed, passing=passing, settled=self.settled
        )
        return rays[0], rays[1], context
