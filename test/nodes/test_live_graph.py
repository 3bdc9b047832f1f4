"""A graph with source:=topic on real processes. Each test tells one story, as a start is slow."""

import math
import os
import signal
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("nav_wam_ros.action", reason="ROS 2 or the built package is absent")

from action_msgs.msg import GoalStatus
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Path as PathMessage
from nav_wam_ros.action import FollowPerson
from rclpy.action import ActionServer
from rclpy.qos import DurabilityPolicy, QoSProfile
from red_policy import red_panorama
from ros_graph import BEST_EFFORT, RED, Live, is_moving
from sensor_msgs.msg import Image
from std_msgs.msg import Bool
from visualization_msgs.msg import MarkerArray

from nav_wam_ros.core.status import Reason
from nav_wam_ros.nodes.diagnostics import OK


@pytest.fixture
def live(ros):
    return Live(ros)


def test_following_and_the_life_of_goals(ros, live):
    plans, markers = ros.listen(PathMessage, "plan"), ros.listen(MarkerArray, "markers")
    overlays, diagnostics = ros.listen(Image, "overlay"), ros.listen(DiagnosticArray, "diagnostics")
    ros.ticks(live.statuses, 3)
    assert live.commands == []

    feedback = []
    _, first = live.drive(feedback=feedback.append)
    command = ros.next(live.commands, lambda c: c.twist.linear.x > 0.4)
    assert command.twist.angular.z > 0.0 and command.header.frame_id == "base_link"
    target = ros.next(feedback, lambda f: f.feedback.state == "driving").feedback.target
    assert math.degrees(target.bearing) == pytest.approx(30, abs=2)
    plan = ros.next(plans, lambda plan: plan.poses)
    assert (plan.header.frame_id, plan.poses[0].pose.position.x) == ("wheels", 7.0)
    drawn = {m.ns: m for m in ros.next(markers, lambda m: len(m.markers) == 3).markers}
    assert drawn["target"].pose.position.x == pytest.approx(7 + 2 * math.cos(target.bearing), 0.01)
    ros.next(
        markers, lambda m: len(m.markers) == 3 and m.markers[1].color != drawn["waypoints"].color
    )
    assert ros.next(overlays).width == 1024
    nodes = {"/executor", "/capture", "/display", "/inference"}
    ros.until(lambda: {d.status[0].name for d in diagnostics if d.status[0].level == OK} == nodes)
    assert ros.next(live.statuses, lambda s: s.target.found and not s.replanned).horizon == 1

    for fields in ({"instruction": " "}, {"distance": 9.0}, {"max_duration": math.nan}):
        live.expect_end(ros.send_goal(**{"instruction": RED, **fields})[1], Reason.INVALID_GOAL)
    assert not first.done()

    handle, second = live.drive("search slowly for the red one")
    live.expect_end(first, Reason.PREEMPTED)
    handle.cancel_goal_async()
    live.expect_end(second, Reason.CANCELLED, GoalStatus.STATUS_CANCELED)
    ros.ticks(live.statuses, 8)
    count = len(live.commands)
    ros.ticks(live.statuses, 4)
    assert len(live.commands) == count and not any(map(is_moving, live.commands[-3:]))

    _, timed = ros.send_goal(RED, max_duration=1.0)
    live.expect_end(timed, Reason.NONE, GoalStatus.STATUS_SUCCEEDED)
    assert max(command.twist.linear.x for command in live.commands) <= 0.5
    for name in ("capture", "executor"):
        assert live.graph.megabytes(name, peak=True) < 200
        assert "torch" not in Path(f"/proc/{live.graph.node_pid(name)}/maps").read_text()

    _, last = live.drive()
    os.killpg(live.graph.process.pid, signal.SIGINT)
    live.expect_end(last, Reason.SHUTDOWN)
    ros.until(lambda: live.graph.ended and not is_moving(live.commands[-1]))
    assert live.graph.process.returncode == 0 and "Traceback" not in live.graph.output


def test_every_fault_ends_in_a_stop_with_its_reason(ros, live):
    robot = live.robot
    _, goal = live.drive()
    robot.odometry = False
    live.expect_stop(Reason.ODOMETRY_STALE)
    robot.odometry, robot.panorama = True, np.zeros((120, 160, 3), np.uint8)
    live.expect_stop(Reason.CAMERA_STALE)
    assert live.graph.output.count("the image is 160x120, but a 360° panorama must be 2:1") == 1
    robot.panorama = red_panorama(0)[..., ::-1]
    live.expect_stop(Reason.PERSON_LOST)
    robot.panorama = red_panorama(0)
    ros.next(live.commands, is_moving)
    live.inference.process.send_signal(signal.SIGSTOP)
    live.expect_stop(Reason.PLAN_LATE)
    live.inference.process.send_signal(signal.SIGCONT)
    ros.next(live.commands, is_moving)
    assert not goal.done()

    ros.send_goal("plan nan for the red one")
    live.expect_stop(Reason.PLAN_INVALID)

    for qos in (QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL), 1, BEST_EFFORT):
        _, goal = live.drive()
        button = ros.node.create_publisher(Bool, "emergency_stop", qos)
        if getattr(qos, "durability", None) != DurabilityPolicy.TRANSIENT_LOCAL:
            ros.until(button.get_subscription_count)
            ros.ticks(live.statuses, 3)
        button.publish(Bool(data=True))
        live.expect_end(goal, Reason.EMERGENCY_STOP)
        live.expect_stop(Reason.EMERGENCY_STOP, "idle")
        live.expect_end(ros.send_goal(RED)[1], Reason.EMERGENCY_STOP)
        button.publish(Bool(data=False))
        ros.ticks(live.statuses, 2)
        ros.node.destroy_publisher(button)

    _, goal = live.drive()
    os.kill(live.graph.node_pid("capture"), signal.SIGKILL)
    live.expect_end(goal, Reason.SHUTDOWN)
    ros.until(lambda: live.graph.ended and not is_moving(live.commands[-1]))
    assert live.graph.process.returncode == 1 and "the capture node died" in live.graph.output
    assert "Traceback" not in live.graph.output


def test_a_simulator_beside_a_live_graph_cannot_move_its_robot(ros, live):
    rival = ros.up("inference:=remote", "instruction:=" + RED)
    # This one shares the inference server and asks it to follow something.
    neighbour = ros.up("inference:=remote", "namespace:=lab", "server:=/inference/tick")
    ros.until(lambda: rival.ended)
    assert rival.process.returncode == 1 and "Traceback" not in rival.output
    assert "/follow_person already has a server" in rival.output
    simulated = ros.listen(TwistStamped, "/lab/sim/cmd_vel")
    ros.until(lambda: len(simulated) > 3 and "lab.executor]: goal: " in neighbour.output)
    ros.ticks(live.statuses, 3)
    diagnostics = ros.listen(DiagnosticArray, "diagnostics")
    ros.next(diagnostics, lambda array: array.status[0].name == "/lab/simulator")
    for topic in ("/clock", "/lab/odom", "/lab/cmd_vel"):
        assert ros.node.count_publishers(topic) == 0
    assert ros.node.count_publishers("/lab/sim/odom") == 1
    assert ros.node.count_publishers("/lab/sim/clock") == 1
    assert live.commands == [] and {status.state for status in live.statuses} == {"idle"}

    # A second server that slipped past the check at start-up: nobody knows whom a goal is for.
    second = ActionServer(ros.node, FollowPerson, "follow_person", lambda _: FollowPerson.Result())
    ros.ticks(live.statuses, 7)
    ros.send_goal(RED)
    ros.until(lambda: "goal refused (SECOND_SERVER)" in live.graph.output)
    second.destroy()
    assert live.commands == []

    neighbour.process.kill()
    ros.until(lambda: not any(map(neighbour.node_pid, ("executor", "simulator", "display"))))
