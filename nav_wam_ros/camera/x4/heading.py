"""Turns the views by as much of the stabiliser's lag as the pictures show against odometry.

To correct a lag that is not there steers the robot worse than to leave a real one.
"""

import math
from typing import NamedTuple

import numpy as np

from nav_wam_ros.camera.settings import X4Settings
from nav_wam_ros.camera.x4.stabiliser import Stabiliser
from nav_wam_ros.core.geometry import Array, wrap_angle
from nav_wam_ros.core.odometry import OdometryTrack
from nav_wam_ros.core.projection import Strip, shrink

_COLUMNS, _ROWS, _SLOPE = 180, 20, 0.36
_TURNS = wrap_angle(np.arange(720) * math.tau / 720)
_LONGEST_GAP, _FURTHEST_OFF = 1.0, 0.6
_SLOW, _USUAL_ERROR = 0.3, 0.05
"""m/s and radians. Driving shifts what is near, so faster frames and outliers weigh less."""
_PRIOR, _MOST_EVIDENCE = 0.003, 0.3
"""Squared radians of lag: what it takes to believe in one, and the most that is remembered."""


class _Frame(NamedTuple):
    time: float
    pose: Array
    lag: float
    correction: float
    spectrum: Array


def _spectrum(strip: Strip) -> Array:
    """Of each row of the brightness near the horizon."""
    near = np.abs(strip.projection.row_slopes()) < _SLOPE
    grey = shrink(strip.pixels[near], _COLUMNS, _ROWS).mean(axis=-1)
    return np.asarray(np.fft.rfft(np.log(grey + 10)))


def _turn(before: Array, after: Array, about: float) -> float:
    """The angle near `about` by which the view turned left between two spectra."""
    likeness = np.fft.irfft((after * before.conj()).sum(axis=0), len(_TURNS))
    off = wrap_angle(_TURNS - about)
    return about + float(off[np.where(np.abs(off) < _FURTHEST_OFF, likeness, -np.inf).argmax()])


class Heading:
    """`add` odometry. Roll each frame's views by the `correction`, and then let it `see` them."""

    def __init__(self, settings: X4Settings) -> None:
        self._stabiliser, self._track = Stabiliser(settings), OdometryTrack()
        self._last: _Frame | None = None
        self._odometry_time = -math.inf
        self._evidence = self._shown = 0.0

    @property
    def share(self) -> float:
        """How much (0-1) of the stabiliser's lag this camera has shown."""
        return min(max(self._shown / (self._evidence + _PRIOR), 0.0), 1.0)

    def add(self, pose: Array, time: float) -> None:
        """The robot was at `pose` at `time` (s), which never goes back."""
        if np.isfinite(pose).all():
            self._stabiliser.add(float(pose[2]), time)
            self._track.add(pose, time)
            self._odometry_time = time

    def correction(self, time: float) -> float:
        """By how much (rad) the frame of `time` trails the camera: positive in a left turn."""
        return self.share * self._stabiliser.lag(time)

    def see(self, strip: Strip, time: float) -> None:
        """Learn from the views of `time`, which have been rolled by its `correction`."""
        if time - self._odometry_time > _LONGEST_GAP:
            return
        pose, lag = self._track.at(time), self._stabiliser.lag(time)
        last, self._last = self._last, _Frame(time, pose, lag, self.share * lag, _spectrum(strip))
        if last is None or not 0 < time - last.time < _LONGEST_GAP:
            return
        x, y, turn = (pose - last.pose).tolist()
        missing = turn - _turn(last.spectrum, self._last.spectrum, turn)
        expected, shown = lag - last.lag, missing + self._last.correction - last.correction
        speed = math.hypot(x, y) / (time - last.time)
        weight = 1 / (1 + (speed / _SLOW) ** 2) / math.hypot(1, missing / _USUAL_ERROR)
        kept = _MOST_EVIDENCE / max(self._evidence, _MOST_EVIDENCE)
        self._evidence = kept * self._evidence + weight * expected**2
        self._shown = kept * self._shown + weight * expected * shown

    def steady(self, strip: Strip, odometry: Array, time: float) -> tuple[Strip, float]:
        """All three steps, for views that come with their odometry. Also gives the correction."""
        self.add(odometry, time)
        correction = self.correction(time)
        strip = strip.rolled(correction / math.tau)
        self.see(strip, time)
        return strip, correction
