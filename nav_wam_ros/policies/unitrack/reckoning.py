"""The policy's belief about its own motion and its person's.

A policy gets no odometry. It assumes that the robot drives its plans, and corrects nothing: where
that is wrong, as with a camera on a tripod, the next sighting overrules it.
"""

import math
from collections import deque

import numpy as np

from nav_wam_ros.core.controller import STILL, Limits, Velocity, track
from nav_wam_ros.core.geometry import Array, compose, relative
from nav_wam_ros.core.plan import TICK, Task

SIGHTINGS = 5
"""How many ticks of the person's track the policy is shown."""

# What a mirror does to each entry of `Reckoning.context`.
CONTEXT_MIRROR = (1, -1, 1) * SIGHTINGS + (1, -1, 1, 1, 1) + (1, -1) * 2 + (-1, 1, 1, 1)

_TOP_STRIDE = 1.0 * TICK
_STRIDE_KEPT = 0.85
"""A hidden person is taken to walk on, by this share of the last stride each tick."""
_TURN_KEPT = 0.85


class Reckoning:
    """Call `advance`, then `sight`, on each tick, and `adopt` when there is a new plan."""

    def __init__(self, task: Task) -> None:
        self._task, self._limits = task, Limits(max_speed=task.max_speed)
        self._pose: Array = np.zeros(3)
        self._path: Array | None = None
        self._age = 0
        self._turned = 0.0
        self._stride: Array = np.zeros(3)
        self._track: deque[tuple[Array, bool]] = deque(maxlen=SIGHTINGS)
        self.previous = self.running = STILL
        """The commands of the tick that has ended and of the one that begins."""
        self.unseen = 0
        """Ticks since the person was last seen."""

    def advance(self, command: Velocity = STILL) -> None:
        """Let one tick pass. `command` begins, unless a plan has been adopted."""
        # The base ramps to each command, so part of the previous one is still felt.
        speed, turn = (0.75 * np.array(self.running) + 0.25 * np.array(self.previous)) * TICK
        step = np.array([speed * math.cos(turn / 2), speed * math.sin(turn / 2), turn])
        self._pose = compose(self._pose, step)
        # A stabilised camera's heading trails the recent turns.
        self._turned = _TURN_KEPT * self._turned + turn
        self._age += 1
        self.previous, self.running = self.running, command
        if self._path is not None:
            elapsed = self._age * TICK
            self.running = track(self._path, elapsed, self._pose, self.previous, self._limits, TICK)

    def adopt(self, waypoints: Array | None) -> None:
        """Drive `waypoints` from the next tick on; None stops."""
        self._age, self._path = 0, None
        if waypoints is not None:
            self._path = compose(self._pose, np.vstack([np.zeros(3), waypoints]))

    def sight(self, seen: tuple[float, float] | None) -> None:
        """Note the person's (bearing, distance), or None if they are hidden."""
        self.unseen = 0 if seen else self.unseen + 1
        if seen:
            bearing, distance = seen
            local = np.array([distance * math.cos(bearing), distance * math.sin(bearing), 0.0])
            self._track.append((compose(self._pose, local), True))
            stride = (self._track[-1][0] - self._track[0][0]) / (SIGHTINGS - 1)
            self._stride = stride * _TOP_STRIDE / max(math.hypot(*stride[:2]), _TOP_STRIDE)
        elif self._track:
            self._stride = self._stride * _STRIDE_KEPT
            self._track.append((self._track[-1][0] + self._stride, False))

    def forget(self) -> None:
        """Drop the person's track."""
        self._track.clear()

    @property
    def target(self) -> tuple[float, float] | None:
        """The (bearing, distance) at which the person should be."""
        if not self._track:
            return None
        x, y, _ = relative(self._pose, self._track[-1][0])
        return math.atan2(y, x), math.hypot(x, y)

    def context(self) -> Array:
        """The track, newest first, with the robot's commands and settings; all of order one."""
        assert self.target is not None
        bearing, distance = self.target
        past = [*reversed(self._track)]
        past += [(past[-1][0], False)] * (SIGHTINGS - len(past))
        track = relative(self._pose, np.array([position for position, _ in past]))
        track[1:] = np.clip(track[1:] - track[0], -2.5, 2.5)
        track[0] *= min(distance, 5.0) / max(distance, 1e-3) / 2
        track[:, 2] = [seen for _, seen in past]
        task = self._task
        gap = distance - task.distance
        person = (math.cos(bearing), math.sin(bearing), min(gap, 3.0), math.tanh(2 * gap))
        settings = (task.distance - 1.5, task.max_speed - 1.0, task.camera_height - 0.85)
        motion = (*self.running, *self.previous, math.tanh(self._turned))
        rest = (*person, min(self.unseen, 12) / 6, *motion, *settings)
        return np.concatenate([track.ravel(), rest]).astype(np.float32)
