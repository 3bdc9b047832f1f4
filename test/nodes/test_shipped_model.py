"""The whole product on the shipped weights."""

import json
import shutil
import sys
from pathlib import Path

import av
import numpy as np
import pytest

pytest.importorskip("nav_wam_ros.action", reason="ROS 2 or the built package is absent")

from geometry_msgs.msg import TwistStamped
from ros_graph import PATIENT, is_moving

from nav_wam_ros.core.status import Reason
from nav_wam_ros.nodes.messages import seconds

EPISODE_DEADLINE = 600.0
REAL = Path(__file__).parents[3] / "shared" / "real" / "people"


def test_the_launch_file_follows_the_simulated_person(ros):
    if not shutil.which("launch_test"):
        pytest.skip("launch_testing is not installed")
    test = ros.start("launch_test", str(Path(__file__).with_name("follow_person_launch.py")))
    ros.until(lambda: test.ended, EPISODE_DEADLINE + 60)
    assert test.process.returncode == 0


def test_up_follows_the_simulated_person_within_its_memory(ros):
    graph = ros.up()
    commands = ros.listen(TwistStamped, "sim/cmd_vel")
    ends = ("episode over", "goal ended")
    ros.until(lambda: graph.ended or any(end in graph.output for end in ends), EPISODE_DEADLINE)
    assert "episode over: success" in graph.output
    assert any(map(is_moving, commands)) and ros.node.count_publishers("/cmd_vel") == 0
    assert (
        graph.megabytes("executor", peak=True) < 200
        and graph.megabytes("inference", peak=True) < 2500
    )


def test_the_demo_succeeds_and_saves_its_video(ros, tmp_path):
    video = tmp_path / "demo.mp4"
    demo = ros.start(sys.executable, "-m", "nav_wam_ros.cli", "demo", "--json", "-o", str(video))
    ros.until(lambda: demo.ended, EPISODE_DEADLINE)
    assert demo.process.returncode == 0
    assert json.loads(demo.output.splitlines()[-1])["success"]
    with av.open(video) as container:
        assert container.duration / av.time_base > 10


def test_on_a_real_video_it_stays_on_the_man_and_steers_towards_him(ros):
    video, instruction = REAL / "x360_fujian_buda.webm", "follow the man in the red top"
    if not video.exists():
        pytest.skip(f"{video} is absent")
    graph = ros.up(f"source:={video}", f"instruction:={instruction}", *PATIENT)
    commands, statuses = ros.listen(TwistStamped, "preview/cmd_vel"), ros.statuses()
    ros.until(lambda: graph.ended or "goal ended" in graph.output, EPISODE_DEADLINE)
    ros.next(statuses, lambda status: status.stop_code == Reason.SOURCE_ENDED)
    assert graph.megabytes("capture", peak=True) < 200

    cases = map(json.loads, (REAL / "cases.jsonl").read_text().splitlines())
    labels = [c for c in cases if video.stem in c["image"] and c["instruction"] == instruction]
    first, *_, last = (c["bearing_deg"] for c in sorted(labels, key=lambda case: case["image"]))
    running = [status for status in statuses if status.state in ("driving", "stopped")]
    found = [status for status in running if status.target.found]
    bearings = np.degrees([status.target.bearing for status in found])
    assert len(found) > 0.8 * len(running)
    # A busy machine's last answer may be seconds old. test_shipped.py follows him to the end.
    assert bearings[0] == pytest.approx(first, abs=15) and bearings[-1] < first - 20
    # He walks from the first bearing to the last; the other labelled people are beyond 90°.
    assert last - 25 < bearings.min() and bearings.max() < first + 20

    moving = [command for command in commands if is_moving(command)]
    times = [seconds(command.header.stamp) for command in moving]
    towards = np.interp(times, [seconds(status.header.stamp) for status in found], bearings)
    turns = np.array([command.twist.angular.z for command in moving])
    aside = np.abs(towards) > 20
    leaning = turns * np.sign(towards)
    assert leaning[aside].mean() > 0.1
    # He starts behind a low wall, and a plan may bend away from him to get round it.
    in_the_open = aside & (towards < first - 5)
    assert in_the_open.any() and np.mean(leaning[in_the_open] >= 0) > 0.8
