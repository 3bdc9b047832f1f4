"""Who the followed person is, by the recogniser, and where they therefore cannot be."""

import cmath

import numpy as np
from torch import Tensor

from nav_wam_ros.core.geometry import Array, wrap_angle
from nav_wam_ros.core.projection import column_bearings
from nav_wam_ros.policies.rays import RAYS
from nav_wam_ros.policies.unitrack.appearance import Expectation, Sight
from nav_wam_ros.policies.unitrack.bystanders import spot_people
from nav_wam_ros.policies.unitrack.recogniser import sameness
from nav_wam_ros.policies.unitrack.strangers import LOOKS_WEIGHT, Strangers, nearness

_BEARINGS = column_bearings(RAYS)
_ALIKE, _THE_SAME = 1.0, 3.0
"""Of held-out portraits, 76% of a person's own reach the second, and 3% of those of someone who
shares a colour with them."""
_NEEDED = (0, 1, 3, 8), (-1.5, 0.0, 1.5, _THE_SAME)
"""Ticks since the person was seen, and the `sameness` that it then takes to be taken for them."""
_LEAST_RATE, _FIRST_SIGHTINGS = 0.03, 4
_BARRED = -60.0
_SOMEONE_ELSE = -8.0
"""With a weaker claim of the person's, it is a stranger. Looks alone change too much in a turn."""
_ANYWHERE = -5.0
"""The `nearness` of someone who is lost, or has never been seen."""
_PLAIN = 3.0
"""A claim that leaves little doubt."""
_NEAR, _REACH, _BODY, _SHOULDERS = 3.0, 8.0, 0.45, 0.3


def _spot(sight: Sight, reach: float) -> Array:
    """The (bearing, distance) of everyone within `reach`, as (N, 2)."""
    people = np.where(sight.presence > 0.5, np.exp(sight.log_distance), reach)
    return np.reshape(spot_people(people, reach), (-1, 2))


class Identity:
    """A memory of traits that changes slowly, so that a mistake does not spoil it.

    Whoever is seen beside the person joins the `strangers`, who then contest each sighting.
    """

    def __init__(self, sight: Sight, bearing: float, distance: float) -> None:
        self._traits, self._sightings = sight.looks_at(bearing, distance).traits, 1
        self.strangers = Strangers()
        self.is_whole = sight.shows_whole(bearing, distance)
        """Until the person has been seen whole, the memory may be of whatever hid them."""

    def fits(self, sight: Sight, bearing: float, distance: float) -> bool:
        """Whether the person at that place is surely this one."""
        traits = sight.looks_at(bearing, distance).traits
        place = np.array([cmath.rect(distance, bearing)])
        return self._is_same(traits) and bool(self._lead(place, traits[None], None)[0] >= 0)

    def unknown_people(self, sight: Sight) -> Array:
        """The bearings of those who are wholly in view, and are not known strangers."""
        people = np.reshape([at for at in _spot(sight, _REACH) if sight.shows_whole(*at)], (-1, 2))
        if not len(people):
            return np.zeros(0)
        bearings, distances = people.T
        traits = sight.look(bearings, distances).traits
        claims = self.strangers.claims(distances * np.exp(1j * bearings), traits)
        return np.asarray(bearings[claims.max(axis=0, initial=0.0) <= 0])

    def update(self, sight: Sight, bearing: float, distance: float) -> None:
        """Learn from a sighting, unless it may be of someone else."""
        traits = sight.looks_at(bearing, distance).traits
        if not self.is_whole and sight.shows_whole(bearing, distance):
            self.is_whole, self._sightings, self._traits = True, 1, traits
        elif self._sightings < _FIRST_SIGHTINGS or self._is_same(traits):
            self._sightings += 1
            # Of someone near, only the legs may show. That must not wear away the rest.
            shown = (traits[1] / self._traits[1].clamp(min=1e-6)).clamp(max=1.0)
            self._traits = self._traits.lerp(traits, shown * max(1 / self._sightings, _LEAST_RATE))

    def notice(self, sight: Sight, expected: Expectation | None) -> None:
        """Show the strangers who is in view, once the person has been placed or missed."""
        bearings, distances = _spot(sight, _REACH).T
        if not len(bearings):
            return
        places, traits = distances * np.exp(1j * bearings), sight.look(bearings, distances).traits
        claims = self._claim(places, traits, expected)
        others = (claims < _SOMEONE_ELSE) & self.is_whole
        if expected and not expected.unseen:
            aside = np.abs(wrap_angle(bearings - expected.bearing))
            others |= aside * distances.clip(max=expected.distance) > _BODY
            others |= distances < 0.6 * expected.distance
        self.strangers.notice(places, traits, np.where(others, -np.inf, claims))

    def odds(self, sight: Sight, expected: Expectation | None) -> Array:
        """What to add to the target head's logit of each ray.

        Those are ruled out that show someone else or are out of reach.
        """
        same, lead = np.zeros((2, RAYS), np.float32)
        distance = np.exp(sight.log_distance)
        places = distance * np.exp(1j * _BEARINGS)
        if (shown := (sight.presence > 0.1) | (sight.person.max(axis=0) > 0.35)).any():
            traits = sight.look(_BEARINGS[shown], distance[shown]).traits
            same[shown] = sameness(traits, self._traits).numpy()
            lead[shown] = self._lead(places[shown], traits, expected)
        barred = lead < 0
        # The edge of a near stranger has little of their looks.
        for bearing, away in _spot(sight, _NEAR):
            if lead[np.abs(wrap_angle(_BEARINGS - bearing)).argmin()] < -1:
                barred |= np.abs(places - cmath.rect(away, bearing)) < 0.9 * _BODY

        needed = float(np.interp(expected.unseen, *_NEEDED)) if expected else _THE_SAME
        needed = self._attainable(needed)
        doubted = np.any([np.roll(same < needed, shift) for shift in range(-3, 4)], axis=0)
        if expected:
            doubted |= distance < 0.8 * expected.distance
            doubted |= distance > 1.35 * expected.distance + 0.35 * (1 + expected.unseen)
            turn = wrap_angle(expected.bearing - expected.last) / 2
            off = np.abs(wrap_angle(_BEARINGS - expected.last - turn))
            barred |= off > abs(turn) + 3 * expected.stride
        barred |= doubted & (same < max(needed, _ALIKE))
        return np.where(barred, _BARRED, same.clip(-3, 3) / 2)

    def _claim(self, places: Array, traits: Tensor, expected: Expectation | None) -> Array:
        """As `Strangers.claims`, for the person."""
        looks: Array = LOOKS_WEIGHT * sameness(traits, self._traits).numpy()
        if expected is None:
            return looks + _ANYWHERE
        driven, undriven = (
            nearness(places, cmath.rect(expected.distance, bearing), expected.unseen)
            for bearing in (expected.bearing, expected.last)
        )
        return np.asarray(looks + np.maximum(driven, undriven - 2))

    def _lead(self, places: Array, traits: Tensor, expected: Expectation | None) -> Array:
        """The log odds that those with `traits` at `places` are the person, and nobody else."""
        claims = self.strangers.claims(places, traits)
        if claims.size:
            # A stranger who is plainly somewhere else in this frame is not here as well.
            best = places[claims.argmax(axis=1), None]
            plain = claims.max(axis=1, keepdims=True) > _PLAIN
            claims[plain & (np.abs(np.angle(places / best)) * np.abs(best) > _SHOULDERS)] = -np.inf
        rivals = np.logaddexp.reduce(claims, initial=_ANYWHERE)
        return np.asarray(self._claim(places, traits, expected) - rivals)

    def _is_same(self, traits: Tensor) -> bool:
        return float(sameness(traits, self._traits)) >= self._attainable(_THE_SAME)

    def _attainable(self, needed: float) -> float:
        """`needed`, or less if the memory is too vague for any portrait to reach that."""
        return min(needed, float(sameness(self._traits, self._traits)) / 2)
