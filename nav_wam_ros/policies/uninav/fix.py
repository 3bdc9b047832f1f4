"""A photo's camera, kept from tick to tick for as long as the photo lines up with the views."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.policies.uninav.resection import Matches
from nav_wam_ros.policies.uninav.sighting import Sighting, placed, sharpen
from nav_wam_ros.policies.uninav.view import Photo, View

_SURE = 0.68
"""With this much of the photo lined up, no other camera is tried."""

_COAST = 5
"""Ticks for which a camera is held after it last lined up."""


class Aim(NamedTuple):
    """The `pose` to drive to. Only where it is `final` may the robot stop and say it is there."""

    pose: Array
    confidence: float
    final: bool
    keyframe: int = 0


class Fix:
    """A camera is `held` once `least_overlay` of the photo lines up. `age` counts ticks since."""

    def __init__(self, photo: Photo, least_overlay: float) -> None:
        self._photo, self._least = photo, least_overlay
        self.held: Sighting | None = None
        self.age = 0
        self.promising: Sighting | None = None
        """The best that fell short. The next tick goes on from it."""

    def move(self, step: Array) -> None:
        """The camera has moved by `step`."""
        self.age += 1
        self.held = self.held.after(step) if self.held and self.age <= _COAST else None
        self.promising = self.promising and self.promising.after(step)

    def look(self, view: View, matches: Matches, rivals: Iterable[Sighting | None]) -> None:
        """Check the held camera against `view`. `rivals` are drawn only while it is in doubt."""
        start = self.held or self.promising
        best = start and sharpen(self._photo, view, matches, start)
        if not (best and best.overlay >= _SURE):
            for rival in filter(None, rivals):
                sharp = sharpen(self._photo, view, matches, rival)
                if self._least / 2 < sharp.overlay < _SURE and not start:
                    sharp = sharpen(self._photo, view, matches, sharp)
                best = best if best and best.overlay > sharp.overlay else sharp
        self.promising = best if best and self._least / 3 < best.overlay < self._least else None
        if best and best.overlay >= self._least:
            self.hold(best)

    def hold(self, best: Sighting) -> None:
        """Take `best` as lined up. Small changes are damped."""
        if self.held and math.dist(self.held.pose[:2], best.pose[:2]) < 0.6:
            change = best.pose - self.held.pose
            best = best._replace(camera=placed(best.camera, best.pose - (*(0.3 * change[:2]), 0)))
        self.held, self.age = best, 0

    def aim(self, keyframe: int = 0) -> Aim | None:
        """Where the photo is held to be."""
        if self.held is None:
            return None
        return Aim(self.held.pose, 0.5 + self.held.overlay / 2, self.age <= 1, keyframe)
