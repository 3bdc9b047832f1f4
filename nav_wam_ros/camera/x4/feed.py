"""What an X4's events add up to: the robot's views, and the state of the camera."""

from contextlib import suppress
from dataclasses import asdict

from nav_wam_ros.camera.lens import Calibration, parse_calibration
from nav_wam_ros.camera.viewfinder import Viewfinder
from nav_wam_ros.camera.x4.events import CameraError, Event, Fault, Health, Opened
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.projection import Strip

_LOW_BATTERY = 15


class Feed:
    """`error` holds from a fault to the next good frame. `facts` are those that are known."""

    def __init__(self, viewfinder: Viewfinder) -> None:
        self._viewfinder = viewfinder
        self.error: CameraError | None = None
        self.facts: dict[str, object] = {}
        self.warning = ""

    def take(self, event: Event, lag: float = 0.0) -> Strip | None:
        """The views, if `event` is a frame. `lag` (rad) is the stabiliser's, for webcam mode."""
        if isinstance(event, CameraError):
            self.error = event
        elif isinstance(event, Opened):
            self.facts, self.warning = {"mode": event.mode}, ""
            if event.mode == "sdk":
                self.facts["calibration"] = self._viewfinder.calibrate(_usable(event.calibrations))
        elif isinstance(event, Health):
            self.facts |= {key: value for key, value in asdict(event).items() if value is not None}
            self.warning = _warning(event)
        else:
            self.error = None
            if self.facts["mode"] == "sdk":
                return self._viewfinder.fisheye(event.pixels)
            try:
                return self._viewfinder.panorama(event.pixels, lag)
            except NavWamError:
                self.error = CameraError(Fault.WRONG_FORMAT, "its pictures are not stitched")
        return None


def _usable(texts: tuple[str, ...]) -> Calibration | None:
    """The camera also offers strings of older lens models."""
    for text in texts:
        with suppress(NavWamError):
            return parse_calibration(text)
    return None


def _warning(health: Health) -> str:
    if health.overheating:
        return "OVERHEATING: the camera is hot and may shut down: shade it, or give it airflow"
    if health.battery_percent is not None and health.battery_percent <= _LOW_BATTERY:
        return "LOW_BATTERY: the camera's battery is nearly empty: charge it, or use a powered hub"
    return ""
