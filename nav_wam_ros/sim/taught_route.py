"""Seeded episodes of repeating a route that was driven on another day."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from nav_wam_ros.camera.route import is_new_keyframe
from nav_wam_ros.core.geometry import Array, wrap_angle
from nav_wam_ros.sim.clutter import move_clutter
from nav_wam_ros.sim.episode import CAMERA_HEIGHTS, Episode, draw_faults, episode_rng
from nav_wam_ros.sim.layouts import INDOOR_SHARE, make_building, make_open_place
from nav_wam_ros.sim.routes import arc_lengths, roadmap_of
from nav_wam_ros.sim.walks import wander
from nav_wam_ros.sim.world import Split, World

LENGTHS = (30.0, 60.0)
START_OFFSET = 0.5

_STREAM = 3
_START_ERROR = math.radians(30.0)
_MEMORY = 25.0  # m; a route may cross or join itself only after a loop of this length
_SLOWEST = 0.4  # m/s on average, or time runs out
_NOWHERE = (-9.0, -9.0)


@dataclass(frozen=True, kw_only=True)
class RouteEpisode(Episode):
    """The poses `taught` (N, 3), 0.1 m apart, were driven in `taught_world`.

    Those that a recorder would keep are `keyframes` (K, 3). In `world`, things have moved since.
    """

    taught_world: World = field(repr=False)
    taught: Array = field(compare=False, repr=False)
    keyframes: Array = field(compare=False, repr=False)

    @property
    def goal(self) -> Array:
        """The pose at the end."""
        return np.asarray(self.keyframes[-1])


def route_episode(seed: int, split: Split) -> RouteEpisode:
    """The episode of `seed`."""
    rng = episode_rng(seed, split, _STREAM)
    # These are drawn once, so that retries cannot favour the easy values.
    camera_height, length = rng.uniform(*CAMERA_HEIGHTS), rng.uniform(LENGTHS[0] + 0.2, LENGTHS[1])
    make = make_building if rng.random() < INDOOR_SHARE else make_open_place
    taught = None
    while taught is None:
        taught_world = make(rng)
        taught = _teach(rng, taught_world, length)
    world = move_clutter(rng, taught_world, taught[:, :2])
    return RouteEpisode(
        seed=seed,
        split=split,
        world=world,
        start=_start_near(rng, world, taught[0]),
        camera_height=camera_height,
        duration=_time_for(taught),
        taught_world=taught_world,
        taught=taught,
        keyframes=_keyframes(taught),
        **draw_faults(rng, seed),
    )


def stretch_of(rng: np.random.Generator, episode: RouteEpisode, length: float) -> RouteEpisode:
    """Some `length` metres of `episode`, as a route of their own."""
    arc = arc_lengths(episode.taught[:, :2])
    first = rng.uniform(0.0, max(arc[-1] - length, 0.0))
    taught = episode.taught[(arc >= first) & (arc <= first + length)]
    return replace(
        episode,
        start=_start_near(rng, episode.world, taught[0]),
        duration=_time_for(taught),
        taught=taught,
        keyframes=_keyframes(taught),
    )


def _teach(rng: np.random.Generator, world: World, length: float) -> Array | None:
    """Poses along a drive of `length` that ends away from its earlier parts, if one is found."""
    roadmap = roadmap_of(world)
    spots = roadmap.points[roadmap.clearance > 0.6]
    for _ in range(3):
        x, y = spots[rng.integers(len(spots))].tolist()
        line = wander(rng, roadmap, (x, y), length, _NOWHERE, _MEMORY)
        if line is not None and np.hypot(*(line[:-50] - line[-1]).T).min() > 1.5:
            dx, dy = np.gradient(line, axis=0).T
            return np.column_stack([line, np.arctan2(dy, dx)])
    return None


def _keyframes(taught: Array) -> Array:
    kept = [taught[0]]
    for index, pose in enumerate(taught):
        if is_new_keyframe(kept[-1], pose, final=index == len(taught) - 1):
            kept.append(pose)
    return np.array(kept)


def _start_near(rng: np.random.Generator, world: World, pose: Array) -> Array:
    """A pose START_OFFSET from `pose`, in a direction with room, that faces roughly as it does."""
    angles = rng.uniform(-math.pi, math.pi) + rng.permutation(24) * math.tau / 24
    points = pose[:2] + START_OFFSET * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    x, y = points[np.minimum(roadmap_of(world).floor.clearances(points), 0.45).argmax()]
    return np.array([x, y, wrap_angle(pose[2] + rng.uniform(-_START_ERROR, _START_ERROR))])


def _time_for(taught: Array) -> float:
    return 20.0 + float(arc_lengths(taught[:, :2])[-1]) / _SLOWEST
