"""The other people near the robot, and how they move."""

import math
from typing import NamedTuple

import numpy as np

from nav_wam_ros.core.geometry import Array, compose, relative, wrap_angle
from nav_wam_ros.core.plan import TICK
from nav_wam_ros.core.projection import column_bearings
from nav_wam_ros.policies.rays import RAYS

MINDED = 2
MIRROR = (1, 1, -1, 1, -1, 1, 1) * MINDED
"""What a mirror does to each entry of `Bystanders.context`."""

_BEARINGS = column_bearings(RAYS)
_REACH = 3.5
_NOTICED, _WALKING, _WARY_TICKS = 2.0, 0.35, 28
_BRUSHING, _PASSING_TICKS = 0.7, 3
_SAME = 0.7
"""Metres within which a sighting is of the person who was expected there."""


def spot_people(people: Array, reach: float) -> list[tuple[float, float]]:
    """Everyone's (bearing, distance) within `reach` of the ranges `people`, nearest first."""
    people, found = np.array(people, float), []
    while (nearest := people.min()) < reach:
        offsets = wrap_angle(_BEARINGS - _BEARINGS[people.argmin()])
        body = (np.abs(offsets) < math.atan2(0.6, nearest)) & (people < 1.25 * nearest)
        bearing = wrap_angle(float(_BEARINGS[people.argmin()] + offsets[body].mean()))
        found.append((bearing, float(np.median(people[body]))))
        people[body | (np.abs(wrap_angle(_BEARINGS - bearing)) < math.atan2(0.3, nearest))] = reach
    return found


class _Track(NamedTuple):
    place: Array
    velocity: Array


class Bystanders:
    """Call `notice` on each tick. Places are in the frame of the policy's own reckoning."""

    def __init__(self) -> None:
        self._tracks: list[_Track] = []
        self._wary = self._passing = 0
        self.nearest = math.inf
        """Metres to the nearest of them."""

    def notice(self, people: Array, pose: Array, target: Array | None) -> None:
        """Take the ranges to `people` from `pose`, and leave out whoever is at `target`."""
        before, self._tracks = self._tracks, []
        for bearing, distance in spot_people(people, _REACH):
            place = compose(pose, distance * np.array([math.cos(bearing), math.sin(bearing), 0.0]))
            if target is not None and math.dist(place[:2], target[:2]) < 0.2 + 0.1 * distance:
                continue
            velocity, least = np.zeros(3), _SAME
            for old, moved in before:
                if (miss := math.dist(place[:2], (old + moved * TICK)[:2])) < least:
                    velocity, least = (moved + (place - old) / TICK) / 2, miss
            self._tracks.append(_Track(place, velocity))
        self.nearest = min(
            (math.dist(pose[:2], at[:2]) for at, _ in self._tracks), default=math.inf
        )
        walks = any(
            math.dist(pose[:2], at[:2]) < _NOTICED and math.hypot(*moves[:2]) > _WALKING
            for at, moves in self._tracks
        )
        self._wary = _WARY_TICKS if walks else max(self._wary - 1, 0)
        brushed = self._wary and self.nearest < _BRUSHING
        self._passing = _PASSING_TICKS if brushed else max(self._passing - 1, 0)

    @property
    def wary(self) -> bool:
        """Whether someone near has been walking of late."""
        return self._wary > 0

    @property
    def brushing_past(self) -> bool:
        """Whether someone who has just been walking is within reach. Any motion may hit them."""
        return self._passing > 0

    def context(self, pose: Array) -> Array:
        """The nearest ones' places and velocities, and how near they are and will come."""
        rows = np.zeros((MINDED, len(MIRROR) // MINDED))
        for row, (place, velocity) in zip(rows, self._tracks, strict=False):
            now, soon = relative(pose, np.array([place, place + velocity]))[:, :2]
            gaps = np.hypot(*np.linspace(now, soon, 6).T)
            nearness = 2 * np.exp((0.5 - np.array([gaps[0], gaps.min()]).clip(0.4)) / 0.6)
            row[:] = 1.0, *now / 2, *(soon - now).clip(-1.5, 1.5), *nearness
        return rows.ravel()
