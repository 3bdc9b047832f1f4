"""Seeded episodes of driving to where a photo was taken."""

import math
from dataclasses import dataclass, field

import numpy as np

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.pinhole import Pinhole
from nav_wam_ros.sim.episode import CAMERA_HEIGHTS, Episode, draw_faults, episode_rng
from nav_wam_ros.sim.floor import Floor, Point
from nav_wam_ros.sim.layouts import make_world
from nav_wam_ros.sim.routes import Roadmap, resample, roadmap_of
from nav_wam_ros.sim.world import ROBOT_RADIUS, Split, World

FARTHEST = 6.0
ROOM = 0.5
"""The least clearance (m) at the start and at the goal."""

_STREAM = 2
_DURATION = 45.0
_NEAREST_DETOUR = 1.5  # m; nothing fits between a start and a goal that are much nearer
_LEAST_DEPTH = 1.5
_RAYS = 15
_SIZES = ((640, 480), (640, 360), (480, 640), (360, 640))
_SIZE_SHARES = (0.5, 0.3, 0.13, 0.07)


@dataclass(frozen=True, kw_only=True)
class ImageGoalEpisode(Episode):
    """The photo was taken through `pinhole`, from `photo_height` above the pose `goal`.

    With `detour`, the straight line to it is blocked.
    """

    goal: Array = field(compare=False)
    photo_height: float
    pinhole: Pinhole
    detour: bool


def image_goal_episode(seed: int, split: Split, world: World | None = None) -> ImageGoalEpisode:
    """The episode of `seed`, in `world` if that has room for it. Every third needs a detour."""
    rng = episode_rng(seed, split, _STREAM)
    # These are drawn once, so that retries cannot favour the easy values.
    camera_height, photo_height = rng.uniform(*CAMERA_HEIGHTS), rng.uniform(0.4, 1.6)
    pinhole, detour = random_pinhole(rng), seed % 3 == 0
    # The other two thirds hold all the near goals, so that distances are even overall.
    near = not detour and rng.random() < 1.5 * _NEAREST_DETOUR / FARTHEST
    gap = rng.uniform(0.0, _NEAREST_DETOUR) if near else rng.uniform(_NEAREST_DETOUR, FARTHEST)
    while True:
        world = world or make_world(rng)
        roadmap = roadmap_of(world)
        for _ in range(400):
            start, goal = _ends(rng, roadmap, gap)
            if _fits(roadmap.floor, start, goal, detour) and _shows(
                roadmap.floor, goal, photo_height, pinhole, (start[0], start[1]), camera_height
            ):
                return ImageGoalEpisode(
                    seed=seed,
                    split=split,
                    world=world,
                    start=start,
                    camera_height=camera_height,
                    duration=_DURATION,
                    goal=goal,
                    photo_height=photo_height,
                    pinhole=pinhole,
                    detour=detour,
                    **draw_faults(rng, seed),
                )
        world = None


def random_pinhole(rng: np.random.Generator) -> Pinhole:
    """A hand-held camera that spans 55-100 degrees along its long side."""
    width, height = _SIZES[rng.choice(len(_SIZES), p=_SIZE_SHARES)]
    span, pitch, roll = np.radians(rng.uniform((55.0, -15.0, -3.0), (100.0, 10.0, 3.0))).tolist()
    hfov = 2 * math.atan(math.tan(span / 2) * width / max(width, height))
    return Pinhole(width, height, hfov, pitch, roll)


def _ends(rng: np.random.Generator, roadmap: Roadmap, gap: float) -> tuple[Array, Array]:
    """A start with room, and a goal `gap` metres from it, both facing anywhere."""
    x, y = roadmap.points[rng.choice(np.flatnonzero(roadmap.clearance > ROOM))]
    yaw, direction, facing = rng.uniform(-math.pi, math.pi, 3)
    goal = (x + gap * math.cos(direction), y + gap * math.sin(direction), facing)
    return np.array([x, y, yaw]), np.array(goal)


def _fits(floor: Floor, start: Array, goal: Array, detour: bool) -> bool:
    """Whether the goal has room, and the straight line to it is blocked or free as asked."""
    if floor.clearance(goal[0], goal[1]) < ROOM:
        return False
    room = float(floor.clearances(resample(np.array([start[:2], goal[:2]]), 0.05)).min())
    return room < ROBOT_RADIUS - 0.05 if detour else room > ROBOT_RADIUS


def _shows(
    floor: Floor, pose: Array, height: float, pinhole: Pinhole, eye: Point, eye_height: float
) -> bool:
    """Whether a photo has some depth, and a third of what it shows is in sight of `eye`.

    It is judged on a slice at half the photo's `height`, as a photo looks over lower things.
    """
    angles = pose[2] + np.arctan(np.linspace(-1.0, 1.0, _RAYS) * math.tan(pinhole.hfov / 2))
    depths = floor.ranges((pose[0], pose[1]), angles, above=height / 2)
    if np.median(depths) < _LEAST_DEPTH:
        return False
    points = pose[:2] + (depths[:, None] - 0.02) * np.stack([np.cos(angles), np.sin(angles)], 1)
    seen = sum(floor.sees(eye, eye_height, (x, y), [height / 2]) for x, y in points.tolist())
    return seen >= _RAYS / 3
