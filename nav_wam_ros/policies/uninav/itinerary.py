"""Repeating a route: which keyframe the robot is at, and where the route goes on from there."""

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

_AHEAD, _FURTHEST_AHEAD = 2, 16
"""Keyframes that are compared with each view; more while they are all _ALIKE, as after a pause."""

_ALIKE = 0.04
_JOINING = 2.5  # m; how near a keyframe the robot must be to start from it
_BELIEVED = 4.0  # m; a next keyframe that seems further away is taken for a mistake
_LOOKAHEAD = 1.1  # m
_PATIENCE = 5  # ticks


class Itinerary:
    """The robot joins a route at the first keyframe that it recognises.

    It is then at the neighbouring keyframe that looks most like its view, and makes for the next.
    """

    def __init__(
        self, eye: Eye, keyframe: Callable[[int], Photo], count: int, config: UniNavConfig
    ) -> None:
        self._eye, self._last, self._config = eye, count - 1, config
        self._keyframe = lru_cache(maxsize=2 * _FURTHEST_AHEAD)(keyframe)
        self._rng = np.random.default_rng(0)
        self._at = self._reached = self._scanned = self._unseen = 0
        self._aim: Array | None = None
        self._end: Fix | None = None

    def look(self, view: View, step: Array) -> Aim | None:
        """Take in the view after `step`. None says that the robot is not on the route."""
        self._aim = self._join(view) if self._aim is None else relative(step, self._aim)
        if self._aim is None:
            return None
        ending = self._localise(view)
        following = self._last if ending else self._at + 1
        seen = self._sight(following, view, self._aim)
        if ending and (aim := self._finish(view, step, seen)):
            self._aim, self._unseen = aim.pose, 0
            return aim
        # The next may be round a corner, or far off. This one then still shows the way.
        if not ending and (seen := seen or self._sight(self._at, view, np.zeros(3))):
            self._aim, self._unseen = _onward(seen.pose), 0
        else:
            self._unseen += 1
        if self._unseen > _PATIENCE:
            self._aim, self._end, self._scanned = None, None, max(self._at - _SCANNED // 2, 0)
            return None
        return Aim(self._aim, 0.9 - 0.1 * self._unseen, keyframe=self._reached)

    def _localise(self, view: View) -> bool:
        """Find the keyframe that the robot is at, and say whether the next one is the end."""
        likeness: dict[int, float] = {}
        for index in range(max(self._at - 1, 0), min(self._at + _FURTHEST_AHEAD, self._last) + 1):
            likeness[index] = self._eye.likeness(self._keyframe(index), view)
            alike = likeness[index] > max(likeness.values()) - _ALIKE
            if index >= self._at + _AHEAD and not alike:
                break
        self._at = max(likeness, key=likeness.__getitem__)
        self._reached = max(self._reached, self._at)
        return self._at + 1 >= self._last or (index == self._last and alike)

    def _finish(self, view: View, step: Array, seen: Sighting | None) -> Aim | None:
        """The last keyframe: where it lines up, or else where its patches match."""
        photo = self._keyframe(self._last)
        self._end = end = self._end or Fix(photo, self._config.least_overlay)
        end.move(step)
        end.look(view, self._eye.match(photo, view), [seen])
        if end.held and (end.age == 0 or not seen):
            return end.aim(self._reached)
        there = self._at == self._last
        return seen and Aim(seen.pose, 0.5, there, there, self._reached)

    def _join(self, view: View) -> Array | None:
        """Try the next few keyframes. The robot starts only from one that lines up."""
        batch = range(self._scanned, min(self._scanned + _SCANNED, self._last + 1))
        self._scanned = batch.stop if batch.stop <= self._last else max(self._at - _SCANNED, 0)
        index = max(batch, key=lambda index: self._eye.likeness(self._keyframe(index), view))
        photo, rough = self._keyframe(index), self._sight(index, view, np.zeros(3))
        fix = Fix(photo, self._config.least_overlay)
        fix.look(view, self._eye.match(photo, view), [rough])
        if not fix.held or fix.held.distance > _JOINING:
            return None
        self._at, self._unseen = index, 0
        return _onward(fix.held.pose)

    def _sight(self, index: int, view: View, hint: Array) -> Sighting | None:
        photo = self._keyframe(index)
        seen = sight(photo, self._eye.match(photo, view), [hint], self._rng, 3)
        believed = seen and seen.support > self._config.least_support and seen.distance < _BELIEVED
        return seen if believed else None


def _onward(keyframe: Array) -> Array:
    """A keyframe's pose, moved on the way it faced until it is far enough ahead to steer by."""
    along = relative(keyframe, np.zeros(3))[0]
    return compose(keyframe, np.array([max(along + _LOOKAHEAD, 0.0), 0.0, 0.0]))
