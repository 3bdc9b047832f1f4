"""What a policy is asked and what it answers."""

from dataclasses import dataclass
from typing import Protocol

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.projection import Strip

TICK = 1 / 3.5
"""Seconds between images, and between waypoints."""

WAYPOINTS = 8
HORIZONS = 4
"""A chunk is kept for at most this many ticks."""

MAX_INSTRUCTION_LENGTH = 300


@dataclass(frozen=True)
class Task:
    """A goal, with the settings of the robot that pursues it (metres, m/s)."""

    instruction: str
    distance: float = 1.5
    camera_height: float = 1.0
    max_speed: float = 1.5

    def __post_init__(self) -> None:
        if not any(character.isalnum() for character in self.instruction):
            raise NavWamError(
                "the instruction is empty: describe the person, "
                "as in 'follow the man in the red top'"
            )
        if len(self.instruction) > MAX_INSTRUCTION_LENGTH:
            raise NavWamError(
                f"the instruction has {len(self.instruction)} characters; "
                f"the limit is {MAX_INSTRUCTION_LENGTH}"
            )
        for name, low, high in (
            ("distance", 1.0, 3.0),
            ("camera_height", 0.2, 2.0),
            ("max_speed", 0.1, 1.5),
        ):
            if not low <= getattr(self, name) <= high:
                raise NavWamError(f"{name} must be from {low} to {high}, not {getattr(self, name)}")


@dataclass(frozen=True)
class Target:
    """The person, from the camera: bearing (rad, left positive), distance (m), confidence (0-1)."""

    bearing: float
    distance: float
    confidence: float


@dataclass(frozen=True)
class Plan:
    """A chunk of waypoints in the frame of the image that it was planned from.

    `waypoints` is (K, 3): cumulative x, y and yaw. Row k is the pose k + 1 ticks after that image.
    `target` is None when nobody fits the words or the person is lost; the waypoints are then zero.
    `arrived` says that the robot is where it should be for now.
    """

    waypoints: Array
    target: Target | None
    arrived: bool


@dataclass(frozen=True)
class Answer:
    """The reply to one tick: a new `plan`, or None if the running chunk is still valid.

    `target` is always that of the present image. `discrepancy` and `threshold` are WAC's, and NaN
    when nothing was checked.
    """

    plan: Plan | None
    target: Target | None
    discrepancy: float = float("nan")
    threshold: float = float("nan")


class TickPolicy(Protocol):
    """A policy as the executor sees it."""

    def start(self, task: Task) -> None:
        """Forget the past and take up `task`."""

    def tick(self, strip: Strip, horizon: int) -> Answer:
        """Look at one image, taken `horizon` ticks after that of the running chunk.

        A horizon of 0 (no chunk is running) or of HORIZONS and more always gives a new plan. While
        the policy has no target, a tick may take two seconds: it is searching at high resolution.
        """
