"""How a follower behaves on the way: whom it holds, and whether it notices turns."""

import math
from collections import deque

import numpy as np

from nav_wam_ros.core.geometry import Array, compose
from nav_wam_ros.core.plan import TICK, Answer
from nav_wam_ros.drawing.annotation import target_pose
from nav_wam_ros.sim.simulation import Simulation

WRONG_TICKS = 7
SUDDEN_TURN = math.radians(60.0)

_AGES = np.arange(-4, 1) * TICK


class Conduct:
    """Call `update` with each answer, before the simulation moves on.

    `wrong_person` stays true once it has held someone else for WRONG_TICKS, and `holds_another`
    says that it does now. Of the sudden `turns` in view, so many were `caught` by a new plan on one
    of the next two images.
    """

    def __init__(self) -> None:
        self.wrong_person = False
        self.turns = self.caught = 0
        self._wrong = self._chances = 0
        self._turning = False
        self._headings: deque[float] = deque(maxlen=len(_AGES))

    @property
    def holds_another(self) -> bool:
        """Whether it has held someone else for the last WRONG_TICKS."""
        return self._wrong >= WRONG_TICKS

    def update(self, sim: Simulation, answer: Answer, viewpoint: Array) -> None:
        """Judge the answer about the present tick, whose target is as seen from `viewpoint`."""
        if answer.target is None:
            self._wrong = 0
        elif answer.target.confidence >= 0.5:
            place = compose(viewpoint, target_pose(answer.target))[:2]
            own, *others = (math.dist(place, (person.x, person.y)) for person in sim.people)
            wrong = own > 0.7 and min(others, default=math.inf) < own / 2
            self._wrong = self._wrong + 1 if wrong else 0
        self.wrong_person |= self.holds_another

        self._headings.extend([sim.people[0].yaw] * (1 if self._headings else len(_AGES)))
        headings = np.unwrap(self._headings)
        since = np.append(headings[1:], np.interp(-1.0, _AGES, headings))
        was_turning, self._turning = (
            self._turning,
            np.abs(since - headings[-1]).max() >= SUDDEN_TURN,
        )
        if self._turning and not was_turning and answer.target and sim.visible():
            self.turns, self._chances = self.turns + 1, 2
        if self._chances and answer.plan:
            self.caught, self._chances = self.caught + 1, 0
        self._chances = max(self._chances - 1, 0)
