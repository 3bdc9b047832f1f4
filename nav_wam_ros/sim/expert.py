"""Followers that know the true state: the expert, and a baseline that drives straight.

Both see only the present: the walls, and where people are and how they move. They plan by driving
an imagined robot along a line to the target.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from nav_wam_ros.core.controller import STILL, Limits, Velocity
from nav_wam_ros.core.geometry import Array, relative, wrap_angle
from nav_wam_ros.core.plan import TICK, WAYPOINTS
from nav_wam_ros.sim.floor import Floor
from nav_wam_ros.sim.follow import FollowEpisode
from nav_wam_ros.sim.routes import arc_lengths, resample, roadmap_of
from nav_wam_ros.sim.simulation import BASE, Pose, Simulation, drive
from nav_wam_ros.sim.world import PERSON_RADIUS, ROBOT_RADIUS, PersonState

Driver = Callable[[Pose, Velocity, float], Velocity]
"""The velocity wanted at a pose and velocity, so many seconds from now."""

_STEP = TICK / 2
_SPACING = 0.1
_BRAKING = 0.9  # m/s²; well within the base's, to leave a margin
_GAP_GAIN = 1.1  # m/s for each metre too far
_HEADWAY = 0.28  # s; room to brake in when the person stops
_TRUST = 4.0  # s
_TURN_GAIN = 2.4
_AGILITY = 30.0  # rad/s²
_HARD_BRAKING = 4.0  # m/s²
_CLOSE = 1.2  # m; the distance to keep while the person is out of sight
_CONTACT = ROBOT_RADIUS + PERSON_RADIUS


def _ramp(value: float, zero: float, one: float) -> float:
    """0 at `zero` and 1 at `one`, linear between and constant beyond."""
    return min(max((value - zero) / (one - zero), 0.0), 1.0)


def _bearing(pose: Pose, x: float, y: float) -> float:
    return wrap_angle(math.atan2(y - pose[1], x - pose[0]) - pose[2])


def _ahead(person: PersonState, time: float) -> tuple[float, float]:
    """Where `person` would be after walking straight on for `time`."""
    return drive((person.x, person.y, person.yaw), person.speed * time, 0.0)[:2]


def _gap_speed(excess: float, receding: float) -> float:
    """The speed that closes `excess` metres on someone moving away at `receding`."""
    speed = receding + _GAP_GAIN * excess
    return speed * _ramp(speed, 0.05, 0.2)


def _imagine(sim: Simulation, pending: Velocity | None, driver: Driver) -> Array:
    """The waypoints of a robot that obeys `driver`, but for the first tick's `pending` speed.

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
    for step in range(2 * WAYPOINTS):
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


class _Pursuit:
    """A `Driver` along `route` (N, 2), which ends at the first of `people`."""

    def __init__(self, floor: Floor, route: Array, people: list[PersonState], keep: float) -> None:
        self._floor, self._people, self._keep = floor, people, keep
        target = people[0]
        self._length = float(arc_lengths(route)[-1])
        dx, dy = route[-1] - route[-4:][0]
        self._receding = target.speed * math.cos(target.yaw - math.atan2(dy, dx))
        # The line goes on the way the target is walking, for as long as that is open.
        onward = []
        for step in range(1, 7):
            point = _ahead(target, 0.25 * step)
            if self._receding <= 0.0 or floor.clearance(*point) < 0.45:
                break
            onward.append(point)
        line = resample(np.array([*route, *onward]), _SPACING)
        self._line: list[list[float]] = line.tolist()
        self._arc: list[float] = arc_lengths(line).tolist()
        self._index = 0
        room = floor.clearances(line)
        self._room: list[float] = room.tolist()
        self._speeds = self._safe_speeds(line, room)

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
        ramp = 2 * _BRAKING * _SPACING * index
        return list(np.sqrt(np.minimum.accumulate((speeds**2 + ramp)[::-1])[::-1] - ramp).tolist())

    def __call__(self, pose: Pose, velocity: Velocity, time: float) -> Velocity:
        line, place, last = self._line, pose[:2], len(self._line) - 1
        index = self._index
        while index < last and math.dist(line[index + 1], place) <= math.dist(line[index], place):
            index += 1
        self._index = index
        room = min(self._room[index : index + 8])
        lookahead = 0.35 + 0.25 * velocity.linear + 0.3 * _ramp(room, 0.45, 0.9)
        aim = line[min(index + round(lookahead / _SPACING), last)]
        bearing = _bearing(pose, aim[0], aim[1])

        # The farther ahead, the less the person is trusted to walk on: a chunk may be kept.
        trust = math.exp(-time / _TRUST)
        walked = min(self._length + self._receding * _TRUST * (1 - trust), self._arc[-1] + 0.5)
        receding = self._receding * trust if walked < self._arc[-1] + 0.5 else 0.0
        keep = self._keep + _HEADWAY * max(receding, 0.0)
        wish = _gap_speed(walked - self._arc[index] - keep, receding)
        speed = min(wish, self._speeds[min(index + 1, last)], self._free_speed(pose, velocity))
        speed *= _ramp(abs(bearing), 0.75 + 0.5 * _ramp(room, 0.45, 0.9), 0.3)
        caution, way = self._mind_people(pose, velocity, time)

        going = _ramp(wish, 0.0, 0.3)
        facing = _bearing(pose, *_ahead(self._people[0], min(time, 0.6)))
        facing *= _ramp(abs(facing), 0.08, 0.25)
        error = bearing + (1 - going) * wrap_angle(facing - bearing)
        gain = max(_TURN_GAIN, 2 * velocity.linear / lookahead)
        turn = min(max(gain * error, -1.8), 1.8)
        return Velocity(min(speed, way), turn * caution) if caution else STILL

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

    def _mind_people(self, pose: Pose, velocity: Velocity, time: float) -> tuple[float, float]:
        """How freely the robot may turn (0-1), and the speed that stops it short of everyone."""
        caution, way = 1.0, BASE.max_speed
        for person in self._people:
            x, y = _ahead(person, time)
            gap = math.hypot(x - pose[0], y - pose[1])
            if gap > 3.5:
                continue
            # Someone walking at the robot steps round it, provided that it stands quite still.
            # They may also stop where they are, so their present place counts as taken.
            nearest = _miss(pose[0], pose[1], x, y, person, 1.0)
            present = math.hypot(person.x - pose[0], person.y - pose[1])
            if gap < _CONTACT + 0.03 or (time < 1.0 and present < _CONTACT + 0.2 * person.speed):
                caution = 0.0
            elif nearest < gap - 0.05:
                caution = min(caution, _ramp(nearest, _CONTACT + 0.1, _CONTACT + 0.35))
            if person is not self._people[0] and abs(_bearing(pose, x, y)) < 1.4:
                way = min(way, max(0.9 * (gap - _CONTACT), 0.25))
            margin = _CONTACT + 0.07 + 0.13 * _ramp(person.speed, 0.0, 0.4)
            for steps in range(2, 17, 2):
                point = self._line[min(self._index + steps, len(self._line) - 1)]
                miss = _miss(point[0], point[1], x, y, person, 1.0)
                if miss < min(margin, gap - 0.02):
                    way = min(way, math.sqrt(2 * _BRAKING * max(steps * _SPACING - 0.3, 0.0)))
                    break
        return caution, way * caution


def _miss(px: float, py: float, x: float, y: float, person: PersonState, time: float) -> float:
    """How near (px, py) `person` comes within `time`, walking straight on from (x, y)."""
    cos, sin = math.cos(person.yaw), math.sin(person.yaw)
    along = min(max((px - x) * cos + (py - y) * sin, 0.0), person.speed * time)
    return math.hypot(x + along * cos - px, y + along * sin - py)


class Expert:
    """Follows the target along a route with generous clearance. It keeps no memory."""

    def __init__(self, episode: FollowEpisode) -> None:
        self._distance = episode.distance
        self._roadmap = roadmap_of(episode.world)

    def plan(self, sim: Simulation, pending: Velocity | None = None) -> Array:
        """Waypoints (8, 3) in the frame of `sim.pose`; row k is the pose k + 1 ticks from now.

        The first tick has the speed of the `pending` command; by default the present speed.
        """
        x, y, _ = sim.pose.tolist()
        target, *others = people = sim.people
        standing = [
            (other.x, other.y)
            for other in others
            if other.speed < 0.3 and math.hypot(other.x - x, other.y - y) < 4.0
        ]
        route = self._roadmap.route((x, y), (target.x, target.y), standing)
        keep = self._distance if sim.visible() else min(self._distance, _CLOSE)
        return _imagine(sim, pending, _Pursuit(self._roadmap.floor, route, people, keep))


def _straight(
    target: PersonState, keep: float, pose: Pose, velocity: Velocity, time: float
) -> Velocity:
    x, y = _ahead(target, time)
    bearing = _bearing(pose, x, y)
    receding = target.speed * math.cos(target.yaw - pose[2] - bearing)
    speed = _gap_speed(math.dist(pose[:2], (x, y)) - keep, receding)
    turn = _TURN_GAIN * bearing
    return Velocity(speed * _ramp(abs(bearing), 1.25, 0.3), turn)


def straight_plan(sim: Simulation, pending: Velocity | None = None) -> Array:
    """As `Expert.plan`, but straight at the target whatever is in the way."""
    return _imagine(sim, pending, partial(_straight, sim.people[0], sim.episode.distance))
