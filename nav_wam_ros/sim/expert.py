"""Followers that know the true state: the expert, and a baseline that drives straight.

Both see only the present: the walls, and where people are and how they move. They plan by driving
an imagined robot along a line to the target.
"""

import math
from functools import partial

import numpy as np

from nav_wam_ros.core.controller import Velocity
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.plan import WAYPOINTS, Task
from nav_wam_ros.sim.floor import Floor
from nav_wam_ros.sim.follow import FollowEpisode
from nav_wam_ros.sim.pursuit import (
    TURN_GAIN,
    Manner,
    Pursuit,
    ahead,
    bearing_to,
    bystanders,
    imagine,
    oncoming,
    ramp,
)
from nav_wam_ros.sim.routes import arc_lengths, roadmap_of
from nav_wam_ros.sim.simulation import Pose, Simulation
from nav_wam_ros.sim.world import PersonState

BOLD = Manner(foresight=0.3, shyness=-0.05, haste=1.8, freezes=True)
"""To stop in someone's way holds both up for seconds, so the expert steers aside and goes on."""

_GAP_GAIN = 1.1  # m/s for each metre too far
_HEADWAY = 0.28  # s; room to brake in when the person stops
_TRUST = 4.0  # s
_CLOSE = 1.2  # m; the distance to keep while the person is out of sight


def _gap_speed(excess: float, receding: float) -> float:
    """The speed that closes `excess` metres on someone moving away at `receding`."""
    speed = receding + _GAP_GAIN * excess
    return speed * ramp(speed, 0.05, 0.2)


class _Follower:
    """A `Driver` along `route` (N, 2), which ends at the first of `people`."""

    def __init__(
        self, floor: Floor, route: Array, people: list[PersonState], keep: float, manner: Manner
    ) -> None:
        self._target = target = people[0]
        self._keep = keep
        self._length = float(arc_lengths(route)[-1])
        dx, dy = route[-1] - route[-4:][0]
        self._receding = target.speed * math.cos(target.yaw - math.atan2(dy, dx))
        # The line goes on the way the target is walking, for as long as that is open.
        onward = []
        for step in range(1, 7):
            point = ahead(target, 0.25 * step)
            if self._receding <= 0.0 or floor.clearance(*point) < 0.45:
                break
            onward.append(point)
        self._pursuit = Pursuit(floor, np.array([*route, *onward]), people, target, manner)

    def __call__(self, pose: Pose, velocity: Velocity, time: float) -> Velocity:
        progress, end = self._pursuit.advance(pose), self._pursuit.length + 0.5
        # The farther ahead, the less the person is trusted to walk on: a chunk may be kept.
        trust = math.exp(-time / _TRUST)
        walked = min(self._length + self._receding * _TRUST * (1 - trust), end)
        receding = self._receding * trust if walked < end else 0.0
        keep = self._keep + _HEADWAY * max(receding, 0.0)
        wish = _gap_speed(walked - progress - keep, receding)
        facing = bearing_to(pose, *ahead(self._target, min(time, 0.6)))
        facing *= ramp(abs(facing), 0.08, 0.25)
        return self._pursuit.steer(pose, velocity, time, wish, facing)


class Expert:
    """Follows the target along a route with generous clearance. It keeps no memory."""

    def __init__(self, episode: FollowEpisode, manner: Manner = BOLD) -> None:
        self._distance, self._manner = episode.distance, manner
        self._roadmap = roadmap_of(episode.world)

    def plan(self, sim: Simulation, pending: Velocity | None = None) -> Array:
        """Waypoints (8, 3) in the frame of `sim.pose`; row k is the pose k + 1 ticks from now.

        The first tick has the speed of the `pending` command; by default the present speed.
        """
        x, y, _ = sim.pose.tolist()
        target, *others = people = sim.people
        shunned = bystanders(sim.pose, others) + oncoming(sim.pose, others)
        route = self._roadmap.route((x, y), (target.x, target.y), shunned)
        keep = self._distance if sim.visible() else min(self._distance, _CLOSE)
        follower = _Follower(self._roadmap.floor, route, people, keep, self._manner)
        return imagine(sim, pending, follower, WAYPOINTS)


def _straight(
    target: PersonState, keep: float, pose: Pose, velocity: Velocity, time: float
) -> Velocity:
    x, y = ahead(target, time)
    bearing = bearing_to(pose, x, y)
    receding = target.speed * math.cos(target.yaw - pose[2] - bearing)
    speed = _gap_speed(math.dist(pose[:2], (x, y)) - keep, receding)
    turn = TURN_GAIN * bearing
    return Velocity(speed * ramp(abs(bearing), 1.25, 0.3), turn)


def straight_plan(
    sim: Simulation, pending: Velocity | None = None, distance: float = Task.distance
) -> Array:
    """As `Expert.plan`, but straight at the target whatever is in the way."""
    return imagine(sim, pending, partial(_straight, sim.people[0], distance), WAYPOINTS)
