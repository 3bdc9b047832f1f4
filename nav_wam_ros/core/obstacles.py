"""How fast the robot may go among the points of a scan, which are in its own frame.

The footprint is a rectangle with round ends: all within half its width of a spine along x.
"""

import math

import numpy as np

from nav_wam_ros.core.controller import STILL, Velocity
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.settings import ExecutorSettings

REACTION = 0.3
"""Seconds from a command until the base is taken to act on it."""

_STEPS = 32
_CREEP = 0.02
"""A command that is slowed to less than this, in m/s at the body's ends, becomes a stop."""


def limit(velocity: Velocity, points: Array, settings: ExecutorSettings) -> Velocity:
    """`velocity`, slowed along the same arc until the robot can brake short of `points` (N, 2).

    Where it cannot go forward at all, it may still turn.
    """
    if touches(points, settings):
        return STILL
    for linear, angular in (velocity, (0.0, velocity.angular)):
        if share := _safe_share(linear, angular, points, settings):
            return Velocity(share * linear, share * angular)
    return STILL


def touches(points: Array, settings: ExecutorSettings) -> bool:
    """Whether any point lies within the footprint."""
    return bool((_gaps(points[:, 0], points[:, 1], settings) < 0.0).any())


def _half_spine(settings: ExecutorSettings) -> float:
    return max(settings.footprint_length - settings.footprint_width, 0.0) / 2


def _gaps(x: Array, y: Array, settings: ExecutorSettings) -> Array:
    beyond = np.maximum(np.abs(x) - _half_spine(settings), 0.0)
    return np.asarray(np.hypot(beyond, y) - settings.footprint_width / 2)


def _safe_share(linear: float, angular: float, points: Array, settings: ExecutorSettings) -> float:
    speed = linear + abs(angular) * _half_spine(settings)
    # Braking from `speed` covers as much ground as going on at it for this long.
    braking = speed / (2 * settings.braking)
    horizon = REACTION + braking
    gaps = _gaps(points[:, 0], points[:, 1], settings)
    near = gaps < speed * horizon + settings.scan_margin
    if not (speed and near.any()):
        return 1.0

    times = np.linspace(0.0, horizon, _STEPS + 1)[1:, None]
    yaw = angular * times
    chord = linear * times * np.sinc(yaw / math.tau)
    x, y = points[near, 0] - chord * np.cos(yaw / 2), points[near, 1] - chord * np.sin(yaw / 2)
    cos, sin = np.cos(yaw), np.sin(yaw)
    later = _gaps(cos * x + sin * y, cos * y - sin * x, settings)
    # What is already within the margin may be left behind, but not approached.
    blocked = (later < np.minimum(gaps[near], settings.scan_margin) - 1e-9).any(axis=1)
    if not blocked.any():
        return 1.0
    free = horizon * int(blocked.argmax()) / _STEPS
    # The share s of the speed needs s REACTION + s² braking of that time.
    share = 2 * free / (REACTION + math.sqrt(REACTION**2 + 4 * braking * free))
    return share if share * speed >= _CREEP else 0.0
