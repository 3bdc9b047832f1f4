"""Finding where one photo was taken, tick by tick."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.policies.uninav.config import UniNavConfig
from nav_wam_ros.policies.uninav.eye import Eye
from nav_wam_ros.policies.uninav.fix import Aim, Fix
from nav_wam_ros.policies.uninav.resection import Matches
from nav_wam_ros.policies.uninav.search import Search
from nav_wam_ros.policies.uninav.sighting import Sighting, sight, sight_here, sight_near
from nav_wam_ros.policies.uninav.view import Photo, View

_THERE, _DOUBTS = 0.8, 6
"""A photo that does not line up within so many metres and ticks was taken somewhere else."""

_FAINT, _STREAK = 0.62, 4
"""This share of `least_overlay` will do, on so many ticks in a row, if all else speaks for it."""

_WELL_SUPPORTED = 0.1
_WORTH_TRYING = 3.0  # m; from further away hardly any photo lines up
_BENEFIT = 4.0
"""How far familiarity may sink on the way, below what it took to set off."""


class Approach:
    """Makes for the likeliest place until the photo lines up, and then for where it says.

    A photo of nothing in sight is refused at once. The search ends after `search_metres`.
    """

    def __init__(self, eye: Eye, photo: Photo, config: UniNavConfig) -> None:
        self._eye, self._photo, self._config = eye, photo, config
        self._rng = np.random.default_rng(0)
        self._fix, self._search = Fix(photo, config.least_overlay), Search()
        self._familiarity: float | None = None
        self._least = config.least_familiarity
        self._driven = 0.0
        self._doubts = self._streak = 0

    def look(self, view: View, step: Array) -> Aim | None:
        """Take in the view after `step`. None says that the photo cannot be placed."""
        fix, search = self._fix, self._search
        fix.move(step)
        search.move(step)
        self._driven += math.hypot(*step[:2])
        if not self._is_familiar(view):
            return None
        matches = self._eye.match(self._photo, view)
        fix.look(view, matches, self._rivals(view, matches))
        faint = self._faint()
        self._streak = self._streak + 1 if faint else self._streak * (fix.age == 0)
        if faint and self._streak >= _STREAK:
            fix.hold(faint)
        if fix.held:
            return fix.aim()
        if self._driven > self._config.search_metres:
            return None
        if faint:
            return Aim(faint.pose, 0.5, final=False)

        self._doubts += math.hypot(*search.best()[:2]) < _THERE
        if self._doubts >= _DOUBTS:
            self._doubts = 0
            search.rule_out()
        return Aim(search.best(), 0.25, final=False)

    def _is_familiar(self, view: View) -> bool:
        logit = self._eye.familiarity(self._photo, view)
        known = logit if self._familiarity is None else self._familiarity
        self._familiarity = known + 0.2 * (logit - known)
        if self._familiarity < self._least:
            return False
        self._least = self._config.least_familiarity - _BENEFIT
        return True

    def _faint(self) -> Sighting | None:
        """A camera for which a little lines up, as in the dark, and which is likely anyhow."""
        seen = self._fix.promising
        if seen is None or seen.overlay < _FAINT * self._config.least_overlay:
            return None
        likely = math.dist(seen.pose[:2], self._search.best()[:2]) < _THERE
        return seen if likely or seen.support > _WELL_SUPPORTED else None

    def _rivals(self, view: View, matches: Matches) -> Iterator[Sighting | None]:
        """Update the search, and give cameras to try: at its likeliest pose, and at one more."""
        photo, rng, search = self._photo, self._rng, self._search
        search.look(partial(self._eye.judge, photo, view, rng=rng), rng)
        near = sight_near(photo, matches, search.best(), rng)
        if near.distance < _WORTH_TRYING:
            yield near
        least = max(near.support, self._config.least_support)
        here = sight_here(photo, matches, near.pose[2])
        free = sight(photo, matches, [near.pose], rng, 6)
        if here.support > 0.8 * least:
            yield here
        elif free and free.support > 1.2 * least and free.distance < _WORTH_TRYING:
            yield free
        elif math.hypot(*(drawn := search.draw(rng))[:2]) < _WORTH_TRYING:
            yield sight_near(photo, matches, drawn, rng)
