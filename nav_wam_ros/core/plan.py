"""What a policy is asked and what it answers."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol, runtime_checkable

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.projection import Pixels, Projection, Strip

TICK = 1 / 3.5
"""Seconds between images, and between waypoints."""

WAYPOINTS = 8
HORIZONS = 4
"""A chunk is kept for at most this many ticks."""

STANDOFF = 0.8
"""Metres from a landmark at which the robot's centre stops."""

MAX_INSTRUCTION_LENGTH = 300
MAX_KEYFRAMES = 500

_RANGES = {"distance": (1.0, 3.0), "camera_height": (0.2, 2.0), "max_speed": (0.1, 1.5)}


@dataclass(frozen=True)
class Task:
    """Follow a person. Like every task, it has the settings of its robot (metres, m/s)."""

    instruction: str
    distance: float = 1.5
    camera_height: float = 1.0
    max_speed: float = 1.5

    def __post_init__(self) -> None:
        _check_words(self.instruction, "the person, as in 'follow the man in the red top'")
        _check_ranges(self, "distance", "camera_height", "max_speed")


@dataclass(frozen=True)
class Directions:
    """Obey a route in words, and stop at its last landmark."""

    instruction: str
    camera_height: float = Task.camera_height
    max_speed: float = Task.max_speed

    def __post_init__(self) -> None:
        _check_words(self.instruction, "the way, as in 'turn left and stop at the red sofa'")
        _check_ranges(self, "camera_height", "max_speed")


Turn = Literal["straight", "left", "around", "right"]
TURNS: dict[Turn, float] = {
    "straight": 0.0,
    "left": math.pi / 2,
    "around": math.pi,
    "right": -math.pi / 2,
}


class Leg(NamedTuple):
    """A part of `Directions`: to the `landmark` that lies a `turn` away. Either may be unsaid."""

    landmark: str
    turn: Turn | None


@dataclass(frozen=True)
class PhotoTask:
    """Drive past each of `photos` in turn, and stop where the last was taken, facing as it did.

    One photo is an image goal, and more are a route. Each is an upright RGB JPEG, from an ordinary
    camera or of a 2:1 panorama.
    """

    photos: tuple[bytes, ...] = field(repr=False)
    camera_height: float = Task.camera_height
    max_speed: float = Task.max_speed

    def __post_init__(self) -> None:
        if not 1 <= len(self.photos) <= MAX_KEYFRAMES:
            raise NavWamError(f"a goal has 1 to {MAX_KEYFRAMES} images, not {len(self.photos)}")
        _check_ranges(self, "camera_height", "max_speed")


AnyTask = Task | Directions | PhotoTask


def _check_words(instruction: str, example: str) -> None:
    if not any(character.isalnum() for character in instruction):
        raise NavWamError(f"the instruction is empty: describe {example}")
    if len(instruction) > MAX_INSTRUCTION_LENGTH:
        raise NavWamError(
            f"the instruction has {len(instruction)} characters; "
            f"the limit is {MAX_INSTRUCTION_LENGTH}"
        )


def _check_ranges(task: AnyTask, *names: str) -> None:
    for name in names:
        low, high = _RANGES[name]
        if not low <= getattr(task, name) <= high:
            raise NavWamError(f"{name} must be from {low} to {high}, not {getattr(task, name)}")


@dataclass(frozen=True)
class Target:
    """The person, from the camera: bearing (rad, left positive), distance (m), confidence (0-1)."""

    bearing: float
    distance: float
    confidence: float


@dataclass(frozen=True)
class Place(Target):
    """Where a photo was taken, from the camera, and the `heading` (rad, left positive) it faced.

    On a route it is the keyframe being driven to, and `keyframe` is the one that the robot is at.
    """

    heading: float
    keyframe: int = 0


@dataclass(frozen=True)
class Landmark(Target):
    """The near side of the thing with this `name`, which ends the `leg` (from 0) of so many `legs`.

    For a doorway it is a point beyond. A closing turn has no name.
    """

    name: str
    leg: int
    legs: int


@dataclass(frozen=True)
class Doubt:
    """Why a policy has no target, where it knows more than that."""

    kind: Literal["ambiguous", "looking", "unseen"]
    text: str

    @classmethod
    def between(cls, first: float, second: float) -> "Doubt":
        """The people at these bearings fit equally."""
        sides = (
            f"{abs(math.degrees(one)):.0f} degrees {'left' if one > 0 else 'right'}"
            for one in sorted((first, second), reverse=True)
        )
        return cls("ambiguous", f"two people fit the instruction equally, {' and '.join(sides)}")

    @classmethod
    def looking(cls, leg: Leg) -> "Doubt":
        """The robot stops, to look for the landmark of `leg`."""
        return cls("looking", f"looking for the {leg.landmark or 'way to turn'}")

    @classmethod
    def unseen(cls, leg: Leg) -> "Doubt":
        """The landmark of `leg` is not in view."""
        ways = {None: "", "straight": " ahead", "around": " behind"}
        return cls(
            "unseen", f"no {leg.landmark} is in view{ways.get(leg.turn, f' to the {leg.turn}')}"
        )


@dataclass(frozen=True)
class Plan:
    """A chunk of waypoints in the frame of the image that it was planned from.

    `waypoints` is (K, 3): cumulative x, y and yaw. Row k is the pose k + 1 ticks after that image.
    `target` is None when the person or place is not found or is lost; the waypoints are then zero.
    `arrived` says that the robot is where it should be: for now with a person, and otherwise for
    good. `doubt` may say why there is no target. `foresight` (K, H, W, 3), where asked for, is
    the view ahead expected at each waypoint.
    """

    waypoints: Array
    target: Target | None
    arrived: bool
    foresight: Pixels | None = None
    doubt: Doubt | None = None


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
    """A policy as the executor sees it.

    `start` replaces all that it remembers, so shallow copies serve several robots at once.
    """

    def check_views(self, projection: Projection) -> None:
        """Refuse views that it cannot work with."""

    def start(self, task: AnyTask) -> None:
        """Forget the past and take up `task`. A task of the wrong kind is a NavWamError."""

    def tick(self, strip: Strip, horizon: int) -> Answer:
        """Look at one image, taken `horizon` ticks after that of the running chunk.

        A horizon of 0 (no chunk is running) or of HORIZONS and more always gives a new plan. While
        the policy has no target, a tick may take two seconds: it is searching at high resolution.
        """


@runtime_checkable
class Interpreter(Protocol):
    """A policy that can tell directions from the description of a person."""

    def understand(self, task: Task) -> Task | Directions:
        """`task`, or directions for the same robot if that is what its words are."""


@runtime_checkable
class Foreseer(Protocol):
    """A policy that can picture where its plans lead."""

    def foresight(self) -> Callable[[], Pixels] | None:
        """The work of picturing the newest plan, as `Plan.foresight`; None if there is no plan.

        This call is instant. The work holds all that it needs, and may run on another thread while
        the policy goes on.
        """
