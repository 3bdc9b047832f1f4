"""Training episodes of obeying directions."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from nav_wam_ros.core.geometry import Array, compose, relative, wrap_angle
from nav_wam_ros.core.plan import STANDOFF, TURNS, WAYPOINTS, Directions
from nav_wam_ros.sim.driver import PlaceExpert
from nav_wam_ros.sim.instruction import instruction_episode
from nav_wam_ros.sim.landmarks import Landmark, landmarks_of
from nav_wam_ros.sim.layouts import make_world
from nav_wam_ros.sim.place_practice import passers_by
from nav_wam_ros.sim.rehearsal import Rehearsal, vary_robot
from nav_wam_ros.sim.world import World

_NEAR, _FACING, _SLOW = 0.4, math.radians(25.0), 0.55
_LINGER = 3
"""Ticks at a landmark, after which the next leg begins though the driver has not said so."""


@lru_cache(maxsize=4)
def _world(index: int) -> World:
    return make_world(np.random.default_rng([index, 3]), landmarks=True)


class LegPractice(Rehearsal):
    """One episode of the train split. Each tick until `done`: read the labels, then `step`.

    So many seeds in a row as `per_world` share a world, and `people_share` of them have people.
    `turn_share` of them end with a turn on the spot.
    """

    def __init__(
        self, seed: int, per_world: int = 1, people_share: float = 0.2, turn_share: float = 0.3
    ) -> None:
        rng = np.random.default_rng([seed, 4])
        episode = instruction_episode(seed, "train", _world(seed // per_world))
        if rng.random() < people_share:
            ends = [episode.start, *(stage.end for stage in episode.stages)]
            episode = replace(episode, walks=passers_by(rng, episode.world, episode.way, ends))
        episode = vary_robot(rng, episode, slow_share=0.3)
        self.episode = replace(episode, duration=episode.duration / min(episode.max_speed, 1.0))
        super().__init__(rng, self.episode)
        self.undisturbed = self.prompt and not episode.walks and episode.max_speed == 1.5
        """Whether the robot and the world are as the benchmark has them."""
        self.marks = landmarks_of(episode.world)
        self.leg, self.came_from = 0, episode.start
        self._expert, self._lingered = PlaceExpert(episode, WAYPOINTS), 0
        self._marks = [
            next(mark for mark in self.marks if mark.index == stage.index)
            for stage in episode.stages
        ]
        self._turn = rng.choice([*TURNS.values()][1:]) if rng.random() < turn_share else 0.0
        self.task = Directions(episode.instruction, episode.camera_height, episode.max_speed)

    @property
    def done(self) -> bool:
        """Whether the last leg is over, time is up, or the robot has collided."""
        return self.leg == len(self._marks) + bool(self._turn) or self.sim.finished

    @property
    def outcome(self) -> str:
        """How it ended."""
        if self.sim.finished:
            return "collision" if self.sim.collided else "timeout"
        return "success" if self.done else "out of sight"

    @property
    def mark(self) -> Landmark:
        """The landmark of the present leg."""
        return self._marks[self.leg]

    def aim(self) -> tuple[float, float]:
        """The bearing and distance of `Landmark.aim`, from the camera."""
        camera = self.sim.camera_pose
        if self.leg < len(self._marks):
            point = np.array([*self.mark.aim(camera, self.came_from), 0.0])
        else:
            point = compose(self._stop(), np.array([STANDOFF, 0.0, 0.0]))
        x, y, _ = relative(camera, point)
        return math.atan2(y, x), math.hypot(x, y)

    def sees_aim(self) -> bool:
        """Whether the landmark, if there is one, is in view."""
        if self.leg == len(self._marks):
            return True
        eye, mark = (self.sim.pose[0], self.sim.pose[1]), self.mark
        x, y = (
            mark.centre
            if mark.kind == "doorway"
            else 0.02 * np.array(eye) + 0.98 * mark.aim(eye, eye)
        )
        return mark.roadmap.floor.sees(eye, self.episode.camera_height, (x, y), [0.8 * mark.height])

    def label(self) -> Array:
        """The expert's waypoints (8, 3)."""
        return self._expert.plan(self.sim, self.command, self._stop())

    def arrived(self) -> bool:
        """Whether the robot should say that the leg is over."""
        x, y, yaw = relative(self._stop(), self.sim.pose).tolist()
        there = math.hypot(x, y) < _NEAR and abs(wrap_angle(yaw)) < _FACING
        return there and self.sim.velocity.linear < _SLOW

    def step(self, waypoints: Array | None, *, keep: bool = False) -> None:
        """As `Rehearsal.step`."""
        super().step(waypoints, keep=keep)
        self._lingered = self._lingered + 1 if not self.done and self.arrived() else 0
        if self._lingered > _LINGER:
            self.leg, self.came_from, self._lingered = self.leg + 1, self.sim.pose, 0

    def _stop(self) -> Array:
        if self.leg == len(self._marks):
            return np.array([*self.sim.pose[:2], self.came_from[2] + self._turn])
        stop = self.mark.stop(self.sim.pose, self.came_from)
        assert stop is not None
        return stop
