"""Views from a camera's topic."""

import time
from collections.abc import Callable
from functools import partial

from builtin_interfaces.msg import Time
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from rclpy.subscription import Subscription
from sensor_msgs.msg import CompressedImage, Image

from nav_wam_ros.camera.images import decode_panorama, fit_panorama
from nav_wam_ros.camera.pacing import Pacer
from nav_wam_ros.camera.raw import read_raw
from nav_wam_ros.camera.viewfinder import Viewfinder
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.msg import Capture
from nav_wam_ros.nodes.diagnostics import ERROR, Diagnosis
from nav_wam_ros.nodes.messages import seconds
from nav_wam_ros.nodes.packer import Packer
from nav_wam_ros.nodes.process import GraphNode

MAX_FRAME_BYTES = 128_000_000

_VIDEO_FORMATS = ("h264", "h265", "hevc")
"""Some drivers send these as compressed images, beside the decoded frames."""

_DEPTH = 2
"""With one, a large frame that is still arriving in pieces is pushed out by the next."""

_LOSSY_RAW = (
    "{0} is raw and best-effort, so DDS may lose large frames: "
    "if none arrives, publish it reliably or as {0}/compressed"
)

_FORGIVEN = 10.0
"""Seconds of good frames after which a complaint is forgotten."""

_FOREIGN_CLOCK = 10.0
"""A stamp that is this many seconds from our clock is taken to come from another."""


class TopicSource:
    """Passes on the newest frame as it arrives, so a dead camera is noticed at once.

    `complaint` says why the last frame that was ignored was.
    """

    def __init__(
        self,
        node: GraphNode,
        viewfinder: Viewfinder,
        pack: Packer,
        publish: Callable[[Capture], None],
    ) -> None:
        self._node, self._viewfinder, self._pack, self._publish = node, viewfinder, pack, publish
        self.topic = "dual_fisheye/image" if viewfinder.settings.fisheye else "panorama"
        self._kinds = {self.topic: Image, f"{self.topic}/compressed": CompressedImage}
        self._subscriptions: dict[str, Subscription] = {}
        self._pacer = Pacer()
        self._last_stamp = self._complained = 0.0
        self.complaint = ""
        node.every(0.2, self._subscribe)

    def _subscribe(self) -> None:
        """Match each topic's publishers.

        A reliable subscriber hears nothing from a best-effort camera, and a best-effort one loses
        the large frames of a reliable camera.
        """
        for topic, kind in self._kinds.items():
            publishers = self._node.get_publishers_info_by_topic(
                self._node.resolve_topic_name(topic)
            )
            offered = {publisher.qos_profile.reliability for publisher in publishers}
            lossy = ReliabilityPolicy.BEST_EFFORT in offered or not offered
            wanted = ReliabilityPolicy.BEST_EFFORT if lossy else ReliabilityPolicy.RELIABLE
            if kind is Image and ReliabilityPolicy.BEST_EFFORT in offered:
                self._node.get_logger().warning(_LOSSY_RAW.format(topic), once=True)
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
        if not self._pacer.is_due(now):
            return
        if len(data) > MAX_FRAME_BYTES:
            self._complain(f"ignoring {topic}: a frame may have at most {MAX_FRAME_BYTES} bytes")
            return
        frame = deserialize_message(data, self._kinds[topic])
        stamp = seconds(frame.header.stamp)
        if (stamp and stamp == self._last_stamp) or getattr(frame, "format", "") in _VIDEO_FORMATS:
            return
        self._last_stamp = stamp
        self._pacer.take(now)
        width = self._viewfinder.projection.width
        try:
            if isinstance(frame, Image):
                pixels = read_raw(frame, fit_panorama(width))
            else:
                pixels = decode_panorama(frame.data.tobytes(), width)
            capture = self._pack(self._viewfinder(pixels), pixels)
        except NavWamError as error:
            self._complain(f"ignoring {topic}: {error}")
            return
        self.complaint = "" if now - self._complained > _FORGIVEN else self.complaint
        capture.views.image.header.frame_id = frame.header.frame_id
        capture.views.image.header.stamp = _capture_stamp(frame.header.stamp, received)
        self._publish(capture)

    def diagnose(self) -> Diagnosis:
        """Whether frames are coming, and why not."""
        if self._pack.is_flowing:
            return self._pack.diagnose(f"reading {self.topic}")
        return Diagnosis(ERROR, self.complaint or f"no new frame is arriving on {self.topic}")

    def _complain(self, complaint: str) -> None:
        self._complained = time.monotonic()
        if complaint != self.complaint:
            self.complaint = complaint
            self._node.get_logger().error(complaint)


def _capture_stamp(stamp: Time, received: Time) -> Time:
    return stamp if 0.0 <= seconds(received) - seconds(stamp) < _FOREIGN_CLOCK else received
