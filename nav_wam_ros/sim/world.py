"""What a simulated world holds. Metres and radians; z is up and the floor is at z = 0."""

from dataclasses import dataclass
from typing import Literal

Split = Literal["train", "test"]

BoxKind = Literal[
    "wall", "table", "sofa", "cabinet", "shelf", "chair", "crate", "bench", "hedge", "fridge",
    "washing machine", "vending machine", "television", "piano", "bed", "ladder", "car", "bicycle",
]  # fmt: skip
RoundKind = Literal[
    "pillar", "plant", "bin", "tree", "bollard", "floor lamp", "traffic cone", "fire hydrant",
    "barrel", "stop sign",
]  # fmt: skip

OTHER, FLOOR, FIRST_PERSON, FIRST_THING = 0, 1, 2, 64
"""The values of a label image, which datasets store. Person i has FIRST_PERSON + i.

In a world with landmarks, thing i has FIRST_THING + i.
"""

ROBOT_RADIUS = 0.3
PERSON_RADIUS = 0.25


@dataclass(frozen=True)
class Box:
    """Something on a rectangular footprint: `length` along its `yaw`, `width` across."""

    kind: BoxKind
    x: float
    y: float
    yaw: float
    length: float
    width: float
    height: float
    colour: str | None = None


@dataclass(frozen=True)
class Round:
    """Something on a circular footprint."""

    kind: RoundKind
    x: float
    y: float
    radius: float
    height: float
    colour: str | None = None


@dataclass(frozen=True)
class Doorway:
    """A gap of `width` along `yaw`, centred on (x, y), in a wall of `thickness`."""

    x: float
    y: float
    yaw: float
    width: float
    thickness: float


@dataclass(frozen=True)
class World:
    """Everything that stands still, within (0, 0) to `size`. An open place has no `ceiling`.

    With `landmarks` it has more kinds of things, and some have a named `colour`.
    """

    size: tuple[float, float]
    ceiling: float | None
    boxes: tuple[Box, ...]
    rounds: tuple[Round, ...]
    doorways: tuple[Doorway, ...]
    landmarks: bool = False

    @property
    def things(self) -> tuple[Box | Round | Doorway, ...]:
        """All of it."""
        return *self.boxes, *self.rounds, *self.doorways


@dataclass(frozen=True)
class PersonState:
    """A person at one moment. `walked`, the distance so far, sets the phase of the gait."""

    x: float
    y: float
    yaw: float
    speed: float
    walked: float


SIGHT_HEIGHTS = (1.6, 1.25)
"""A person is visible if the head or the chest is."""


def person_post(x: float, y: float) -> tuple[float, float, float, float]:
    """The cylinder (x, y, radius, height) with which a person hides what is behind."""
    return x, y, PERSON_RADIUS, 1.75
