"""The policy's belief about where its person or landmark is, given its own motion."""

import math
from collections import deque

import numpy as np

from nav_wam_ros.core.geometry import Array, compose, relative
from nav_wam_ros.core.plan import STANDOFF, TICK, Directions, Task
from nav_wam_ros.policies.motion import Motion
from nav_wam_ros.policies.unitrack.bystanders import MIRROR, Bystanders

SIGHTINGS = 5
"""How many ticks of the person's track the policy is shown."""

# What a mirror does to each entry of `Reckoning.context`.
CONTEXT_MIRROR = (1, -1, 1) * SIGHTINGS + (1, -1, 1, 1, 1) + (1, -1) * 2 + (-1, 1, 1, 1, 1) + MIRROR

GROUNDED = 3 * SIGHTINGS + 5
"""So many of its first entries are about the target."""

_IN_THE_WAY, _CROWDED, _BRAKING_ROOM = 1.3, 2.0, 0.25
_TOP_STRIDE = 1.0 * TICK
_STRIDE_KEPT = 0.85
"""A hidden person is taken to walk on, by this share of the last stride each tick."""


class Reckoning(Motion):
    """Call `advance`, `sight` and `notice` on each tick, and `adopt` when there is a new plan."""

    def __init__(self, task: Task | Directions, margin: float = 0.0) -> None:
        """The policy is told to keep `margin` metres more from a person than was asked."""
        super().__init__(task.max_speed)
        self._margin = margin
        self._task, self._walks = task, isinstance(task, Task)
        self.others = Bystanders()
        self._stride: Array = np.zeros(3)
        self._track: deque[tuple[Array, bool]] = deque(maxlen=SIGHTINGS)
        self.unseen = 0
        """Ticks since the person was last seen."""
        self._held_up = 0

    def sight(self, seen: tuple[float, float] | None) -> None:
        """Note the person's (bearing, distance), or None if they are hidden."""
        self.unseen = 0 if seen else self.unseen + 1
        if seen:
            bearing, distance = seen
            local = np.array([distance * math.cos(bearing), distance * math.sin(bearing), 0.0])
            self._track.append((compose(self.pose, local), True))
            stride = (self._track[-1][0] - self._track[0][0]) / (SIGHTINGS - 1)
            top = _TOP_STRIDE * self._walks
            self._stride = stride * top / max(math.hypot(*stride[:2]), _TOP_STRIDE)
        elif self._track:
            self._stride = self._stride * _STRIDE_KEPT
            self._track.append((self._track[-1][0] + self._stride, False))

    def notice(self, people: Array) -> None:
        """Note the ranges (RAYS,) to everyone in view."""
        seen = self._walks and self._track and not self.unseen
        self.others.notice(people, self.pose, self._track[-1][0] if seen else None)
        held_up = self.others.nearest < _IN_THE_WAY
        self._held_up = self._held_up + held_up if self.unseen else 0

    @property
    def is_crowded(self) -> bool:
        """Whether no chunk is to be kept: someone else is near, or it closes in on its person."""
        task, target = self._task, self.target
        near = isinstance(task, Task) and target and target[1] < task.distance + _BRAKING_ROOM
        return self.others.nearest < _CROWDED or bool(near and self.running.linear > 0.15)

    @property
    def is_calm(self) -> bool:
        """Whether the robot is not driving and nobody has been walking near: no cause to hold."""
        return not (self.running.linear or self.others.wary)

    def has_lost(self, patience: int) -> bool:
        """Whether the target has been hidden for over `patience` ticks.

        As many again may have gone on making way for others.
        """
        return self.unseen - min(self._held_up, patience) > patience

    def forget(self) -> None:
        """Drop the person's track."""
        self._track.clear()

    @property
    def target(self) -> tuple[float, float] | None:
        """The (bearing, distance) at which the person should be."""
        if not self._track:
            return None
        x, y, _ = relative(self.pose, self._track[-1][0])
        return math.atan2(y, x), math.hypot(x, y)

    def context(self) -> Array:
        """The track, newest first, the robot's commands and settings, and the bystanders."""
        assert self.target is not None
        bearing, distance = self.target
        past = [*reversed(self._track)]
        past += [(past[-1][0], False)] * (SIGHTINGS - len(past))
        track = relative(self.pose, np.array([position for position, _ in past]))
        track[1:] = np.clip(track[1:] - track[0], -2.5, 2.5)
        track[0] *= min(distance, 5.0) / max(distance, 1e-3) / 2
        track[:, 2] = [seen for _, seen in past]
        task = self._task
        keep = task.distance + self._margin if isinstance(task, Task) else STANDOFF
        gap = distance - keep
        person = (math.cos(bearing), math.sin(bearing), min(gap, 3.0), math.tanh(2 * gap))
        settings = (keep - 1.5, task.max_speed - 1.0, task.camera_height - 0.85, not self._walks)
        motion = (*self.running, *self.previous, math.tanh(self.turned))
        rest = (*person, min(self.unseen, 12) / 6, *motion, *settings)
        return np.concatenate([track.ravel(), rest, self.others.context(self.pose)]).astype(
            np.float32
        )
