"""The four views, labelled, for checking how a camera is mounted."""

import math

import numpy as np

from nav_wam_ros.core.projection import VIEWS, Pixels, Strip
from nav_wam_ros.drawing import pen

_YELLOW = (255, 214, 10)
_MARKS = range(-75, 76, 15)
_GAP = 3


def draw_views(strip: Strip) -> Pixels:
    """Two rows of two views, each with its name and the bearings (degrees, left positive)."""
    projection, tiles = strip.projection, []
    horizon = projection.top / (projection.top - projection.bottom) * projection.height
    size, per_degree = projection.width / 110, projection.width / 360
    for index, (name, view) in enumerate(zip(VIEWS, strip.views(), strict=True)):
        middle, colour = view.shape[1] / 2, _YELLOW if name == "front" else pen.WHITE
        pen.line(view, [(middle, 0), (middle, horizon + size)], colour, 1)
        for degrees in _MARKS:
            bearing, x = math.remainder(90 * index + degrees, 360), middle - degrees * per_degree
            pen.line(view, [(x, 5 * size), (x, 7 * size)], colour, 1)
            pen.label(view, f"{bearing:.0f}", x, 5 * size, 0.8 * size, pen.INK)
        pen.label(view, name.upper(), middle, 2 * size, 1.4 * size, colour)
        tiles.append(np.pad(view, ((_GAP, _GAP), (_GAP, _GAP), (0, 0))))
    front, left, back, right = tiles
    return np.vstack([np.hstack([front, back]), np.hstack([left, right])])
