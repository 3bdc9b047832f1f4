"""Whether an X4 is plugged in, may be used, and sends pictures."""

import time
from contextlib import closing

from nav_wam_ros.camera.viewfinder import Viewfinder
from nav_wam_ros.camera.x4.events import CameraError, Fault
from nav_wam_ros.camera.x4.feed import Feed
from nav_wam_ros.camera.x4.supervisor import X4
from nav_wam_ros.core.pictures import is_junk
from nav_wam_ros.core.plan import TICK
from nav_wam_ros.core.projection import Strip
from nav_wam_ros.doctor.finding import Finding, rate

_FRAMES = 8
_PATIENCE = 15.0  # s

_STAGES = {
    "camera": (Fault.UNPLUGGED, Fault.SEVERAL_CAMERAS),
    "mode": (Fault.WRONG_USB_MODE, Fault.NO_SDK),
    "permissions": (Fault.NO_PERMISSION,),
    "pictures": tuple(Fault),
}
"""The checks, in order, and the faults that fail them."""


def check_x4(source: str, viewfinder: Viewfinder) -> tuple[list[Finding], Strip | None]:
    """Open the camera once. Its last views come with the findings."""
    feed, strip, times = Feed(viewfinder), None, []
    deadline = time.monotonic() + _PATIENCE
    with closing(X4(source, viewfinder.projection.width).attempt()) as events:
        for event in events:
            if taken := feed.take(event):
                strip = taken
                times.append(time.monotonic())
            if len(times) == _FRAMES or time.monotonic() > deadline:
                break
    error = feed.error or (None if times else CameraError(Fault.NO_FRAMES))
    facts = ", ".join(f"{key.replace('_', ' ')}: {value}" for key, value in feed.facts.items())
    passed = {"camera": "connected", "mode": facts or "usable", "permissions": "sufficient"}
    findings: list[Finding] = []
    for name, faults in _STAGES.items():
        if error and error.fault in faults:
            return [*findings, Finding(name, "failed", error.problem, error.fix)], strip
        findings.append(
            Finding(name, "ok", passed[name]) if name in passed else judge_pictures(times, strip)
        )
    if feed.warning:
        findings.append(Finding("health", "warning", *feed.warning.rsplit(": ", 1)))
    return findings, strip


def judge_pictures(times: list[float], strip: Strip | None) -> Finding:
    """Whether the frames that were used, at `times`, are enough to drive on."""
    detail = f"{rate(times):.1f} a second are used"
    if rate(times) < 0.85 / TICK:
        fix = f"the robot needs {1 / TICK:g}: raise the camera's rate, or free some CPU"
        return Finding("pictures", "failed", detail, fix)
    if strip and is_junk(strip.pixels):
        return Finding(
            "pictures",
            "failed",
            "they are blank or only noise",
            "take off the lens cap, or add light",
        )
    return Finding("pictures", "ok", detail)
