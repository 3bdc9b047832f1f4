"""The benchmark's verdict on an episode of driving to a photo, along a route or by directions."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.spatial.distance import cdist

from nav_wam_ros.core.geometry import Array, wrap_angle
from nav_wam_ros.core.status import Reason
from nav_wam_ros.sim.guide import PlaceEpisode
from nav_wam_ros.sim.instruction import InstructionEpisode
from nav_wam_ros.sim.routes import arc_lengths, resample, roadmap_of
from nav_wam_ros.sim.simulation import Simulation
from nav_wam_ros.sim.taught_route import RouteEpisode

Ending = Literal["arrived", "not_found", "lost", "timeout", "aborted"]
"""Why the robot stopped. Only `arrived` is a claim to be there."""

PlaceOutcome = Literal[
    "success", "wrong_place", "collision", "not_found", "lost", "timeout", "aborted"
]

GOAL_RADIUS, GOAL_ANGLE = 0.5, math.radians(30.0)
ROUTE_RADIUS, INSTRUCTION_RADIUS = 0.75, 1.0

_DTW_SPACING = 0.25
_ENDINGS: dict[Reason, Ending] = {
    Reason.NONE: "arrived",
    Reason.GOAL_NOT_FOUND: "not_found",
    Reason.LANDMARK_NOT_FOUND: "not_found",
    Reason.GOAL_LOST: "lost",
    Reason.TIMEOUT: "timeout",
}


@dataclass(frozen=True)
class PlaceResult:
    """Metres `driven`, against the `shortest` way, which on a route is the taught one.

    The errors (m, rad) are those at the end. One photo has no `ndtw`.
    """

    success: bool
    outcome: PlaceOutcome
    ticks: int
    driven: float
    shortest: float
    position_error: float
    heading_error: float
    ndtw: float | None

    @property
    def spl(self) -> float:
        """Success, weighted by the length of the path."""
        return self.success * (self.shortest / self.driven if self.driven > self.shortest else 1.0)


def ending_of(reason: Reason) -> Ending:
    """The ending of an episode whose goal ended for `reason`."""
    return _ENDINGS.get(reason, "aborted")


def judge(episode: PlaceEpisode, sim: Simulation, ending: Ending) -> PlaceOutcome:
    """The outcome of an episode that ends now."""
    if sim.collided:
        return "collision"
    if ending != "arrived":
        return ending
    gap, angle = _errors(sim.pose, episode.goal)
    if isinstance(episode, InstructionEpisode):
        return "success" if gap <= INSTRUCTION_RADIUS else "wrong_place"
    if isinstance(episode, RouteEpisode):
        return "success" if gap <= ROUTE_RADIUS else "wrong_place"
    return "success" if gap <= GOAL_RADIUS and angle <= GOAL_ANGLE else "wrong_place"


class PlaceScore:
    """Call `update` after each tick, and `result` once the robot has stopped."""

    def __init__(self, episode: PlaceEpisode) -> None:
        self._episode = episode
        self._trail = [episode.start[:2]]

    def update(self, sim: Simulation) -> None:
        """Count the tick that `sim` has just run."""
        self._trail.append(sim.pose[:2])

    def result(self, sim: Simulation, ending: Ending) -> PlaceResult:
        """The verdict."""
        episode, trail = self._episode, np.array(self._trail)
        if isinstance(episode, RouteEpisode):
            way = episode.taught[:, :2]
            likeness = ndtw(resample(trail, _DTW_SPACING), resample(way, _DTW_SPACING))
        else:
            way, likeness = roadmap_of(episode.world).shortest(episode.start, episode.goal), None
        if isinstance(episode, InstructionEpisode):
            lines = (resample(line, _DTW_SPACING) for line in (trail, episode.way))
            likeness = ndtw(next(lines), next(lines), INSTRUCTION_RADIUS)
        outcome = judge(episode, sim, ending)
        return PlaceResult(
            outcome == "success",
            outcome,
            len(trail) - 1,
            float(arc_lengths(trail)[-1]),
            float(arc_lengths(way)[-1]),
            *_errors(sim.pose, episode.goal),
            likeness,
        )


def ndtw(path: Array, reference: Array, radius: float = ROUTE_RADIUS) -> float:
    """exp(-DTW / (N x radius)) of the points `path` (M, 2) and `reference` (N, 2)."""
    totals = np.concatenate([[0.0], np.full(len(reference), np.inf)])
    for gaps in cdist(path, reference):
        # Steps along the row are a running minimum, once the row's own costs are taken off.
        sums = np.cumsum(gaps)
        row = np.minimum.accumulate(np.minimum(totals[:-1], totals[1:]) + gaps - sums) + sums
        totals = np.concatenate([[np.inf], row])
    return math.exp(-totals[-1] / (len(reference) * radius))


def _errors(pose: Array, goal: Array) -> tuple[float, float]:
    return math.dist(pose[:2], goal[:2]), abs(wrap_angle(float(pose[2] - goal[2])))
