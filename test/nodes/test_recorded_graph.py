"""A graph that plays a recording, started by `nav-wam up` and by `ros2 launch`."""

import math
import os
import shutil
import signal

import pytest

pytest.importorskip("nav_wam_ros.action", reason="ROS 2 or the built package is absent")

from geometry_msgs.msg import Twist
from red_policy import red_panorama
from ros_graph import PATIENT, fake_inference, is_moving

from nav_wam_ros.camera.images import encode_jpeg
from nav_wam_ros.core.status import Reason

INSTRUCTION = "slowly: \"the red one\", 'yes' $(env HOME) $HOME #1 a:=b \\n 红衣 🚶 [x]"
BEARINGS = [60, 45, 30, 15, 0, -15, -30, -45, -60, -75]


@pytest.fixture(params=["up", "launch"])
def start(request, ros):
    if request.param == "up":
        return ros.up
    if not shutil.which("ros2"):
        pytest.skip("ros2 launch is not installed")
    return lambda *words: ros.start(
        "ros2", "launch", "nav_wam_ros", "follow_person.launch.py", *words
    )


def test_a_recording_waits_for_its_goal_plays_once_and_moves_no_robot(ros, start, tmp_path):
    folder = tmp_path / "a walk: 1"
    folder.mkdir()
    for index, bearing in enumerate(BEARINGS):
        (folder / f"{index}.jpg").write_bytes(encode_jpeg(red_panorama(bearing)))
    graph = start(
        f"source:={folder}",
        f"instruction:={INSTRUCTION}",
        "inference:=remote",
        "namespace:=rover",
        "enable_stamped_cmd_vel:=false",
        *PATIENT,
    )
    commands = ros.listen(Twist, "/rover/preview/cmd_vel")
    statuses = ros.statuses("/rover")
    waiting = ros.next(statuses, lambda s: s.state == "starting")
    assert (waiting.instruction, waiting.stop_code) == (INSTRUCTION, Reason.INFERENCE_UNAVAILABLE)
    ros.ticks(statuses, len(BEARINGS))
    assert commands and not any(map(is_moving, commands))

    ros.start(*fake_inference("red", "-r", "__ns:=/rover"))
    ros.next(statuses, lambda s: s.stop_code == Reason.SOURCE_ENDED)
    seen = [math.degrees(s.target.bearing) for s in statuses if s.target.found]
    assert seen[0] == pytest.approx(BEARINGS[0], abs=2) and seen[-1] < 0
    turns = [command.angular.z for command in commands if is_moving(command)]
    assert turns[0] > 0 > turns[-1]
    for topic in ("/rover/cmd_vel", "/rover/odom", "/cmd_vel", "/clock"):
        assert ros.node.count_publishers(topic) == 0

    _, again = ros.send_goal("123", "/rover")
    assert ros.next(statuses, lambda s: s.target.found).target.bearing > 0
    result = ros.result(again)[1]
    assert result.error_code == Reason.SOURCE_ENDED and str(folder) in result.error_msg

    _, last = ros.send_goal("slowly", "/rover")
    os.kill(graph.node_pid("display"), signal.SIGKILL)
    assert ros.result(last)[1].error_code in (Reason.SHUTDOWN, Reason.SOURCE_ENDED)
    ros.until(lambda: graph.ended and not is_moving(commands[-1]))
    assert graph.process.returncode == 1 and "Traceback" not in graph.output


@pytest.mark.parametrize(
    ("argument", "words"),
    [("previw:=true", "did you mean preview?"), ("model:=absent", "there is no model 'absent'")],
)
def test_a_bad_argument_gives_one_line_and_starts_nothing(ros, start, argument, words):
    graph = start("source:=topic", argument)
    ros.until(lambda: graph.ended)
    lines = [line for line in graph.output.splitlines() if not line.startswith("[INFO] [launch]")]
    assert graph.process.returncode == 1
    assert len(lines) == 1 and words in lines[0]
