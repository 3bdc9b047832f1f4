"""Photos and routes on real processes. Each test tells one story, as a start is slow."""

import math
import os
import signal
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("nav_wam_ros.action", reason="ROS 2 or the built package is absent")

from action_msgs.msg import GoalStatus
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from PIL import Image as Picture
from red_policy import red_panorama
from ros_graph import RED, Live, fake_inference, is_moving, place_errors
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Bool
from visualization_msgs.msg import Marker, MarkerArray

from nav_wam_ros.camera.photos import read_photo
from nav_wam_ros.camera.route import read_route
from nav_wam_ros.cli.main import main
from nav_wam_ros.core.plan import MAX_KEYFRAMES
from nav_wam_ros.core.status import Reason
from nav_wam_ros.data.dataset import clip_files, read_clip
from nav_wam_ros.nodes.messages import jpeg_message
from nav_wam_ros.nodes.process import LATEST
from nav_wam_ros.sim.image_goal import image_goal_episode

SUCCEEDED, CANCELED = GoalStatus.STATUS_SUCCEEDED, GoalStatus.STATUS_CANCELED
SEED = 0


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("grey", "black", "blue"):
        Picture.new("RGB", (320, 240), name).save(f"{name}.jpg")


def make_route(name, size, count):
    Path(name).mkdir()
    Picture.new("RGB", size, "grey").save(f"{name}/0.png")
    for index in range(1, count):
        os.link(f"{name}/0.png", f"{name}/{index}.png")
    return name


def test_the_life_of_photo_goals_on_a_robot(ros, tmp_path):
    live, feedback = Live(ros), []
    markers = ros.listen(MarkerArray, "markers")
    _, following = live.drive()

    # The other model is loaded on first use, and the robot stands meanwhile.
    Path("hold-uninav-edge").touch()
    _, first = ros.send_photo(image_path="grey.jpg", feedback=feedback.append)
    live.expect_end(following, Reason.PREEMPTED)
    ros.until(lambda: "loading uninav-edge" in live.inference.output)
    live.expect_stop(Reason.INFERENCE_UNAVAILABLE, "starting")
    assert math.isnan(
        ros.next(feedback, lambda f: "load" in f.feedback.stop_reason).feedback.distance
    )
    Path("hold-uninav-edge").unlink()
    told = ros.next(feedback, lambda f: f.feedback.state == "driving").feedback
    assert (told.distance, told.heading, told.keyframe, told.keyframes) == (2.0, 0.5, 0, 1)
    assert math.degrees(told.bearing) == pytest.approx(30, abs=2)
    ros.next(markers, lambda m: [one.type for one in m.markers[2:]] == [Marker.ARROW])

    os.mkfifo("pipe.jpg")
    Path("text.jpg").write_text("no image")
    with Path("huge.jpg").open("wb") as file:
        file.truncate(10**10)
    Path(make_route("odd", (64, 64), 2), os.fsdecode(b"caf\xe9.png")).touch()
    count = len(live.statuses)
    for fields, words in (
        ({}, "not none"),
        ({"image_path": "grey.jpg", "route_path": "odd"}, "not image_path and route_path"),
        ({"image_path": "absent.jpg"}, f"{tmp_path}/absent.jpg: cannot read"),
        ({"image_path": "pipe.jpg"}, "a pipe"),
        ({"image_path": "odd"}, "a folder"),
        ({"image_path": "text.jpg"}, "not an image"),
        ({"image_path": "huge.jpg"}, "too large"),
        ({"image": jpeg_message(b"no image")}, "not an image"),
        ({"route_path": "absent"}, f"no route at {tmp_path}/absent"),
        ({"route_path": "odd"}, "has no number"),
        ({"image_path": "grey.jpg", "timeout": -1.0}, "timeout must be"),
    ):
        assert words in live.expect_end(ros.send_photo(**fields)[1], Reason.INVALID_GOAL)

    # This route takes minutes to read. The running goal goes on, until something ends the wait.
    slow = make_route("slow", (6000, 4000), MAX_KEYFRAMES)
    handle, reading = ros.send_photo(route_path=slow, feedback=feedback.append)
    ros.next(feedback, lambda f: "reading" in f.feedback.stop_reason)
    for _ in range(3):
        ros.next(live.commands, is_moving)
    handle.cancel_goal_async()
    live.expect_end(reading, Reason.CANCELLED, CANCELED)
    # On a busy machine a plan may come late.
    stops = {status.stop_code for status in live.statuses[count:]} - {Reason.PLAN_LATE}
    assert not first.done() and stops == {Reason.NONE}
    _, reading = ros.send_photo(route_path=slow)
    live.drive()
    live.expect_end(first, Reason.PREEMPTED)
    live.expect_end(reading, Reason.PREEMPTED)
    button = ros.node.create_publisher(Bool, "emergency_stop", LATEST)
    _, reading = ros.send_photo(route_path=slow)
    button.publish(Bool(data=True))
    live.expect_end(reading, Reason.EMERGENCY_STOP)
    live.expect_end(ros.send_photo(image_path="grey.jpg")[1], Reason.EMERGENCY_STOP)
    button.publish(Bool(data=False))
    ros.ticks(live.statuses, 2)

    count = len(live.commands)
    live.expect_end(ros.send_photo(image_path="black.jpg")[1], Reason.GOAL_NOT_FOUND)
    assert not any(map(is_moving, live.commands[count:]))
    grey = jpeg_message(Path("grey.jpg").read_bytes())
    live.expect_end(ros.send_photo(image=grey, timeout=0.5)[1], Reason.TIMEOUT)
    long = make_route("long", (64, 48), MAX_KEYFRAMES)
    _, route = ros.send_photo(route_path=long, feedback=feedback.append)
    told = ros.next(feedback, lambda f: f.feedback.keyframe).feedback
    assert (told.keyframe, told.keyframes) == (MAX_KEYFRAMES - 1, MAX_KEYFRAMES)
    live.robot.panorama = red_panorama(170)
    live.expect_end(route, Reason.NONE, SUCCEEDED)
    live.expect_stop(Reason.NONE, "idle")

    # Foresight is made only for a subscriber, and one that never finishes holds nothing up.
    live.robot.panorama = red_panorama(0)
    # A frame of the last panorama would end the next goal at once.
    for _ in range(4):
        ros.next(live.statuses)
    assert "foreseeing" not in live.inference.output
    pictures = ros.listen(Image, "foresight")
    ros.send_photo(image_path="grey.jpg")
    picture = ros.next(pictures)
    pixels = np.frombuffer(picture.data, np.uint8).reshape(picture.height, picture.width, 3)
    assert pixels[100, [100, -100]] == pytest.approx(np.array([[128] * 3, [0, 200, 0]]), abs=6)
    assert f"niceness {min(os.nice(0) + 10, 19)}" in live.inference.output
    _, blocked = ros.send_photo(image_path="blue.jpg")
    live.expect(Reason.NONE, "driving")
    ros.ticks(live.statuses, 4)
    count, shown, begun = len(live.statuses), len(pictures), live.inference.output
    ros.ticks(live.statuses, 8)
    assert {status.state for status in live.statuses[count:]} == {"driving"}
    assert (len(pictures), live.inference.output) == (shown, begun)

    _, reading = ros.send_photo(route_path=slow)
    for program in (live.graph, live.inference):
        os.killpg(program.process.pid, signal.SIGINT)
        ros.until(lambda program=program: program.ended)
        assert program.process.returncode == 0 and "Traceback" not in program.output
    live.expect_end(blocked, Reason.SHUTDOWN)
    live.expect_end(reading, Reason.SHUTDOWN)


def test_the_simulated_robot_drives_to_its_photo_while_a_route_is_recorded(ros, tmp_path):
    Path("goal.jpg").write_text("the user's")
    graph = ros.up("inference:=remote", f"seed:={SEED}", graph="image_goal_nav")
    ros.start(*fake_inference(f"guide:{SEED}"))
    commands, odometry = ros.listen(TwistStamped, "sim/cmd_vel"), ros.listen(Odometry, "sim/odom")
    ros.until(lambda: len(odometry) > 3)
    photos = []
    ros.node.create_subscription(CompressedImage, "sim/goal_image", photos.append, LATEST)
    assert ros.until(lambda: photos)[0].data.tobytes() == Path("goal-2.jpg").read_bytes()
    assert Path("goal.jpg").read_text() == "the user's"
    assert f"goal photo: {tmp_path}/goal-2.jpg" in graph.output and commands == []

    recorder = ros.command("record", "route", "route")
    episode = ros.command("record", "episode", "episode")
    ros.until(lambda: "keyframe 0" in recorder.output and "drive now" in episode.output)
    feedback = []
    for _ in range(2):
        goal = ros.send_photo(image_path="goal-2.jpg", feedback=feedback.append)[1]
        assert ros.result(goal)[0] == SUCCEEDED
        ros.next(odometry), ros.next(odometry)
    distances = [f.feedback.distance for f in feedback if f.feedback.state == "driving"]
    assert distances[0] > 2 and distances[-1] < 0.5
    errors = place_errors(graph.output)
    assert len(errors) == 2 and (errors < (0.5, 30)).all()
    recorder.process.send_signal(signal.SIGINT)
    ros.until(lambda: recorder.ended)
    assert recorder.process.returncode == 0
    assert len(read_route("route")) > distances[0]
    episode.process.kill()
    ros.until(lambda: episode.ended)
    assert main(["import", "episode", "data"]) == 0
    clips = [read_clip(file) for file in clip_files(Path("data"))]
    assert max(np.nanmax(clip.waypoints[..., 0]) for clip in clips) > 0.5
    assert clips[0].task.camera_height == image_goal_episode(SEED, "test").camera_height

    result = ros.result(ros.send_goal(RED)[1])[1]
    assert result.error_code == Reason.PERSON_NOT_FOUND and "nobody in this" in result.error_msg

    joystick, turn = ros.node.create_publisher(TwistStamped, "sim/cmd_vel", 1), TwistStamped()
    turn.twist.angular.z = 0.5
    timer = ros.node.create_timer(0.1, lambda: joystick.publish(turn))
    ros.next(odometry, lambda o: o.twist.twist.angular.z == 0.5)
    timer.cancel()
    ros.next(odometry, lambda o: o.twist.twist.angular.z == 0.0)

    # A collision puts the robot back at the start, so a route cannot go on after it.
    recorder = ros.command("record", "route", "crash")
    ros.until(lambda: "keyframe 0" in recorder.output)
    turn.twist.linear.x, turn.twist.angular.z = 1.5, 0.0
    timer.reset()
    ros.until(lambda: recorder.ended)
    assert recorder.process.returncode == 1 and "has collided" in recorder.output
    assert read_route("crash")
    assert ros.node.count_publishers("/cmd_vel") == 0 and "Traceback" not in graph.output


def test_recording_says_what_is_missing(ros):
    ros.up("source:=topic", "inference:=remote", "namespace:=dark")
    Picture.fromarray(red_panorama(90)).save("panorama.png")
    ros.up("source:=panorama.png", "inference:=remote", "namespace:=rover")
    ros.statuses("/dark"), ros.statuses("/rover")
    cases = {
        ("goal", "views/here.png", "--namespace", "rover"): "saved the view as",
        ("goal", "dark.jpg", "--namespace", "/dark"): "no views come",
        ("route", "blind", "--namespace", "rover"): "no odometry is arriving",
        (
            "route",
            "lost",
        ): "no graph is running in the namespace /: try --namespace /dark or /rover",
    }
    programs = [ros.command("record", *words) for words in cases]
    ros.until(lambda: all(program.ended for program in programs))
    for program, words in zip(programs, cases.values(), strict=True):
        assert words in program.output and len(program.output.splitlines()) == 1
    assert [program.process.returncode for program in programs] == [0, 1, 1, 1]
    view = read_photo("views/here.png")
    assert view.shape == (512, 1024, 3) and view[256, 256] == pytest.approx((255, 0, 0), abs=10)
    assert not any(Path(name).exists() for name in ("dark.jpg", "blind", "lost"))
