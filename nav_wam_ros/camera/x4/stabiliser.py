"""How far the heading of the webcam picture trails the camera's own, from odometry."""

import math
from collections import deque

import numpy as np

from nav_wam_ros.camera.settings import X4Settings
from nav_wam_ros.core.geometry import wrap_angle
from nav_wam_ros.core.odometry import MEMORY

_STEP = 0.01  # s
_LONGEST_GAP = 1.0  # s
_FASTEST_TURN = 6.0  # rad/s; anything faster is a jump of the odometry


class Stabiliser:
    """The picture closes a gap quickly down to `heading_slack`, and that last part slowly."""

    def __init__(self, settings: X4Settings) -> None:
        self._settings = settings
        self._lags: deque[tuple[float, float]] = deque()
        self._yaw = 0.0

    def add(self, yaw: float, time: float) -> None:
        """The robot had this `yaw` (rad) at `time` (s), which never goes back."""
        if not (self._settings.heading_lag and math.isfinite(yaw)):
            return
        since, lag = self._lags[-1] if self._lags else (-math.inf, 0.0)
        turn, span = wrap_angle(yaw - self._yaw), time - since
        if span >= _LONGEST_GAP:
            lag = 0.0
        else:
            lag = self._after(lag, turn if abs(turn) < _FASTEST_TURN * (span + 0.05) else 0.0, span)
        self._yaw = yaw
        self._lags.append((time, lag))
        while self._lags[0][0] < time - MEMORY:
            self._lags.popleft()

    def lag(self, time: float) -> float:
        """The lag (rad) at `time`: positive during a turn to the left."""
        if not self._lags or time - self._lags[-1][0] > MEMORY:
            return 0.0
        times, lags = zip(*self._lags, strict=True)
        return self._after(float(np.interp(time, times, lags)), 0.0, max(time - times[-1], 0.0))

    def _after(self, lag: float, turn: float, span: float) -> float:
        settings, steps = self._settings, math.ceil(span / _STEP) or 1
        slack = math.radians(settings.heading_slack)
        quick, slow = (
            math.exp(-span / steps / time)
            for time in (settings.heading_lag, settings.heading_creep)
        )
        for _ in range(steps):
            lag += turn / steps
            last = min(max(lag, -slack), slack)
            lag = (lag - last) * quick + last * slow
        return lag
