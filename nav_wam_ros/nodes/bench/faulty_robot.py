"""A stand-in robot whose camera, odometry, clock, scanner and deadman can each be broken."""

import itertools
import math
import time

import cv2
import numpy as np
from geometry_msgs.msg import TwistStamped
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Bool

from nav_wam_ros.camera.images import encode_jpeg
from nav_wam_ros.nodes.bench.stand import Robot, Stand

CAMERA_PERIOD, ODOMETRY_PERIOD = 0.1, 0.05

GUARDED = ("use_sim_time:=true", "deadman_topic:=deadman", "manual_topic:=joystick")
"""The arguments of a graph that hears all of this robot, together with its `scan_topic`."""


def _frames(rng: np.random.Generator, contrast: float, grain: float) -> list[bytes]:
    scene = 128 + contrast * cv2.resize(rng.normal(size=(8, 16, 3)), (1440, 720))
    noisy = (scene + grain * rng.standard_normal(scene.shape, np.float32) for _ in range(7))
    return [encode_jpeg(frame.clip(0, 255).astype(np.uint8), 80) for frame in noisy]


class FaultyRobot(Robot):
    """Drives along x as commanded. `fault` names what is broken, and is empty if nothing is."""

    def __init__(self, stand: Stand) -> None:
        super().__init__(stand)
        node, rng = stand.node, np.random.default_rng(0)
        self.fault = ""
        self._films = {
            "": itertools.cycle(_frames(rng, 40, 2)),
            "camera_noise": itertools.cycle(_frames(rng, 0, 30)),
            "camera_junk": itertools.repeat(rng.bytes(50_000)),
        }
        self._frame = b""
        self._x, self._moved, self._now = 0.0, time.monotonic(), stand.stamp()
        self._emergency_stop = node.create_publisher(Bool, "emergency_stop", 10)
        self._deadman = node.create_publisher(Bool, "deadman", 10)
        self._joystick = node.create_publisher(TwistStamped, "joystick", 10)
        self._scan = node.create_publisher(LaserScan, "laser", 10)
        self._clock = node.create_publisher(Clock, "/clock", 10)
        node.create_timer(CAMERA_PERIOD, self._film)
        node.create_timer(ODOMETRY_PERIOD, self._sense)

    def suffer(self, fault: str) -> None:
        """Begin `fault`, or with none, mend it. What a message can tell is told at once."""
        if "emergency_stop" in (fault, self.fault):
            self._emergency_stop.publish(Bool(data=bool(fault)))
        self.fault = fault
        if fault == "manual_driving":
            command = TwistStamped()
            command.twist.angular.z = 0.5
            self._joystick.publish(command)
        self._x += 2.0 * (fault == "odometry_jumps")
        self._sense()

    def _film(self) -> None:
        if self.fault != "camera_freezes":
            self._frame = next(self._films.get(self.fault, self._films[""]))
        if self.fault != "camera_stops":
            self.show(self._frame)

    def _sense(self) -> None:
        then, self._moved = self._moved, time.monotonic()
        self._x += self.command.linear * (self._moved - then)
        if self.fault != "clock_freezes":
            self._now = self._stand.stamp()
        self._clock.publish(Clock(clock=self._now))
        if self.fault != "odometry_stops":
            self.stand_at(np.array([math.nan if self.fault == "odometry_nan" else self._x, 0, 0]))
        self._deadman.publish(Bool(data=self.fault != "deadman_released"))
        if self.fault != "scan_stops":
            ranges = [0.35 if self.fault == "obstacle" else 5.0] + [5.0] * 719
            scan = LaserScan(angle_increment=math.tau / 720, range_max=10.0, ranges=ranges)
            scan.header.stamp, scan.header.frame_id = self._stand.stamp(), "base_link"
            self._scan.publish(scan)
