"""Finding where one photo was taken, tick by tick."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from nav_wam_ros.core.geometry import Array, relative
from nav_wam_ros.policies.uninav.config import UniNavConfig
from nav_wam_ros.policies.uninav.eye import Eye
from nav_wam_ros.policies.uninav.fix import FAINT, Aim, Fix
from nav_wam_ros.policies.uninav.opinion import SecondOpinion
from nav_wam_ros.policies.uninav.resection import Matches
from nav_wam_ros.policies.uninav.search import Search
from nav_wam_ros.policies.uninav.sighting import Sighting, orbit, sight, sight_here, sight_near
from nav_wam_ros.policies.uninav.view import Photo, View
from nav_wam_ros.policies.uninav.world_action.course import UNSETTLE

_THERE, _DOUBTS = 0.8, 6
"""A photo that does not line up within so many metres and ticks was taken somewhere else."""

_STALLED = 16
"""Ticks without coming nearer, after which a place is taken to be out of reach."""

_BESIDE, _BLOCKED = 0.6, 28
"""A place that is within so many metres for so many ticks, and is not reached, has no room."""

_HOMING = 10.0
"""Metres beyond `search_metres` in which a place that was found must be reached."""

_STREAK = 4
"""Ticks in a row for which a faint camera must be the best, to be held."""

_FAR = 1.5  # m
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
        self._opinion = SecondOpinion(self._fix, self._search)
        self._familiarity: float | None = None
        self._least = config.least_familiarity
        self._driven = 0.0
        self._doubts = self._streak = self._stalled = self._beside = 0
        self._nearest = math.inf
        self._aim: Aim | None = None

    def look(self, view: View, step: Array, suffices: Callable[[Array], bool]) -> Aim | None:
        """Take in the view after `step`. None says that the photo cannot be placed.

        A far place is not looked for if the pose that it should now have `suffices`.
        """
        self._fix.move(step)
        self._search.move(step)
        self._opinion.move(step)
        self._driven += math.hypot(*step[:2])
        if self._aim and not self._streak:
            pose = relative(step, self._aim.pose)
            if math.hypot(*pose[:2]) > _FAR and suffices(pose):
                self._stalled += 1
                self._aim = self._aim._replace(pose=pose)
                return self._aim
        self._aim = self._place(view)
        return self._aim

    def _place(self, view: View) -> Aim | None:
        fix, search = self._fix, self._search
        overdue = self._driven > self._config.search_metres + _HOMING
        if overdue or self._beside >= _BLOCKED or not self._is_familiar(view):
            return None
        matches = self._eye.match(self._photo, view)
        fix.look(view, matches, self._rivals(view, matches))
        self._opinion.review()
        faint = self._faint()
        self._streak = self._streak + 1 if faint else 0
        if faint and self._streak >= _STREAK:
            fix.hold(faint)
        if fix.held:
            self._doubts, self._nearest = 0, math.inf
            distance = fix.held.distance
            self._beside = self._beside + (distance > UNSETTLE) if distance < _BESIDE else 0
            return fix.aim()
        if self._driven > self._config.search_metres:
            self._opinion.give_up()
            return fix.aim()
        if faint:
            return Aim(faint.pose, 0.4)

        if self._is_fruitless():
            self._doubts, self._nearest = 0, math.inf
            search.doubt()
            self._opinion.give_up()
        return fix.aim() or Aim(search.best(), 0.25)

    def _is_fruitless(self) -> bool:
        """Whether the likeliest place has had its chance. It gets half as long if nothing fits."""
        distance = math.hypot(*self._search.best()[:2])
        if self._search.has_switched:
            self._doubts, self._nearest = 0, math.inf
        self._doubts += (distance < _THERE) * (1 if self._fix.promising else 2)
        self._stalled += 1
        if distance < self._nearest - 0.3:
            self._nearest, self._stalled = distance, 0
        return self._doubts >= _DOUBTS or self._stalled >= _STALLED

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
        if seen is None or seen.overlay < FAINT * self._config.least_overlay:
            return None
        likely = math.dist(seen.pose[:2], self._search.best()[:2]) < _THERE
        return seen if likely or seen.support > _WELL_SUPPORTED else None

    def _rivals(self, view: View, matches: Matches) -> Iterator[Sighting | None]:
        """Update the search, and give cameras to try: at its likeliest pose, and at others."""
        photo, rng, search = self._photo, self._rng, self._search
        search.look(partial(self._eye.judge, photo, view, rng=rng), rng)
        near = sight_near(photo, matches, search.best(), rng)
        if near.distance < _WORTH_TRYING:
            yield near
        start = self._fix.held or self._fix.promising
        if start and not photo.frame.panorama and start.distance < _WORTH_TRYING / 2:
            yield orbit(photo, start, rng)
            if self._fix.held:
                return
        least = max(near.support, self._config.least_support)
        here = sight_here(photo, matches, near.pose[2])
        free = sight(photo, matches, [near.pose], rng, 6)
        if here.support > 0.8 * least:
            yield here
        elif free and free.support > 1.2 * least and free.distance < _WORTH_TRYING:
            yield free
        elif math.hypot(*(drawn := search.draw(rng))[:2]) < _WORTH_TRYING:
            yield sight_near(photo, matches, drawn, rng)
