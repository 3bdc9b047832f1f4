"""A node that listens to a running graph's views, and moves nothing."""

import math
import re
import time
from collections.abc import Callable

from nav_wam_ros.camera.frames import View
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.msg import Sight
from nav_wam_ros.nodes.graph import PREFIX, SIGHT
from nav_wam_ros.nodes.messages import read_pose, read_views, seconds
from nav_wam_ros.nodes.process import GraphNode, run_node

PATIENCE = 5.0
"""Seconds to wait for a graph, and then for its first view."""

Watcher = Callable[[View], bool]
"""Takes a view, and says whether to go on."""


class _Listener(GraphNode):
    def __init__(self, namespace: str, watch: Watcher) -> None:
        super().__init__("recorder")
        self._wanted, self._watch = namespace.rstrip("/"), watch
        self._topics: list[str] = []
        self._since, self._heard = time.monotonic(), -math.inf
        self.every(0.1, self._check)

    def _check(self) -> None:
        now = time.monotonic()
        if self.done:
            return
        if self._heard > -math.inf:
            if not any(map(self.count_publishers, self._topics)):
                raise NavWamError("the graph has stopped")
            if now - self._heard > PATIENCE:
                self.get_logger().warning("no views are arriving", throttle_duration_sec=PATIENCE)
            return
        graphs = self._graphs()
        for topic, namespace in graphs.items():
            if namespace == self._wanted and topic not in self._topics:
                self._topics.append(topic)
                self._since = now
                self.create_subscription(Sight, topic, self._on_sight, 10)
        if now - self._since > PATIENCE:
            raise NavWamError(self._complaint(sorted(set(graphs.values()))))

    def _graphs(self) -> dict[str, str]:
        """The namespace of each graph on the domain, by the name of its topic."""
        names = (name for name, _ in self.get_topic_names_and_types())
        matches = (re.fullmatch(rf"(.*)/{PREFIX}\w+/{SIGHT}", name) for name in names)
        return {one[0]: one[1] for one in matches if one and self.count_publishers(one[0])}

    def _complaint(self, namespaces: list[str]) -> str:
        if self._wanted in namespaces:
            return "the graph is running, but no views come: check that its camera is publishing"
        hint = (
            f"try --namespace {' or '.join(name or '/' for name in namespaces)}"
            if namespaces
            else "start one, as in `nav-wam up image_goal_nav`, with the same ROS_DOMAIN_ID"
        )
        return f"no graph is running in the namespace {self._wanted or '/'}: {hint}"

    def _on_sight(self, sight: Sight) -> None:
        self._heard = time.monotonic()
        if sight.ended and sight.has_odometry and not self.done:
            raise NavWamError(sight.ended)
        pose = read_pose(sight.pose.pose) if sight.has_odometry else None
        taken = seconds(sight.views.image.header.stamp)
        view = View(read_views(sight.views), pose, taken, sight.camera_height)
        if not (self.done or self._watch(view)):
            self.done = True


def listen(namespace: str, watch: Watcher) -> int:
    """Show `watch` each view until it has enough or a signal comes, and give the exit status."""
    return run_node("nav-wam", lambda: _Listener(namespace, watch))
