"""Several robots on one server, and either side restarting, on real processes."""

import math
import os
import shutil
import signal

import pytest

pytest.importorskip("nav_wam_ros.action", reason="ROS 2 or the built package is absent")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import TwistStamped
from red_policy import red_panorama
from ros_graph import PATIENT, RED, Live, Robot, fake_inference, is_moving

from nav_wam_ros.core.status import Reason


def test_two_robots_share_a_server_that_fails_one_of_them_and_then_restarts(ros):
    left = Live(ros, namespace="/left")
    right = Live(ros, "model:=red", namespace="/right", inference=left.inference)
    ros.up("source:=topic", "inference:=remote", "namespace:=odd", "model:=unitrack-edge")
    diagnostics = ros.listen(DiagnosticArray, "/diagnostics")
    right.robot.panorama = red_panorama(-30)
    goals = [live.drive()[1] for live in (left, right)]
    ros.ticks(left.statuses, 10)

    # A robot that expects another model says so before any goal, and is refused one.
    ros.next(diagnostics, lambda d: "is not served here" in d.status[0].message)
    result = ros.result(ros.send_goal(RED, "/odd")[1])[1]
    assert result.error_code == Reason.INFERENCE_MISMATCH

    failing = ros.send_goal("hoard memory", "/right")[1]
    assert "MemoryError" in right.expect_end(failing, Reason.INFERENCE_FAILED)
    ros.next(left.commands, is_moving)
    assert not goals[0].done()

    left.inference.process.kill()
    left.expect_stop(Reason.INFERENCE_UNAVAILABLE)
    waiting, count = ros.send_goal(RED, "/right")[1], len(left.commands)
    ros.start(*fake_inference())
    assert "it has restarted" in left.expect_end(goals[0], Reason.INFERENCE_FAILED)
    assert not any(map(is_moving, left.commands[count:]))
    ros.next(right.commands, is_moving)
    left.drive()
    assert not waiting.done()
    for live, bearing in ((left, 30), (right, -30)):
        seen = [math.degrees(one.target.bearing) for one in live.statuses if one.target.found]
        assert seen == pytest.approx([bearing] * len(seen), abs=2)


@pytest.mark.parametrize("launcher", ["up", "launch"])
def test_a_killed_executor_comes_back_with_zeros_and_no_goal(ros, launcher):
    arguments = ("source:=topic", "inference:=remote", f"instruction:={RED}", *PATIENT)
    if launcher == "up":
        graph = ros.up(*arguments)
    elif shutil.which("ros2"):
        graph = ros.start("ros2", "launch", "nav_wam_ros", "follow_person.launch.py", *arguments)
    else:
        pytest.skip("ros2 launch is not installed")
    ros.start(*fake_inference())
    commands, statuses = ros.listen(TwistStamped, "cmd_vel"), ros.statuses()
    Robot(ros.node)
    ros.next(commands, is_moving)

    os.kill(graph.node_pid("executor"), signal.SIGKILL)
    ros.next(statuses, lambda status: status.state == "idle")
    count = len(statuses)
    ros.until(lambda: not is_moving(commands[-1]))
    ros.ticks(statuses, 10)
    assert {status.state for status in statuses[count:]} == {"idle"}
    assert "has no goal" in graph.output and not graph.ended

    ros.send_goal(RED)
    ros.next(commands, is_moving)
