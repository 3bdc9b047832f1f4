"""The capture node: panoramas from a topic or a recording become views, one a tick."""

import math
import time
from functools import partial

from builtin_interfaces.msg import Time
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from rclpy.subscription import Subscription
from sensor_msgs.msg import CompressedImage, Image

from nav_wam_ros.camera.images import decode_panorama
from nav_wam_ros.camera.recording import Recording
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import TICK
from nav_wam_ros.core.projection import Pixels, Projection, project
from nav_wam_ros.msg import Capture, Pace, Views
from nav_wam_ros.nodes.graph import CAPTURE, PACE
from nav_wam_ros.nodes.images import read_image
from nav_wam_ros.nodes.messages import seconds, views_message
from nav_wam_ros.nodes.process import LATEST, GraphNode
from nav_wam_ros.nodes.settings import SourceSettings

_TOPICS = {"panorama": Image, "panorama/compressed": CompressedImage}

_FOREIGN_CLOCK = 10.0
"""A stamp that is this many seconds from our clock is taken to come from another."""


def _views(panorama: Pixels) -> Views:
    return views_message(project(panorama, Projection()))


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
                QoSProfile(depth=1, reliability=wanted),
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
            raw = isinstance(frame, Image)
            views = _views(read_image(frame) if raw else decode_panorama(frame.data.tobytes()))
        except NavWamError as error:
            self._complain(f"ignoring {topic}: {error}")
            return
        views.image.header.frame_id = frame.header.frame_id
        views.image.header.stamp = _capture_stamp(frame.header.stamp, received)
        self._output.publish(Capture(views=views))

    def _complain(self, complaint: str) -> None:
        if complaint != self._complaint:
            self._complaint = complaint
            self._node.get_logger().error(complaint)


def _capture_stamp(stamp: Time, received: Time) -> Time:
    return stamp if 0.0 <= seconds(received) - seconds(stamp) < _FOREIGN_CLOCK else received


class RecordedSource:
    """Plays a frame a tick while a goal is under way, and otherwise repeats the present one.

    A photo never ends. Anything else does, and starts again for the next goal.
    """

    def __init__(self, node: GraphNode, recording: Recording) -> None:
        self._node, self._recording = node, recording
        self._playing = False
        self._rewind()
        self._output = node.create_publisher(Capture, CAPTURE, LATEST)
        node.create_subscription(Pace, PACE, self._on_pace, LATEST)
        node.every(TICK, self._tick)

    def _rewind(self) -> None:
        self._frames = iter(self._recording)
        self._capture = Capture(views=_views(next(self._frames)))

    def _on_pace(self, pace: Pace) -> None:
        self._playing = pace.playing

    def _tick(self) -> None:
        if self._capture.ended and not self._playing:
            self._rewind()
        self._capture.views.image.header.stamp = self._node.get_clock().now().to_msg()
        self._output.publish(self._capture)
        if self._playing and not self._capture.ended and self._recording.kind != "photo":
            # The next frame is decoded now, so that its stamp is not older than its publication.
            try:
                self._capture.views = _views(next(self._frames))
            except StopIteration:
                self._capture.ended = f"the recording {self._recording.path} has ended"
            except NavWamError as error:
                self._capture.ended = f"the recording cannot go on: {error}"


def create() -> GraphNode:
    """The capture node, reading the source that its parameters name."""
    node = GraphNode("capture")
    source = node.settings(SourceSettings)
    if source.live:
        TopicSource(node)
    else:
        RecordedSource(node, Recording(source.source, Projection().width))
    return node
