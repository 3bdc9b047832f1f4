"""The settings that connect the executor to the rest of a robot. No ROS is imported."""

from dataclasses import asdict, dataclass

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.settings import Settings, setting
from nav_wam_ros.nodes.settings import check_ros_name


@dataclass(frozen=True)
class TopicSettings(Settings):
    """The robot's own names for the topics of a live source."""

    cmd_vel_topic: str = setting("cmd_vel", "Where a live source's commands go")
    odom_topic: str = setting("odom", "Where odometry comes from")
    scan_topic: str = setting("scan", "Where laser scans come from")

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, topic in asdict(self).items():
            check_ros_name(name, topic)

    @property
    def remaps(self) -> list[str]:
        """The rules that move those topics which are not at their default."""
        pairs = ((getattr(TopicSettings, name), topic) for name, topic in asdict(self).items())
        return [f"{default}:={topic}" for default, topic in pairs if topic != default]


@dataclass(frozen=True)
class HandsetSettings(Settings):
    """How a person beside the robot keeps control of it."""

    deadman_topic: str = setting("", "The robot moves only while this topic keeps saying so")
    deadman_button: int = setting(
        -1, "That topic is a Joy, and this button must be held; -1 for a Bool", (-1, 255)
    )
    manual_topic: str = setting("", "Any motion on this Twist or TwistStamped topic aborts a goal")

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("deadman_topic", "manual_topic"):
            if topic := getattr(self, name):
                check_ros_name(name, topic)
        if self.deadman_button >= 0 and not self.deadman_topic:
            raise NavWamError("deadman_button needs a deadman_topic, such as joy")


@dataclass(frozen=True)
class ScanSettings(Settings):
    """Whether there is a laser scanner, and where it sits on the robot."""

    use_scan: str = setting(
        "auto",
        "auto: once scan has a publisher; always: never move without it",
        choices=("auto", "always", "never"),
    )
    scan_x: float = setting(0.0, "The scanner, ahead of the robot's centre (m)", (-2.0, 2.0))
    scan_y: float = setting(0.0, "The scanner, left of the robot's centre (m)", (-2.0, 2.0))
    scan_yaw: float = setting(
        0.0, "Where its angle 0 points, left of ahead (degrees)", (-360.0, 360.0)
    )
    scan_upside_down: bool = setting(False, "Its angles run clockwise, seen from above")
    scan_min_range: float = setting(0.0, "Nearer returns are the robot itself (m)", (0.0, 1.0))
