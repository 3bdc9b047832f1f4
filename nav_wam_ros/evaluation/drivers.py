"""Who answers the executor in a simulated episode: a policy, the expert or the straight driver."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal, Protocol

import numpy as np

from nav_wam_ros.camera.settings import X4Settings
from nav_wam_ros.camera.x4.heading import Heading
from nav_wam_ros.core.controller import Velocity
from nav_wam_ros.core.geometry import Array, relative
from nav_wam_ros.core.plan import HORIZONS, Answer, AnyTask, Foreseer, Plan, Target, TickPolicy
from nav_wam_ros.core.projection import Pixels, Projection, Strip, column_bearings
from nav_wam_ros.sim.driver import PlaceExpert, has_reached, straight_to
from nav_wam_ros.sim.expert import Expert, straight_plan
from nav_wam_ros.sim.follow import FollowEpisode
from nav_wam_ros.sim.guide import Guide, PlaceEpisode, photo_poses
from nav_wam_ros.sim.instruction import InstructionEpisode
from nav_wam_ros.sim.simulation import Simulation

Baseline = Literal["expert", "straight"]
GateMode = Literal["wac", "always", "fourth"] | float
"""When to replan: when WAC says so, on every tick, on every fourth, or at random at this rate."""

View = Literal["all", "forward"]
"""What a policy sees: all round, or the forward 90 degrees with the rest black."""

PROJECTION = Projection(width=1024)


class GatedPolicy(TickPolicy, Protocol):
    """With `trust_chunks`, a policy that holds its target replans only on every fourth tick."""

    trust_chunks: bool


def _chance(rate: float) -> float:
    """The chance of replanning that gives `rate`, since no chunk outlasts HORIZONS."""
    kept = np.linspace(1.0, 0.0, 201)
    return float(1 - np.interp(rate, 1 / (kept[:, None] ** np.arange(HORIZONS)).sum(1), kept))


@dataclass
class PolicyDriver:
    """A policy, which gets pixels and the task and nothing else.

    The views pass through the robot's `Heading`, as an X4's do. It is not told whether they lag.
    """

    policy: GatedPolicy
    gate: GateMode
    instruction: str
    look: Callable[[Simulation], Strip]
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))
    _heading: Heading = field(init=False)
    _correction: float = field(default=0.0, init=False)

    def start(self, task: AnyTask) -> None:
        """Forget the last episode."""
        self._heading = Heading(X4Settings())
        self.policy.trust_chunks = self.gate not in ("wac", "always")
        self.policy.start(task)

    def answer(self, sim: Simulation, horizon: int, pending: Velocity) -> tuple[Answer, Strip]:
        """The answer for the present tick, and the image that it is about."""
        strip, self._correction = self._heading.steady(self.look(sim), sim.odometry, sim.time)
        drawn = isinstance(self.gate, float) and self.rng.random() < _chance(self.gate)
        return self.policy.tick(strip, 0 if drawn or self.gate == "always" else horizon), strip

    def viewpoint(self, sim: Simulation) -> Array:
        """The true pose from which the last answer's target was given."""
        return np.add(sim.camera_pose, (0.0, 0.0, self._correction))

    def foresight(self) -> Pixels | None:
        """The views expected along the newest plan, if the policy can picture them."""
        work = self.policy.foresight() if isinstance(self.policy, Foreseer) else None
        return work() if work else None


@dataclass(frozen=True)
class PrivilegedDriver:
    """Plans from the true state, so nothing is rendered. It has no WAC, and replans instead."""

    plan: Callable[[Simulation, Velocity], Array]
    gate: GateMode
    instruction: str = "follow the person"

    def start(self, task: AnyTask) -> None:
        """It has no memory to clear."""

    def answer(self, sim: Simulation, horizon: int, pending: Velocity) -> tuple[Answer, None]:
        """The answer for the present tick, during which the command `pending` runs."""
        target = self._target(sim)
        if self.gate == "fourth" and 0 < horizon < HORIZONS:
            return Answer(None, target), None
        waypoints = self.plan(sim, pending)
        return Answer(Plan(waypoints, target, self._arrived(sim, waypoints)), target), None

    def viewpoint(self, sim: Simulation) -> Array:
        """The pose from which its targets are given."""
        return sim.pose

    def _target(self, sim: Simulation) -> Target:
        person = sim.people[0]
        x, y, _ = relative(sim.pose, np.array([person.x, person.y, 0.0]))
        return Target(math.atan2(y, x), math.hypot(x, y), 1.0)

    def _arrived(self, sim: Simulation, waypoints: Array) -> bool:
        return not waypoints.any()


@dataclass(frozen=True, kw_only=True)
class PlaceDriver(PrivilegedDriver):
    """The same for photos, whose true poses the `guide` knows."""

    guide: Guide

    def _target(self, sim: Simulation) -> Target:
        self.guide.update(sim.pose)
        return self.guide.place(sim.pose)

    def _arrived(self, sim: Simulation, waypoints: Array) -> bool:
        return not self.guide.passing and has_reached(sim, self.guide.goal)


Driver = PolicyDriver | PrivilegedDriver


@contextmanager
def open_driver(
    episode: FollowEpisode | PlaceEpisode,
    who: GatedPolicy | Baseline,
    gate: GateMode = "wac",
    assets: Path | None = None,
    view: View = "all",
) -> Iterator[Driver]:
    """The driver of one episode. A policy gets a camera, whose looks may come from `assets`."""
    if isinstance(who, str):
        yield _baseline(episode, who, gate)
        return

    # Imported here, as the baselines need no renderer.
    from nav_wam_ros.sim.goal_photos import open_camera

    with open_camera(episode, assets, PROJECTION.width) as camera:

        def look(sim: Simulation) -> Strip:
            strip = camera.strip(sim.camera_pose, sim.people, PROJECTION)
            if view == "forward":
                strip.pixels[:, np.abs(column_bearings(PROJECTION.width)) > math.pi / 4] = 0
            return strip

        yield PolicyDriver(who, gate, camera.instruction, look, np.random.default_rng(episode.seed))


def goal_for(
    episode: PlaceEpisode, who: GatedPolicy | Baseline, assets: Path | None = None
) -> tuple[bytes, ...] | str:
    """The photos or words that `who` gets. A baseline looks at no photo, so its are empty."""
    if isinstance(episode, InstructionEpisode):
        return episode.instruction
    if isinstance(who, str):
        return (b"",) * len(photo_poses(episode))

    from nav_wam_ros.sim.goal_photos import task_photos

    return task_photos(episode, assets)


def _baseline(
    episode: FollowEpisode | PlaceEpisode, who: Baseline, gate: GateMode
) -> PrivilegedDriver:
    if isinstance(episode, FollowEpisode):
        straight = partial(straight_plan, distance=episode.distance)
        return PrivilegedDriver(Expert(episode).plan if who == "expert" else straight, gate)
    guide, expert = Guide(episode, shortcut=who == "straight"), PlaceExpert(episode)
    through = not isinstance(episode, InstructionEpisode)

    def plan(sim: Simulation, pending: Velocity) -> Array:
        if who == "straight":
            return straight_to(sim, pending, guide.goal)
        return expert.plan(sim, pending, guide.goal, guide.passing and through)

    return PlaceDriver(plan, gate, guide=guide)
