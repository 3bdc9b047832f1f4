"""The person beside the robot: their deadman, and their joystick's commands."""

from collections.abc import Callable

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from sensor_msgs.msg import Joy
from std_msgs.msg import Bool

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.executor import Executor
from nav_wam_ros.core.status import Reason
from nav_wam_ros.nodes.process import NEWEST, GraphNode
from nav_wam_ros.nodes.wiring import HandsetSettings

_TWISTS = {f"geometry_msgs/msg/{kind.__name__}": kind for kind in (Twist, TwistStamped)}

_EACH = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)


class Handset:
    """Hears whichever is configured, and calls `changed` when the robot may have to stop."""

    def __init__(
        self,
        node: GraphNode,
        core: Executor,
        command_topic: str,
        now: Callable[[], float],
        changed: Callable[[], None],
    ) -> None:
        self._node, self._core, self._now, self._changed = node, core, now, changed
        self._settings = settings = node.settings(HandsetSettings)
        self._manual: Subscription | None = None
        if settings.deadman_topic:
            core.inputs.on_deadman(False, 0.0)
            kind = Joy if settings.deadman_button >= 0 else Bool
            node.create_subscription(kind, settings.deadman_topic, self._on_deadman, NEWEST)
        if settings.manual_topic:
            if node.resolve_topic_name(settings.manual_topic) == command_topic:
                raise NavWamError(
                    f"manual_topic must not be {command_topic}, where the executor's own commands "
                    "go: give the joystick a topic of its own, and join the two with twist_mux"
                )
            node.every(0.2, self._subscribe_manual)

    def _on_deadman(self, message: Joy | Bool) -> None:
        button = self._settings.deadman_button
        held = message.data if button < 0 else any(message.buttons[button : button + 1])
        self._core.inputs.on_deadman(held, self._now())
        if not held:
            self._changed()

    def _subscribe_manual(self) -> None:
        """A node can have a topic in only one type, so it takes that of the publishers."""
        topic = self._node.resolve_topic_name(self._settings.manual_topic)
        offered = [one.topic_type for one in self._node.get_publishers_info_by_topic(topic)]
        kinds = [_TWISTS[name] for name in offered if name in _TWISTS]
        if self._manual and (not kinds or self._manual.msg_type in kinds):
            return
        if self._manual:
            self._node.destroy_subscription(self._manual)
        kind = kinds[0] if kinds else TwistStamped
        self._manual = self._node.create_subscription(kind, topic, self._on_manual, _EACH)

    def _on_manual(self, command: Twist | TwistStamped) -> None:
        if getattr(command, "twist", command) != Twist():
            self._core.stop(Reason.MANUAL_DRIVING)
            self._changed()
