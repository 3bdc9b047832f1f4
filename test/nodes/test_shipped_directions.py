"""Obeying directions, from end to end on the shipped weights."""

import re
import shutil
from pathlib import Path

import pytest

pytest.importorskip("nav_wam_ros.action", reason="ROS 2 or the built package is absent")

from geometry_msgs.msg import TwistStamped
from ros_graph import is_moving

from nav_wam_ros.core.status import Reason

EPISODE_DEADLINE = 600.0


def test_the_launch_file_obeys_the_scenes_directions(ros):
    if not shutil.which("launch_test"):
        pytest.skip("launch_testing is not installed")
    test = ros.start("launch_test", str(Path(__file__).with_name("instruction_nav_launch.py")))
    ros.until(lambda: test.ended, EPISODE_DEADLINE + 60)
    assert test.process.returncode == 0


def test_up_obeys_directions_and_refuses_what_it_cannot_obey(ros):
    words = "turn right and go to the fire hydrant, then go straight on and stop at the car"
    graph = ros.up(f"instruction:={words}", "search_timeout:=2", graph="instruction_nav")
    commands, statuses = ros.listen(TwistStamped, "sim/cmd_vel"), ros.statuses()
    ros.until(lambda: graph.ended or "scene's route ends" in graph.output, EPISODE_DEADLINE)
    assert "goal ended (success)" in graph.output
    assert float(re.findall(r"the robot is ([\d.]+) m", graph.output)[0]) <= 1.0
    names = dict.fromkeys(status.target.name for status in statuses if status.target.found)
    assert [*names] == ["fire hydrant", "car"]
    assert ros.node.count_publishers("/cmd_vel") == 0

    ros.until(lambda: not is_moving(commands[-1]))
    commands.clear()
    for words, reason, text in (
        ("follow the man in the red top", Reason.INVALID_GOAL, "describes a person"),
        ("go forward", Reason.INVALID_GOAL, "must end at a landmark"),
        ("go to the bed", Reason.LANDMARK_NOT_FOUND, "no bed is in view"),
    ):
        _, result = ros.result(ros.send_directions(words)[1])
        assert result.error_code == reason and text in result.error_msg
    assert not any(map(is_moving, commands))
