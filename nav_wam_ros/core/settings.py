"""Settings, declared once with their ranges. ROS parameters and launch arguments come from them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from nav_wam_ros.core.controller import Limits
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import TICK, AnyTask, Directions, PhotoTask, Task

Value = TypeVar("Value", bool, int, float, str)


def setting(
    default: Value,
    description: str,
    within: tuple[float, float] | None = None,
    choices: tuple[str, ...] | None = None,
    live: bool = False,
) -> Value:
    """A field of `Settings`, limited to the closed range `within` or to `choices`.

    A `live` one may be changed while its node runs.
    """
    metadata = {"description": description, "within": within, "choices": choices, "live": live}
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Settings:
    """A group of `setting` fields, checked on construction."""

    def __post_init__(self) -> None:
        for declared in fields(self):
            value: Any = getattr(self, declared.name)
            within, choices = declared.metadata.get("within"), declared.metadata.get("choices")
            if within and not within[0] <= value <= within[1]:
                raise NavWamError(
                    f"{declared.name} must be from {within[0]} to {within[1]}, not {value}"
                )
            if choices and value not in choices:
                raise NavWamError(
                    f"{declared.name} must be one of {', '.join(choices)}, not {value!r}"
                )


Group = TypeVar("Group", bound=Settings)


@dataclass(frozen=True)
class ExecutorSettings(Settings):
    """The robot, and how long the executor waits for what."""

    camera_height: float = setting(
        1.0, "Height of the camera above the floor (m)", (0.2, 2.0), live=True
    )
    max_speed: float = setting(1.5, "Top forward speed (m/s)", (0.1, 1.5), live=True)
    max_turn_rate: float = setting(2.0, "Top turn rate (rad/s)", (0.1, 2.0), live=True)
    max_acceleration: float = setting(1.5, "Top acceleration (m/s²)", (0.1, 5.0), live=True)
    max_turn_acceleration: float = setting(
        4.0, "Top turn acceleration (rad/s²)", (0.1, 10.0), live=True
    )
    command_rate: float = setting(1 / TICK, "Velocity commands a second", (1 / TICK, 50.0))
    min_distance: float = setting(
        0.8, "No motion with the person nearer (m)", (0.5, 1.0), live=True
    )
    sensor_timeout: float = setting(
        0.55, "Stop after this long without news from a sensor (s)", (0.3, 10.0)
    )
    plan_timeout: float = setting(
        1.0, "Stop when the last image that confirmed the plan is older (s)", (0.6, 2.0)
    )
    link_allowance: float = setting(
        0.0, "How much older that image may be, while answers keep coming (s)", (0.0, 0.5)
    )
    fault_timeout: float = setting(
        5.0, "Abort after a fault of the sensors or inference lasts this long (s)", (0.5, 60.0)
    )
    search_timeout: float = setting(
        20.0, "Abort after this long without a target and a fresh plan (s)", (1.0, 300.0)
    )
    start_timeout: float = setting(
        120.0, "How long a new goal waits for the model to load (s)", (1.0, 3600.0)
    )
    max_duration: float = setting(
        600.0, "How long to follow when the goal does not say (s)", (1.0, 86400.0), live=True
    )
    place_timeout: float = setting(
        3.0, "Abort after this long if a single photo has never been placed (s)", (0.5, 300.0)
    )
    photo_timeout: float = setting(
        120.0, "Time to reach a photo when the goal does not say (s)", (1.0, 86400.0), live=True
    )
    directions_timeout: float = setting(
        180.0, "Time to obey directions when the goal does not say (s)", (1.0, 86400.0), live=True
    )
    progress_timeout: float = setting(
        10.0, "Abort after moving for this long without getting anywhere (s)", (2.0, 300.0)
    )
    keyframe_timeout: float = setting(
        10.0, "What each further keyframe of a route adds to that time (s)", (0.1, 600.0), live=True
    )

    footprint_width: float = setting(0.6, "For the scan: the robot's width (m)", (0.1, 2.0))
    footprint_length: float = setting(
        0.6, "Its length, if that is more. The ends are taken to be round (m)", (0.1, 3.0)
    )
    scan_margin: float = setting(0.1, "The gap to keep from what the scan shows (m)", (0.0, 1.0))
    braking: float = setting(1.0, "How hard the base is sure to brake (m/s²)", (0.1, 10.0))

    def task(self, instruction: str, distance: float = 0.0) -> Task:
        """The task for this robot. A `distance` (m) of zero takes the default."""
        return Task(instruction, distance or Task.distance, self.camera_height, self.max_speed)

    def directions(self, instruction: str) -> Directions:
        """The task of driving this robot as `instruction` says."""
        return Directions(instruction, self.camera_height, self.max_speed)

    def photo_task(self, photos: Sequence[bytes]) -> PhotoTask:
        """The task of driving this robot to one photo, or along several."""
        return PhotoTask(tuple(photos), self.camera_height, self.max_speed)

    def duration(self, task: AnyTask) -> float:
        """The seconds that `task` may take when its goal does not say."""
        if isinstance(task, Task):
            return self.max_duration
        if isinstance(task, Directions):
            return self.directions_timeout
        return self.photo_timeout + self.keyframe_timeout * (len(task.photos) - 1)

    def limits(self, task: AnyTask) -> Limits:
        """The robot's limits, slowed further if `task` asks for it."""
        return Limits(
            max_speed=min(self.max_speed, task.max_speed),
            max_turn_rate=self.max_turn_rate,
            max_acceleration=self.max_acceleration,
            max_turn_acceleration=self.max_turn_acceleration,
        )
