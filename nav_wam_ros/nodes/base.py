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
    """The only publisher of velocity commands. `velocity` is the last one.

    An `orphaned` base was left by an executor that was killed, and gets zeros once it listens.
    """

    def __init__(
        self, node: GraphNode, topic: str, settings: RobotSettings, orphaned: bool
    ) -> None:
        self.velocity = STILL
        self._node, self._settings, self._orphaned = node, settings, orphaned
        self._zeros_left = 0
        kind = TwistStamped if settings.enable_stamped_cmd_vel else Twist
        self._publisher = node.create_publisher(kind, topic, 10)
        self.topic: str = node.resolve_topic_name(topic)

    def takes_other_type(self) -> bool:
        """Whether the topic has subscribers, and all are of the type that is not being sent."""
        listeners = self._node.get_subscriptions_info_by_topic(self.topic)
        other = Twist if self._settings.enable_stamped_cmd_vel else TwistStamped
        types = {listener.topic_type for listener in listeners}
        return types == {f"geometry_msgs/msg/{other.__name__}"}

    def send(self, command: Command, stamp: Time) -> None:
        """Publish `command`, unless the executor is idle and has said so often enough."""
        if self._orphaned and self._publisher.get_subscription_count():
            self._orphaned, self._zeros_left = False, IDLE_ZEROS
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
