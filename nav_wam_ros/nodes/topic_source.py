"""Panoramas from a camera's topic."""

import math
import time
from functools import partial

from builtin_interfaces.msg import Time
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from rclpy.subscription import Subscription
from sensor_msgs.msg import CompressedImage, Image

from nav_wam_ros.camera.images import decode_panorama
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import TICK
from nav_wam_ros.core.projection import Projection, project
from nav_wam_ros.msg import Capture
from nav_wam_ros.nodes.graph import CAPTURE
from nav_wam_ros.nodes.images import read_image
from nav_wam_ros.nodes.messages import seconds, views_message
from nav_wam_ros.nodes.process import LATEST, GraphNode

PROJECTION = Projection(width=1440)
"""An exact half or quarter of an X4's frames, at which a JPEG decodes several times faster."""

_TOPICS = {"panorama": Image, "panorama/compressed": CompressedImage}

_DEPTH = 2
"""With one, a large frame that is still arriving in pieces is pushed out by the next."""

_LOSSY_RAW = (
    "panorama is raw and best-effort, so DDS may lose large frames: "
    "if none arrives, publish it reliably or as panorama/compressed"
)

_FOREIGN_CLOCK = 10.0
"""A stamp that is this many seconds from our clock is taken to come from another."""


class TopicSource:
    """Passes on the newest panorama as it arrives, so a dead camera is noticed at once."""

    def __init__(self, node: GraphNode) -> None:
        self._node = node
        self._output = node.create_publisher(Capture, CAPTURE, LATEST)
        self._subscriptions: dict[str, Subscription] = {}
        self._due = -math.inf
        self._last_stamp = 0.0
        self._complaint = ""
        node.every(0.2, self._subscribe)

    def _subscribe(self) -> None:
        """Match each topic's publishers.

        A reliable subscriber hears nothing from a best-effort camera, and a best-effort one loses
        the large frames of a reliable camera.
        """
        for topic, kind in _TOPICS.items():
            publishers = self._node.get_publishers_info_by_topic(
                self._node.resolve_topic_name(topic)
            )
            offered = {publisher.qos_profile.reliability for publisher in publishers}
            lossy = ReliabilityPolicy.BEST_EFFORT in offered or not offered
            wanted = ReliabilityPolicy.BEST_EFFORT if lossy else ReliabilityPolicy.RELIABLE
            if kind is Image and ReliabilityPolicy.BEST_EFFORT in offered:
                self._node.get_logger().warning(_LOSSY_RAW, once=True)
            present = self._subscriptions.get(topic)
            if present and (not offered or present.qos_profile.reliability == wanted):
                continue
            if present:
                self._node.destroy_subscription(present)
            # Raw, so that the frames between ticks are never deserialised.
            self._subscriptions[topic] = self._node.create_subscription(
                kind,
                topic,
                partial(self._on_frame, topic),
                QoSProfile(depth=_DEPTH, reliability=wanted),
                raw=True,
            )

    def _on_frame(self, topic: str, data: bytes) -> None:
        now, received = time.monotonic(), self._node.get_clock().now().to_msg()
        if now < self._due:
            return
        frame = deserialize_message(data, _TOPICS[topic])
        stamp = seconds(frame.header.stamp)
        if stamp and stamp == self._last_stamp:
            return
        self._last_stamp = stamp
        # Half a tick of slack lets every frame of a camera at the tick rate through.
        self._due = max(self._due + TICK, now + TICK / 2)
        try:
            if isinstance(frame, Image):
                panorama = read_image(frame, PROJECTION.width)
            else:
                panorama = decode_panorama(frame.data.tobytes(), PROJECTION.width)
        except NavWamError as error:
            self._complain(f"ignoring {topic}: {error}")
            return
        views = views_message(project(panorama, PROJECTION))
        views.image.header.frame_id = frame.header.frame_id
        views.image.header.stamp = _capture_stamp(frame.header.stamp, received)
        self._output.publish(Capture(views=views))

    def _complain(self, complaint: str) -> None:
        if complaint != self._complaint:
            self._complaint = complaint
            self._node.get_logger().error(complaint)


def _capture_stamp(stamp: Time, received: Time) -> Time:
    return stamp if 0.0 <= seconds(received) - seconds(stamp) < _FOREIGN_CLOCK else received
