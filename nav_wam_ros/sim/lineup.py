"""Many people in one world, seen again and again from new places, to learn to tell them apart."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nav_wam_ros.core.geometry import Array, relative
from nav_wam_ros.core.projection import Pixels, Projection, Strip
from nav_wam_ros.sim.episode import episode_rng
from nav_wam_ros.sim.layouts import make_world
from nav_wam_ros.sim.render.camera import SimCamera
from nav_wam_ros.sim.render.outfits import Outfit
from nav_wam_ros.sim.routes import roadmap_of
from nav_wam_ros.sim.world import SIGHT_HEIGHTS, PersonState

PEOPLE, FRAMES = 10, 10

_STREAM, _FIRST_LOOK = 5, 10**8
_PROJECTION = Projection(width=1024)


class Shot(NamedTuple):
    """One frame with its `labels`, and everyone's bearing and distance as `places` (PEOPLE, 2)."""

    strip: Strip
    labels: Pixels
    places: Array
    camera_height: float
    outfits: tuple[Outfit, ...]


def lineup(seed: int, assets: Path | None) -> Iterator[Shot]:
    """FRAMES shots of the same people, in the train split."""
    rng = episode_rng(seed, "train", _STREAM)
    world, height = make_world(rng), rng.uniform(0.35, 1.8)
    roadmap = roadmap_of(world)
    free = roadmap.points[roadmap.clearance > 0.3]
    with SimCamera(world, PEOPLE, height, _FIRST_LOOK + seed, "train", assets) as camera:
        for _ in range(FRAMES):
            x, y = free[rng.integers(len(free))].tolist()
            gaps = np.hypot(*(free - (x, y)).T)
            odds = (gaps > 0.6) / (1 + (gaps / 2.5) ** 3)
            near = free[rng.choice(len(free), 4 * PEOPLE, p=odds / odds.sum())].tolist()
            near.sort(key=lambda at: not roadmap.floor.sees((x, y), height, at, SIGHT_HEIGHTS))
            people = [
                PersonState(*at, *rng.uniform((-math.pi, 0, 0), (math.pi, 1.2, 2)).tolist())
                for at in near[:PEOPLE]
            ]
            pose = np.array([x, y, rng.uniform(-math.pi, math.pi)])
            ahead, left, _ = relative(pose, np.array([(one.x, one.y, 0.0) for one in people])).T
            yield Shot(
                camera.strip(pose, people, _PROJECTION),
                camera.labels(pose, people, Projection(width=512)),
                np.stack([np.arctan2(left, ahead), np.hypot(ahead, left)], axis=1),
                height,
                camera.outfits,
            )
