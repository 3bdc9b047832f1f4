"""Drivers to a pose that know the true state: the expert, and a baseline that drives straight."""

import math

import numpy as np
from numpy.typing import NDArray

from nav_wam_ros.core.controller import STILL, Velocity
from nav_wam_ros.core.geometry import Array, compose, relative, wrap_angle
from nav_wam_ros.sim.episode import Episode
from nav_wam_ros.sim.floor import Point
from nav_wam_ros.sim.pursuit import (
    TURN_GAIN,
    Driver,
    Pursuit,
    bearing_to,
    bystanders,
    imagine,
    ramp,
)
from nav_wam_ros.sim.routes import resample, roadmap_of
from nav_wam_ros.sim.simulation import Pose, Simulation
from nav_wam_ros.sim.world import PERSON_RADIUS

PLACE_WAYPOINTS = 6
CRUISE = 1.0
REACHED_DISTANCE, REACHED_ANGLE = 0.3, math.radians(12.0)

_PARK = 0.15  # m; from here it brakes to a stand
_BRAKING = 0.6  # m/s²
_STANDING = Velocity(0.08, 0.25)
_AIMED = math.radians(7.0)  # not worth a turn
_SIGHT = 4.0  # m of the way that matter to one plan
_ONWARD = np.outer(np.arange(21) * 0.1, (1.0, 0.0, 0.0))


def has_reached(sim: Simulation, goal: Array) -> bool:
    """Whether the robot stands, or nearly, within 0.3 m and 12 degrees of the pose `goal`."""
    x, y, yaw = relative(goal, sim.pose).tolist()
    return (
        math.hypot(x, y) <= REACHED_DISTANCE
        and abs(wrap_angle(yaw)) <= REACHED_ANGLE
        and sim.velocity.linear < _STANDING.linear
        and abs(sim.velocity.angular) < _STANDING.angular
    )


class _Approach:
    """A `Driver` that goes by `travel` until it is at `goal`, and then turns to its heading."""

    def __init__(self, goal: Array, travel: Driver) -> None:
        self._x, self._y, self._yaw = goal.tolist()
        self._travel = travel
        self._parked = self._turning = False

    def __call__(self, pose: Pose, velocity: Velocity, time: float) -> Velocity:
        gap = math.hypot(self._x - pose[0], self._y - pose[1])
        if gap <= REACHED_DISTANCE:
            missed = abs(bearing_to(pose, self._x, self._y)) > 1.0
            self._parked |= gap < _PARK or missed or velocity.linear < _STANDING.linear
        if not self._parked:
            return self._travel(pose, velocity, time)
        error = wrap_angle(self._yaw - pose[2])
        self._turning |= abs(error) > _AIMED
        return Velocity(0.0, self._turning * min(max(TURN_GAIN * error, -1.5), 1.5))


def _stopping_speed(distance: float) -> float:
    return min(CRUISE, math.sqrt(2 * _BRAKING * max(distance - 0.1, 0.0)))


class PlaceExpert:
    """Drives to a pose with generous clearance. Its plans depend on the present alone."""

    def __init__(self, episode: Episode, waypoints: int = PLACE_WAYPOINTS) -> None:
        self._roadmap, self._waypoints = roadmap_of(episode.world), waypoints
        self._searched: list[int] = []
        self._before: NDArray[np.int32] = np.empty(0, np.int32)

    def plan(
        self, sim: Simulation, pending: Velocity | None, goal: Array, passing: bool = False
    ) -> Array:
        """Waypoints (K, 3) in the frame of `sim.pose`, towards `goal`, a pose in the world frame.

        The first tick has the speed of the `pending` command, or else the present speed. When
        `passing`, the robot drives through `goal` and on along its heading; otherwise it stops
        there and turns to that heading.
        """
        pose, people = sim.pose, sim.people
        rest = self._onward(pose, goal) if passing else goal[None, :2]
        way = self._way((pose[0], pose[1]), (rest[0, 0], rest[0, 1]), bystanders(pose, people))
        if math.dist(way[-1], rest[0]) < 1e-6:
            way = np.concatenate([way, rest[1:]])
        pursuit = Pursuit(self._roadmap.floor, way, people)
        x, y = way[-1].tolist()

        def travel(pose: Pose, velocity: Velocity, time: float) -> Velocity:
            left = max(pursuit.length - pursuit.advance(pose), math.hypot(x - pose[0], y - pose[1]))
            if left < _PARK:
                return STILL
            return pursuit.steer(pose, velocity, time, _stopping_speed(left))

        approach = _Approach(goal, travel)

        def stop_there(pose: Pose, velocity: Velocity, time: float) -> Velocity:
            wanted = approach(pose, velocity, time)
            return wanted if pursuit.mind_people(pose, time)[0] else STILL

        return imagine(sim, pending, travel if passing else stop_there, self._waypoints)

    def _onward(self, pose: Array, goal: Array) -> Array:
        """The points (N, 2) from `goal` along its heading that are open and yet to be passed."""
        points = compose(goal, _ONWARD)[:, :2]
        room = self._roadmap.floor.clearances(points)
        count = int(np.cumprod(room >= min(room[0], 0.45) - 0.02).sum())
        along, across, _ = relative(goal, pose).tolist()
        passed = _ONWARD[:, 0].searchsorted(along + 0.6) if math.hypot(along, across) < 1.5 else 0
        return points[min(int(passed), count - 1) : count]

    def _way(self, start: Point, end: Point, people: list[Point]) -> Array:
        """A smooth line (N, 2) to `end`, or its first few metres."""
        roadmap = self._roadmap
        line = resample(np.array([start, end]), 0.1)
        room = roadmap.floor.clearances(line)
        enough = max(min(room[0], room[-1], 0.8) - 0.03, 0.4)
        for person in people:
            room = np.minimum(room, np.hypot(*(line - person).T) - PERSON_RADIUS)
        if room.min() >= enough or len(line) < 5:
            return line
        here, key = roadmap.node(start), [roadmap.node(point) for point in (end, *people)]
        if key != self._searched or self._before[here] < 0:
            nodes = [(x, y) for x, y in roadmap.points[key].tolist()]
            self._searched, (_, self._before) = key, roadmap.reach(nodes[0], start, nodes[1:])
        points = np.concatenate([[start], roadmap.trace(self._before, here)[-2:0:-1], [end]])
        return roadmap.relax(resample(points, 0.2)[: round(_SIGHT / 0.2)], 8, people)


def straight_to(sim: Simulation, pending: Velocity | None, goal: Array) -> Array:
    """As `PlaceExpert.plan`, but straight at `goal` whatever is in the way."""
    x, y, _ = goal.tolist()

    def travel(pose: Pose, velocity: Velocity, time: float) -> Velocity:
        bearing = bearing_to(pose, x, y)
        speed = _stopping_speed(math.hypot(x - pose[0], y - pose[1]))
        return Velocity(speed * ramp(abs(bearing), 0.2, 0.05), TURN_GAIN * bearing)

    return imagine(sim, pending, _Approach(goal, travel), PLACE_WAYPOINTS)
