"""A node that listens to a robot for `nav-wam doctor`. It publishes nothing."""

import os
import time
from dataclasses import dataclass, field

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.utilities import get_rmw_implementation_identifier

from nav_wam_ros.camera.viewfinder import Viewfinder
from nav_wam_ros.core.projection import Strip
from nav_wam_ros.msg import Capture
from nav_wam_ros.nodes.messages import read_pose, read_views
from nav_wam_ros.nodes.packer import Packer
from nav_wam_ros.nodes.process import NEWEST, GraphNode, run_node
from nav_wam_ros.nodes.topic_source import TopicSource

_SHORTEST, _LONGEST = 3.0, 6.0
"""Seconds of listening, when everything is heard and when something is not."""

_ENOUGH = 5


@dataclass
class Heard:
    """The arrival times of `odometry` and `frames`, and the types of all `topics`, by full name."""

    odometry: list[float] = field(default_factory=list)
    invalid_poses: int = 0
    frames: list[float] = field(default_factory=list)
    strip: Strip | None = None
    camera_topic: str = ""
    odometry_topic: str = ""
    command_topic: str = ""
    complaint: str = ""
    command_types: set[str] = field(default_factory=set)
    topics: dict[str, list[str]] = field(default_factory=dict)


class _Probe(GraphNode):
    def __init__(self, heard: Heard, viewfinder: Viewfinder | None) -> None:
        super().__init__("doctor")
        self._heard, self._began = heard, time.monotonic()
        self._camera = viewfinder and TopicSource(self, viewfinder, Packer(), self._on_capture)
        self.create_subscription(Odometry, "odom", self._on_odometry, NEWEST)
        self.every(0.2, self._check)

    def _on_capture(self, capture: Capture) -> None:
        self._heard.frames.append(time.monotonic())
        self._heard.strip = read_views(capture.views)

    def _on_odometry(self, odometry: Odometry) -> None:
        self._heard.odometry.append(time.monotonic())
        self._heard.invalid_poses += not np.isfinite(read_pose(odometry.pose.pose)).all()

    def _check(self) -> None:
        heard = self._heard
        heard.odometry_topic, heard.command_topic = map(
            self.resolve_topic_name, ("odom", "cmd_vel")
        )
        listeners = self.get_subscriptions_info_by_topic(heard.command_topic)
        heard.command_types = {listener.topic_type for listener in listeners}
        counts = [len(heard.odometry), len(heard.frames) if self._camera else _ENOUGH]
        complete = heard.command_types and min(counts) >= _ENOUGH
        if time.monotonic() - self._began < (_SHORTEST if complete else _LONGEST):
            return
        if self._camera:
            heard.camera_topic = self.resolve_topic_name(self._camera.topic)
            heard.complaint = self._camera.complaint
        heard.topics, self.done = dict(self.get_topic_names_and_types()), True


def middleware() -> str:
    """The middleware and the domain, in words."""
    return f"{get_rmw_implementation_identifier()}, domain {os.environ.get('ROS_DOMAIN_ID') or 0}"


def probe(namespace: str, viewfinder: Viewfinder | None, remaps: list[str]) -> Heard:
    """Listen in `namespace` for a few seconds; with a `viewfinder`, to the camera's topic too."""
    heard = Heard()
    arguments = ["--ros-args", "-r", f"__ns:={namespace}", "--log-level", "fatal"]
    arguments += [word for remap in remaps for word in ("-r", remap)]
    run_node("nav-wam", lambda: _Probe(heard, viewfinder), arguments=arguments)
    if not heard.topics:
        raise KeyboardInterrupt
    return heard
