"""How the camera moves: as the plans say, corrected by what it shows."""

import math

import numpy as np

from nav_wam_ros.core.geometry import Array, compose, relative, wrap_angle
from nav_wam_ros.policies.uninav.eye import Eye
from nav_wam_ros.policies.uninav.resection import Belief, refine
from nav_wam_ros.policies.uninav.sighting import LEAST_MATCHES, POSE, TRUST, placed
from nav_wam_ros.policies.uninav.view import Photo, View

_STRIDE = 1.0
"""Metres between anchors. Views that are closer match patch for patch, as if nothing had moved."""


class Odometer:
    """Each view is compared with an earlier one, the anchor."""

    def __init__(self, eye: Eye) -> None:
        self._eye = eye
        self._anchor: Photo | None = None
        self._reckoned: Array = np.zeros(3)
        self._pose: Array = np.zeros(3)
        self._slip = 0.0

    def step(self, view: View, reckoned: Array) -> Array:
        """The camera's step to `view`, given the pose that the robot is `reckoned` to have."""
        planned, self._reckoned = relative(self._reckoned, reckoned), reckoned
        before, pose = self._pose, compose(self._pose, planned)
        self._slip += 0.1 * math.hypot(*planned[:2])
        if (
            self._anchor
            and len((matches := self._eye.match(self._anchor, view)).chance) >= LEAST_MATCHES
        ):
            expected, still = (
                placed(np.zeros(7), relative(one, np.zeros(3))) for one in (pose, before)
            )
            spread = np.array([0.01 + self._slip, 0.01 + self._slip, 0.02, 0.3, 0.02, 0.02, 0.01])
            prior = Belief(expected, np.diag(spread**2))
            fit = refine(
                self._anchor.frame, matches, np.array([expected, still]), prior, TRUST / 2, 4
            )
            pose = relative(fit.belief.mean[POSE], np.zeros(3))
        step, self._pose = relative(before, pose), pose
        step[2] = wrap_angle(float(step[2]))
        if self._anchor is None or math.hypot(*pose[:2]) > _STRIDE or self._slip > 0.2:
            self._anchor, self._pose, self._slip = (
                self._eye.remember(view, every=3),
                np.zeros(3),
                0.0,
            )
        return step
