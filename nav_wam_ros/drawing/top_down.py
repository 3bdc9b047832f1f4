"""The robot, its plan, the people and the goal, from above."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nav_wam_ros.core.geometry import Array, compose, relative
from nav_wam_ros.core.plan import Place
from nav_wam_ros.core.projection import Pixels
from nav_wam_ros.drawing import pen
from nav_wam_ros.drawing.annotation import TARGET_COLOUR, Annotation, Colour, target_pose
from nav_wam_ros.sim.world import PERSON_RADIUS, ROBOT_RADIUS, World

_FLOOR: Colour = (34, 39, 47)
_GRID: Colour = (58, 65, 76)
_WALL: Colour = (190, 196, 205)
_OBJECT: Colour = (98, 106, 120)
_BYSTANDER: Colour = (190, 140, 220)
_TRAIL: Colour = (150, 122, 44)
_FAINT: Colour = (150, 158, 170)

_WORLD_SPAN = 12.0
"""Metres across the view of a simulated world."""


@dataclass(frozen=True)
class _Canvas:
    """A square `span` metres across, centred on the pose `frame`, whose x axis points up."""

    image: Pixels
    frame: Array
    span: float

    @classmethod
    def blank(cls, size: int, frame: Array, span: float) -> "_Canvas":
        return cls(np.tile(np.array(_FLOOR, np.uint8), (size, size, 1)), frame, span)

    @property
    def scale(self) -> float:
        return len(self.image) / self.span

    @property
    def unit(self) -> float:
        return len(self.image) / 448

    def pixels(self, poses: Array) -> Array:
        return len(self.image) / 2 - relative(self.frame, poses)[..., 1::-1] * self.scale

    def body(self, pose: Array, radius: float, colour: Colour) -> None:
        pen.circle(self.image, self.pixels(pose), radius * self.scale, colour)
        nose = np.array([[0.85, 0, 0], [-0.4, 0.5, 0], [-0.4, -0.5, 0]]) * radius
        pen.polygon(self.image, self.pixels(compose(pose, nose)), pen.INK)

    def caption(self, words: str) -> None:
        side, unit = len(self.image), self.unit
        pen.label(self.image, words, side / 2, side - 11 * unit, 10 * unit, pen.INK)


def draw_local(annotation: Annotation, size: int) -> Pixels:
    """The plan and the target alone, `size` pixels square. Forward is up; rings are in metres."""
    reach = np.hypot(*annotation.waypoints[:, :2].T).max(initial=0.0)
    reach = max(reach, annotation.target.distance if annotation.target else 0.0)
    radius = min(max(4, 2 * math.ceil((reach + 0.3) / 2)), 20)
    canvas = _Canvas.blank(size, np.zeros(3), 2.15 * radius)
    for ring in range(0, radius + 1, math.ceil(radius / 6))[1:]:
        pen.circle(canvas.image, (size / 2, size / 2), ring * canvas.scale, _GRID, 1)
        x, y = canvas.pixels(np.array([-0.707, -0.707, 0.0]) * ring)
        pen.text(canvas.image, f"{ring} m", x, y, 9 * canvas.unit, _FAINT)
    _draw_robot(canvas, np.zeros(3), annotation)
    canvas.caption("from above; forward is up")
    return canvas.image


def draw_world(
    world: World,
    robot: Sequence[Array],
    people: Sequence[Array],
    annotation: Annotation,
    size: int,
    photos: Array | None = None,
) -> Pixels:
    """A simulated world about the robot, `size` pixels square, with y up.

    `robot` holds the true poses (3,) of every tick so far, and `people` those of the people (P, 3),
    of whom the first is to be followed, unless there are `photos` (K, 3) to drive to. The ring
    marks where the policy sees its person or place.
    """
    pose = robot[-1]
    canvas = _Canvas.blank(size, np.array([pose[0], pose[1], math.pi / 2]), _WORLD_SPAN)
    _draw_fixtures(canvas, world)
    trails, following = np.array(people), photos is None or not len(photos)
    if photos is not None and not following:
        for photo in photos[:-1]:
            pen.circle(canvas.image, canvas.pixels(photo), 2.5 * canvas.unit, _TRAIL)
        canvas.body(photos[-1], ROBOT_RADIUS, TARGET_COLOUR)
    elif trails.size:
        pen.line(canvas.image, canvas.pixels(trails[:, 0]), _TRAIL, 2 * canvas.unit)
    pen.line(canvas.image, canvas.pixels(np.array(robot)), _FAINT, 2 * canvas.unit)
    for index, person in enumerate(trails[-1]):
        canvas.body(person, PERSON_RADIUS, TARGET_COLOUR if following and not index else _BYSTANDER)
    _draw_robot(canvas, pose, annotation)
    canvas.caption(f"robot: white, {'person' if following else 'goal'}: yellow, grid: 1 m")
    return canvas.image


def _draw_fixtures(canvas: _Canvas, world: World) -> None:
    width, depth = world.size
    lines = [[[x, 0, 0], [x, depth, 0]] for x in range(math.floor(width) + 1)]
    lines += [[[0, y, 0], [width, y, 0]] for y in range(math.floor(depth) + 1)]
    for ends in canvas.pixels(np.array(lines, float)):
        pen.line(canvas.image, ends, _GRID, 1)
    square = np.array([[1, 1, 0], [1, -1, 0], [-1, -1, 0], [-1, 1, 0]]) / 2
    for box in world.boxes:
        corners = compose(np.array([box.x, box.y, box.yaw]), square * [box.length, box.width, 0])
        pen.polygon(canvas.image, canvas.pixels(corners), _WALL if box.kind == "wall" else _OBJECT)
    for thing in world.rounds:
        centre = canvas.pixels(np.array([thing.x, thing.y, 0.0]))
        pen.circle(canvas.image, centre, thing.radius * canvas.scale, _OBJECT)


def _draw_robot(canvas: _Canvas, pose: Array, annotation: Annotation) -> None:
    """The robot at `pose`, with its plan and the place where it sees its target."""
    image, unit, colour = canvas.image, canvas.unit, annotation.state.colour
    if target := annotation.target:
        seen, thickness = compose(pose, target_pose(target)), max(1, round(2 * unit))
        pen.circle(image, canvas.pixels(seen), 0.36 * canvas.scale, TARGET_COLOUR, thickness)
        if isinstance(target, Place):
            heading = compose(seen, np.array([[0.36, 0, 0], [0.75, 0, 0]]))
            pen.line(image, canvas.pixels(heading), TARGET_COLOUR, thickness)
    if len(annotation.waypoints):
        path = compose(pose, annotation.waypoints)
        pen.line(image, canvas.pixels(path), colour, 2 * unit)
        for dot in canvas.pixels(path):
            pen.circle(image, dot, 3.5 * unit, colour)
        arrow = np.array([[18, 0, 0], [5, 6, 0], [5, -6, 0]]) * unit / canvas.scale
        pen.polygon(image, canvas.pixels(compose(path[-1], arrow)), colour)
    canvas.body(pose, ROBOT_RADIUS, pen.WHITE)
