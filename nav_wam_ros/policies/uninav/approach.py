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
from nav_wam_ros.policies.uninav.sighting import Sighting, sight, sight_near
from nav_wam_ros.policies.uninav.view import Photo, View

_THERE = 0.5
"""Metres. From this near, a photo that does not line up was taken somewhere else."""

_DOUBTS = 4
"""Ticks that it is given to line up there."""

_WORTH_TRYING = 3.0  # m; from further away hardly any photo lines up


class Approach:
    """Makes for the likeliest place until the photo lines up, and then for where it says.

    A photo of nothing in sight is refused at once. The search ends after `search_metres`.
    """

    def __init__(self, eye: Eye, photo: Photo, config: UniNavConfig) -> None:
        self._eye, self._photo, self._config = eye, photo, config
        self._rng = np.random.default_rng(0)
        self._fix, self._search = Fix(photo, config.least_overlay), Search()
        self._familiarity: float | None = None
        self._driven = 0.0
        self._doubts = 0

    def look(self, view: View, step: Array) -> Aim | None:
        """Take in the view after `step`. None says that the photo cannot be placed."""
        fix, search, config = self._fix, self._search, self._config
        fix.move(step)
        search.move(step)
        self._driven += math.hypot(*step[:2])
        logit = self._eye.familiarity(self._photo, view)
        known = logit if self._familiarity is None else self._familiarity
        self._familiarity = known + 0.15 * (logit - known)
        matches = self._eye.match(self._photo, view)
        fix.look(view, matches, self._rivals(view, matches))
        if fix.held:
            return fix.aim()
        if self._familiarity < config.least_familiarity or self._driven > config.search_metres:
            return None

        self._doubts += math.hypot(*search.best()[:2]) < _THERE
        if self._doubts >= _DOUBTS:
            self._doubts = 0
            search.rule_out()
        return Aim(search.best(), 0.5 / (1 + math.exp(-self._familiarity)), final=False)

    def _rivals(self, view: View, matches: Matches) -> Iterator[Sighting | None]:
        """Update the search, and give cameras to try: at its likeliest pose, and anywhere."""
        photo, rng = self._photo, self._rng
        self._search.look(partial(self._eye.judge, photo, view, rng=rng), rng)
        likeliest = self._search.best()
        self.debug = (self._familiarity, likeliest, None)
        near = sight_near(photo, matches, likeliest, rng)
        if near.distance < _WORTH_TRYING:
            yield near
        free = sight(photo, matches, [likeliest], rng, 6)
        if (
            free
            and free.distance < _WORTH_TRYING
            and free.support > max(1.2 * near.support, self._config.least_support)
        ):
            yield free
