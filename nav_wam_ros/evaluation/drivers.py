"""Who answers the executor in a simulated episode: a policy, the expert or the straight driver."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, Protocol

import numpy as np

from nav_wam_ros.core.controller import Velocity
from nav_wam_ros.core.geometry import Array, relative
from nav_wam_ros.core.plan import HORIZONS, Answer, Plan, Target, Task, TickPolicy
from nav_wam_ros.core.projection import Projection, Strip
from nav_wam_ros.sim.expert import Expert, straight_plan
from nav_wam_ros.sim.follow import FollowEpisode
from nav_wam_ros.sim.simulation import Simulation

Baseline = Literal["expert", "straight"]
GateMode = Literal["wac", "always", "fourth"]
"""When to replan: when WAC says so, on every tick, or on every fourth tick."""

PROJECTION = Projection(width=1024)


class GatedPolicy(TickPolicy, Protocol):
    """With `trust_chunks`, a policy that holds its target replans only on every fourth tick."""

    trust_chunks: bool


@dataclass(frozen=True)
class PolicyDriver:
    """A policy, which gets pixels and the task and nothing else."""

    policy: GatedPolicy
    gate: GateMode
    instruction: str
    look: Callable[[Simulation], Strip]

    def start(self, task: Task) -> None:
        """Forget the last episode."""
        self.policy.trust_chunks = self.gate == "fourth"
        self.policy.start(task)

    def answer(self, sim: Simulation, horizon: int, pending: Velocity) -> tuple[Answer, Strip]:
        """The answer for the present tick, and the image that it is about."""
        strip = self.look(sim)
        return self.policy.tick(strip, 0 if self.gate == "always" else horizon), strip


@dataclass(frozen=True)
class PrivilegedDriver:
    """Plans from the true state, so nothing is rendered. It has no WAC, and replans instead."""

    plan: Callable[[Simulation, Velocity], Array]
    gate: GateMode
    instruction: str = "follow the person"

    def start(self, task: Task) -> None:
        """It has no memory to clear."""

    def answer(self, sim: Simulation, horizon: int, pending: Velocity) -> tuple[Answer, None]:
        """The answer for the present tick, during which the command `pending` runs."""
        person = sim.people[0]
        x, y, _ = relative(sim.pose, np.array([person.x, person.y, 0.0]))
        target = Target(math.atan2(y, x), math.hypot(x, y), 1.0)
        if self.gate == "fourth" and 0 < horizon < HORIZONS:
            return Answer(None, target), None
        waypoints = self.plan(sim, pending)
        return Answer(Plan(waypoints, target, not waypoints.any()), target), None


Driver = PolicyDriver | PrivilegedDriver


@contextmanager
def open_driver(
    episode: FollowEpisode,
    who: GatedPolicy | Baseline,
    gate: GateMode = "wac",
    assets: Path | None = None,
) -> Iterator[Driver]:
    """The driver of one episode. A policy gets a camera, whose looks may come from `assets`."""
    if isinstance(who, str):
        straight = partial(straight_plan, distance=episode.distance)
        yield PrivilegedDriver(Expert(episode).plan if who == "expert" else straight, gate)
        return

    # Imported here, as the baselines need no renderer.
    from nav_wam_ros.sim.render.camera import SimCamera

    with SimCamera(
        episode.world,
        len(episode.walks),
        episode.camera_height,
        episode.seed,
        episode.split,
        assets,
        PROJECTION.width,
    ) as camera:
        yield PolicyDriver(
            who,
            gate,
            camera.instruction,
            lambda sim: camera.strip(sim.camera_pose, sim.people, PROJECTION),
        )
