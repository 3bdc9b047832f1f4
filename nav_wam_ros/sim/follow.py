"""Seeded episodes of following a person."""

import math
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import wrap_angle
from nav_wam_ros.sim.episode import CAMERA_HEIGHTS, Episode, draw_faults, episode_rng
from nav_wam_ros.sim.floor import Point
from nav_wam_ros.sim.layouts import make_world
from nav_wam_ros.sim.routes import Roadmap, roadmap_of
from nav_wam_ros.sim.walks import Walk, cross, pace, wander
from nav_wam_ros.sim.world import SIGHT_HEIGHTS, Split, person_post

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


@dataclass(frozen=True, kw_only=True)
class FollowEpisode(Episode):
    """The first of `walks` is the target's, who is to be followed at `distance` metres."""

    setting: Setting
    start_sector: Sector
    distance: float = 1.5

    def slowed(self, robot: float, people: float) -> "FollowEpisode":
        """The same with top speeds (m/s) for the `robot` and for the `people`."""
        walks = tuple(walk.slowed(people) for walk in self.walks)
        return replace(self, walks=walks, max_speed=robot, duration=walks[0].duration + WAIT)


def follow_episode(seed: int, split: Split, setting: Setting = "single") -> FollowEpisode:
    """The episode of `seed`. Each split and setting has random streams of its own."""
    if setting not in get_args(Setting):
        raise NavWamError(f"setting must be {' or '.join(get_args(Setting))}, not {setting!r}")
    rng = episode_rng(seed, split, get_args(Setting).index(setting))
    # These are drawn once, so that retries cannot favour the easy values.
    camera_height = rng.uniform(*CAMERA_HEIGHTS)
    gap, length = rng.uniform((1.5, 15.1), (4.0, 30.0)).tolist()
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
        duration=walks[0].duration + WAIT,
        **draw_faults(rng, seed),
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
