"""The test stand: the programs of a benchmark, and the node that plays robot and user to them."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import rclpy
from builtin_interfaces.msg import Time
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import CompressedImage

from nav_wam_ros.core.controller import STILL, Velocity
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.msg import Status
from nav_wam_ros.nodes.actions import ACTIONS, FOLLOW, Action
from nav_wam_ros.nodes.bench.program import Program
from nav_wam_ros.nodes.messages import jpeg_message, pose_message

Value = TypeVar("Value")

PATIENCE = 120.0


class Stand(ExitStack):
    """Messages are received only while something is waited for. Names are under `namespace`."""

    def __init__(self, namespace: str = "/") -> None:
        super().__init__()
        self._folder = Path(self.enter_context(TemporaryDirectory()))
        self._programs: list[Program] = []
        rclpy.init(
            args=["--ros-args", "--log-level", "error"],
            signal_handler_options=SignalHandlerOptions.NO,
        )
        self.callback(rclpy.shutdown)
        self.node = rclpy.create_node("bench", namespace=namespace)
        self._spinner = SingleThreadedExecutor()
        self._spinner.add_node(self.node)
        self.callback(self._spinner.shutdown)

    def start(self, *command: str) -> Program:
        """Run a program until the stand closes."""
        program = Program(command, self._folder / f"{len(self._programs)}.log")
        self._programs.append(program)
        self.callback(program.kill)
        return program

    def stamp(self) -> Time:
        """The present."""
        return self.node.get_clock().now().to_msg()

    def within(self, seconds: float, condition: Callable[[], Value]) -> Value:
        """The first true value of `condition`, or its last after `seconds`."""
        end = time.monotonic() + seconds
        while not (value := condition()) and (left := end - time.monotonic()) > 0:
            self._spinner.spin_once(timeout_sec=min(left, 0.05))
        return value

    def pause(self, seconds: float) -> None:
        """Let time pass."""
        self.within(seconds, lambda: False)

    def until(self, what: str, condition: Callable[[], Value], seconds: float = PATIENCE) -> Value:
        """The first true value of `condition`. Without one, `what` did not happen."""
        if value := self.within(seconds, lambda: condition() or self._failed()) and condition():
            return value
        suspects = self._failed() or self._programs[-2:]
        lines = [line for one in suspects for line in one.output.splitlines()[-2:]]
        raise NavWamError(f"waited in vain for {what}; the last words were: {' | '.join(lines)}")

    def _failed(self) -> list[Program]:
        return [program for program in self._programs if program.process.poll() == 1]


class Robot:
    """A robot's topics and actions. `command` and `status` are the newest."""

    def __init__(self, stand: Stand, prefix: str = "") -> None:
        node, self._stand = stand.node, stand
        self.command, self.status = STILL, Status()
        self.on_command: Callable[[], None] = lambda: None
        self.on_status: Callable[[], None] = lambda: None
        self._images = node.create_publisher(CompressedImage, f"{prefix}panorama/compressed", 2)
        self._odometry = node.create_publisher(Odometry, f"{prefix}odom", 10)
        node.create_subscription(TwistStamped, f"{prefix}cmd_vel", self._hear_command, 10)
        node.create_subscription(Status, f"{prefix}status", self._hear_status, 50)
        self._clients = {
            one: ActionClient(node, one.kind, f"{prefix}{one.name}") for one in ACTIONS
        }

    def show(self, jpeg: bytes, stamp: Time | None = None) -> None:
        """Publish a panorama."""
        image = jpeg_message(jpeg)
        image.header.stamp = stamp or self._stand.stamp()
        self._images.publish(image)

    def stand_at(self, pose: Array) -> None:
        """Publish odometry."""
        odometry = Odometry()
        odometry.header.stamp, odometry.pose.pose = self._stand.stamp(), pose_message(pose)
        self._odometry.publish(odometry)

    def send_goal(self, action: Action = FOLLOW, **fields: object) -> Any:
        """The handle of a goal, once it has been accepted."""
        client = self._clients[action]
        self._stand.until("the executor", client.server_is_ready)
        sent = client.send_goal_async(action.kind.Goal(**fields))
        self._stand.until("the goal to be accepted", sent.done)
        return sent.result()

    def _hear_command(self, command: TwistStamped) -> None:
        self.command = Velocity(command.twist.linear.x, command.twist.angular.z)
        self.on_command()

    def _hear_status(self, status: Status) -> None:
        self.status = status
        self.on_status()
