"""Turns waypoints, spaced in time, into velocities for a differential drive."""

import math
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import Array, wrap_angle
from nav_wam_ros.core.plan import TICK

DEADBAND = 0.06
"""Waypoints that all lie within this many metres of the first ask for no driving."""

YAW_DEADBAND = 0.07
"""The same for turning on the spot, in radians."""

_CREEP = 0.03  # m/s; anything slower is taken for noise
_STEERING_SPEEDS = (0.1, 0.35)  # m/s; across these, positions take over from yaws in steering
_LOOKAHEAD_TIME = 0.6
_MIN_LOOKAHEAD = 0.3
_LAG = 0.05  # s of the last turn rate that is as good as done
_YAW_LEAD = 0.2  # s beyond the command's end at which the yaw is matched


class Velocity(NamedTuple):
    """Forward speed (m/s) and turn rate (rad/s, left positive)."""

    linear: float
    angular: float


STILL = Velocity(0.0, 0.0)


@dataclass(frozen=True)
class Limits:
    """What the base may do: m/s, rad/s, m/s² and rad/s²."""

    max_speed: float = 1.5
    max_turn_rate: float = 2.0
    max_acceleration: float = 1.5
    max_turn_acceleration: float = 4.0

    def __post_init__(self) -> None:
        for limit in fields(self):
            value = getattr(self, limit.name)
            if not 0.0 < value < math.inf:
                raise NavWamError(f"{limit.name} must be positive and finite, not {value}")

    def approach(self, last: Velocity, wanted: Velocity, dt: float) -> Velocity:
        """The velocity nearest to `wanted` that is allowed `dt` seconds after `last`."""
        return Velocity(
            _slew(last.linear, wanted.linear, self.max_acceleration * dt, self.max_speed),
            _slew(
                last.angular, wanted.angular, self.max_turn_acceleration * dt, self.max_turn_rate
            ),
        )


def _slew(last: float, wanted: float, step: float, bound: float) -> float:
    return min(max(min(max(wanted, last - step), last + step), -bound), bound)


def track(
    path: Array, elapsed: float, pose: Array, last: Velocity, limits: Limits, dt: float = TICK
) -> Velocity:
    """The command to hold for the next `dt` seconds. It never reverses.

    `path` is (K + 1, 3), in the same frame as `pose`: row 0 is where the image was taken, `elapsed`
    seconds ago, and row k is the pose wanted k ticks later, with yaw unwrapped along the path. The
    timing sets only the speed; steering follows the geometry from wherever the robot is. Past the
    path's end, or given anything that is not finite, the robot brakes from `last`.
    """
    usable = 0.0 <= elapsed < (len(path) - 1) * TICK and np.isfinite(path + pose).all()
    wanted = _pursue(path, elapsed, pose, last, limits, dt) if usable else STILL
    linear, angular = limits.approach(last, wanted, dt)
    return Velocity(max(linear, 0.0), angular)


def _pursue(
    path: Array, elapsed: float, pose: Array, last: Velocity, limits: Limits, dt: float
) -> Velocity:
    yaw = float(pose[2]) + last.angular * _LAG
    times = np.arange(len(path)) * TICK
    turn = 0.0
    if np.abs(path[:, 2] - path[0, 2]).max() > YAW_DEADBAND:
        now, soon = np.interp([elapsed, elapsed + dt + _YAW_LEAD], times, path[:, 2]).tolist()
        error = soon - now + wrap_angle(now - yaw)
        turn = error / (dt + _YAW_LEAD) if abs(error) > YAW_DEADBAND / 2 else 0.0
    if np.hypot(*(path[:, :2] - path[0, :2]).T).max() <= DEADBAND:
        return Velocity(0.0, turn)

    steps = np.diff(path, axis=0)
    lengths = np.hypot(steps[:, 0], steps[:, 1])
    yaws = path[1:, 2]
    forward = steps[:, 0] * np.cos(yaws) + steps[:, 1] * np.sin(yaws) > 0.0
    # The base reaches a command by the end of `dt`, so that is the moment whose speed counts.
    speed = float(np.interp(elapsed + dt, times[1:] - TICK / 2, lengths * forward / TICK))
    arc = np.concatenate([[0.0], np.cumsum(lengths)])
    progress = _progress(path[:-1, :2] - pose[:2], steps[:, :2], lengths, arc)
    remaining = float(arc[-1]) - progress
    speed = min(speed, limits.max_speed, remaining / max(dt, TICK))
    if speed < _CREEP:
        return Velocity(0.0, turn)

    lookahead = max(_MIN_LOOKAHEAD, _LOOKAHEAD_TIME * speed)
    beyond = max(lookahead - remaining, 0.0)
    dx = np.interp(progress + lookahead, arc, path[:, 0]) + beyond * math.cos(yaws[-1]) - pose[0]
    dy = np.interp(progress + lookahead, arc, path[:, 1]) + beyond * math.sin(yaws[-1]) - pose[1]
    bearing = wrap_angle(math.atan2(dy, dx) - yaw)
    steer = 2 * speed * bearing / max(math.hypot(dx, dy), lookahead)
    share = float(np.interp(speed, _STEERING_SPEEDS, (0.0, 1.0)))
    angular = share * steer + (1 - share) * turn
    # Slow down rather than run wide of a bend that is too sharp.
    speed *= float(np.interp(abs(bearing), (0.4, 1.2), (1.0, 0.0))) / max(
        abs(angular) / limits.max_turn_rate, 1.0
    )
    return Velocity(speed, angular)


def _progress(starts: Array, steps: Array, lengths: Array, arc: Array) -> float:
    """The distance along the segments (`starts`, `steps`) of their point nearest to the origin."""
    shares = np.clip(-(starts * steps).sum(axis=1) / np.maximum(lengths**2, 1e-12), 0.0, 1.0)
    nearest = np.hypot(*(starts + shares[:, None] * steps).T).argmin()
    return float(arc[nearest] + shares[nearest] * lengths[nearest])
