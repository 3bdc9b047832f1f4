"""What is heard over ROS, set against what the graph needs. Importing this needs ROS."""

from nav_wam_ros.doctor.camera import judge_pictures
from nav_wam_ros.doctor.finding import Finding, rate
from nav_wam_ros.nodes.probe import Heard
from nav_wam_ros.nodes.settings import RobotSettings

_TWIST, _STAMPED = "geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"
_LEAST_ODOMETRY = 4.0  # Hz


def _others(heard: Heard, expected: str, *types: str) -> str:
    """A hint at the topics that might be meant."""
    names = [name for name, kinds in heard.topics.items() if set(kinds) & set(types)]
    names = [name for name in names if not name.startswith(expected)]
    return f" (there is {', '.join(names[:5])})" if names else ""


def check_topic(heard: Heard) -> Finding:
    """The frames of `source:=topic`."""
    if heard.frames:
        return judge_pictures(heard.frames, heard.strip)
    topic = heard.camera_topic
    if heard.complaint:
        return Finding("pictures", "failed", heard.complaint, "publish 2:1 frames of that kind")
    hint = _others(heard, topic, "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
    fix = f"start the camera's driver, and remap its topic to {topic} or {topic}/compressed"
    return Finding("pictures", "failed", f"none arrive on {topic}{hint}", fix)


def check_odometry(heard: Heard) -> Finding:
    """Whether valid poses come often enough."""
    topic, hertz = heard.odometry_topic, rate(heard.odometry)
    if not heard.odometry:
        detail = f"none arrives on {topic}{_others(heard, topic, 'nav_msgs/msg/Odometry')}"
        fix = "start the base's driver in this ROS_DOMAIN_ID, and give its topic as odom_topic"
        return Finding("odometry", "failed", detail, fix)
    if heard.invalid_poses:
        detail = f"{heard.invalid_poses} poses on {topic} hold NaN or a quaternion of zeros"
        return Finding(
            "odometry", "failed", detail, "have the base's driver fill in the whole pose"
        )
    detail = f"{hertz:.0f} Hz on {topic}"
    if hertz < _LEAST_ODOMETRY:
        return Finding("odometry", "failed", detail, f"publish at {_LEAST_ODOMETRY:g} Hz or more")
    return Finding("odometry", "ok", detail)


def check_base(heard: Heard, robot: RobotSettings) -> Finding:
    """Whether something takes the type of command that would be sent."""
    topic, stamped = heard.command_topic, robot.enable_stamped_cmd_vel
    ours, other = (_STAMPED, _TWIST) if stamped else (_TWIST, _STAMPED)
    if other in heard.command_types:
        both = ours in heard.command_types
        detail = f"{'one subscriber' if both else 'the base'} takes {other} on {topic}, not {ours}"
        fix = "if that is the base, " * both + f"set enable_stamped_cmd_vel:={not stamped}".lower()
        return Finding("cmd_vel", "warning" if both else "failed", detail, fix)
    if ours in heard.command_types:
        return Finding("cmd_vel", "ok", f"the base takes {ours} on {topic}")
    detail = f"nothing subscribes to {topic}{_others(heard, topic, _TWIST, _STAMPED)}"
    fix = "start the base's driver in this ROS_DOMAIN_ID, and give its topic as cmd_vel_topic"
    return Finding("cmd_vel", "failed", detail, fix)
