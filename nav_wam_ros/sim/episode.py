"""What the episodes of every task share."""

import math
from dataclasses import dataclass, field, replace
from typing import TypedDict, TypeVar, get_args

import numpy as np

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.sim.walks import Walk
from nav_wam_ros.sim.world import Split, World

CAMERA_HEIGHTS = (0.4, 1.3)


@dataclass(frozen=True)
class Drift:
    """Odometry errors: shares of the distance and of the turn, and radians per metre."""

    distance: float = 0.0
    turn: float = 0.0
    veer: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Episode:
    """A world, the robot's `start` pose in it, one walk for each person, and `duration` seconds.

    With `heading_lag`, a quick turn leaves the camera up to `lag_residual` (rad) behind.
    """

    seed: int
    split: Split
    world: World
    start: Array = field(compare=False)
    walks: tuple[Walk, ...] = field(default=(), repr=False)
    camera_height: float
    heading_lag: bool
    lag_residual: float
    drift: Drift
    duration: float
    max_speed: float = 1.5
    depot: bool = False

    def in_depot(self: "AnEpisode") -> "AnEpisode":
        """The same with a look, and a camera 0.25 m high, that no shipped model was trained on."""
        return replace(self, depot=True, camera_height=0.25)


AnEpisode = TypeVar("AnEpisode", bound=Episode)


class Faults(TypedDict):
    """The fields of an `Episode` that say how the robot's senses err."""

    heading_lag: bool
    lag_residual: float
    drift: Drift


def draw_faults(rng: np.random.Generator, seed: int) -> Faults:
    """Half of the seeds have heading lag, in a pattern that is even over every fourth seed too."""
    return Faults(
        heading_lag=(seed + seed // 4) % 2 == 1,
        lag_residual=math.radians(rng.uniform(3.0, 8.0)),
        drift=Drift(*rng.normal(0.0, (0.02, 0.02, 0.008)).tolist()),
    )


def episode_rng(seed: int, split: Split, stream: int) -> np.random.Generator:
    """The random numbers of one episode. Each split, and each task's `stream`, has its own."""
    if split not in get_args(Split):
        raise NavWamError(f"split must be {' or '.join(get_args(Split))}, not {split!r}")
    if seed < 0:
        raise NavWamError(f"seed must be 0 or more, not {seed}")
    key = (get_args(Split).index(split), stream)
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))
