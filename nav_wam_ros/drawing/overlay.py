"""The target, the waypoints and the state, drawn on the panorama."""

import math

import numpy as np

from nav_wam_ros.core.geometry import Array, compose
from nav_wam_ros.core.plan import Landmark, Place, Target
from nav_wam_ros.core.projection import VIEWS, Pixels, Projection, Strip, bearing_column
from nav_wam_ros.drawing import pen
from nav_wam_ros.drawing.annotation import TARGET_COLOUR, Annotation, Colour, target_pose

_PERSON_HEIGHT = 1.75
_PERSON_HALF_WIDTH = 0.35
_DART = np.array([[0.35, 0, 0], [-0.2, 0.2, 0], [-0.08, 0, 0], [-0.2, -0.2, 0], [0.35, 0, 0]])
"""The outline that marks a place on the floor, in metres, pointing the way that its photo faced."""
_NEAREST = 0.1
"""Metres. Points on the floor that are nearer lie far below every strip."""


def draw_overlay(strip: Strip, annotation: Annotation) -> Pixels:
    """A copy of the strip's pixels with `annotation` on it."""
    image = strip.pixels.copy()
    unit = strip.projection.width / 1024
    if isinstance(annotation.target, Place):
        _draw_place(image, strip.projection, annotation.target, annotation, unit)
    elif isinstance(annotation.target, Landmark):
        mark = annotation.target
        words = f"{mark.leg + 1} of {mark.legs}: {mark.name or 'turn'}, {mark.distance:.1f} m"
        _draw_pin(
            image,
            strip.projection,
            mark,
            annotation,
            pen.shorten(words, 11 * unit, 400 * unit),
            unit,
        )
    elif annotation.target:
        _draw_person(image, strip.projection, annotation.target, annotation, unit)
    if len(annotation.waypoints):
        draw_waypoints(image, strip.projection, annotation, unit)
    _draw_captions(image, annotation, unit)
    return image


def floor_pixels(points: Array, camera_height: float, projection: Projection) -> Array:
    """Where points on the floor (N, 2), x forward and y left of the camera, lie: (column, row)."""
    columns = [bearing_column(math.atan2(y, x), projection.width) for x, y in points]
    distances = np.maximum(np.hypot(*points.T), _NEAREST)
    return np.column_stack([columns, _rows(-camera_height / distances, projection)])


def _rows(slopes: Array, projection: Projection) -> Array:
    return (projection.top - slopes) / (projection.top - projection.bottom) * projection.height


def _floor_line(
    image: Pixels,
    projection: Projection,
    corners: Array,
    camera_height: float,
    colour: Colour,
    thickness: float,
) -> None:
    """Join `corners` (N, 2) on the floor. A straight line is a curve, and may cross the seam."""
    dense = np.linspace(corners[:-1], corners[1:], 8, axis=1).reshape(-1, 2)
    # The point under the camera has no bearing.
    path = floor_pixels(dense[dense.any(axis=1)], camera_height, projection)
    path[:, 0] = np.unwrap(path[:, 0], period=projection.width)
    for shift in (-projection.width, 0, projection.width):
        pen.line(image, path + np.array([shift, 0]), colour, thickness)


def _draw_place(
    image: Pixels, projection: Projection, place: Place, annotation: Annotation, unit: float
) -> None:
    """A dart on the floor where the photo was taken, under a pin, and the way that it faced."""
    height, pose = annotation.task.camera_height, target_pose(place)
    for colour, thickness in ((pen.INK, 4 * unit), (TARGET_COLOUR, 2 * unit)):
        _floor_line(image, projection, compose(pose, _DART)[:, :2], height, colour, thickness)
    turn = f"{abs(math.degrees(place.heading)):.0f} deg {'left' if place.heading > 0 else 'right'}"
    _draw_pin(image, projection, place, annotation, f"{place.distance:.1f} m, facing {turn}", unit)


def _draw_pin(
    image: Pixels,
    projection: Projection,
    target: Target,
    annotation: Annotation,
    words: str,
    unit: float,
) -> None:
    """A line from the floor at `target` up to the horizon, with `words` on top."""
    column, height = bearing_column(target.bearing, projection.width), annotation.task.camera_height
    horizon, floor = _rows(np.array([0.0, -height / max(target.distance, _NEAREST)]), projection)
    for colour, thickness in ((pen.INK, 4 * unit), (TARGET_COLOUR, 2 * unit)):
        pen.line(image, [(column, horizon), (column, floor)], colour, thickness)
    pen.label(image, words, column, horizon - 11 * unit, 11 * unit, TARGET_COLOUR)


def _draw_person(
    image: Pixels, projection: Projection, target: Target, annotation: Annotation, unit: float
) -> None:
    """Brackets round a person of average size, on both sides of the seam."""
    distance = max(target.distance, _NEAREST)
    column = bearing_column(target.bearing, projection.width)
    heights = np.array([_PERSON_HEIGHT, 0.0]) - annotation.task.camera_height
    head, feet = np.clip(_rows(heights / distance, projection), 56 * unit, len(image) - 4 * unit)
    half = math.atan2(_PERSON_HALF_WIDTH, distance) / math.tau * projection.width
    for centre in (column - projection.width, column, column + projection.width):
        for side in (-half, half):
            inner, outer = centre + side / 2, centre + side
            bracket = [(inner, head), (outer, head), (outer, feet), (inner, feet)]
            pen.line(image, bracket, pen.INK, 4 * unit)
            pen.line(image, bracket, TARGET_COLOUR, 2 * unit)
    pen.label(image, f"{target.distance:.1f} m", column, head - 14 * unit, 11 * unit, TARGET_COLOUR)


def draw_waypoints(
    image: Pixels, projection: Projection, annotation: Annotation, unit: float
) -> None:
    """The path on the floor, and an arrow at the final heading, which shows a turn on the spot."""
    colour, height = annotation.state.colour, annotation.task.camera_height
    points = annotation.waypoints[:, :2]
    if points.any():
        _floor_line(image, projection, np.vstack([np.zeros(2), points]), height, colour, 3 * unit)
    for dot in floor_pixels(points, height, projection):
        pen.circle(image, dot, 6 * unit, pen.INK)
        pen.circle(image, dot, 4.5 * unit, colour)
    tip = (bearing_column(annotation.waypoints[-1, 2], projection.width), len(image) - 42 * unit)
    arrow = np.array([[0, 0], [9, 16], [0, 12], [-9, 16], [0, 0]]) * unit + tip
    pen.line(image, arrow, pen.INK, 3 * unit)
    pen.polygon(image, arrow, colour)


def _draw_captions(image: Pixels, annotation: Annotation, unit: float) -> None:
    height, width = image.shape[:2]
    size, margin, bar = 13 * unit, 10 * unit, round(30 * unit)
    image[:bar] //= 4
    state = annotation.state.value + (f": {annotation.note}" if annotation.note else "")
    state = pen.shorten(state, size, width * 0.55)
    left = width - margin - pen.text_width(state, size)
    pen.text(image, state, left, bar / 2, size, annotation.state.colour)
    caption = pen.shorten(annotation.caption, size, left - 3 * margin)
    pen.text(image, caption, margin, bar / 2, size, pen.WHITE)
    columns = [bearing_column(index * math.pi / 2, width) for index in range(len(VIEWS))]
    for name, column in (*zip(VIEWS, columns, strict=True), ("back", width)):
        pen.label(image, name, column, height - 11 * unit, 10 * unit, pen.INK)
