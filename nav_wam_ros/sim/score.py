"""The benchmark's verdict on an episode of following."""

import math
from dataclasses import dataclass
from typing import Literal

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import TICK, Task
from nav_wam_ros.sim.follow import FollowEpisode
from nav_wam_ros.sim.simulation import Simulation

Outcome = Literal["success", "collision", "lost", "too_far", "too_near", "hidden", "wrong_person"]

NEAREST, FARTHEST = 1.0, 3.0
LOST_DISTANCE, LOST_TICKS = 4.0, 20
"""These are for the usual distance, and move with the one that is asked."""


@dataclass(frozen=True)
class FollowResult:
    """The tracking rate is `tracked_ticks` over `full_ticks`; only `ticks` of those were run."""

    success: bool
    outcome: Outcome
    tracked_ticks: int
    full_ticks: int
    ticks: int


class FollowScore:
    """Call `update` after each tick until `done`. Distances are between centres."""

    def __init__(self) -> None:
        self._ticks = self._tracked = self._far = 0
        self._result: FollowResult | None = None

    @property
    def done(self) -> bool:
        """Whether the outcome is settled. Later updates change nothing."""
        return self._result is not None

    def update(self, sim: Simulation) -> None:
        """Count the tick that `sim` has just run."""
        if self.done:
            return
        target = sim.people[0]
        asked = sim.episode.distance if isinstance(sim.episode, FollowEpisode) else Task.distance
        distance = math.dist(sim.pose[:2], (target.x, target.y)) - asked + Task.distance
        tracked = distance <= FARTHEST and sim.visible()
        self._ticks += 1
        self._tracked += tracked
        self._far = self._far + 1 if distance > LOST_DISTANCE else 0
        outcome: Outcome
        if sim.collided:
            outcome = "collision"
        elif self._far > LOST_TICKS:
            outcome = "lost"
        elif not sim.finished:
            return
        elif distance > FARTHEST:
            outcome = "too_far"
        elif distance < NEAREST:
            outcome = "too_near"
        else:
            outcome = "success" if tracked else "hidden"
        full = max(math.ceil(sim.episode.duration / TICK - 1e-6), self._ticks)
        self._result = FollowResult(outcome == "success", outcome, self._tracked, full, self._ticks)

    def result(self) -> FollowResult:
        """The verdict, once `done`."""
        if self._result is None:
            raise NavWamError("the episode has no result yet: update the score until it is done")
        return self._result
