"""How the experts drive: an imagined robot pursues a line, and its poses become the waypoints."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nav_wam_ros.core.controller import STILL, Limits, Velocity
from nav_wam_ros.core.geometry import Array, relative, wrap_angle
from nav_wam_ros.core.plan import TICK
from nav_wam_ros.sim.floor import Floor, Point
from nav_wam_ros.sim.routes import arc_lengths, resample
from nav_wam_ros.sim.simulation import BASE, Pose, Simulation, drive
from nav_wam_ros.sim.world import PERSON_RADIUS, ROBOT_RADIUS, PersonState

Driver = Callable[[Pose, Velocity, float], Velocity]
"""The velocity wanted at a pose and velocity, so many seconds from now."""

TURN_GAIN = 2.4

_STEP = TICK / 2
_SPACING = 0.1
_BRAKING = 0.9  # m/s²; well within the base's, to leave a margin
_AGILITY = 30.0  # rad/s²
_HARD_BRAKING = 4.0  # m/s²
_NOTICED = 9.0  # m; nobody farther can matter within a chunk
_CONTACT = ROBOT_RADIUS + PERSON_RADIUS


class Manner(NamedTuple):
    """How the robot treats people other than its target.

    It keeps `berth` metres more from those who walk, and a third of that if they stand. It takes
    them to walk on for `foresight` seconds, and stands still if they will pass within `shyness`
    metres of touching it. Near them its speed is `haste` times the gap. With `freezes` it does
    not even turn while they bar its way, so that they step round it sooner.
    """

    berth: float = 0.0
    foresight: float = 1.0
    shyness: float = 0.1
    haste: float = 0.9
    freezes: bool = False


_PATIENT = Manner()


def ramp(value: float, zero: float, one: float) -> float:
    """0 at `zero` and 1 at `one`, linear between and constant beyond."""
    return min(max((value - zero) / (one - zero), 0.0), 1.0)


def bearing_to(pose: Pose, x: float, y: float) -> float:
    return wrap_angle(math.atan2(y - pose[1], x - pose[0]) - pose[2])


def ahead(person: PersonState, time: float) -> tuple[float, float]:
    """Where `person` would be after walking straight on for `time`."""
    return drive((person.x, person.y, person.yaw), person.speed * time, 0.0)[:2]


def bystanders(pose: Array, people: Sequence[PersonState]) -> list[Point]:
    """Where those of `people` are who stand near enough to `pose` to be driven round."""
    return [
        (person.x, person.y)
        for person in people
        if person.speed < 0.3 and math.hypot(person.x - pose[0], person.y - pose[1]) < 4.0
    ]


def oncoming(pose: Array, people: Sequence[PersonState]) -> list[Point]:
    """Points on the ways of those who walk towards `pose`, about where the robot will meet them."""
    points: list[Point] = []
    for person in people:
        gap = math.hypot(person.x - pose[0], person.y - pose[1])
        towards = math.cos(bearing_to((person.x, person.y, person.yaw), pose[0], pose[1]))
        if person.speed >= 0.3 and gap < 4.0 and (towards > 0.3 or gap < 1.3):
            meeting = min(gap / (person.speed * max(towards, 0.0) + 0.8), 2.5)
            points += [ahead(person, share * meeting) for share in (0.3, 0.8, 1.3)]
    return points


def imagine(sim: Simulation, pending: Velocity | None, driver: Driver, count: int) -> Array:
    """`count` waypoints of a robot that obeys `driver`, but for one tick's `pending` speed.

    It steers at once and brakes harder than the base can. The waypoints then say where to go, and
    the controller, which knows the real velocity, gets there. Waypoints that carried the velocity
    on would make a follower weave and overshoot as soon as it misjudged it.
    """
    limits = Limits(min(sim.episode.max_speed, BASE.max_speed), max_turn_acceleration=_AGILITY)
    start = sim.pose
    x, y, yaw = start.tolist()
    pose, velocity = (x, y, yaw), Velocity(sim.velocity.linear, 0.0)
    committed = (sim.velocity if pending is None else pending).linear
    poses = []
    for step in range(2 * count):
        wanted = driver(pose, velocity, step * _STEP)
        if step < 2:
            wanted = Velocity(committed, wanted.angular)
        last, velocity = velocity, limits.approach(velocity, wanted, _STEP)
        if step >= 2 and wanted.linear < velocity.linear:
            slowest = last.linear - _HARD_BRAKING * _STEP
            velocity = Velocity(max(wanted.linear, slowest), velocity.angular)
        distance = (last.linear + velocity.linear) / 2 * _STEP
        pose = drive(pose, distance, velocity.angular * _STEP)
        poses.append(pose)
    return relative(start, np.array(poses[1::2]))


class Pursuit:
    """Steers along `route` (N, 2), clear of things and `people`, who may include a `target`."""

    def __init__(
        self,
        floor: Floor,
        route: Array,
        people: Sequence[PersonState],
        target: PersonState | None = None,
        manner: Manner = _PATIENT,
    ) -> None:
        self._floor, self._target, self._manner = floor, target, manner
        self._people = [one for one in people if math.dist(route[0], (one.x, one.y)) < _NOTICED]
        line = resample(route, _SPACING)
        self._line: list[list[float]] = line.tolist()
        self._arc: list[float] = arc_lengths(line).tolist()
        self.length = self._arc[-1]
        self._index = 0
        room = floor.clearances(line)
        self._room: list[float] = room.tolist()
        self._speeds = self._safe_speeds(line, room)

    def advance(self, pose: Pose) -> float:
        """Move on to the point of the line nearest to `pose`, and say how far along that is."""
        line, place, index = self._line, pose[:2], self._index
        while index + 1 < len(line) and (
            math.dist(line[index + 1], place) <= math.dist(line[index], place)
        ):
            index += 1
        self._index = index
        return self._arc[index]

    def steer(
        self, pose: Pose, velocity: Velocity, time: float, wish: float, facing: float | None = None
    ) -> Velocity:
        """After `advance`: at most the speed `wish`. As that fades, it turns to `facing`."""
        index, last = self._index, len(self._line) - 1
        room = min(self._room[index : index + 8])
        lookahead = 0.35 + 0.25 * velocity.linear + 0.3 * ramp(room, 0.45, 0.9)
        aim = self._line[min(index + round(lookahead / _SPACING), last)]
        error = bearing_to(pose, aim[0], aim[1])
        speed = min(wish, self._speeds[min(index + 1, last)], self._free_speed(pose, velocity))
        speed *= ramp(abs(error), 0.75 + 0.5 * ramp(room, 0.45, 0.9), 0.3)
        caution, way = self.mind_people(pose, time)
        if facing is not None:
            error += (1 - ramp(wish, 0.0, 0.3)) * wrap_angle(facing - error)
        gain = max(TURN_GAIN, 2 * velocity.linear / lookahead)
        turn = min(max(gain * error, -1.8), 1.8)
        return Velocity(min(speed, way), turn * caution) if caution else STILL

    def _safe_speeds(self, line: Array, room: Array) -> list[float]:
        """The top speed at each point, which leaves time to slow for tight places and bends."""
        index = np.arange(len(line))
        back = line - line[np.maximum(index - 4, 0)]
        forth = line[np.minimum(index + 4, len(line) - 1)] - line
        cross = back[:, 0] * forth[:, 1] - back[:, 1] * forth[:, 0]
        bend = np.abs(np.arctan2(cross, (back * forth).sum(axis=1) + 1e-12)) / (4 * _SPACING)
        speeds = np.minimum(
            np.interp(room, (0.32, 0.45, 0.8), (0.35, 0.7, 1.5)), 1.3 / np.clip(bend, 0.1, 2.5)
        )
        braking = 2 * _BRAKING * _SPACING * index
        squares = np.minimum.accumulate((speeds**2 + braking)[::-1])[::-1] - braking
        return list(np.sqrt(squares).tolist())

    def _free_speed(self, pose: Pose, velocity: Velocity) -> float:
        """The speed from which the robot can stop before its present arc meets something."""
        curvature = velocity.angular / max(velocity.linear, 0.5)
        least = min(self._floor.clearance(pose[0], pose[1]) - 0.002, ROBOT_RADIUS + 0.05)
        travelled = 0.0
        while travelled < 1.0:
            spare = (
                self._floor.clearance(*drive(pose, travelled, curvature * travelled)[:2]) - least
            )
            if spare < 0.0:
                return math.sqrt(2 * 1.2 * max(travelled - 0.1, 0.0))
            travelled += max(spare, 0.08)
        return math.inf

    def mind_people(self, pose: Pose, time: float) -> tuple[float, float]:
        """How freely the robot may turn (0-1), and the speed that stops it short of everyone."""
        caution, way = 1.0, BASE.max_speed
        for person in self._people:
            x, y = ahead(person, time)
            gap = math.hypot(x - pose[0], y - pose[1])
            if gap > 3.5:
                continue
            walks = ramp(person.speed, 0.0, 0.4)
            manner = _PATIENT if person is self._target else self._manner
            berth, foresight, shyness, haste, freezes = manner
            berth *= (1 + 2 * walks) / 3
            # Someone walking at the robot steps round it, provided that it stands quite still.
            # They may also stop where they are, so their present place counts as taken.
            nearest = _miss(pose[0], pose[1], x, y, person, foresight)
            present = math.hypot(person.x - pose[0], person.y - pose[1])
            if gap < _CONTACT + 0.03 or (time < 1.0 and present < _CONTACT + 0.2 * person.speed):
                caution = 0.0
            elif nearest < gap - 0.05:
                caution = min(caution, ramp(nearest - berth - shyness, _CONTACT, _CONTACT + 0.25))
            if person is not self._target and abs(bearing_to(pose, x, y)) < 1.4:
                way = min(way, max(gap - _CONTACT, 0.25 / 0.9) * haste)
            margin = _CONTACT + 0.07 + 0.13 * walks + berth
            for steps in range(2, 17, 2):
                point = self._line[min(self._index + steps, len(self._line) - 1)]
                miss = _miss(point[0], point[1], x, y, person, foresight)
                if miss < min(margin, gap - 0.02):
                    way = min(way, math.sqrt(2 * _BRAKING * max(steps * _SPACING - 0.3, 0.0)))
                    caution *= not (freezes and way == 0.0)
                    break
        return caution, way * caution


def _miss(px: float, py: float, x: float, y: float, person: PersonState, time: float) -> float:
    """How near (px, py) `person` comes within `time`, walking straight on from (x, y)."""
    cos, sin = math.cos(person.yaw), math.sin(person.yaw)
    along = min(max((px - x) * cos + (py - y) * sin, 0.0), person.speed * time)
    return math.hypot(x + along * cos - px, y + along * sin - py)
