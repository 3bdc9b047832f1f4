"""One episode in motion: the robot, its odometry and camera heading, and the people."""

import math

import numpy as np

from nav_wam_ros.core.controller import STILL, Limits, Velocity
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import Array, wrap_angle
from nav_wam_ros.core.plan import TICK
from nav_wam_ros.core.projection import column_bearings
from nav_wam_ros.sim.episode import Episode
from nav_wam_ros.sim.follow import FollowEpisode
from nav_wam_ros.sim.routes import roadmap_of
from nav_wam_ros.sim.walker import Walker
from nav_wam_ros.sim.world import (
    PERSON_RADIUS,
    ROBOT_RADIUS,
    SIGHT_HEIGHTS,
    PersonState,
    person_post,
)

BASE = Limits()
"""What the simulated base can do."""

_SUBSTEP = 0.06
_QUICK_LAG, _SLOW_LAG = 0.17, 1.7  # s; these die away in 0.5 s and 5 s
_SLOW_SHARE = 0.12  # of a turn, up to the episode's residual

Pose = tuple[float, float, float]


def drive(pose: Pose, distance: float, turn: float) -> Pose:
    """`pose` after a short arc. Yaw is not wrapped."""
    x, y, yaw = pose
    heading = yaw + turn / 2
    return x + distance * math.cos(heading), y + distance * math.sin(heading), yaw + turn


def _wrapped(pose: Pose, lag: float = 0.0) -> Array:
    return np.array([pose[0], pose[1], wrap_angle(pose[2] - lag)])


class Simulation:
    """Poses are (x, y, yaw) with yaw wrapped, in the world frame except for `odometry`.

    `collided` stays true once the robot has touched anything while driving or turning. Walls and
    objects stop the robot.
    """

    def __init__(self, episode: Episode) -> None:
        self.episode = episode
        self.time = 0.0
        self.velocity = STILL
        self.collided = False
        self._floor = roadmap_of(episode.world).floor
        self._walkers = [Walker(walk, self._floor) for walk in episode.walks]
        x, y, yaw = episode.start.tolist()
        self._pose: Pose = (x, y, yaw)
        self._odometry: Pose = (0.0, 0.0, 0.0)
        self._quick_lag = self._slow_lag = 0.0

    @property
    def pose(self) -> Array:
        """Where the robot truly is."""
        return _wrapped(self._pose)

    @property
    def odometry(self) -> Array:
        """Where its wheels say it is, from where it started."""
        return _wrapped(self._odometry)

    @property
    def camera_pose(self) -> Array:
        """`pose`, with the yaw of the panorama's centre column."""
        return _wrapped(self._pose, self._quick_lag + self._slow_lag)

    @property
    def people(self) -> list[PersonState]:
        """Everyone, any target first."""
        return [walker.state for walker in self._walkers]

    @property
    def finished(self) -> bool:
        """Whether the robot collided or time is up. Delays to a target add to the time."""
        clock = self._walkers[0].clock if isinstance(self.episode, FollowEpisode) else self.time
        return self.collided or clock >= self.episode.duration

    def step(self, command: Velocity, dt: float = TICK) -> None:
        """Hold `command` for `dt` seconds. The base follows it as fast as its limits allow."""
        if not (0.0 < dt < math.inf and all(map(math.isfinite, command))):
            raise NavWamError(f"a step needs a finite command and a positive time: {command}, {dt}")
        count = math.ceil(dt / _SUBSTEP)
        for _ in range(count):
            self._substep(command, dt / count)
        self.time += dt

    def visible(self, index: int = 0) -> bool:
        """Whether the camera has a line of sight to the head or chest of `people[index]`."""
        people = self.people
        person = people.pop(index)
        posts = [person_post(other.x, other.y) for other in people]
        return self._floor.sees(
            self._pose[:2], self.episode.camera_height, (person.x, person.y), SIGHT_HEIGHTS, posts
        )

    def ranges(self, count: int) -> Array:
        """Metres to the nearest static footprint along the camera's `column_bearings(count)`."""
        return self._floor.ranges(self._pose[:2], column_bearings(count) + self.camera_pose[2])

    def _substep(self, command: Velocity, dt: float) -> None:
        last, self.velocity = self.velocity, BASE.approach(self.velocity, command, dt)
        distance = (last.linear + self.velocity.linear) / 2 * dt
        turn = (last.angular + self.velocity.angular) / 2 * dt
        moves = distance != 0.0 or turn != 0.0
        pose = drive(self._pose, distance, turn)
        x, y, _ = pose
        near = self._floor.clearance(x, y) < ROBOT_RADIUS + 0.05
        if moves and near and self._floor.distance(x, y) < ROBOT_RADIUS:
            self.collided = True
            self.velocity, distance = Velocity(0.0, self.velocity.angular), 0.0
            pose = drive(self._pose, 0.0, turn)
        self._pose = pose
        drift = self.episode.drift
        self._odometry = drive(
            self._odometry,
            distance * (1 + drift.distance),
            turn * (1 + drift.turn) + distance * drift.veer,
        )
        if self.episode.heading_lag:
            self._lag(turn, dt)
        people = self.people
        bound = drive(pose, 0.5 * self.velocity.linear, 0.0)[:2] if moves else None
        for index, walker in enumerate(self._walkers):
            # Of two who walk, the later in the list gives way; both doing so makes them dance.
            minded = people[:index] + [other for other in people[index + 1 :] if other.speed < 0.3]
            walker.step(dt, pose[:2], bound, [(other.x, other.y) for other in minded])
            gap = math.hypot(walker.state.x - pose[0], walker.state.y - pose[1])
            self.collided |= moves and gap < ROBOT_RADIUS + PERSON_RADIUS

    def _lag(self, turn: float, dt: float) -> None:
        """The stabilised heading takes up most of a turn quickly, and the rest slowly."""
        residual = self.episode.lag_residual
        slow = min(max(self._slow_lag + _SLOW_SHARE * turn, -residual), residual)
        quick = turn - (slow - self._slow_lag)
        decay = math.exp(-dt / _QUICK_LAG / 2)
        self._quick_lag = (self._quick_lag * decay + quick) * decay
        self._slow_lag = slow * math.exp(-dt / _SLOW_LAG)
