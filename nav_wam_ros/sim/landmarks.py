"""The things that directions name, and where a robot stops at each. World frame, metres."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.plan import STANDOFF
from nav_wam_ros.sim.floor import Floor, Point, footprint_distance, footprints
from nav_wam_ros.sim.routes import Roadmap, roadmap_of
from nav_wam_ros.sim.world import Box, Doorway, Round, World

DOOR_HEIGHT = 2.05

_PAST_DOOR = 0.3
_ROOM = 0.45
"""The least clearance of a place to stop at."""
_FRONTED = ("fridge", "washing machine", "vending machine", "television", "piano")


@dataclass(frozen=True)
class Landmark:
    """The thing `index` of a world's `things`."""

    index: int
    thing: Box | Round | Doorway
    roadmap: Roadmap

    @property
    def kind(self) -> str:
        """What it is."""
        return "doorway" if isinstance(self.thing, Doorway) else self.thing.kind

    @property
    def colour(self) -> str | None:
        """Its colour, if that has a name."""
        return None if isinstance(self.thing, Doorway) else self.thing.colour

    @property
    def centre(self) -> Point:
        """The middle of its footprint."""
        return self.thing.x, self.thing.y

    def aim(self, eye: Point | Array, came_from: Point | Array) -> Array:
        """The point (2,) that a robot at `eye` is to stop STANDOFF short of.

        It is on the near side of a thing, and beyond a doorway as seen from `came_from`.
        """
        if isinstance(self.thing, Doorway):
            return self._beyond(came_from, _PAST_DOOR + STANDOFF)
        line = np.linspace(eye[:2], self.centre, 200)
        inside = footprint_distance(self._shape, *line.T) <= 0.0
        return np.asarray(line[max(int(inside.argmax()) - 1, 0)])

    def stop(self, eye: Point | Array, came_from: Point | Array) -> Array | None:
        """The pose in which such a robot has reached it, and faces it. None if there is no room."""
        if isinstance(self.thing, Doorway):
            place = self._beyond(came_from, _PAST_DOOR)
            dx, dy = place - self.centre
        elif len(self._ring):
            costs = np.hypot(*(self._ring - eye[:2]).T) + np.hypot(*(self._ring - self.centre).T)
            near_side = costs + 0.1 * np.hypot(*(self._ring - eye[:2]).T)
            place = self._ring[near_side.argmin()]
            dx, dy = self.centre - place
        else:
            return None
        return np.array([*place, math.atan2(dy, dx)])

    def share_in_view(self, eye: Point, eye_height: float) -> float:
        """How much of it shows past the other things, judged at nine points of its near side."""
        floor, thing = self.roadmap.floor, self.thing
        if isinstance(thing, Doorway):
            along = np.array([math.cos(thing.yaw), math.sin(thing.yaw)])
            middle = self._beyond(eye, -thing.thickness)
            points = middle + np.outer((-0.4, 0.0, 0.4), along) * thing.width
        else:
            angles = self._bearing(eye) + np.array([-0.3, 0.0, 0.3]) * self.span(eye)
            depths = self._alone.ranges(eye, angles).clip(max=math.dist(eye, self.centre)) - 0.02
            points = eye + depths[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
        heights = self.height * np.array([0.2, 0.55, 0.9])
        seen = [floor.sees(eye, eye_height, (x, y), [z]) for x, y in points for z in heights]
        return float(np.mean(seen))

    @property
    def height(self) -> float:
        """That of its top."""
        return DOOR_HEIGHT if isinstance(self.thing, Doorway) else self.thing.height

    def span(self, eye: Point) -> float:
        """About the angle across it."""
        thing, distance = self.thing, math.dist(eye, self.centre)
        if isinstance(thing, Round):
            return 2 * math.atan2(thing.radius, distance)
        turn = thing.yaw - self._bearing(eye)
        length, width = (thing.length, thing.width) if isinstance(thing, Box) else (thing.width, 0)
        across = length * abs(math.sin(turn)) + width * abs(math.cos(turn))
        return 2 * math.atan2(across / 2, distance)

    def faces(self, eye: Point) -> bool:
        """Whether `eye` sees the side that tells what it is."""
        if self.kind not in _FRONTED or not isinstance(self.thing, Box):
            return True
        return math.sin(self._bearing(eye) - self.thing.yaw) > 0.4

    def _bearing(self, eye: Point) -> float:
        return math.atan2(self.thing.y - eye[1], self.thing.x - eye[0])

    def _beyond(self, eye: Point | Array, depth: float) -> Array:
        assert isinstance(self.thing, Doorway)
        normal = np.array([-math.sin(self.thing.yaw), math.cos(self.thing.yaw)])
        side = 1.0 if normal @ np.subtract(self.centre, eye[:2]) > 0.0 else -1.0
        return np.asarray(self.centre + side * depth * normal)

    @cached_property
    def _shape(self) -> Array:
        assert not isinstance(self.thing, Doorway)
        return footprints([self.thing])[:, 0]

    @cached_property
    def _alone(self) -> Floor:
        thing = self.thing
        boxes, rounds = ((thing,) if isinstance(thing, kind) else () for kind in (Box, Round))
        return Floor(World((0.0, 0.0), None, boxes, rounds, ()))  # type: ignore[arg-type]

    @cached_property
    def _ring(self) -> Array:
        """The free points (N, 2) at STANDOFF from it, with no wall between."""
        points, floor = self.roadmap.points, self.roadmap.floor
        gaps = footprint_distance(self._shape, *points.T)
        points = points[(np.abs(gaps - STANDOFF) < 0.08) & (self.roadmap.clearance >= _ROOM)]
        lines = np.linspace(points, self.centre, 40, axis=1).reshape(-1, 2)
        outside = footprint_distance(self._shape, *lines.T) > 0.15
        blocked = (floor.clearances(lines) < 0.03) & outside
        return np.asarray(points[~blocked.reshape(-1, 40).any(axis=1)])


def landmarks_of(world: World) -> list[Landmark]:
    """Everything but walls and hedges."""
    roadmap = roadmap_of(world)
    marks = (Landmark(index, thing, roadmap) for index, thing in enumerate(world.things))
    return [mark for mark in marks if mark.kind not in ("wall", "hedge")]
