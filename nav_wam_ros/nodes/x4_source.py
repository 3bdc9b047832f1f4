"""Views from an X4 on USB, and its state on /diagnostics."""

import threading
import time
from collections import deque
from collections.abc import Callable

from nav_msgs.msg import Odometry

from nav_wam_ros.camera.settings import X4Settings
from nav_wam_ros.camera.viewfinder import Viewfinder
from nav_wam_ros.camera.x4.events import CameraError, Event, Fault, Frame
from nav_wam_ros.camera.x4.feed import Feed
from nav_wam_ros.camera.x4.heading import Heading
from nav_wam_ros.camera.x4.supervisor import X4
from nav_wam_ros.msg import Capture
from nav_wam_ros.nodes.diagnostics import ERROR, OK, PERIOD, WARN, Diagnosis
from nav_wam_ros.nodes.messages import read_pose, seconds, stamp_message
from nav_wam_ros.nodes.packer import Packer
from nav_wam_ros.nodes.process import NEWEST, GraphNode

_SILENCE = 1.0
"""Seconds without a frame that are a fault, though the driver has named none."""


class X4Source:
    """A thread waits for the camera. All else happens in the node's callbacks."""

    def __init__(
        self,
        node: GraphNode,
        source: str,
        viewfinder: Viewfinder,
        pack: Packer,
        publish: Callable[[Capture], None],
    ) -> None:
        self._node, self._settings = node, node.settings(X4Settings)
        self._feed, self._heading = Feed(viewfinder), Heading(self._settings)
        self._pack, self._publish = pack, publish
        self._said = ""
        self._last_frame: float | None = None
        node.create_subscription(Odometry, "odom", self._on_odometry, NEWEST)
        node.every(PERIOD, self._log_news)

        self._camera = X4(source, viewfinder.projection.width)
        self._events: deque[Event] = deque()
        self._bell = node.create_guard_condition(self._on_events)
        self._thread = threading.Thread(target=self._wait_for_events, daemon=True)
        self._thread.start()
        node.on_close(self._close)

    def _wait_for_events(self) -> None:
        try:
            for event in self._camera.events():
                self._events.append(event)
                self._bell.trigger()
        finally:
            self._node.done = True

    def _close(self) -> None:
        self._camera.stop()
        self._thread.join()

    def _on_odometry(self, odometry: Odometry) -> None:
        self._heading.add(read_pose(odometry.pose.pose), time.monotonic())

    def _on_events(self) -> None:
        while self._events:
            event = self._events.popleft()
            if isinstance(event, Frame):
                self._on_frame(event)
            else:
                self._feed.take(event)
            self._log_news()

    def _on_frame(self, frame: Frame) -> None:
        taken = frame.arrived - self._settings.camera_delay
        # A frame that waited, in a stalled process, does not show the present.
        if time.monotonic() - frame.arrived > _SILENCE:
            return
        if strip := self._feed.take(frame, self._heading.correction(taken)):
            if self._feed.facts["mode"] != "sdk":
                self._heading.see(strip, taken)
            capture, self._last_frame = self._pack(strip, frame.pixels), frame.arrived
            now = seconds(self._node.get_clock().now().to_msg())
            stamp = stamp_message(max(now - (time.monotonic() - taken), 0.0))
            capture.views.image.header.stamp = stamp
            self._publish(capture)

    def diagnose(self) -> Diagnosis:
        """The camera's state, with what is known about it."""
        if self._feed.error:
            level, message = ERROR, str(self._feed.error)
        elif self._last_frame is None:
            level, message = WARN, "CONNECTING: waiting for the first picture"
        elif time.monotonic() - self._last_frame > _SILENCE:
            level, message = ERROR, str(CameraError(Fault.NO_FRAMES))
        elif self._feed.warning:
            level, message = WARN, self._feed.warning
        else:
            level, message = OK, f"STREAMING: in {self._feed.facts['mode']} mode"
        return Diagnosis(level, message, self._feed.facts, "Insta360 X4")

    def _log_news(self) -> None:
        level, message, *_ = self.diagnose()
        if message != self._said:
            self._said = message
            if level == OK:
                self._node.get_logger().info(message)
            else:
                self._node.get_logger().warning(message)
            self._node.diagnostics.publish()
