"""A photo's camera, kept from tick to tick for as long as the photo lines up with the views."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.policies.uninav.resection import Matches
from nav_wam_ros.policies.uninav.sighting import Sighting, placed, sharpen
from nav_wam_ros.policies.uninav.view import Photo, View

FAINT = 0.62
"""This share of the least overlay keeps a camera that is held."""

SURE = 0.68
"""With this much of the photo lined up, no other camera is tried."""

_CALM = 5
"""With less, so many ticks must pass nearby without a better one before the robot has arrived."""

_COAST = 5
"""Ticks for which a camera is held after it last lined up."""

_SAME = 0.2  # m


class Aim(NamedTuple):
    """The `pose` to drive to. The robot stops where it is `final`, and has arrived once `sure`."""

    pose: Array
    confidence: float
    final: bool = False
    sure: bool = False
    keyframe: int = 0


class Fix:
    """A camera is `held` once `least_overlay` of the photo lines up. `age` counts ticks since."""

    def __init__(self, photo: Photo, least_overlay: float) -> None:
        self._photo, self._least = photo, least_overlay
        self._calm = 0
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
        if not (best and best.overlay >= SURE):
            for rival in filter(None, rivals):
                sharp = sharpen(self._photo, view, matches, rival)
                if not start and self._least / 2 < sharp.overlay < SURE:
                    sharp = sharpen(self._photo, view, matches, sharp)
                best = best if best and best.overlay > sharp.overlay else sharp
        self.promising = None
        if best and best.overlay >= self._least * (FAINT if self._shift(best) < 2 * _SAME else 1):
            self.hold(best)
        elif best and best.overlay > self._least / 3:
            self.promising = best

    def _shift(self, seen: Sighting) -> float:
        return math.dist(self.held.pose[:2], seen.pose[:2]) if self.held else math.inf

    def hold(self, seen: Sighting) -> None:
        """Take `seen` as lined up. Small changes are damped."""
        shift = self._shift(seen)
        self._calm = self._calm + 1 if shift < _SAME and seen.distance < 1.0 else 0
        if self.held and shift < _SAME:
            x, y, _ = (seen.pose + self.held.pose) / 2
            seen = seen._replace(camera=placed(seen.camera, np.array([x, y, seen.pose[2]])))
        self.held, self.age = seen, 0

    def aim(self, keyframe: int = 0) -> Aim | None:
        """Where the photo is held to be."""
        if self.held is None:
            return None
        sure = self.age == 0 and (self.held.overlay >= SURE or self._calm >= _CALM)
        return Aim(self.held.pose, 0.5 + self.held.overlay / 2, True, sure, keyframe)
