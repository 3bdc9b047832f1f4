"""The images and odometry in ROS 1 and ROS 2 bags, read without ROS."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from nav_wam_ros.camera.frames import Frame
from nav_wam_ros.camera.images import Fit, load_image
from nav_wam_ros.camera.raw import read_raw
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import quaternion_yaw
from nav_wam_ros.core.projection import Pixels

IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
ODOMETRY = ("nav_msgs/msg/Odometry",)

_REPAIRS = {
    ".bag": "rosbag reindex",
    ".active": "rosbag reindex",
    ".mcap": "mcap recover",
    ".db3": "sqlite3's .recover",
}
_SAME_CLOCK = 1.0
"""Seconds by which the delays of two topics may differ, if their stamps come from one clock."""


def is_bag(path: Path) -> bool:
    """Whether this is a bag's file, or the folder of a ROS 2 bag."""
    if path.is_dir():
        return (path / "metadata.yaml").is_file() and any(map(_is_storage, path.iterdir()))
    return path.suffix in _REPAIRS


def _is_storage(path: Path) -> bool:
    return bool({".mcap", ".db3"} & set(path.suffixes))


class Bag:
    """An open bag. Times are the messages' stamps, or with `arrival` when they were recorded."""

    def __init__(self, path: Path, reader: Any) -> None:
        self._path, self._reader = path, reader

    def topics(self, types: tuple[str, ...]) -> list[str]:
        """The topics that have messages of any of `types`."""
        connections = self._reader.connections
        return sorted({one.topic for one in connections if one.msgtype in types and one.msgcount})

    def choose(self, types: tuple[str, ...], wanted: str, kind: str, remedy: str) -> str:
        """The `wanted` topic of `types`, or the only one. `remedy` says what to do of several."""
        topics = self.topics(types)
        if not topics:
            others = ", ".join(self._reader.topics) or "none"
            raise NavWamError(
                f"{self._path} has no {kind} ({' or '.join(types)}); its topics are {others}"
            )
        found = [topic for topic in topics if wanted.strip("/") in ("", topic.strip("/"))]
        if len(found) != 1:
            problem = f"no {kind} on {wanted}, but on" if wanted else f"several {kind} topics:"
            raise NavWamError(f"{self._path} has {problem} {', '.join(topics)}; {remedy}")
        return found[0]

    def has_one_clock(self, *topics: str) -> bool:
        """Whether the stamps of `topics` are set, and can be compared with each other."""
        firsts = [next(self._messages(topic)) for topic in topics]
        delays = [arrived - _stamp(message) for arrived, message in firsts]
        stamped = all(_stamp(message) or arrived < _SAME_CLOCK for arrived, message in firsts)
        return stamped and max(delays) - min(delays) < _SAME_CLOCK

    def frames(self, topic: str, arrival: bool) -> Iterator[Frame]:
        """The images on `topic`."""
        for arrived, message in self._messages(topic):
            yield Frame(arrived if arrival else _stamp(message), partial(_pixels, message))

    def poses(self, topic: str, arrival: bool) -> Iterator[tuple[float, float, float, float]]:
        """The time, x, y and yaw of the odometry on `topic`."""
        for arrived, message in self._messages(topic):
            place, turn = message.pose.pose.position, message.pose.pose.orientation
            yield arrived if arrival else _stamp(message), place.x, place.y, quaternion_yaw(turn)

    def _messages(self, topic: str) -> Iterator[tuple[float, Any]]:
        connections = [one for one in self._reader.connections if one.topic == topic]
        with _reading(self._path):
            for connection, arrived, data in self._reader.messages(connections):
                yield arrived / 1e9, self._reader.deserialize(data, connection.msgtype)


@contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    """The bag at `path`."""
    # Imported here, as it takes a quarter of a second.
    from rosbags.highlevel import AnyReader
    from rosbags.typesys import Stores, get_typestore

    with _reading(path):
        # Bags from before Iron do not describe their messages.
        reader = AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE))
        reader.open()
    try:
        yield Bag(path, reader)
    finally:
        reader.close()


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Damage surfaces as errors of rosbags, SQLite, struct and zstd.
        files = [*path.iterdir()] if path.is_dir() else [path]
        tool = next((_REPAIRS[file.suffix] for file in files if file.suffix in _REPAIRS), "")
        remedy = f": repair a copy with {tool}" if tool else ""
        raise NavWamError(f"{path} is cut off or damaged ({error}){remedy}") from error


def _stamp(message: Any) -> float:
    return float(message.header.stamp.sec + message.header.stamp.nanosec / 1e9)


def _pixels(message: Any, fit: Fit) -> Pixels:
    if hasattr(message, "encoding"):
        return read_raw(message, fit)
    return load_image(io.BytesIO(message.data), fit)
