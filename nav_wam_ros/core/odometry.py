"""The recent poses of the robot, to look up where an image was taken."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from nav_wam_ros.core.geometry import Array, wrap_angle

MEMORY = 3.0
"""Seconds of poses that are kept: more than the age of any image that can be driven on."""

_SLACK = (0.25, 0.35)
_FASTEST = (2.0, 3.0)
"""A step of more metres or radians than the slack, plus these a second, is a jump."""


def has_jumped(step: Array, seconds: Array | float) -> NDArray[np.bool_]:
    """Whether no robot could make `step` (3, ...) in so many `seconds`."""
    far, turned = (slack + rate * seconds for slack, rate in zip(_SLACK, _FASTEST, strict=True))
    return np.asarray((np.hypot(step[0], step[1]) > far) | (abs(wrap_angle(step[2])) > turned))


class OdometryTrack:
    """Poses (x, y, yaw) in the odometry frame. Yaw is unwrapped, so it has no jump at ±pi."""

    def __init__(self) -> None:
        self._samples: deque[tuple[float, Array]] = deque()

    def add(self, pose: Array, time: float) -> None:
        """Record the finite `pose` (3,) at `time`, which never goes back."""
        pose = np.array(pose, dtype=float)
        if self._samples:
            yaw = float(self.latest[2])
            pose[2] = yaw + wrap_angle(float(pose[2]) - yaw)
            if self._samples[-1][0] == time:
                self._samples.pop()
        self._samples.append((time, pose))
        while self._samples[0][0] < time - MEMORY:
            self._samples.popleft()

    def is_jump(self, pose: Array, time: float, interval: float = 0.0) -> bool:
        """Whether no robot could have got from the newest pose to `pose`.

        Messages may arrive in bursts, so `interval`, the time between their stamps, counts too.
        """
        if not self._samples:
            return False
        seconds = max(time - self._samples[-1][0], min(interval, MEMORY))
        return bool(has_jumped(pose - self.latest, seconds))

    @property
    def latest(self) -> Array:
        """The newest pose."""
        return self._samples[-1][1]

    def at(self, time: float) -> Array:
        """The pose at `time`, interpolated; outside the record, the nearest one."""
        times, poses = zip(*self._samples, strict=True)
        return np.array([np.interp(time, times, axis) for axis in np.transpose(poses)])
