"""Seeded episodes of following a person."""

import math
from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import Array, wrap_angle
from nav_wam_ros.sim.floor import Point
from nav_wam_ros.sim.layouts import make_world
from nav_wam_ros.sim.routes import Roadmap, roadmap_of
from nav_wam_ros.sim.walks import Walk, cross, pace, wander
from nav_wam_ros.sim.world import SIGHT_HEIGHTS, Split, World, person_post

Setting = Literal["single", "crowd"]
Sector = Literal["front", "side", "behind", "seam"]

WAIT = 3.0
"""Seconds before the walk, and after it."""

SECTORS: dict[Sector, tuple[float, float]] = {
    "front": (0.0, 45.0),
    "side": (45.0, 135.0),
    "behind": (135.0, 175.0),
    "seam": (175.0, 180.0),
}
"""The person's first bearing, in degrees to either side."""


@dataclass(frozen=True)
class Drift:
    """Odometry errors: shares of the distance and of the turn, and radians per metre."""

    distance: float = 0.0
    turn: float = 0.0
    veer: float = 0.0


@dataclass(frozen=True)
class FollowEpisode:
    """A world, the robot's `start` pose in it, and one walk for each person, the target first.

    With `heading_lag`, a quick turn leaves the camera up to `lag_residual` (rad) behind.
    """

    seed: int
    split: Split
    setting: Setting
    world: World
    start: Array = field(compare=False)
    walks: tuple[Walk, ...] = field(repr=False)
    start_sector: Sector
    camera_height: float
    heading_lag: bool
    lag_residual: float
    drift: Drift
    duration: float
    distance: float = 1.5
    max_speed: float = 1.5


def follow_episode(seed: int, split: Split, setting: Setting = "single") -> FollowEpisode:
    """The episode of `seed`. Each split and setting has random streams of its own."""
    for name, value, choices in (("split", split, Split), ("setting", setting, Setting)):
        if value not in get_args(choices):
            raise NavWamError(f"{name} must be {' or '.join(get_args(choices))}, not {value!r}")
    if seed < 0:
        raise NavWamError(f"seed must be 0 or more, not {seed}")
    stream = (get_args(Split).index(split), get_args(Setting).index(setting))
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=stream))
    # These are drawn once, so that retries cannot favour the easy values.
    camera_height, gap, length = rng.uniform((0.4, 1.5, 15.1), (1.3, 4.0, 30.0)).tolist()
    others = int(rng.integers(3, 6)) if setting == "crowd" else 0
    scene = None
    while scene is None:
        world = make_world(rng)
        scene = _stage(rng, roadmap_of(world), camera_height, gap, length, others)
    robot, walks = scene
    sector = list(SECTORS)[seed % len(SECTORS)]
    bearing = math.radians(rng.uniform(*SECTORS[sector])) * float(rng.choice((-1, 1)))
    x, y, _ = walks[0].at(0.0)
    yaw = wrap_angle(math.atan2(y - robot[1], x - robot[0]) - bearing)
    return FollowEpisode(
        seed=seed,
        split=split,
        setting=setting,
        world=world,
        start=np.array([*robot, yaw]),
        walks=walks,
        start_sector=sector,
        camera_height=camera_height,
        heading_lag=(seed + seed // len(SECTORS)) % 2 == 1,
        lag_residual=math.radians(rng.uniform(3.0, 8.0)),
        drift=Drift(*rng.normal(0.0, (0.02, 0.02, 0.008)).tolist()),
        duration=walks[0].duration + WAIT,
    )


def _stage(
    rng: np.random.Generator,
    roadmap: Roadmap,
    camera_height: float,
    gap: float,
    length: float,
    others: int,
) -> tuple[Point, tuple[Walk, ...]] | None:
    """The robot's place and everyone's walks; None if this world seems to have no room for them."""
    floor = roadmap.floor
    spots = roadmap.points[roadmap.clearance > 0.5]
    for _ in range(60):
        x, y = spots[rng.integers(len(spots))].tolist()
        angle = rng.uniform(-math.pi, math.pi)
        robot, person = (x, y), (x + gap * math.cos(angle), y + gap * math.sin(angle))
        if floor.clearance(*person) < 0.5 or not floor.sees(
            robot, camera_height, person, SIGHT_HEIGHTS
        ):
            continue
        route = wander(rng, roadmap, person, length, robot)
        if route is None:
            continue
        walks = [pace(rng, route, WAIT, int(rng.integers(1, 4)))]
        standing = [robot]
        moments = np.linspace(0.12, 0.88, 4 * others) * walks[0].duration
        met: list[float] = []
        for moment in rng.permutation(np.tile(moments, 2)).tolist():
            if len(met) == others or any(abs(moment - earlier) < 2.5 for earlier in met):
                continue
            if walk := cross(rng, roadmap, walks[0], moment, standing):
                met.append(moment)
                walks.append(walk)
                standing += [walk.samples[0][:2], walk.samples[-1][:2]]
        posts = [person_post(*walk.samples[0][:2]) for walk in walks[1:]]
        if len(walks) > others and floor.sees(robot, camera_height, person, SIGHT_HEIGHTS, posts):
            return robot, tuple(walks)
    return None
