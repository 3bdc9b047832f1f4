"""Training episodes: the benchmark's worlds, with varied settings and things that go wrong."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from nav_wam_ros.core.controller import STILL, Limits, track
from nav_wam_ros.core.geometry import Array, compose, relative
from nav_wam_ros.core.plan import TICK, Task
from nav_wam_ros.sim.expert import Expert
from nav_wam_ros.sim.follow import follow_episode
from nav_wam_ros.sim.score import FollowScore
from nav_wam_ros.sim.simulation import Simulation

_ALLOWANCE = 0.25
"""Metres that the expert adds to the distance. A learner brakes late, and cannot back away."""


class Practice:
    """One episode of the train split. Each tick: read the labels, then `step` with any plan.

    The following distance, the top speed and the delay of a plan vary. Now and then the robot is
    held, as by a hand or a tripod, so that the person gets far away and plans go undriven.
    """

    def __init__(self, seed: int, crowd_share: float) -> None:
        self.rng = rng = np.random.default_rng([seed, 1])
        episode = follow_episode(seed, "train", "crowd" if rng.random() < crowd_share else "single")
        if rng.random() < 0.3:
            episode = replace(episode, distance=rng.uniform(1.0, 3.0))
        if rng.random() < 0.2:
            episode = replace(episode, max_speed=rng.uniform(0.3, 1.5))
        if rng.random() < 0.1:
            episode = replace(episode, camera_height=rng.uniform(1.3, 1.8))
        self.task = Task("follow", episode.distance, episode.camera_height, episode.max_speed)
        self.sim, self.score = Simulation(episode), FollowScore()
        self._expert = Expert(replace(episode, distance=episode.distance + _ALLOWANCE))
        self._limits = Limits(max_speed=episode.max_speed)
        delay = int(rng.choice((1, 2, 3), p=(0.88, 0.08, 0.04)))
        self._in_flight: deque[tuple[Array | None, float]] = deque([(None, 0.0)] * delay, delay)
        self._hold_rate = 0.04 if rng.random() < 0.15 else 0.0
        self._held = 0
        self.command = STILL
        self.undisturbed = (
            delay == 1
            and not self._hold_rate
            and episode.setting == "single"
            and (episode.distance, episode.max_speed) == (1.5, 1.5)
        )
        """Whether this is an episode as the benchmark has them."""

    def people(self) -> Array:
        """Everyone's (bearing, distance) from the camera, the target first."""
        poses = np.array([(person.x, person.y, 0.0) for person in self.sim.people])
        x, y, _ = relative(self.sim.camera_pose, poses).T
        return np.stack([np.arctan2(y, x), np.hypot(x, y)], axis=1)

    def label(self) -> Array:
        """The expert's waypoints."""
        return self._expert.plan(self.sim, self.command)

    def step(self, waypoints: Array | None, *, keep: bool = False) -> None:
        """Run one tick, and send `waypoints` (None stops), or `keep` the last ones."""
        sim = self.sim
        if keep:
            self._in_flight.append(self._in_flight[-1])
        elif waypoints is None:
            self._in_flight.append((None, sim.time))
        else:
            path = compose(sim.odometry, np.vstack([np.zeros(3), waypoints]))
            self._in_flight.append((path, sim.time))
        sim.step(self.command)
        self.score.update(sim)

        if self.rng.random() < self._hold_rate:
            self._held = int(self.rng.integers(3, 16))
        self._held = max(self._held - 1, 0)
        due, stamp = self._in_flight[0]
        last, self.command = self.command, STILL
        if due is not None and not self._held:
            self.command = track(due, sim.time - stamp, sim.odometry, last, self._limits, TICK)


def has_arrived(waypoints: Array, distance: float, wanted: float) -> bool:
    """Whether the expert stands still, near the `wanted` distance from the person."""
    return math.hypot(*waypoints[-1, :2]) < 0.25 and abs(distance - wanted) < 0.5
