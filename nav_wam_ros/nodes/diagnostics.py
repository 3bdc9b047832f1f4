"""A node's entry on /diagnostics."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from std_msgs.msg import Header

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR

PERIOD = 1.0


class Diagnosis(NamedTuple):
    """How a node is doing."""

    level: bytes
    message: str
    values: Mapping[str, object] = {}
    hardware: str = ""


class Diagnostics:
    """Publishes what `source` says, under the node's full name."""

    def __init__(self, node: Node) -> None:
        self.source: Callable[[], Diagnosis] = lambda: Diagnosis(WARN, "starting")
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)

    def publish(self) -> None:
        """Publish now."""
        level, message, values, hardware = self.source()
        status = DiagnosticStatus(
            level=level,
            name=self._node.get_fully_qualified_name(),
            # A file's name need not be UTF-8, but a message must.
            message=message.encode(errors="backslashreplace").decode(),
            hardware_id=hardware,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        header = Header(stamp=self._node.get_clock().now().to_msg())
        self._publisher.publish(DiagnosticArray(header=header, status=[status]))
