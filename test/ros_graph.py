"""Real graphs for tests: their processes, a node that watches them, and a stand-in robot.

Waits are for conditions, with a deadline so long that only a failure reaches it.
"""

import array
import itertools
import re
import sys
import time
from pathlib import Path

import numpy as np
import rclpy
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from nav_wam_ros.action import FollowPerson, ImageGoalNav, InstructionNav
from nav_wam_ros.msg import Status
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from red_policy import flickering, red_panorama
from sensor_msgs.msg import CompressedImage, Image

from nav_wam_ros.camera.images import encode_jpeg
from nav_wam_ros.core.status import Reason
from nav_wam_ros.nodes.arguments import parameter_rule
from nav_wam_ros.nodes.bench.program import Program
from nav_wam_ros.nodes.images import image_message
from nav_wam_ros.nodes.messages import pose_message

DEADLINE = 120.0
RED = "follow the red one"
FOLDER = Path(__file__).parent
BEST_EFFORT = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)

PATIENT = (
    "sensor_timeout:=3",
    "plan_timeout:=2",
    "fault_timeout:=60",
    "search_timeout:=120",
    "progress_timeout:=300",
)
"""Arguments under which a loaded machine is not taken for a fault."""


def fake_inference(model="red", *ros_arguments):
    """The command line of the inference node with a fake policy."""
    rule = parameter_rule("model", model)
    return (
        sys.executable,
        str(FOLDER / "fake_inference.py"),
        "--ros-args",
        "-p",
        rule,
        *ros_arguments,
    )


def is_moving(command):
    twist = getattr(command, "twist", command)
    return twist.linear.x != 0.0 or twist.angular.z != 0.0


def compressed_message(pixels):
    return CompressedImage(data=array.array("B", encode_jpeg(pixels)))


def place_errors(log):
    """The metres and degrees (N, 2) that the simulator has logged, after each goal with photos."""
    return np.array(re.findall(r"the robot is ([\d.]+) m and (\d+) degrees", log), float)


class Ros:
    """One ROS domain. Messages are received while the test waits."""

    def __init__(self, folder):
        self._folder, self.programs = folder, []
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context)
        self.node = rclpy.create_node("test", context=self._context)
        self._spinner = SingleThreadedExecutor(context=self._context)
        self._spinner.add_node(self.node)
        self._actions = {}

    def close(self):
        for program in self.programs:
            program.kill()
            print(program.output)
        for client in self._actions.values():
            client.destroy()
        self.node.destroy_node()
        self._context.shutdown()

    def start(self, *command):
        self.programs.append(Program(command, self._folder / f"{len(self.programs)}.log"))
        return self.programs[-1]

    def up(self, *arguments, graph="follow_person"):
        return self.command("up", graph, *arguments)

    def command(self, *words):
        return self.start(sys.executable, "-m", "nav_wam_ros.cli", *words)

    def listen(self, kind, topic):
        """The list that the topic's messages are added to."""
        received = []
        self.node.create_subscription(kind, topic, received.append, 100)
        return received

    def statuses(self, namespace=""):
        """The same for `status`, once the executor is up."""
        received = self.listen(Status, f"{namespace}/status")
        self.until(lambda: received)
        return received

    def until(self, condition, deadline=DEADLINE):
        end = time.monotonic() + deadline
        while not (value := condition()):
            assert time.monotonic() < end, "the condition never came true"
            self._spinner.spin_once(timeout_sec=0.05)
        return value

    def next(self, received, condition=lambda _: True):
        """The first message from now on that meets `condition`."""
        start = len(received)
        return self.until(lambda: [one for one in received[start:] if condition(one)])[0]

    def ticks(self, statuses, count):
        """Let `count` of the executor's ticks go by."""
        start = len(statuses)
        self.until(lambda: len(statuses) >= start + count)

    def send_goal(self, instruction, namespace="", feedback=None, **fields):
        """The goal's handle, and the future of its result."""
        fields["instruction"] = instruction
        return self._send(FollowPerson, f"{namespace}/follow_person", fields, feedback)

    def send_photo(self, namespace="", feedback=None, **fields):
        """The same for image_goal_nav."""
        return self._send(ImageGoalNav, f"{namespace}/image_goal_nav", fields, feedback)

    def send_directions(self, instruction, feedback=None, **fields):
        """The same for instruction_nav."""
        fields["instruction"] = instruction
        return self._send(InstructionNav, "/instruction_nav", fields, feedback)

    def _send(self, kind, name, fields, feedback):
        if name not in self._actions:
            self._actions[name] = ActionClient(self.node, kind, name)
        client = self._actions[name]
        self.until(client.server_is_ready)
        sent = client.send_goal_async(kind.Goal(**fields), feedback)
        self.until(sent.done)
        return sent.result(), sent.result().get_result_async()

    def result(self, future):
        """The status and result of a goal, once it has ended."""
        self.until(future.done)
        return future.result().status, future.result().result


class Robot:
    """Publishes odometry and a panorama with something red at `bearing` degrees."""

    def __init__(self, node, namespace=""):
        self._namespace = namespace
        self.camera = self.odometry = True
        self.panorama, self.x = red_panorama(30), 7.0
        self.yaw = self.turn_rate = 0.0
        self._node, self._images, self._frames = node, None, itertools.count()
        self._odom = node.create_publisher(Odometry, f"{namespace}/odom", BEST_EFFORT)
        self.use_camera(Image, 5)
        node.create_timer(0.1, self._publish)

    def use_camera(self, kind, qos, encode=None):
        self.encode = encode or (image_message if kind is Image else compressed_message)
        if self._images:
            self._node.destroy_publisher(self._images)
        topic = "panorama" if kind is Image else "panorama/compressed"
        self._images = self._node.create_publisher(kind, f"{self._namespace}/{topic}", qos)

    def _publish(self):
        if self.odometry:
            self.yaw += 0.1 * self.turn_rate
            odometry = Odometry()
            odometry.header.frame_id = "wheels"
            odometry.pose.pose = pose_message(np.array([self.x, 0.0, self.yaw]))
            self._odom.publish(odometry)
        if self.camera:
            image = self.encode(flickering(self.panorama, next(self._frames)))
            image.header.stamp = self._node.get_clock().now().to_msg()
            self._images.publish(image)


class Live:
    """A graph with source:=topic, a fake policy and the stand-in robot."""

    def __init__(self, ros, *arguments, namespace="", inference=None, commands="cmd_vel"):
        self.ros, self.namespace = ros, namespace
        arguments = (*PATIENT, f"namespace:={namespace}", *arguments)
        self.graph = ros.up("source:=topic", "inference:=remote", *arguments)
        self.inference = inference or ros.start(*fake_inference())
        self.commands = ros.listen(TwistStamped, f"{namespace}/{commands}")
        self.statuses = ros.statuses(namespace)
        self.robot = Robot(ros.node, namespace)

    def drive(self, instruction=RED, **fields):
        goal = self.ros.send_goal(instruction, self.namespace, **fields)
        self.expect(Reason.NONE, "driving")
        self.ros.next(self.commands, is_moving)
        return goal

    def expect(self, reason, state):
        return self.ros.next(self.statuses, lambda s: (s.stop_code, s.state) == (reason, state))

    def expect_stop(self, reason, state="stopped"):
        self.expect(reason, state)
        self.ros.until(lambda: not is_moving(self.commands[-1]))

    def expect_end(self, future, reason, status=GoalStatus.STATUS_ABORTED):
        ended, result = self.ros.result(future)
        assert (ended, result.error_code) == (status, reason)
        assert bool(result.error_msg) == bool(reason)
        return result.error_msg
