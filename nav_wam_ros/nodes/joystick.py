"""Driving the simulated robot by hand, on sim/cmd_vel, while no goal does."""

import math
import time

from geometry_msgs.msg import Twist, TwistStamped

from nav_wam_ros.core.controller import STILL, Velocity
from nav_wam_ros.nodes.process import GraphNode

TIMEOUT = 0.5
"""Seconds for which a command holds, as on a real base."""


class Joystick:
    """The newest command on the topic, which also carries the executor's."""

    def __init__(self, node: GraphNode, stamped: bool) -> None:
        self._velocity, self._time = STILL, -math.inf
        self._muted = False
        node.create_subscription(TwistStamped if stamped else Twist, "sim/cmd_vel", self._hear, 10)

    @property
    def velocity(self) -> Velocity:
        """What the base should do now."""
        return self._velocity if time.monotonic() - self._time < TIMEOUT else STILL

    def mute(self) -> None:
        """The executor is driving: take nothing until its zeros have come."""
        self._velocity, self._muted = STILL, True

    def _hear(self, command: Twist | TwistStamped) -> None:
        twist = getattr(command, "twist", command)
        velocity = Velocity(twist.linear.x, twist.angular.z)
        self._muted &= velocity != STILL
        if not self._muted and all(map(math.isfinite, velocity)):
            self._velocity, self._time = velocity, time.monotonic()
