"""Repeating a route: which keyframe the robot is at, and where the next one lies."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from nav_wam_ros.core.geometry import Array, compose, relative
from nav_wam_ros.policies.uninav.config import UniNavConfig
from nav_wam_ros.policies.uninav.eye import Eye
from nav_wam_ros.policies.uninav.fix import Aim, Fix
from nav_wam_ros.policies.uninav.sighting import Sighting, sight
from nav_wam_ros.policies.uninav.view import Photo, View

_SCANNED = 6
"""Keyframes that are tried on one tick while the robot does not know where it is."""

_JOINING = 2.5  # m; how near a keyframe the robot must be to start from it
_REACHED = 0.9  # m
_FARTHEST = 4.0  # m; a next keyframe that seems further away is not believed
_LEAD = 6
"""How many keyframes the one driven to may be ahead of the one that looks most alike."""

_ONWARD = np.array([1.2, 0.0, 0.0])
_PATIENCE = 6


class Itinerary:
    """The robot joins a route at the first keyframe that it recognises, and never goes back."""

    def __init__(
        self, eye: Eye, keyframe: Callable[[int], Photo], count: int, config: UniNavConfig
    ) -> None:
        self._eye, self._last, self._config = eye, count - 1, config
        self._keyframe = lru_cache(maxsize=3 * _LEAD)(keyframe)
        self._rng = np.random.default_rng(0)
        self._at = self._next = self._scanned = self._unseen = 0
        self._aim: Array | None = None
        self._end: Fix | None = None

    def look(self, view: View, step: Array) -> Aim | None:
        """Take in the view after `step`. None says that the robot is not on the route."""
        self._aim = self._join(view) if self._aim is None else relative(step, self._aim)
        if self._aim is None:
            return None
        self._at = self._likest(view, range(self._at, min(self._next + 1, self._last) + 1))
        self._next = min(max(self._next, self._at + 1), self._last)
        seen = self._sight(self._next, view, self._aim)
        if seen and _is_reached(seen.pose) and self._next < min(self._at + _LEAD, self._last):
            self._next += 1
            self._aim = compose(seen.pose, _ONWARD)
            seen = self._sight(self._next, view, self._aim)

        if self._next == self._last:
            photo = self._keyframe(self._last)
            self._end = self._end or Fix(photo, self._config.least_overlay)
            self._end.move(step)
            self._end.look(view, self._eye.match(photo, view), [seen])
            if aim := self._end.aim(self._at):
                self._aim, self._unseen = aim.pose, 0
                return aim
        if seen:
            self._aim, self._unseen = seen.pose, 0
        elif self._at < self._last and (here := self._sight(self._at, view, np.zeros(3))):
            # The next is round a corner, or far off: go on the way that this one faced.
            self._aim, self._unseen = compose(here.pose, _ONWARD), 0
        else:
            self._unseen += 1
        if self._unseen > _PATIENCE:
            self._aim, self._scanned = None, self._at
            return None
        return Aim(self._aim, 0.9 - 0.1 * self._unseen, False, self._at)

    def _join(self, view: View) -> Array | None:
        """Try the next few keyframes. The robot starts only from one that lines up."""
        batch = range(self._scanned, min(self._scanned + _SCANNED, self._last + 1))
        self._scanned = batch.stop if batch.stop <= self._last else self._at
        index = self._likest(view, batch)
        photo, rough = self._keyframe(index), self._sight(index, view, np.zeros(3))
        fix = Fix(photo, self._config.least_overlay)
        fix.look(view, self._eye.match(photo, view), [rough])
        if not fix.held or fix.held.distance > _JOINING:
            return None
        self._at, self._next, self._unseen = index, index, 0
        return fix.held.pose

    def _likest(self, view: View, indices: range) -> int:
        return max(indices, key=lambda index: self._eye.likeness(self._keyframe(index), view))

    def _sight(self, index: int, view: View, hint: Array) -> Sighting | None:
        photo = self._keyframe(index)
        seen = sight(photo, self._eye.match(photo, view), [hint], self._rng, 3)
        believed = seen and seen.support > self._config.least_support and seen.distance < _FARTHEST
        return seen if believed else None


def _is_reached(pose: Array) -> bool:
    """Whether the robot is near a keyframe, or has gone by it."""
    along, aside, _ = relative(pose, np.zeros(3))
    return math.hypot(along, aside) < _REACHED or (along > 0 and abs(aside) < _REACHED)
