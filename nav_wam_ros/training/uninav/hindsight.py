"""Recorded drives as lessons in reaching a place: the goal is where the robot later was."""

import numpy as np
import torch

from nav_wam_ros.core.controller import Velocity
from nav_wam_ros.core.geometry import Array, compose, relative
from nav_wam_ros.data.dataset import Clip
from nav_wam_ros.policies.rays import MAX_RANGE, RAYS
from nav_wam_ros.policies.uninav.world_action.config import WorldActionConfig
from nav_wam_ros.policies.uninav.world_action.course import Course
from nav_wam_ros.training.samples import Samples
from nav_wam_ros.training.table import Fields
from nav_wam_ros.training.uninav.footage import Perceive

_VERSIONS = 3
"""Each clip is told so many times, with other goals."""
_REACH = (2.0, 5.0)
"""Metres of path ahead at which a goal is set."""
_NEAREST = 1.2
"""A goal is replaced this far before it is reached, since the driver did not mean to stop there."""
_MOVING = 0.15
"""Metres or radians. A driver who does less in a chunk waits for a reason that is not known."""


def hindsight(clip: Clip, perceive: Perceive, config: WorldActionConfig) -> Fields:
    """The rows of `StoredTicks` for `clip`."""
    rng = np.random.default_rng(torch.initial_seed())
    ranges, people, _ = perceive(clip)
    path = np.vstack([clip.poses, compose(clip.poses[-1], clip.waypoints[-1])])
    path = path[np.isfinite(path).all(axis=1)]
    way = np.r_[0.0, np.hypot(*np.diff(path[:, :2], axis=0).T).cumsum()]
    chunks = clip.waypoints[:, : config.waypoints]
    parts, usable = [], []
    for _ in range(_VERSIONS):
        course, rows = Course(clip.task.max_speed, config.history), []
        goal, error = 0, np.zeros(3)
        for now, (pose, chunk) in enumerate(zip(clip.poses, chunks, strict=True)):
            course.motion.advance(Velocity(*clip.commands[now].tolist()))
            if way[goal] - way[now] < _NEAREST and goal < len(way) - 1:
                goal = min(int(way.searchsorted(way[now] + rng.uniform(*_REACH))), len(way) - 1)
                error = rng.normal(0.0, (0.1, 0.04, 0.08))
            seen = _misjudged(relative(pose, path[goal]), error)
            far = way[goal] - way[now] >= _NEAREST
            # A policy brakes for a final goal, which only a far one leaves no doubt about.
            passing = way[goal] - way[now] < 2.5 or rng.random() < 0.5
            shown = course.see(ranges[now], people[now], seen, passing)
            rows.append((*shown, np.full(RAYS, MAX_RANGE), chunk, np.nan, pose))
            usable.append(far and np.abs(chunk).max() > _MOVING)
        parts.append(Samples.of_run(rows))
    return {**Samples.join(parts)._asdict(), "usable": usable}


def _misjudged(goal: Array, error: Array) -> Array:
    """`goal` with an `error` in its distance (a share), bearing and heading, as a pose fit has."""
    stretch, bearing, heading = error.tolist()
    turned = compose(np.array([0.0, 0.0, bearing]), goal * (1 + stretch))
    return np.array([*turned[:2], goal[2] + heading])
