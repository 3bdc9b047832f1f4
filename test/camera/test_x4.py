"""The real drivers, in their real child process, on the stand-in camera."""

import math
import os
import signal
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from fisheye_rig import dual_fisheye
from red_policy import RedPolicy, red_panorama

from nav_wam_ros.camera.settings import CameraSettings
from nav_wam_ros.camera.viewfinder import Viewfinder
from nav_wam_ros.camera.x4.events import CameraError, Fault
from nav_wam_ros.camera.x4.feed import Feed
from nav_wam_ros.camera.x4.supervisor import PATIENCE, X4


def first(source):
    """The feed and the red thing's bearing at the first picture, or else the first fault."""
    feed = Feed(Viewfinder(CameraSettings()))
    with closing(X4(source, 1440).attempt()) as events:
        for event in events:
            if isinstance(event, CameraError):
                if event.fault is not Fault.NO_KEYFRAME:
                    return event.fault
            elif strip := feed.take(event):
                return feed.facts, math.degrees(RedPolicy().tick(strip, 0).target.bearing)
    return None


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(("x4", "codec"), [(1, "h264"), (2, "h264"), (2, "hevc")], indirect=["x4"])
def test_each_sdk_streams_and_is_closed(x4, codec):
    x4.plug("sdk")
    x4.film(dual_fisheye(red_panorama(-91, 1024), 500), codec)
    facts, bearing = first("x4")
    assert (facts["mode"], facts["calibration"]) == ("sdk", "camera")
    assert bearing == pytest.approx(-91, abs=0.5)
    until(lambda: x4.calls == ["open", "free", "start", "stop", "close"])


def test_the_webcam_is_asked_for_a_panorama_and_checked(x4):
    x4.plug("webcam")
    assert first("x4") == ({"mode": "webcam"}, pytest.approx(30, abs=0.5))
    for cue, fault in (
        ("small", Fault.WRONG_FORMAT),
        ("torn", Fault.WRONG_FORMAT),
        ("busy", Fault.BUSY),
    ):
        x4.cue(cue)
        assert first("x4_webcam") is fault
        x4.cue(cue, False)
    x4.cue("silent")
    assert first("x4_webcam") is Fault.NO_FRAMES


def test_what_is_plugged_in_is_explained(x4):
    assert {first(source) for source in ("x4", "x4_webcam", "x4_sdk")} == {Fault.UNPLUGGED}
    for mode, source in (("storage", "x4"), ("sdk", "x4_webcam"), ("webcam", "x4_sdk")):
        x4.plug(mode)
        assert first(source) is Fault.WRONG_USB_MODE
        x4.unplug()
    for mode in ("sdk", "webcam"):
        x4.plug(mode, permitted=False)
        assert first("x4") is Fault.NO_PERMISSION
        x4.unplug()
    x4.plug("webcam")
    x4.plug("sdk", port="1-3")
    assert first("x4") is Fault.SEVERAL_CAMERAS


def test_a_missing_binding_a_single_lens_and_no_calibration(x4, monkeypatch):
    x4.cue("plugged")
    x4.cue("calibration", False)
    assert first("x4_sdk")[0]["calibration"] == "nominal"
    until(lambda: x4.calls[-1] == "close")
    x4.film(np.zeros((256, 256, 3), np.uint8))
    assert first("x4_sdk") is Fault.WRONG_FORMAT
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    assert first("x4_sdk") is Fault.NO_SDK


@pytest.mark.parametrize(
    ("victim", "number"),
    [("parent", signal.SIGKILL), ("child", signal.SIGTERM), ("child", signal.SIGHUP)],
)
def test_the_camera_is_closed_whatever_ends(x4, victim, number):
    x4.plug("sdk")
    code = (
        "from nav_wam_ros.camera.x4.supervisor import X4\nfor _ in X4('x4', 1440).attempt(): pass"
    )
    with subprocess.Popen([sys.executable, "-c", code], start_new_session=True) as parent:
        until(lambda: "start" in x4.calls)
        os.killpg(parent.pid if victim == "parent" else x4.holder, number)
        until(lambda: x4.calls[-2:] == ["stop", "close"])


def test_a_driver_that_hangs_is_ended(x4, monkeypatch):
    monkeypatch.setitem(PATIENCE, "sdk", 1)
    x4.plug("sdk")
    x4.cue("hang")
    assert first("x4") is Fault.HUNG
