"""The options of `nav-wam import`."""

import math
from dataclasses import dataclass

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.pinhole import Pinhole
from nav_wam_ros.core.plan import Task
from nav_wam_ros.core.settings import Settings, setting


@dataclass(frozen=True)
class ImportSettings(Settings):
    """What a recording does not say itself. Zero and the empty text mean "not given"."""

    instruction: str = setting("", "Whom the driver follows, wherever no table says")
    distance: float = setting(Task.distance, "The distance that was kept from them (m)", (1.0, 3.0))
    camera_height: float = setting(
        0.0, "Of the camera above the floor (m); otherwise an episode's own, or 1", (0.0, 2.0)
    )
    max_speed: float = setting(
        0.0, "The robot's top speed (m/s); otherwise the fastest that it drove", (0.0, 1.5)
    )
    hfov: float = setting(
        0.0, "An ordinary camera sees this far across (degrees); otherwise 90, or 360 if 2:1"
    )
    spacing: float = setting(
        0.0, "Metres between waypoints along the path; otherwise they are a tick apart", (0, 0.42)
    )
    image_topic: str = setting("", "The images in a bag that has several")
    odom_topic: str = setting("", "The odometry in a bag that has several")
    video_only: bool = setting(False, "Keep the images, and make no waypoints")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.hfov:
            Pinhole(1, 1, math.radians(self.hfov))
        if 0 < self.spacing < 0.03:
            raise NavWamError(f"spacing must be at least 0.03, not {self.spacing}")
        if self.spacing and self.max_speed:
            raise NavWamError("spacing sets the speed, at one waypoint a tick: leave out max_speed")
        Task(self.instruction or "anyone", 1, self.camera_height or 1, self.max_speed or 1)
