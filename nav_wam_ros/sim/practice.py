"""Training episodes: the benchmark's worlds, with varied settings and things that go wrong."""

import math
from dataclasses import replace

import numpy as np

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.plan import Task
from nav_wam_ros.sim.expert import BOLD, Expert
from nav_wam_ros.sim.follow import follow_episode
from nav_wam_ros.sim.rehearsal import Rehearsal, vary_robot
from nav_wam_ros.sim.score import FollowScore
from nav_wam_ros.sim.walks import SPEEDS

ALLOWANCE = 0.2
"""Metres that the expert adds to the distance. A learner brakes late, and cannot back away."""

CAREFUL = BOLD._replace(berth=0.15, foresight=0.6, haste=1.25)
"""How it treats bystanders, whom a learner misjudges."""


class Practice(Rehearsal):
    """One episode of the train split. Each tick: read the labels, then `step` with any plan.

    The following distance, the top speed and the delay of a plan vary. Now and then the robot is
    held, as by a hand or a tripod, so that the person gets far away and plans go undriven.
    `camera_height` and the `gap` that the expert keeps are drawn too, unless they are given.
    """

    def __init__(
        self,
        seed: int,
        crowd_share: float,
        camera_height: float | None = None,
        gap: float | None = None,
    ) -> None:
        rng = np.random.default_rng([seed, 1])
        episode = follow_episode(seed, "train", "crowd" if rng.random() < crowd_share else "single")
        if rng.random() < 0.35:
            episode = replace(episode, distance=rng.uniform(1.0, 3.0))
        episode = vary_robot(rng, episode)
        if episode.max_speed < SPEEDS[1] and rng.random() < 0.8:
            episode = episode.slowed(episode.max_speed, episode.max_speed * rng.uniform(0.6, 0.95))
        episode = replace(episode, camera_height=camera_height or episode.camera_height)
        self.task = Task("follow", episode.distance, episode.camera_height, episode.max_speed)
        super().__init__(rng, episode)
        self.score = FollowScore()
        self._expert = Expert(
            replace(episode, distance=gap or episode.distance + ALLOWANCE), CAREFUL
        )
        self.setting = episode.setting
        self.undisturbed = self.prompt and (episode.distance, episode.max_speed) == (1.5, 1.5)
        """Whether this is an episode as the benchmark has them."""

    @property
    def done(self) -> bool:
        """Whether the outcome is settled."""
        return self.score.done

    def label(self) -> Array:
        """The expert's waypoints."""
        return self._expert.plan(self.sim, self.command)

    def step(self, waypoints: Array | None, *, keep: bool = False) -> None:
        """Run one tick, and send `waypoints` (None stops), or `keep` the last ones."""
        super().step(waypoints, keep=keep)
        self.score.update(self.sim)


def has_arrived(waypoints: Array, distance: float, wanted: float) -> bool:
    """Whether the expert stands still, near the `wanted` distance from the person."""
    return math.hypot(*waypoints[-1, :2]) < 0.25 and abs(distance - wanted) < 0.5
