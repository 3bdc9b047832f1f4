"""Unrendered episodes of both of the follower's tasks, as it would perceive them, with labels."""

import math
from abc import ABC, abstractmethod

import numpy as np

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.plan import HORIZONS, Directions, Task
from nav_wam_ros.core.settings import ExecutorSettings
from nav_wam_ros.policies.rays import MAX_RANGE, RAYS
from nav_wam_ros.policies.unitrack.reckoning import Reckoning
from nav_wam_ros.sim.leg_practice import LegPractice
from nav_wam_ros.sim.practice import Practice, has_arrived
from nav_wam_ros.training.samples import mark_person

Sighting = tuple[float, float] | None

_CROWD_SHARE = 0.6
_SEEDS_PER_WORLD = 12


class _Run(ABC):
    """A `training.rounds.Run`. Its ranges are true, and are misperceived when they are used."""

    def __init__(
        self,
        practice: Practice | LegPractice,
        task: Task | Directions,
        patience: int,
        expert_drives: bool,
    ) -> None:
        self.rows: list[tuple[Array | float, ...]] = []
        self._robot, self._rng, self._patience = practice, practice.rng, patience
        self._reckoning, self._expert_drives = Reckoning(task), expert_drives
        self._keep_rate = self._rng.uniform(0.0, 0.6)
        self._bias, self._drift = self._rng.normal(0.0, 0.04), 0.0
        self._age = HORIZONS

    @abstractmethod
    def _target(self, seen: list[Sighting]) -> Sighting:
        """What is seen of the target, given what is `seen` of each person."""

    @abstractmethod
    def _arrived(self) -> bool:
        """The label of that name."""

    def observe(self) -> bool:
        """Add this tick's row. False once the episode is over or the target is lost."""
        robot, reckoning, rng = self._robot, self._reckoning, self._rng
        if robot.done:
            return False
        reckoning.advance()
        self._drift = 0.6 * self._drift + rng.normal(0.0, 0.035)
        people, seen = np.full(RAYS, MAX_RANGE), []
        for index, (bearing, distance) in enumerate(robot.people().tolist()):
            missed = (self.rows and rng.random() < 0.03) or (index and distance > MAX_RANGE)
            hidden = missed or not robot.sim.visible(index)
            seen.append(None if hidden else self._misjudged(bearing, distance, 0.04 * bool(index)))
            if sighting := seen[-1]:
                mark_person(people, *sighting, rng)
        reckoning.sight(self._target(seen))
        if reckoning.target is None or reckoning.has_lost(self._patience):
            return False
        reckoning.notice(people)
        self._label = robot.label()
        ranges = np.minimum(robot.sim.ranges(RAYS), MAX_RANGE)
        labels = self._label, self._arrived(), robot.sim.pose
        self.rows.append((ranges, people, reckoning.context(), ranges, *labels))
        return True

    def drive(self, waypoints: Array) -> None:
        """Take the learner's chunk, or keep the last one as WAC would, with nobody close."""
        self._age += 1
        calm = not self._reckoning.is_crowded and self._age < HORIZONS
        if self._must_stand():
            waypoints, calm = 0 * waypoints, False
        elif self._expert_drives:
            waypoints = self._label
        if not (keep := calm and self._rng.random() < self._keep_rate):
            self._reckoning.adopt(waypoints)
            self._age = 0
        self._robot.step(waypoints, keep=keep)

    def _must_stand(self) -> bool:
        return self._reckoning.others.brushing_past

    def _misjudged(self, bearing: float, distance: float, spread: float) -> tuple[float, float]:
        error = self._bias + self._drift * max(distance / 2.5, 1.0) + self._rng.normal(0.0, spread)
        return bearing + self._rng.normal(0.0, 0.012 + 0.02 / distance), distance * math.exp(error)


class FollowRun(_Run):
    """Following, with the camera at `height` if that is given."""

    def __init__(self, seed: int, patience: int, expert_drives: bool, height: float | None) -> None:
        self.practice = Practice(seed, _CROWD_SHARE, camera_height=height)
        super().__init__(self.practice, self.practice.task, patience, expert_drives)

    def _target(self, seen: list[Sighting]) -> Sighting:
        # Someone who is just coming out from behind another is seldom known at once.
        unsure = self._reckoning.unseen and len(seen) > 1 and self._rng.random() < 0.3
        return None if unsure else seen[0]

    def _must_stand(self) -> bool:
        target = self._reckoning.target
        return super()._must_stand() or bool(
            target and target[1] < ExecutorSettings.min_distance and not self._reckoning.unseen
        )

    def _arrived(self) -> bool:
        return has_arrived(self._label, self.practice.people()[0, 1], self.practice.task.distance)

    def outcome(self) -> str | None:
        """How it ended, if nothing disturbed it."""
        practice = self.practice
        ending = practice.score.result().outcome if practice.done else "out of sight"
        return f"{practice.setting} {ending}" if practice.undisturbed else None


class LegRun(_Run):
    """Obeying directions. The robot stands for a tick after each leg, as it does to look round."""

    def __init__(self, seed: int, patience: int, expert_drives: bool) -> None:
        self.practice = LegPractice(seed, _SEEDS_PER_WORLD)
        super().__init__(self.practice, self.practice.task, patience, expert_drives)

    def _target(self, seen: list[Sighting]) -> Sighting:
        hidden = self._rng.random() < 0.05 or not self.practice.sees_aim()
        if hidden and self._reckoning.target:
            return None
        bearing, distance = self._misjudged(*self.practice.aim(), 0.04)
        return bearing + self._rng.normal(0.0, 0.03), distance

    def _arrived(self) -> bool:
        return self.practice.arrived()

    def drive(self, waypoints: Array) -> None:
        leg = self.practice.leg
        super().drive(waypoints)
        if self.practice.leg != leg:
            self._reckoning.advance()
            self._reckoning.forget()
            self._reckoning.adopt(None)
            self.practice.step(None)
            self._age = HORIZONS

    def outcome(self) -> str | None:
        """How it ended, if nothing disturbed it."""
        return f"directions {self.practice.outcome}" if self.practice.undisturbed else None
