"""Planar poses (x forward, y left in metres; yaw in radians, left positive), as in REP 103."""

import math
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]
Angle = TypeVar("Angle", float, Array)


def wrap_angle(angle: Angle) -> Angle:
    """The same direction in [-pi, pi)."""
    return (angle + math.pi) % math.tau - math.pi


def quaternion_yaw(q: Any) -> float:
    """The yaw of anything with x, y, z and w. Four zeros give no heading, and so NaN."""
    sin, cos = 2 * (q.w * q.z + q.x * q.y), q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z
    return math.atan2(sin, cos) if sin or cos else math.nan


def compose(frame: Array, local: Array) -> Array:
    """Poses (..., 3) given in `frame` (3,), as seen from its parent. Yaw is not wrapped."""
    cos, sin = math.cos(frame[2]), math.sin(frame[2])
    rotation: Array = np.array([[cos, sin, 0.0], [-sin, cos, 0.0], [0.0, 0.0, 1.0]])
    return local @ rotation + frame


def relative(frame: Array, poses: Array) -> Array:
    """The inverse of `compose`: poses (..., 3) as seen from `frame` (3,). Yaw is not wrapped."""
    cos, sin = math.cos(frame[2]), math.sin(frame[2])
    rotation: Array = np.array([[cos, -sin, 0.0], [sin, cos, 0.0], [0.0, 0.0, 1.0]])
    return (poses - frame) @ rotation
