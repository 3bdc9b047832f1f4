"""Who the followed person is, by the recogniser, and where they therefore cannot be."""

import numpy as np
from torch import Tensor

from nav_wam_ros.core.geometry import Array, wrap_angle
from nav_wam_ros.core.projection import column_bearings
from nav_wam_ros.policies.rays import RAYS
from nav_wam_ros.policies.unitrack.appearance import Expectation, Sight
from nav_wam_ros.policies.unitrack.recogniser import sameness

_BEARINGS = column_bearings(RAYS)
_ALIKE, _THE_SAME = 1.0, 3.0
"""Of held-out portraits, 76% of a person's own reach the second, and 3% of those of someone who
shares a colour with them."""
_NEEDED = (0, 1, 3, 8), (-1.5, 0.0, 1.5, _THE_SAME)
"""Ticks since the person was seen, and the `sameness` that it then takes to be taken for them."""
_LEAST_RATE, _FIRST_SIGHTINGS = 0.03, 4
_BARRED = -60.0


class Identity:
    """A memory of traits that changes slowly, so that a mistake does not spoil it."""

    def __init__(self, sight: Sight, bearing: float, distance: float) -> None:
        self._traits, self._sightings = sight.looks_at(bearing, distance).traits, 1

    def fits(self, sight: Sight, bearing: float, distance: float) -> bool:
        """Whether the person at that place is surely this one."""
        return self._reaches(sight.looks_at(bearing, distance).traits, _THE_SAME)

    def update(self, sight: Sight, bearing: float, distance: float) -> None:
        """Learn from a sighting, unless it may be of someone else."""
        traits = sight.looks_at(bearing, distance).traits
        if self._sightings < _FIRST_SIGHTINGS or self._reaches(traits, _ALIKE):
            self._sightings += 1
            self._traits = self._traits.lerp(traits, max(1 / self._sightings, _LEAST_RATE))

    def _reaches(self, traits: Tensor, needed: float) -> bool:
        return float(sameness(traits, self._traits)) >= self._attainable(needed)

    def _attainable(self, needed: float) -> float:
        """`needed`, or less if the memory is too vague for any portrait to reach that."""
        return min(needed, float(sameness(self._traits, self._traits)) / 2)

    def odds(self, sight: Sight, expected: Expectation | None, strangers: Array) -> Array:
        """What to add to the target head's logit of each ray.

        Those are ruled out that show someone else, are out of reach, or are where one of the
        `strangers` (N, 2) is.
        """
        same, distance = np.zeros(RAYS, np.float32), np.exp(sight.log_distance)
        if (shown := (sight.presence > 0.1) | (sight.person.max(axis=0) > 0.35)).any():
            traits = sight.look(_BEARINGS[shown], distance[shown]).traits
            same[shown] = sameness(traits, self._traits).numpy()
        needed = float(np.interp(expected.unseen, *_NEEDED)) if expected else _THE_SAME
        needed = self._attainable(needed)
        doubted = np.any([np.roll(same < needed, shift) for shift in range(-3, 4)], axis=0)
        barred = np.zeros(RAYS, bool)
        if expected:
            doubted |= distance < 0.8 * expected.distance
            doubted |= distance > 1.35 * expected.distance + 0.35 * (1 + expected.unseen)

            places = distance * np.exp(1j * _BEARINGS)
            to_stranger = np.abs(places[:, None] - strangers @ (1, 1j)).min(axis=1, initial=np.inf)
            to_person = np.abs(places - expected.distance * np.exp(1j * expected.bearing))
            # A missing person may have been mistaken for a stranger, and their looks clear them.
            cleared = (same >= _THE_SAME) & (expected.unseen >= 2)
            barred |= (to_stranger < np.minimum(to_person, 0.6)) & ~cleared
            turn = wrap_angle(expected.bearing - expected.last) / 2
            off = np.abs(wrap_angle(_BEARINGS - expected.last - turn))
            barred |= off > abs(turn) + 3 * expected.stride
        barred |= doubted & (same < max(needed, _ALIKE))
        return np.where(barred, _BARRED, same.clip(-3, 3) / 2)
