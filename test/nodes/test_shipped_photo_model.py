"""Driving to a photo, from end to end on the shipped weights."""

import json
import shutil
from pathlib import Path

import av
import numpy as np
import pytest

pytest.importorskip("nav_wam_ros.action", reason="ROS 2 or the built package is absent")

from action_msgs.msg import GoalStatus
from geometry_msgs.msg import TwistStamped
from ros_graph import is_moving, place_errors
from sensor_msgs.msg import Image

from nav_wam_ros.core.status import Reason
from nav_wam_ros.sim.goal_photos import task_photos
from nav_wam_ros.sim.image_goal import image_goal_episode

EPISODE_DEADLINE = 600.0


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_launch_file_drives_to_the_scenes_photo(ros):
    if not shutil.which("launch_test"):
        pytest.skip("launch_testing is not installed")
    test = ros.start("launch_test", str(Path(__file__).with_name("image_goal_nav_launch.py")))
    ros.until(lambda: test.ended, EPISODE_DEADLINE + 60)
    assert test.process.returncode == 0


def test_up_refuses_another_place_then_drives_to_its_own_twice(ros):
    graph = ros.up(graph="image_goal_nav")
    commands, pictures = ros.listen(TwistStamped, "sim/cmd_vel"), ros.listen(Image, "foresight")
    Path("other.jpg").write_bytes(task_photos(image_goal_episode(1, "test"))[0])
    ros.until(lambda: "goal photo" in graph.output)

    def drive(path, feedback=None):
        ended = ros.send_photo(image_path=path, feedback=feedback)[1]
        ros.until(lambda: graph.ended or ended.done(), EPISODE_DEADLINE)
        return ended.result()

    assert drive("other.jpg").result.error_code == Reason.GOAL_NOT_FOUND
    assert not any(map(is_moving, commands))

    feedback = []
    for count in (1, 2):
        assert drive("goal.jpg", feedback.append).status == GoalStatus.STATUS_SUCCEEDED
        ros.until(lambda count=count: len(place_errors(graph.output)) > count)
        assert (place_errors(graph.output)[-1] <= (0.5, 30)).all()
    distances = [f.feedback.distance for f in feedback if f.feedback.state == "driving"]
    assert distances[0] == pytest.approx(place_errors(graph.output)[0, 0], rel=0.4)
    assert distances[-1] < 0.75
    assert pictures and np.std(pictures[0].data) > 10
    assert ros.node.count_publishers("/cmd_vel") == 0
    assert (
        graph.megabytes("executor", peak=True) < 200
        and graph.megabytes("inference", peak=True) < 2500
    )


def test_the_demo_succeeds_and_saves_its_video(ros):
    demo = ros.command("demo", "image-goal", "--json", "-o", "demo.mp4")
    ros.until(lambda: demo.ended, EPISODE_DEADLINE)
    assert demo.process.returncode == 0
    assert json.loads(demo.output.splitlines()[-1])["success"]
    with av.open("demo.mp4") as container:
        assert container.duration / av.time_base > 2
