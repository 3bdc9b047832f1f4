"""A second opinion, before the robot stops at a place where the photo lines up only in part.

Along a bare or repeating wall, part of a photo lines up metres from its place. The judge is seldom
fooled alike.
"""

import math

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.policies.uninav.fix import SURE, Fix
from nav_wam_ros.policies.uninav.sighting import Sighting

_REACHED, _SAME_PLACE = 0.35, 0.45  # m
_WORTH_A_LOOK = 0.65, 2.5
"""Metres from the held camera to the judge's place. If they are nearer, the two agree."""

_LOOKS = 2


class SecondOpinion:
    """Sets the camera of a `Fix` aside while the robot looks at the judge's place."""

    def __init__(self, fix: Fix) -> None:
        self._fix, self._looks = fix, _LOOKS
        self._aside: Sighting | None = None

    def move(self, step: Array) -> None:
        """The camera has moved by `step`."""
        self._aside = self._aside and self._aside.after(step)

    def review(self, likeliest: Array) -> None:
        """Call after each look of the fix, with the judge's `likeliest` pose."""
        fix, aside = self._fix, self._aside
        seen = fix.held or fix.promising
        if seen is None or seen.overlay >= SURE:
            return
        if aside and math.dist(seen.pose[:2], aside.pose[:2]) < _SAME_PLACE:
            fix.held = fix.promising = None
        elif fix.held and fix.age == 0 and seen.distance < _REACHED:
            gap = math.dist(seen.pose[:2], likeliest[:2])
            if aside and seen.overlay < aside.overlay:
                self.give_up()
            elif self._looks and _WORTH_A_LOOK[0] < gap < _WORTH_A_LOOK[1]:
                self._aside, self._looks, fix.held = seen, self._looks - 1, None

    def give_up(self) -> None:
        """Nothing better was found, so go back to what was set aside, if anything was."""
        if self._aside:
            self._fix.hold(self._aside)
            self._aside, self._looks = None, 0
