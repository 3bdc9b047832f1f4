"""Who the followed person is, by the recogniser, and where they therefore cannot be."""

import numpy as np

from nav_wam_ros.core.geometry import Array, wrap_angle
from nav_wam_ros.core.projection import column_bearings
from nav_wam_ros.policies.rays import RAYS
from nav_wam_ros.policies.unitrack.appearance import Expectation, Sight
from nav_wam_ros.policies.unitrack.recogniser import sameness

_BEARINGS = column_bearings(RAYS)
_UNLIKE, _UNLIKE_AFTER_GAP, _ALIKE, _THE_SAME = -3.0, -1.0, 0.5, 2.5
"""On the scale of `sameness`."""
_LEAST_RATE = 0.03
_BARRED = -60.0


class Identity:
    """A memory of traits that changes slowly, so that a mistake does not spoil it."""

    def __init__(self, sight: Sight, bearing: float, distance: float) -> None:
        self._traits, self._sightings = sight.looks_at(bearing, distance).traits, 1

    def fits(self, sight: Sight, bearing: float, distance: float) -> bool:
        """Whether the person at that place is at least as likely to be this one as not."""
        return float(sameness(sight.looks_at(bearing, distance).traits, self._traits)) >= 0

    def update(self, sight: Sight, bearing: float, distance: float) -> None:
        """Learn from a sighting."""
        self._sightings += 1
        traits = sight.looks_at(bearing, distance).traits
        self._traits = self._traits.lerp(traits, max(1 / self._sightings, _LEAST_RATE))

    def odds(self, sight: Sight, expected: Expectation | None, strangers: Array) -> Array:
        """What to add to the target head's logit of each ray.

        Those are ruled out that show someone else, are out of reach, or are where one of the
        `strangers` (N, 2) is.
        """
        same, distance = np.zeros(RAYS, np.float32), np.exp(sight.log_distance)
        if (shown := (sight.presence > 0.1) | (sight.person.max(axis=0) > 0.35)).any():
            traits = sight.look(_BEARINGS[shown], distance[shown]).traits
            same[shown] = sameness(traits, self._traits).numpy()
        unlike = same < (_UNLIKE if expected and not expected.unseen else _UNLIKE_AFTER_GAP)
        doubted = np.any([np.roll(unlike, shift) for shift in range(-3, 4)], axis=0)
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
        return np.where(barred | (doubted & (same < _ALIKE)), _BARRED, same.clip(-3, 3) / 2)
