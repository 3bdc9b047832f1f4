"""Recorded odometry, and the waypoints and commands that it amounts to."""

import math
from array import array
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from nav_wam_ros.camera.frames import LONGEST_GAP
from nav_wam_ros.core.geometry import Array, relative, wrap_angle
from nav_wam_ros.core.odometry import has_jumped
from nav_wam_ros.core.plan import TICK, WAYPOINTS

_FINEST = 0.05
"""Seconds between the poses that are kept."""
_EDGE = 0.06
"""Seconds outside a stretch for which its first or last pose still holds."""
_STANDING = 0.04
"""Metres a second. Slower motion is taken for noise."""
_TANGENT = 0.25
"""Metres of path to either side of a point, over which its heading is taken."""
_RAMP = 0.25 * TICK
"""How long the motion trails a command, as `policies.motion` has it."""
_STEPS = np.arange(1, WAYPOINTS + 1)


class Stretch:
    """Poses without a gap or a jump. `samples` (4, N) has time, x, y and unwrapped yaw."""

    def __init__(self, samples: Array) -> None:
        self._times, self._axes = samples[0], samples[1:]
        self.start, self.end = self._times[0] - _EDGE, self._times[-1] + _EDGE

    def at(self, times: Array | float) -> Array:
        """The poses (..., 3) at `times`, or the nearest one."""
        return np.stack([np.interp(times, self._times, axis) for axis in self._axes], axis=-1)

    def command(self, time: float) -> Array:
        """The speed and turn rate (2,) that began at `time`."""
        x, y, yaw = relative(self.at(time + _RAMP), self.at(time + _RAMP + TICK))
        return np.array([(x * math.cos(yaw / 2) + y * math.sin(yaw / 2)) / TICK, yaw / TICK])

    def by_time(self, time: float) -> Array:
        """The chunk (K, 3) that was driven from `time`. It is NaN past the end."""
        times = time + TICK * _STEPS
        chunk = relative(self.at(time), self.at(times))
        return np.where(times[:, None] <= self.end, chunk, np.nan)

    def by_distance(self, time: float, spacing: float) -> Array:
        """The path ahead, every `spacing` metres, with headings along it. NaN past the end.

        It is all NaN while the robot stands: a path does not say that it should wait.
        """
        now, soon = np.interp((time, time + 2 * TICK), self._times, self._way)
        ways = now + spacing * _STEPS
        places, before, after = (self._along(ways + off) for off in (0.0, -_TANGENT, _TANGENT))
        dx, dy = (after - before)[:, :2].T
        here = self.at(time)
        chunk = relative(here, places)
        chunk[:, 2] = np.unwrap(np.r_[0.0, wrap_angle(np.arctan2(dy, dx) - here[2])])[1:]
        return np.where((ways[:, None] <= self._way[-1]) & (soon > now), chunk, np.nan)

    def reverses(self, time: float) -> bool:
        """Whether the robot backs up in the chunk from `time`, as a policy never may."""
        poses = self.at(time + TICK * np.arange(WAYPOINTS + 1))
        dx, dy, _ = np.diff(poses, axis=0).T
        yaw = (poses[1:, 2] + poses[:-1, 2]) / 2
        return bool((dx * np.cos(yaw) + dy * np.sin(yaw)).min() < -2 * _STANDING * TICK)

    @cached_property
    def speeds(self) -> Array:
        """The speed over each tick."""
        poses = self.at(np.arange(self.start, self.end + TICK, TICK))
        return np.asarray(np.hypot(*np.diff(poses[:, :2], axis=0).T) / TICK)

    @cached_property
    def _way(self) -> Array:
        """The metres driven up to each pose."""
        steps = np.hypot(*np.diff(self._axes[:2]))
        tick = ((self._times[1:] + self._times[:-1]) / 2 - self.start) // TICK
        return np.asarray(
            np.r_[0.0, (steps * (self.speeds[tick.astype(int)] > _STANDING)).cumsum()]
        )

    def _along(self, ways: Array) -> Array:
        return self.at(np.interp(ways, self._way, self._times))


class Track:
    """The `stretches` of `poses`, which are (time, x, y, yaw)."""

    def __init__(self, poses: Iterable[Iterable[float]]) -> None:
        kept, last = array("d"), -math.inf
        for time, *pose in poses:
            if time >= last + _FINEST - 1e-3 and math.isfinite(time + sum(pose)):
                kept.extend((time, *pose))
                last = time
        samples = np.reshape(kept, (-1, 4)).T.copy()
        samples[3] = np.unwrap(samples[3])
        seconds, *steps = np.diff(samples)
        breaks = (seconds > LONGEST_GAP) | has_jumped(np.array(steps), seconds)
        parts = np.split(samples, np.flatnonzero(breaks) + 1, axis=1)
        self.stretches = [Stretch(part) for part in parts if part.shape[1] > 1]
        self._starts = np.array([stretch.start for stretch in self.stretches])

    def find(self, time: float) -> Stretch | None:
        """The stretch that covers `time`."""
        index = int(self._starts.searchsorted(time, "right")) - 1
        return self.stretches[index] if index >= 0 and time <= self.stretches[index].end else None

    @cached_property
    def speeds(self) -> Array:
        """The speed over each tick of each stretch."""
        return np.concatenate([np.zeros(1), *(stretch.speeds for stretch in self.stretches)])
