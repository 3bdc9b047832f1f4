"""How a graph fits the rest of a robot, on real processes."""

import array
import io
import math
from fnmatch import fnmatchcase
from xml.etree import ElementTree

import numpy as np
import pytest

pytest.importorskip("nav_wam_ros.action", reason="ROS 2 or the built package is absent")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Twist
from PIL import Image as Picture
from rcl_interfaces.srv import DescribeParameters, ListParameters, SetParameters
from rclpy.parameter import Parameter
from red_policy import red_panorama
from ros_graph import BEST_EFFORT, PATIENT, RED, Live, Robot, fake_inference, is_moving
from sensor_msgs.msg import CompressedImage, Image, Joy, LaserScan

from nav_wam_ros.core.status import Reason
from nav_wam_ros.nodes.diagnostics import ERROR


def raw(encoding, order, padding=0):
    def encode(pixels):
        rows = np.pad(pixels[..., order].reshape(len(pixels), -1), ((0, 0), (0, padding)))
        height, width = pixels.shape[:2]
        image = Image(height=height, width=width, encoding=encoding, step=rows.shape[1])
        image.data = array.array("B", rows.tobytes())
        return image

    return Image, encode


def compressed(kind, mode, words):
    def encode(pixels):
        file = io.BytesIO()
        Picture.fromarray(pixels).convert(mode).save(file, kind)
        return CompressedImage(format=words, data=array.array("B", file.getvalue()))

    return CompressedImage, encode


CAMERAS = (
    raw("rgb8", [0, 1, 2]),
    raw("bgr8", [2, 1, 0]),
    raw("rgba8", [0, 1, 2, 1]),
    raw("bgra8", [2, 1, 0, 1], padding=12),
    raw("rgb8", [0, 1, 2], padding=5),
    compressed("JPEG", "RGB", "rgb8; jpeg compressed bgr8"),
    compressed("PNG", "RGB", "png"),
    compressed("PNG", "RGBA", "bgra8; png compressed bgra8"),
)


def call(ros, kind, name, **fields):
    client = ros.node.create_client(kind, name)
    ros.until(client.service_is_ready)
    future = client.call_async(kind.Request(**fields))
    ros.until(future.done)
    return future.result()


def test_every_encoding_from_either_kind_of_publisher_gives_the_same_target(ros):
    live = Live(ros)
    live.drive()
    for qos in (5, BEST_EFFORT):
        for index, (kind, encode) in enumerate(CAMERAS):
            # The side alternates, so that an answer about the last camera cannot pass.
            bearing = 100 * (-1) ** index
            live.robot.use_camera(kind, qos, encode)
            live.robot.panorama = red_panorama(bearing)
            status = ros.next(live.statuses, lambda s, b=bearing: s.target.bearing * b > 100)
            assert math.degrees(status.target.bearing) == pytest.approx(bearing, abs=0.5)


def test_the_deadman_the_scan_a_joystick_and_live_parameters(ros):
    wiring = ("cmd_vel_topic:=nav", "deadman_topic:=joy", "deadman_button:=2", "manual_topic:=hand")
    mount = ("scan_topic:=/laser", "scan_yaw:=90", "command_rate:=20")
    live = Live(ros, *wiring, *mount, namespace="/rover", commands="nav")
    pad, scan = Joy(buttons=[1, 1]), LaserScan(angle_min=-math.pi, angle_increment=math.pi / 2)
    scan.ranges = [5.0, 5.0, 0.35, 5.0]
    joy = ros.node.create_publisher(Joy, "/rover/joy", 1)
    laser = ros.node.create_publisher(LaserScan, "/laser", BEST_EFFORT)
    hand = ros.node.create_publisher(Twist, "/rover/hand", 1)
    ros.node.create_timer(0.1, lambda: (joy.publish(pad), hand.publish(Twist())))
    live.robot.panorama = red_panorama(0)

    _, goal = ros.send_goal(RED, "/rover")
    live.expect(Reason.SCAN_STALE, "stopped")
    ros.node.create_timer(0.1, lambda: laser.publish(scan))
    live.expect(Reason.DEADMAN_RELEASED, "stopped")
    assert not any(map(is_moving, live.commands))
    pad.buttons = [0, 0, 1]
    ros.next(live.commands, lambda command: command.twist.linear.x == 0.5)
    scan.ranges = [5.0, 0.6, 5.0, 5.0]
    ros.next(live.commands, lambda command: 0.3 < command.twist.linear.x < 0.45)
    scan.ranges = [5.0, 0.35, 5.0, 5.0]
    live.expect(Reason.OBSTACLE, "stopped")
    assert ros.next(live.commands).twist.linear.x == 0.0
    scan.ranges = [math.inf] * 4

    def change(**values):
        parameters = [Parameter(name, value=v).to_parameter_msg() for name, v in values.items()]
        response = call(ros, SetParameters, "/rover/executor/set_parameters", parameters=parameters)
        return [result.successful for result in response.results]

    assert change(max_speed=0.2) == [True]
    assert not any(change(max_speed=9.0, max_turn_rate=math.nan, min_distance="near"))
    assert not any(change(sensor_timeout=9.0, deadman_topic="", preview=True, use_sim_time=True))
    ros.next(live.commands, is_moving)
    count = len(live.commands)
    ros.ticks(live.statuses, 4)
    assert max(command.twist.linear.x for command in live.commands[count:]) == 0.2
    for node in ("/rover/executor", "/rover/capture", "/inference"):
        names = call(ros, ListParameters, f"{node}/list_parameters").result.names
        about = call(ros, DescribeParameters, f"{node}/describe_parameters", names=names)
        for one in about.descriptors:
            assert one.description
            assert one.floating_point_range or one.type != Parameter.Type.DOUBLE.value

    assert not goal.done()
    nudge = Twist()
    nudge.linear.y = -0.1
    ros.node.create_timer(0.1, lambda: hand.publish(nudge))
    live.expect_end(goal, Reason.MANUAL_DRIVING)
    assert ros.node.count_publishers("/rover/cmd_vel") == 0


def test_a_base_that_takes_the_other_type_is_reported(ros):
    graph = ros.up("source:=topic", "inference:=remote", *PATIENT, "search_timeout:=5")
    ros.start(*fake_inference())
    Robot(ros.node)
    ros.listen(Twist, "cmd_vel")
    diagnostics, words = ros.listen(DiagnosticArray, "/diagnostics"), "enable_stamped_cmd_vel"
    assert ros.next(diagnostics, lambda d: words in d.status[0].message).status[0].level == ERROR
    assert words in graph.output
    assert ros.result(ros.send_goal(RED)[1])[1].error_code == Reason.WRONG_COMMAND_TYPE


def permissions(policy, enclave):
    """The names that an enclave may publish, subscribe to, serve and call."""
    (profile,) = policy.iterfind(f".//enclave[@path='{enclave}']//profile")
    allowed = {"publish": [], "subscribe": [], "reply": [], "request": []}
    for rule in profile:
        names = ["/" + one.text.replace("~", profile.get("node")).lstrip("/") for one in rule]
        for verb in rule.attrib:
            ways = {"execute": ("publish", "reply"), "call": ("subscribe", "request")}
            for way in ways.get(verb, [verb]):
                allowed[way] += [name + "/_action/*" * (verb in ways) for name in names]
    return allowed


def test_the_security_policy_covers_what_the_nodes_do_and_only_one_may_command(ros, pytestconfig):
    policy = ElementTree.parse(pytestconfig.rootpath / "config" / "sros2_policy.xml")
    wiring = ("deadman_topic:=joy", "manual_topic:=cmd_vel_joy", "use_sim_time:=true")
    live = Live(ros, "enclave:=robot", *wiring)
    ros.until(lambda: "a robot has connected" in live.inference.output)
    ros.ticks(live.statuses, 7)
    node = ros.node
    enclaves = {name: path for name, _, path in node.get_node_names_and_namespaces_with_enclaves()}
    uses = {
        "publish": node.get_publisher_names_and_types_by_node,
        "subscribe": node.get_subscriber_names_and_types_by_node,
        "reply": node.get_service_names_and_types_by_node,
        "request": node.get_client_names_and_types_by_node,
    }
    for name in ("executor", "capture", "display", "inference"):
        allowed = permissions(
            policy, "/server/inference" if name == "inference" else enclaves[name]
        )
        for way, used in uses.items():
            for topic, _ in used(name, "/"):
                assert any(fnmatchcase(topic, one) for one in allowed[way]), (name, way, topic)

    def may(way, topic):
        paths = (enclave.get("path") for enclave in policy.iter("enclave"))
        return {
            p for p in paths if any(fnmatchcase(topic, one) for one in permissions(policy, p)[way])
        }

    assert may("publish", "/cmd_vel") == {"/robot/executor"}
    assert may("request", "/follow_person/_action/send_goal") == {"/robot/executor", "/operator"}
    assert may("subscribe", "/inference/tick") == {"/server/inference"}
    assert may("publish", "/odom") == may("publish", "/joy") == set()
