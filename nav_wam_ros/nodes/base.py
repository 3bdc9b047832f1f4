"""The executor's link to the base: commands out, emergency stop in."""

from collections.abc import Callable

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Twist, TwistStamped
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from std_msgs.msg import Bool, Header

from nav_wam_ros.core.controller import STILL
from nav_wam_ros.core.executor import Command
from nav_wam_ros.core.status import State
from nav_wam_ros.nodes.messages import twist_message
from nav_wam_ros.nodes.process import GraphNode
from nav_wam_ros.nodes.settings import RobotSettings

try:
    from rclpy.event_handler import SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import SubscriptionEventCallbacks

IDLE_ZEROS = 3
"""Zero commands after a goal. Then the topic is left to others, such as a joystick."""


class Base:
    """The only publisher of velocity commands. `velocity` is the last one."""

    def __init__(self, node: GraphNode, topic: str, settings: RobotSettings) -> None:
        self.velocity = STILL
        self._settings = settings
        self._zeros_left = 0
        kind = TwistStamped if settings.enable_stamped_cmd_vel else Twist
        self._publisher = node.create_publisher(kind, topic, 10)

    def send(self, command: Command, stamp: Time) -> None:
        """Publish `command`, unless the executor is idle and has said so often enough."""
        if command.state is not State.IDLE:
            self._zeros_left = IDLE_ZEROS
        elif self._zeros_left:
            self._zeros_left -= 1
        else:
            return
        self.velocity = command.velocity
        twist = twist_message(command.velocity)
        if self._settings.enable_stamped_cmd_vel:
            header = Header(stamp=stamp, frame_id=self._settings.base_frame)
            twist = TwistStamped(header=header, twist=twist)
        self._publisher.publish(twist)


def subscribe_emergency_stop(node: GraphNode, callback: Callable[[bool], None]) -> None:
    """Hear every kind of publisher: no one QoS matches them all and keeps their guarantees."""
    for qos in (
        QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL),
        QoSProfile(depth=10),
        QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT),
    ):
        node.create_subscription(
            Bool,
            "emergency_stop",
            lambda pressed: callback(pressed.data),
            qos,
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
        )
