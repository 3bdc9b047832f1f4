"""The laser scanner, if the robot has one."""

import math
from collections.abc import Callable

import numpy as np
from sensor_msgs.msg import LaserScan

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.inputs import Inputs
from nav_wam_ros.nodes.messages import seconds
from nav_wam_ros.nodes.process import NEWEST, GraphNode
from nav_wam_ros.nodes.wiring import ScanSettings

MAX_RAYS = 20_000

_OLDEST = 0.3
"""A stamp further back than this many seconds is taken to be from another clock."""


def read_scan(scan: LaserScan, mount: ScanSettings) -> Array:
    """The points (N, 2) in the robot's frame. As in REP 117, -inf is too near and inf is free."""
    if not 0 < len(scan.ranges) <= MAX_RAYS:
        raise NavWamError(f"a scan has 1 to {MAX_RAYS} ranges, not {len(scan.ranges)}")
    ranges = np.asarray(scan.ranges, float)
    spread = scan.angle_increment or len(ranges) == 1
    if not (spread and math.isfinite(scan.angle_min + scan.angle_increment + scan.range_min)):
        raise NavWamError("its angles or range_min are not filled in")
    if not ((ranges > 0.0) | (ranges == -math.inf)).any():
        raise NavWamError("none of its ranges is a measurement")
    nearest = max(scan.range_min, mount.scan_min_range, 1e-3)
    ranges[ranges == -math.inf] = nearest if nearest > mount.scan_min_range else math.nan
    (rays,) = np.nonzero(np.isfinite(ranges) & (ranges >= nearest))
    angles = scan.angle_min + rays * scan.angle_increment
    angles = math.radians(mount.scan_yaw) + (-angles if mount.scan_upside_down else angles)
    points = ranges[rays, None] * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return np.asarray(points + np.array([mount.scan_x, mount.scan_y]))


class Scanner:
    """Gives `inputs` each scan, and then calls `changed`. An invalid one counts as none."""

    def __init__(
        self,
        node: GraphNode,
        inputs: Inputs,
        base_frame: str,
        now: Callable[[], float],
        changed: Callable[[], None],
    ) -> None:
        self._node, self._inputs, self._now, self._changed = node, inputs, now, changed
        self._mount, self._base_frame = node.settings(ScanSettings), base_frame
        self._stamp = 0.0
        if self._mount.use_scan != "never":
            node.create_subscription(LaserScan, "scan", self._on_scan, NEWEST)
            node.every(0.2, self._look_for_scanner)
            self._look_for_scanner()

    def _look_for_scanner(self) -> None:
        topic = self._node.resolve_topic_name("scan")
        if self._mount.use_scan == "always" or self._node.count_publishers(topic):
            self._inputs.expect_scan()

    def _on_scan(self, scan: LaserScan) -> None:
        last, self._stamp = self._stamp, seconds(scan.header.stamp)
        if self._stamp == last != 0.0:
            return
        mount, log = self._mount, self._node.get_logger()
        try:
            points = read_scan(scan, mount)
        except NavWamError as error:
            log.error(f"ignoring scan: {error}", throttle_duration_sec=10.0)
            return
        if scan.header.frame_id != self._base_frame:
            log.info(
                f"the scanner {scan.header.frame_id!r} is taken to sit at scan_x {mount.scan_x:g}, "
                f"scan_y {mount.scan_y:g} and scan_yaw {mount.scan_yaw:g}",
                once=True,
            )
        age = seconds(self._node.get_clock().now().to_msg()) - self._stamp
        now = self._now()
        self._inputs.on_scan(points, now - min(max(age, 0.0), _OLDEST), now)
        self._changed()
