"""Graphs on the stand-in X4, and on other drivers' dual fisheyes."""

import json
import math
import os
import signal

import pytest

pytest.importorskip("nav_wam_ros.action", reason="ROS 2 or the built package is absent")

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from fisheye_rig import dual_fisheye, encode
from geometry_msgs.msg import Twist
from PIL import Image as Picture
from red_policy import red_panorama
from ros_graph import PATIENT, RED, Live, Robot, fake_inference, is_moving
from sensor_msgs.msg import CompressedImage

from nav_wam_ros.camera.images import encode_jpeg
from nav_wam_ros.core.status import Reason


class Driving(Live):
    """A graph on the X4, with a goal."""

    def __init__(self, ros, *arguments):
        super().__init__(ros, "source:=x4", "sensor_timeout:=1", *arguments)
        self.robot.camera = False
        self.diagnostics = ros.listen(DiagnosticArray, "diagnostics")
        _, self.goal = self.drive()

    def diagnosed(self, name, **values):
        def fits(array):
            status = array.status[0]
            facts = {pair.key: pair.value for pair in status.values}
            named = status.name == "/capture" and status.message.startswith(f"{name}: ")
            return named and values.items() <= facts.items()

        return self.ros.next(self.diagnostics, fits).status[0]

    def stops_with(self, name):
        assert self.diagnosed(name).level == DiagnosticStatus.ERROR
        self.expect_stop(Reason.CAMERA_STALE)

    def resumes(self):
        assert self.diagnosed("STREAMING").level == DiagnosticStatus.OK
        self.ros.next(self.commands, is_moving)
        assert not self.goal.done()


def sees(ros, statuses, bearing, within=1.0):
    ros.next(statuses, lambda s: abs(math.degrees(s.target.bearing) - bearing) < within)


def test_each_failure_of_the_sdk_is_named_stops_the_robot_and_passes(ros, x4):
    x4.plug("sdk")
    graph = Driving(ros, "camera_yaw:=20")
    sees(ros, graph.statuses, 50)
    graph.diagnosed("STREAMING", mode="sdk", calibration="camera", battery_percent="80")
    assert max(command.twist.linear.x for command in graph.commands) <= 0.5

    x4.cue("silent")
    graph.stops_with("NO_FRAMES")
    x4.cue("silent", False)
    graph.resumes()

    x4.cue("no_keyframes")
    x4.cue("burst")
    graph.stops_with("NO_KEYFRAME")
    x4.cue("no_keyframes", False)
    graph.resumes()

    x4.unplug()
    graph.stops_with("UNPLUGGED")
    x4.plug("storage")
    graph.stops_with("WRONG_USB_MODE")
    x4.unplug()
    x4.plug("sdk", permitted=False)
    graph.stops_with("NO_PERMISSION")
    x4.cue("abort")
    x4.plug("sdk")
    graph.stops_with("CRASHED")
    x4.cue("abort", False)
    graph.resumes()

    os.kill(x4.holder, signal.SIGKILL)
    graph.stops_with("LOCKED")
    x4.unplug()
    graph.diagnosed("UNPLUGGED")
    x4.plug("sdk")
    graph.resumes()

    x4.cue("flat")
    assert graph.diagnosed("LOW_BATTERY", battery_percent="9").level == DiagnosticStatus.WARN
    x4.cue("hot")
    graph.diagnosed("OVERHEATING", overheating="True")
    assert graph.graph.megabytes("capture", peak=True) < 300

    os.killpg(graph.graph.process.pid, signal.SIGINT)
    ros.until(lambda: graph.graph.ended and x4.calls[-2:] == ["stop", "close"])
    assert graph.graph.process.returncode == 0 and "Traceback" not in graph.graph.output


def test_the_webcam_allows_for_its_stabiliser_and_may_change_mode(ros, x4):
    x4.plug("webcam")
    graph = Driving(ros)
    sees(ros, graph.statuses, 30)
    # The picture stands still, so what it shows is taken to be further right than it looks.
    graph.robot.turn_rate = 1.0
    sees(ros, graph.statuses, 30 - 13, within=2)
    graph.robot.turn_rate = 0.0
    sees(ros, graph.statuses, 30)

    x4.cue("frozen")
    graph.expect_stop(Reason.CAMERA_FROZEN)
    x4.cue("frozen", False)
    ros.next(graph.commands, is_moving)

    x4.unplug()
    graph.stops_with("UNPLUGGED")
    x4.cue("small")
    x4.plug("webcam")
    graph.stops_with("WRONG_FORMAT")
    x4.unplug()
    graph.diagnosed("UNPLUGGED")
    x4.plug("sdk")
    graph.resumes()
    assert "Traceback" not in graph.graph.output


def test_another_drivers_dual_fisheye_topic_and_video(ros, tmp_path):
    frame = dual_fisheye(red_panorama(120, 1024), 256)
    live = Live(ros, "fisheye:=true")
    camera = ros.node.create_publisher(CompressedImage, "dual_fisheye/image/compressed", 5)
    messages = [
        CompressedImage(format="h264", data=b"\0\0\1"),
        CompressedImage(data=encode_jpeg(frame)),
    ]
    ros.node.create_timer(0.1, lambda: [*map(camera.publish, messages)])
    live.drive()
    sees(ros, live.statuses, 120)
    assert "ignoring" not in live.graph.output

    (tmp_path / "walk.h264").write_bytes(b"".join(encode([frame] * 60)))
    source = (f"source:={tmp_path}/walk.h264", "inference:=remote", "namespace:=film", *PATIENT)
    refused = ros.up(*source)
    ros.until(lambda: refused.ended)
    assert "set fisheye:=true" in refused.output
    ros.start(*fake_inference("red", "-r", "__ns:=/film"))
    ros.up(*source, "fisheye:=true", f"instruction:={RED}")
    sees(ros, ros.statuses("film"), 120)


def doctor(ros, *arguments):
    program = ros.command("doctor", "inference:=remote", "namespace:=rover", *arguments, "--json")
    ros.until(lambda: program.ended)
    report = json.loads(program.output)
    assert program.process.returncode == (not report["ok"])
    assert all(
        bool(one["fix"]) == (one["status"] in ("failed", "warning")) for one in report["checks"]
    )
    return report, {one["name"]: one for one in report["checks"] if one["status"] == "failed"}


def test_the_doctor_names_each_fix_and_then_saves_the_views(ros, x4, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x4.plug("sdk", permitted=False)
    report, failed = doctor(ros)
    assert set(failed) == {"permissions", "odometry", "cmd_vel"} and report["picture"] is None
    assert "70-insta360.rules" in failed["permissions"]["fix"]

    x4.plug("sdk")
    Robot(ros.node, "/rover")
    commands = ros.listen(Twist, "/rover/cmd_vel")
    report, failed = doctor(ros)
    assert (
        set(failed) == {"cmd_vel"} and "enable_stamped_cmd_vel:=false" in failed["cmd_vel"]["fix"]
    )
    assert x4.calls[-1] == "close"
    picture = Picture.open(report["picture"])
    assert picture.getpixel((3 + 360 - 4 * 30, 230)) == pytest.approx((255, 0, 0), abs=25)

    report, failed = doctor(ros, "source:=topic", "enable_stamped_cmd_vel:=false")
    assert not failed and report["picture"] == str(tmp_path / "views-2.jpg") and commands == []
