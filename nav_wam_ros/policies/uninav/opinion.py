"""A second opinion, before the robot stops at a place where the photo lines up only in part.

Along a bare or repeating wall, part of a photo lines up metres from its place, and the judge is
seldom fooled alike. A look-alike spot fools both, but little lines up there.
"""

import math

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.policies.uninav.fix import SURE, Fix
from nav_wam_ros.policies.uninav.search import Search
from nav_wam_ros.policies.uninav.sighting import Sighting

_REACHED, _SAME_PLACE, _IN_SIGHT = 0.35, 0.45, 1.2  # m
_WORTH_A_LOOK = 0.65, 2.5
"""Metres from the held camera to the judge's place. If they are nearer, the two agree."""

_WEAK = 0.43
"""With less of the photo lined up, the next likeliest place gets a look even if the two agree."""

_LOOKS = 2


class SecondOpinion:
    """Sets the camera of a `Fix` aside while the robot looks at another place of the `Search`."""

    def __init__(self, fix: Fix, search: Search) -> None:
        self._fix, self._search, self._looks = fix, search, _LOOKS
        self._aside: Sighting | None = None
        self._returning = False

    def move(self, step: Array) -> None:
        """The camera has moved by `step`."""
        self._aside = self._aside and self._aside.after(step)

    def review(self) -> None:
        """Call after each look of the fix and the search."""
        fix, aside = self._fix, self._aside
        seen = fix.held or fix.promising
        if seen and seen.overlay >= SURE:
            self._aside = None
        elif aside and self._returning:
            fix.hold(aside)
            self._aside = aside if aside.distance > _IN_SIGHT else None
        elif seen and aside and math.dist(seen.pose[:2], aside.pose[:2]) < _SAME_PLACE:
            fix.held = fix.promising = None
        elif fix.held and fix.age == 0 and fix.held.distance < _REACHED:
            self._weigh(fix.held)

    def give_up(self) -> None:
        """Nothing better was found, so go back to what was set aside, if anything was."""
        if self._aside:
            self._returning, self._looks = True, 0
            self._fix.hold(self._aside)

    def _weigh(self, reached: Sighting) -> None:
        gap = math.dist(reached.pose[:2], self._search.best()[:2])
        agreed = gap <= _WORTH_A_LOOK[0]
        if self._aside and reached.overlay < self._aside.overlay:
            self.give_up()
        elif self._looks and (reached.overlay < _WEAK if agreed else gap < _WORTH_A_LOOK[1]):
            self._aside, self._looks, self._fix.held = reached, self._looks - 1, None
            if agreed:
                self._search.doubt()
