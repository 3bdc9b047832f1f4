"""Keeps hold of the described person from frame to frame."""

import cmath
import math
from dataclasses import replace

import numpy as np

from nav_wam_ros.core.geometry import Array, wrap_angle
from nav_wam_ros.core.plan import Doubt, Target
from nav_wam_ros.core.projection import Strip
from nav_wam_ros.policies.unitrack.appearance import Appearance, Expectation, Sight
from nav_wam_ros.policies.unitrack.finder import Candidate, Finder
from nav_wam_ros.policies.unitrack.identity import Identity
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.policies.unitrack.reckoning import Reckoning

_SURE = 0.5
_CERTAIN = 0.85
"""The confidence at which the memory learns, and at which a lost person is taken up again."""
_SEARCH_TICKS = 4
"""A search is slow, so the next frame may show the person this many ticks' walk away."""
_SEARCH_EVERY = 5
"""Ticks between searches by the words for someone who is lost."""
_LEAST_PRESENCE, _SAME_BEARING = 0.3, 0.15
_STRIDE = 0.35
"""Metres that someone can walk in a tick."""


def _is_screened(bearing: float, distance: float, strangers: Array) -> bool:
    """Whether any of the places of `strangers` is nearer than `distance`, and almost in the way."""
    off = strangers * cmath.rect(1.0, -bearing)
    return bool(((off.real > 0) & (off.real < distance - 0.2) & (abs(off.imag) < 0.65)).any())


class Grounding:
    """Searches by the words until it has the person, and then tracks them by their looks.

    Once it has seen them whole, it never takes up anyone who looks different. `doubt` says if two
    people fit the words equally.
    """

    def __init__(self, network: UniTrackNetwork, finder: Finder, reckoning: Reckoning) -> None:
        self._network, self._finder, self._reckoning = network, finder, reckoning
        self._held: tuple[Appearance, Identity, Target] | None = None
        self._searches = self._slack = self._waited = self._rechecks = 0
        self._first_score = 0.0
        self.doubt: Doubt | None = None

    def look(self, strip: Strip, sight: Sight) -> Target | None:
        """Where the person is, or should be while briefly hidden. None if nobody is held."""
        if self._held is None:
            return self._search(strip, sight)
        (appearance, identity, last), reckoning = self._held, self._reckoning
        identity.strangers.advance(reckoning.pose)
        target = self._track(strip, sight, appearance, identity, last)
        place = reckoning.target
        identity.notice(
            sight, place and Expectation(self._held[2].bearing, *place, reckoning.unseen)
        )
        return target

    def _track(
        self, strip: Strip, sight: Sight, appearance: Appearance, identity: Identity, last: Target
    ) -> Target | None:
        reckoning = self._reckoning
        place, patience = reckoning.target, self._network.config.patience
        expected = place and Expectation(last.bearing, *place, reckoning.unseen + self._slack)
        odds = identity.odds(sight, expected)
        cues = appearance.cues(sight, expected)
        target = self._network.target.locate(cues, sight.log_distance, odds)
        if target.confidence >= (_SURE if place else _CERTAIN):
            if place:
                # A misjudged leap away would send the robot at full speed into its person.
                most = max(place[1], last.distance) + _STRIDE * (1 + reckoning.unseen + self._slack)
                target = replace(target, distance=min(target.distance, most))
            if place and _is_screened(target.bearing, place[1], identity.strangers.places):
                # The scene head blurs the two distances, which would hand the track to the other.
                least = 0.94 * min(place[1], last.distance)
                target = replace(target, distance=max(target.distance, least))
            elif target.confidence >= _CERTAIN:
                appearance.update(sight, target.bearing, target.distance)
                identity.update(sight, target.bearing, target.distance)
            return self._hold(appearance, identity, target, 0)
        if again := self._recheck(strip, sight, identity):
            return again
        if place is None:
            self._waited += 1
            return None if self._waited % _SEARCH_EVERY else self._search(strip, sight)

        reckoning.sight(None)
        if reckoning.has_lost(patience) or reckoning.target is None:
            reckoning.forget()
            return None
        bearing, distance = reckoning.target
        # Coming up to where someone was does not make them too near: they would be in view.
        distance = max(distance, min(last.distance, 1.0))
        return Target(bearing, distance, _SURE * (1 - reckoning.unseen / (2 * patience + 1)))

    def _hold(
        self, appearance: Appearance, identity: Identity, target: Target, slack: int
    ) -> Target:
        self._reckoning.sight((target.bearing, target.distance))
        self._held, self._slack, self._waited = (appearance, identity, target), slack, 0
        return target

    def _recheck(self, strip: Strip, sight: Sight, identity: Identity) -> Target | None:
        """Someone who was picked half hidden is known again by the words, if they fit as well."""
        if identity.is_whole or self._finder.nearest:
            return None
        unknown = identity.unknown_people(sight)
        self._rechecks += bool(len(unknown))
        if not len(unknown) or self._rechecks % _SEARCH_EVERY != 1:
            return None
        best = self._choose(
            [one for one in self._find(strip, sight) if one.score >= self._first_score]
        )
        if best is None or np.abs(wrap_angle(unknown - best.figure.bearing)).min() > _SAME_BEARING:
            return None
        self._reckoning.forget()
        return self._take(sight, best, None, _SURE)

    def _find(self, strip: Strip, sight: Sight) -> list[Candidate]:
        self._searches += 1
        return self._finder.find(strip, sight, self._searches - 1)

    def _search(self, strip: Strip, sight: Sight) -> Target | None:
        threshold = self._network.config.match_threshold
        found = self._find(strip, sight)
        identity = self._held[1] if self._held else None
        if identity:
            found = [one for one in found if identity.fits(sight, one.figure.bearing, one.distance)]
        if self._finder.nearest:
            people = [one for one in found if sight.presence_of(one.figure.mask) > _LEAST_PRESENCE]
            best = min(people, key=lambda one: one.distance, default=None)
            margin = 0.03
        else:
            best = self._choose([one for one in found if one.score >= threshold])
            margin = best.score - threshold if best else 0.0
        if best is None:
            return None
        return self._take(sight, best, identity, 1 / (1 + math.exp(-50 * margin)))

    def _take(
        self, sight: Sight, best: Candidate, identity: Identity | None, confidence: float
    ) -> Target:
        target = Target(best.figure.bearing, best.distance, confidence)
        if identity is None:
            identity, self._first_score = (
                Identity(sight, target.bearing, target.distance),
                best.score,
            )
        return self._hold(Appearance(sight, best.figure.mask), identity, target, _SEARCH_TICKS)

    def _choose(self, fitting: list[Candidate]) -> Candidate | None:
        """The best of those who fit, unless another fits as well. A doubt is slow to lift."""
        caution = 2.0 if self.doubt else 1.0
        rival = next((one for one in fitting[1:] if fitting[0].ties_with(one, caution)), None)
        self.doubt = (
            Doubt.between(fitting[0].figure.bearing, rival.figure.bearing) if rival else None
        )
        return fitting[0] if fitting and not rival else None
