"""What the executor depends on, and which of it has failed. Times are as in `core.executor`."""

import math

import numpy as np

from nav_wam_ros.core.geometry import Array, compose
from nav_wam_ros.core.odometry import OdometryTrack
from nav_wam_ros.core.pictures import Picture
from nav_wam_ros.core.status import Reason

INPUT_FAULTS = (
    Reason.INFERENCE_UNAVAILABLE,
    Reason.CLOCK_FROZEN,
    Reason.CAMERA_STALE,
    Reason.CAMERA_JUNK,
    Reason.CAMERA_FROZEN,
    Reason.ODOMETRY_STALE,
    Reason.ODOMETRY_JUMP,
    Reason.SCAN_STALE,
    Reason.WRONG_COMMAND_TYPE,
)
"""In the order in which they are reported."""

SETTLING = 1.0
"""Seconds without another jump before odometry is trusted again."""

_FARTHEST = 1e8
"""No odometry frame reaches this many metres."""

_LIVELY = 3
"""A camera whose picture changed this many times in a row has noise, and never repeats one."""

_UNMOVED = 0.02
"""Metres and radians within which a camera without noise may show the same picture."""


class Inputs:
    """The clock, the scan and the deadman are watched once they are heard, or expected.

    `obstacles` (N, 3) are the points of the newest scan, as poses in the odometry frame.
    """

    def __init__(self) -> None:
        self.emergency_stop = self.wrong_command_type = False
        self.inference_ready = True
        self.odometry = OdometryTrack()
        self.obstacles: Array = np.empty((0, 3))
        self._image_time = self._odometry_time = self._jump_time = -math.inf
        self._clock_time = self._scan_time = self._held_time = math.inf
        self._clock = math.nan
        self._picture: Picture | None = None
        self._picture_pose: Array | None = None
        self._changes, self._frozen = 0, False

    def on_image(self, picture: Picture | None, now: float) -> None:
        """An image has come. That of a recording or the simulator has no `picture` to judge."""
        self._image_time, last, self._picture = now, self._picture, picture
        pose = self.odometry.latest if self._odometry_time > -math.inf else None
        if not (picture and last and picture.checksum == last.checksum):
            self._changes, self._frozen, self._picture_pose = self._changes + 1, False, pose
            return
        if pose is None or self._picture_pose is None:
            self._picture_pose = pose
        else:
            self._frozen |= bool(np.abs(pose - self._picture_pose).max() > _UNMOVED)
        self._frozen, self._changes = self._frozen or self._changes >= _LIVELY, 0

    def on_odometry(self, pose: Array, now: float, interval: float) -> bool:
        """Take a pose, unless it is not finite, and say whether it is a jump."""
        if not (np.abs(pose) < _FARTHEST).all():
            return False
        if jumped := self.odometry.is_jump(pose, now, interval):
            self.odometry, self._jump_time = OdometryTrack(), now
        self.odometry.add(pose, now)
        self._odometry_time = now
        return jumped

    def on_clock(self, reading: float, now: float) -> None:
        """The ROS clock shows `reading`."""
        if reading != self._clock:
            self._clock, self._clock_time = reading, now

    def expect_scan(self) -> None:
        """From now on the robot does not move without scans."""
        if self._scan_time == math.inf:
            self._scan_time = -math.inf

    def on_scan(self, points: Array, taken: float, now: float) -> None:
        """Take the points (N, 2) that were around the robot at the time `taken`."""
        self.expect_scan()
        if self._odometry_time > -math.inf:
            self.obstacles = compose(self.odometry.at(taken), np.pad(points, ((0, 0), (0, 1))))
            self._scan_time = now

    def on_deadman(self, held: bool, now: float) -> None:
        """From the first call on, the robot moves only while `held` is being repeated."""
        self._held_time = now if held else -math.inf

    def is_held(self, now: float, timeout: float) -> bool:
        """Whether the deadman, if there is one, lets the robot move."""
        return now - self._held_time <= timeout

    def faults(self, now: float, timeout: float) -> list[Reason]:
        """What has failed or been silent for `timeout`, in the order of INPUT_FAULTS."""
        failed = (
            not self.inference_ready,
            now - self._clock_time > timeout,
            now - self._image_time > timeout,
            self._picture is not None and self._picture.junk,
            self._frozen,
            now - self._odometry_time > timeout,
            now - self._jump_time < SETTLING,
            now - self._scan_time > timeout,
            self.wrong_command_type,
        )
        return [fault for fault, holds in zip(INPUT_FAULTS, failed, strict=True) if holds]
