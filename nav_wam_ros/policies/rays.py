"""What lies round the robot, as metres along rays that run left to right as in the strip."""

import cmath
import math

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.projection import column_bearings

RAYS = 144
MAX_RANGE = 6.0
"""Metres. Anything further counts as this far."""

_BODY = 0.33
_WINDOW = 24


def free_run(ranges: Tensor) -> Tensor:
    """How far the robot's disc could go straight along each ray, (B, RAYS)."""
    near = F.pad(ranges[:, None], (_WINDOW, _WINDOW), "circular")[:, 0].unfold(
        1, 2 * _WINDOW + 1, 1
    )
    angle = torch.arange(-_WINDOW, _WINDOW + 1, device=ranges.device) * (math.tau / RAYS)
    in_the_way = near * angle.sin().abs() < _BODY
    return torch.where(in_the_way, near * angle.cos(), MAX_RANGE).amin(-1)


def carried(ranges: Array, step: Array) -> Array:
    """The `ranges` (RAYS,) to the same things, once the robot has made `step` (x, y, yaw)."""
    bearings = column_bearings(RAYS)
    points = (ranges * np.exp(1j * bearings) - complex(*step[:2])) * cmath.rect(1.0, -step[2])
    return np.asarray(np.interp(bearings, np.angle(points), np.abs(points), period=math.tau))
