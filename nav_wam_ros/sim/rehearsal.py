"""The robot of a training episode: its settings vary, its plans come late, and it may be held."""

from collections import deque
from dataclasses import replace

import numpy as np

from nav_wam_ros.core.controller import STILL, Limits, track
from nav_wam_ros.core.geometry import Array, compose, relative
from nav_wam_ros.core.plan import TICK
from nav_wam_ros.sim.episode import CAMERA_HEIGHTS, AnEpisode, Episode
from nav_wam_ros.sim.simulation import Simulation

TRAINED_HEIGHTS = (CAMERA_HEIGHTS[0], 1.8)


def vary_robot(rng: np.random.Generator, episode: AnEpisode, slow_share: float = 0.2) -> AnEpisode:
    """`episode`, sometimes with a lower top speed or a higher camera than the benchmark has."""
    if rng.random() < slow_share:
        episode = replace(episode, max_speed=rng.uniform(0.3, 1.5))
    if rng.random() < 0.1:
        episode = replace(episode, camera_height=rng.uniform(CAMERA_HEIGHTS[1], TRAINED_HEIGHTS[1]))
    return episode


class Rehearsal:
    """Drives plans up to three ticks late. `command` is the one for the coming tick."""

    def __init__(self, rng: np.random.Generator, episode: Episode) -> None:
        self.rng, self.sim = rng, Simulation(episode)
        self._limits = Limits(max_speed=episode.max_speed)
        delay = int(rng.choice((1, 2, 3), p=(0.88, 0.08, 0.04)))
        self._in_flight: deque[tuple[Array | None, float]] = deque([(None, 0.0)] * delay, delay)
        self._hold_rate = 0.04 if rng.random() < 0.15 else 0.0
        self._held = 0
        self.command = STILL
        self.prompt = delay == 1 and not self._hold_rate
        """Whether every plan takes effect after one tick, as in the benchmark."""

    def people(self) -> Array:
        """Everyone's (bearing, distance) from the camera, any target first."""
        poses = np.reshape([(person.x, person.y, 0.0) for person in self.sim.people], (-1, 3))
        x, y, _ = relative(self.sim.camera_pose, poses).T
        return np.stack([np.arctan2(y, x), np.hypot(x, y)], axis=1)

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

        if self.rng.random() < self._hold_rate:
            self._held = int(self.rng.integers(3, 16))
        self._held = max(self._held - 1, 0)
        due, stamp = self._in_flight[0]
        last, self.command = self.command, STILL
        if due is not None and not self._held:
            self.command = track(due, sim.time - stamp, sim.odometry, last, self._limits, TICK)
