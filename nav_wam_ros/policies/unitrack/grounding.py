"""Keeps hold of the described person from frame to frame."""

import math

from nav_wam_ros.core.plan import Target
from nav_wam_ros.core.projection import Strip
from nav_wam_ros.policies.unitrack.appearance import Appearance, Sight
from nav_wam_ros.policies.unitrack.finder import Finder
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.policies.unitrack.reckoning import Reckoning

_SURE = 0.5
_LEAST_CONTRAST = 4.0
"""Grey levels. With less, the lens is covered or the lights are out, and nobody is pursued."""
_SEARCH_TICKS = 4
"""A search is slow, so the next frame may show the person this many ticks' walk away."""


class Grounding:
    """Searches by the words until it has the person, and then tracks them by their looks."""

    def __init__(self, network: UniTrackNetwork, finder: Finder, reckoning: Reckoning) -> None:
        self._network, self._finder, self._reckoning = network, finder, reckoning
        self._held: tuple[Appearance, Target] | None = None
        self._searches = self._slack = 0

    def look(self, strip: Strip, sight: Sight) -> Target | None:
        """Where the person is, or should be while briefly hidden. None if nobody is held."""
        reckoning, patience = self._reckoning, self._network.config.patience
        if strip.pixels[::8, ::8].std(axis=(0, 1)).max() < _LEAST_CONTRAST:
            self._let_go()
            return None
        if self._held is None or reckoning.target is None:
            return self._search(strip, sight)

        appearance, last = self._held
        cues = appearance.cues(
            sight, last.bearing, reckoning.target, reckoning.unseen + self._slack
        )
        target = self._network.target.locate(cues, sight.log_distance)
        if target.confidence >= _SURE:
            appearance.update(sight, target.bearing, target.distance)
            reckoning.sight((target.bearing, target.distance))
            self._held, self._slack = (appearance, target), 0
            return target

        reckoning.sight(None)
        if reckoning.unseen <= patience:
            bearing, distance = reckoning.target
            # Coming up to where someone was does not make them too near: they would be in view.
            distance = max(distance, min(last.distance, 1.0))
            return Target(bearing, distance, _SURE * (1 - reckoning.unseen / (patience + 1)))
        self._let_go()
        return None

    def _let_go(self) -> None:
        self._reckoning.forget()
        self._held = None

    def _search(self, strip: Strip, sight: Sight) -> Target | None:
        best = self._finder.find(strip, sight.person, self._searches)
        self._searches += 1
        if best is None or not (margin := best.score - self._network.config.match_threshold) >= 0:
            return None
        rays = best.mask.sum(axis=0).reshape(len(sight.presence), -1).sum(axis=1)
        weights = rays * (sight.presence + 1e-3)
        distance = math.exp(weights @ sight.log_distance / weights.sum())
        target = Target(best.bearing, distance, 1 / (1 + math.exp(-50 * margin)))
        self._reckoning.sight((target.bearing, target.distance))
        self._held, self._slack = (Appearance(sight, best.mask), target), _SEARCH_TICKS
        return target
