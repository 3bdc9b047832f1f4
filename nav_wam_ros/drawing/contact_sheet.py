"""Frames of a dataset with their waypoints, for checking an import by eye."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.plan import AnyTask
from nav_wam_ros.core.projection import Pixels, Strip, shrink
from nav_wam_ros.drawing import pen
from nav_wam_ros.drawing.annotation import Annotation, ChunkState
from nav_wam_ros.drawing.overlay import draw_waypoints
from nav_wam_ros.drawing.top_down import draw_local

_HEIGHT, _BAR, _COLUMNS = 280, 26, 2


class Exhibit(NamedTuple):
    """One frame. Those of its `waypoints` that are NaN are not drawn."""

    strip: Strip
    task: AnyTask
    waypoints: Array
    caption: str


def draw_contact_sheet(exhibits: Sequence[Exhibit]) -> Pixels:
    """Each frame with the path on its floor, and the same path from above."""
    tiles = [_tile(exhibit) for exhibit in exhibits]
    tiles += [np.full_like(tiles[0], pen.INK)] * (-len(tiles) % _COLUMNS)
    return np.vstack([np.hstack(tiles[i : i + _COLUMNS]) for i in range(0, len(tiles), _COLUMNS)])


def _tile(exhibit: Exhibit) -> Pixels:
    known = exhibit.waypoints[np.isfinite(exhibit.waypoints).all(axis=1)]
    annotation = Annotation(exhibit.task, ChunkState.NEW, known, None)
    image, projection = exhibit.strip.pixels.copy(), exhibit.strip.projection
    if len(known):
        draw_waypoints(image, projection, annotation, projection.width / 1024)
    image = shrink(image, round(_HEIGHT * projection.width / projection.height), _HEIGHT)
    body = np.hstack([image, draw_local(annotation, _HEIGHT)])
    bar = np.full((_BAR, body.shape[1], 3), pen.INK, np.uint8)
    pen.text(bar, pen.shorten(exhibit.caption, 12, body.shape[1] - 16), 8, _BAR / 2, 12, pen.WHITE)
    return np.vstack([bar, body])
