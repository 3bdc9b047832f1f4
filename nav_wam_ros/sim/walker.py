"""A person on a walk, who steps round whoever is in the way. World frame."""

import math
from collections.abc import Sequence

from nav_wam_ros.core.geometry import wrap_angle
from nav_wam_ros.sim.floor import Floor, Point
from nav_wam_ros.sim.walks import Walk
from nav_wam_ros.sim.world import PERSON_RADIUS, ROBOT_RADIUS, PersonState

_BERTH = 0.8  # m between centres when passing
_NOTICE = 1.7  # m ahead at which a person starts to step aside
_SIDESTEP, _DODGE = 0.6, 1.1  # m/s: sideways by choice, and to get round something
_TURN_RATE = 3.5
_PATIENCE = {False: 1.5, True: 6.0}  # s before squeezing past a robot, by whether it moves


class Walker:
    """`clock` is the time reached on the walk. It falls behind while someone is in the way."""

    def __init__(self, walk: Walk, floor: Floor) -> None:
        self._walk, self._floor = walk, floor
        self.clock = 0.0
        self.state = PersonState(*walk.at(0.0)[:2], walk.yaw, 0.0, 0.0)
        self._aside = (0.0, 0.0)
        self._side = 0.0
        self._rate = 1.0
        self._waited = 0.0

    def step(self, dt: float, robot: Point, bound: Point | None, people: Sequence[Point]) -> None:
        """Walk on for `dt` seconds, minding the robot and the other `people`.

        `bound` is where the robot will shortly be, and None while it stands still.
        """
        state = self.state
        here, soon = self._walk.at(self.clock), self._walk.at(self.clock + 0.4)
        pace = math.dist(here[:2], soon[:2]) / 0.4
        barred = pace > 0.0 and any(
            self._barred(place, here[2], 0.35 if bound is None else 0.6)
            for place in ([robot] if bound is None else [robot, bound])
        )
        self._waited = self._waited + dt if barred else 0.0
        if barred and self._waited < _PATIENCE[bound is not None]:
            touching = self._barred(robot, here[2], 2 * pace * dt)
            self._rate = 0.0 if touching else max(self._rate - 4.0 * dt, 0.0)
        else:
            full = 0.8 if self._side or math.hypot(*self._aside) > 0.05 else 1.0
            self._rate = min(self._rate + 1.5 * dt, full)
        self.clock += self._rate * dt
        x, y, heading = self._walk.at(self.clock)
        if pace > 0.0:
            before = self._aside
            self._step_aside(dt * min(pace / 0.6, 1.0), (x, y), heading, [robot, *people])
            leap = math.dist(before, self._aside) / (_DODGE * dt)
            if leap > 1.0:
                dx, dy = (a + (b - a) / leap for a, b in zip(before, self._aside, strict=True))
                self._aside = dx, dy
            old, new = (math.dist(robot, (x + dx, y + dy)) for dx, dy in (before, self._aside))
            if new < min(old, _BERTH - 0.05):
                self._aside = before
            elif leap > 1.0:
                # Something ends the detour: they step back towards the route before they walk on.
                self.clock -= self._rate * dt
                x, y, heading = self._walk.at(self.clock)
        x, y = x + self._aside[0], y + self._aside[1]
        moved = math.hypot(x - state.x, y - state.y)
        yaw = state.yaw
        if pace > 0.0:
            facing = math.atan2(y - state.y, x - state.x) if moved > 0.2 * dt else heading
            yaw += min(max(wrap_angle(facing - yaw), -_TURN_RATE * dt), _TURN_RATE * dt)
        self.state = PersonState(x, y, wrap_angle(yaw), moved / dt, state.walked + moved)

    def _barred(self, robot: Point, heading: float, stride: float) -> bool:
        """Whether walking on for `stride` metres would touch the robot."""
        ahead, left = _offset((self.state.x, self.state.y), heading, robot)
        reach = ROBOT_RADIUS + PERSON_RADIUS + 0.03
        return ahead > 0.0 and math.hypot(max(ahead - stride, 0.0), left) < reach

    def _step_aside(self, dt: float, at: Point, heading: float, others: Sequence[Point]) -> None:
        """Move the displacement from the route at `at` towards one that passes the others."""
        normal = (-math.sin(heading), math.cos(heading))

        def room(shift: float) -> float:
            return self._floor.clearance(at[0] + shift * normal[0], at[1] + shift * normal[1])

        behind = -0.6 if self._side else 0.0
        offsets = (_offset(at, heading, other) for other in others)
        in_way = [(a, left) for a, left in offsets if behind < a < _NOTICE and abs(left) < _BERTH]
        shift = 0.0
        if in_way:
            _, left = min(in_way)
            self._side = self._side or max(
                (-1.0, 1.0),
                key=lambda side: min(room(left + side * _BERTH), 0.35) - 0.1 * side * left,
            )
            shift = left + self._side * _BERTH
        else:
            self._side = 0.0
        dx, dy = shift * normal[0] - self._aside[0], shift * normal[1] - self._aside[1]
        share = min(_SIDESTEP * dt / (math.hypot(dx, dy) + 1e-9), 5.0 * dt)
        x, y = self._aside[0] + share * dx, self._aside[1] + share * dy
        for _ in range(20):
            if self._floor.clearance(at[0] + x, at[1] + y) >= PERSON_RADIUS + 0.02:
                break
            x, y = 0.96 * x, 0.96 * y
        self._aside = (x, y)


def _offset(origin: Point, heading: float, point: Point) -> Point:
    """How far `point` is ahead of `origin` and to its left."""
    dx, dy = point[0] - origin[0], point[1] - origin[1]
    cos, sin = math.cos(heading), math.sin(heading)
    return dx * cos + dy * sin, dy * cos - dx * sin
